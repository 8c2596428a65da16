/* Decides which events are opened as one group, and so run together and cost one read. */

/*
 * Software events share a group. A PMU's events share one if they fit its counters. If they do
 * not, metrics are packed into groups; cycles and instructions stay together, and so do Intel's
 * top-down events; the rest go alone, which lets the kernel keep every counter busy. Braces are
 * obeyed as they stand.
 */
#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"

static bool is_flexible(const struct planned_event *event)
{
    return !(event->flags & EVENT_PINNED) && !event_has_ring(event) && !event->wish;
}

static bool picks_all(const struct planned_event *event, const struct planned_event *like)
{
    /* A PMU's events gain from running together; software ones would only gain descriptors. */
    return !event->group && is_flexible(event) &&
           (event->origin != ORIGIN_KERNEL || event->bound == like->bound);
}

static bool picks_wish(const struct planned_event *event, const struct planned_event *like)
{
    return event->wish == like->wish;
}

static bool picks_ipc(const struct planned_event *event, const struct planned_event *like)
{
    return picks_all(event, like) && (event->is_cycles || event->is_instructions);
}

static bool picks_topdown(const struct planned_event *event, const struct planned_event *like)
{
    return picks_all(event, like) && (event->is_slots || event->needs_slots);
}

static void assign(const struct event_set *set, int *group_count)
{
    size_t count = set->count;
    bool bound = false;

    if (count > GROUP_MAX_EVENTS && set->items[0]->origin == ORIGIN_KERNEL)
        count = GROUP_MAX_EVENTS;
    ++*group_count;
    for (size_t i = 0; i < count; i++)
        bound |= set->items[i]->bound;
    for (size_t i = 0; i < count; i++) {
        set->items[i]->group = *group_count;
        set->items[i]->bound = bound;
    }
}

/* Groups what `picks` selects if event is among it and it fits. */
static bool group_if_fits(struct planner *planner, struct planned_event *event,
                          event_selector *picks, int *group_count)
{
    struct event_set set = {0};

    if (picks(event, event))
        set = event_set_select(planner->plan, event, picks);
    if (set.count && (event->origin == ORIGIN_KERNEL || event_set_fits(planner, &set)))
        assign(&set, group_count);
    free(set.items);
    return event->group != 0;
}

static int group_wish(struct planner *planner, struct planned_event *event, int *group_count,
                      struct error *err)
{
    struct event_set set = event_set_select(planner->plan, event, picks_wish);
    int rc = event->is_packed ? 0 : event_set_try(planner, &set, err);

    if (rc == 0)
        assign(&set, group_count);
    free(set.items);
    return rc;
}

static bool covers_online(const struct plan *plan, const struct cpu_list *cpus,
                          const struct cpu_list *wanted)
{
    struct cpu_list online = plan->host->online;
    int count;

    cpu_list_intersect(&online, wanted);
    count = cpu_list_count(&online);
    cpu_list_intersect(&online, cpus);
    return cpu_list_count(&online) == count;
}

static void mark_task_reach(struct plan *plan, struct planned_event *event)
{
    const struct cpu_list *all = &plan->host->present;
    struct cpu_list reached = {0};

    for (size_t i = 0; i < plan->event_count; i++)
        if (events_share_series(&plan->events[i], event))
            cpu_list_unite(&reached, &plan->events[i].cpus);
    event->partial = !covers_online(plan, &reached, all);
    event->bound |= !covers_online(plan, &event->cpus,
                                   event->origin == ORIGIN_CORE ? &event->device->cpus : all);
}

/*
 * Whether event's PMU has to take turns. The kernel stops at the first group that does not fit, so
 * a large group of our own making would then starve the small ones behind it.
 */
static bool is_crowded(struct plan *plan, const struct planned_event *event)
{
    if (!event->device)
        return false;

    struct event_set all = event_set_select(plan, event, NULL);
    bool crowded = !event_set_use(&all).fits;

    for (size_t i = 0; i < all.count; i++)
        crowded |= all.items[i]->is_packed || (all.items[i]->group && is_flexible(all.items[i]));
    free(all.items);
    return crowded;
}

int planner_group(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    int group_count = 0;

    for (size_t i = 0; i < plan->event_count; i++)
        if (event_follows_tasks(&plan->events[i], &plan->scope))
            mark_task_reach(plan, &plan->events[i]);
    planner_pack(planner);
    for (struct planned_event *event = plan->events; event != plan_events_end(plan); event++) {
        if (event->group ||
            (!is_crowded(plan, event) && group_if_fits(planner, event, picks_all, &group_count)))
            continue;
        if (event->wish) {
            if (group_wish(planner, event, &group_count, err) < 0)
                return -1;
        } else if (!group_if_fits(planner, event, picks_ipc, &group_count) &&
                   !group_if_fits(planner, event, picks_topdown, &group_count)) {
            event->group = ++group_count;
        }
    }
    return 0;
}
