/* Decides which events are opened as one group, and so run together and cost one read. */

/*
 * Software events share a group. A PMU's events share one if they fit its counters. If they do
 * not, each metric's events stay together, and so do cycles and instructions, and Intel's top-down
 * events; the rest go alone, which lets the kernel keep every counter busy. Braces are obeyed as
 * they stand.
 */
#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"

/* Some of the plan's events. */
struct event_set {
    struct planned_event **items;
    size_t count;
};

typedef bool selector(const struct planned_event *event, const struct planned_event *like);

/* The events not yet in a group, on like's PMU, that `picks` accepts. Free its items. */
static struct event_set select_events(struct plan *plan, const struct planned_event *like,
                                      selector *picks)
{
    struct event_set set = {0};

    for (struct planned_event *event = plan->events; event != plan_events_end(plan); event++)
        if (!event->group && event->device == like->device && picks(event, like))
            *ARRAY_PUSH(set.items, set.count) = event;
    return set;
}

static bool is_flexible(const struct planned_event *event)
{
    return !(event->flags & EVENT_PINNED) && !event_has_ring(event) &&
           (!event->wish || event->loose);
}

static bool picks_all(const struct planned_event *event, const struct planned_event *like)
{
    /* A PMU's events gain from running together; software ones would only gain descriptors. */
    return is_flexible(event) && !event->repeat &&
           (event->origin != ORIGIN_KERNEL || event->bound == like->bound);
}

static bool picks_wish(const struct planned_event *event, const struct planned_event *like)
{
    return event->wish == like->wish;
}

static bool picks_ipc(const struct planned_event *event, const struct planned_event *like)
{
    return picks_all(event, like) && !event->wish && (event->is_cycles || event->is_instructions);
}

static bool picks_topdown(const struct planned_event *event, const struct planned_event *like)
{
    return picks_all(event, like) && !event->wish && (event->is_slots || event->needs_slots);
}

static int slots_needed(const struct event_set *set, int cpu)
{
    int slots = 0;
    bool has_cycles = false;

    for (size_t i = 0; i < set->count; i++) {
        const struct planned_event *event = set->items[i];

        if (!cpu_list_has(&event->cpus, cpu) || event->is_slots || event->needs_slots)
            continue;
        slots += !event->is_cycles || has_cycles;
        has_cycles |= event->is_cycles;
    }
    return slots;
}

/* The first event on whose CPUs the set needs more counters than there are, or NULL. */
static const struct planned_event *find_overflow(const struct event_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct planned_event *event = set->items[i];

        if (slots_needed(set, cpu_list_next(&event->cpus, -1)) > event->slots)
            return event;
    }
    return NULL;
}

static int try_on_cpu(const struct plan *plan, const struct event_set *set, int cpu,
                      struct error *err)
{
    struct group group = {.target =
                              event_target(set->items[0], &plan->scope, plan->scope.pid, cpu)};
    int rc;

    group.target.cpu = cpu;
    group.target.on_exec = false;
    for (size_t i = 0; i < set->count; i++)
        if (cpu_list_has(&set->items[i]->cpus, cpu))
            group_add(&group, set->items[i], NULL, false);
    rc = group.count > GROUP_MAX_EVENTS
             ? error_set(err, ERROR_LIMIT, "a group holds at most %d events", GROUP_MAX_EVENTS)
             : group_open(&group, plan->host, err);
    if (group.refused)
        error_prefix(err, CANNOT_COUNT, group.refused);
    group_close(&group);
    if (rc == 0 && set->items[0]->origin == ORIGIN_CORE && group_is_shut_out(&group))
        rc = error_set(err, ERROR_FAILED,
                       CANNOT_COUNT ": its group needs a counter of %s that the NMI watchdog or "
                                    "another program holds; split the group, or run \"sudo sysctl "
                                    "kernel.nmi_watchdog=0\"",
                       set->items[0]->series.counter, set->items[0]->device->name);
    group_free(&group);
    return rc;
}

/* Only the kernel knows which events are tied to which counters. Without it, we just count. */
static int try_together(const struct planner *planner, const struct event_set *set,
                        struct error *err)
{
    const struct planned_event *overflow = find_overflow(set);
    struct cpu_list tried = {0};

    if (!host_is_live(planner->plan->host) && overflow && overflow->slots)
        return error_set(err, ERROR_INPUT,
                         CANNOT_COUNT ": its group does not fit the %d counters of %s; split it",
                         overflow->series.counter, overflow->slots, overflow->device->name);
    for (size_t i = 0; host_is_live(planner->plan->host) && i < set->count; i++) {
        int cpu = planner_trial_cpu(planner, set->items[i]);

        if (set->count == 1 || cpu < 0 || cpu_list_has(&tried, cpu))
            continue;
        cpu_list_add(&tried, cpu);
        if (try_on_cpu(planner->plan, set, cpu, err) < 0)
            return -1;
    }
    return 0;
}

/* Not every driver checks a group as it opens: hence the count too. */
static bool surely_fits(const struct planner *planner, const struct event_set *set)
{
    struct error ignored;

    return !find_overflow(set) && try_together(planner, set, &ignored) == 0;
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
static bool group_if_fits(struct planner *planner, struct planned_event *event, selector *picks,
                          int *group_count)
{
    struct event_set set = {0};

    if (picks(event, event))
        set = select_events(planner->plan, event, picks);
    if (set.count && (event->origin == ORIGIN_KERNEL || surely_fits(planner, &set)))
        assign(&set, group_count);
    free(set.items);
    return event->group != 0;
}

static int group_wish(struct planner *planner, struct planned_event *event, int *group_count,
                      struct error *err)
{
    struct event_set set = select_events(planner->plan, event, picks_wish);
    int rc = try_together(planner, &set, err);

    if (rc == 0) {
        assign(&set, group_count);
    } else if (event->loose) {
        reporter_warn(planner->plan->reporter,
                      "the events of a metric that needs %s do not fit %s at once; they are "
                      "counted at different times, so it is an estimate",
                      event->series.counter, event->device->name);
        for (size_t i = 0; i < set.count; i++)
            set.items[i]->group = ++*group_count;
        rc = 0;
    }
    free(set.items);
    return rc;
}

/* Whether every PMU that has a repeated event can count all its events at once without them. */
static bool repeats_are_needless(struct planner *planner)
{
    struct plan *plan = planner->plan;
    bool needless = true;

    for (size_t i = 0; needless && i < plan->event_count; i++) {
        struct event_set set;

        if (!plan->events[i].repeat)
            continue;
        set = select_events(plan, &plan->events[i], picks_all);
        needless = surely_fits(planner, &set);
        free(set.items);
    }
    return needless;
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
    struct event_set all = {0};
    bool crowded = false;

    for (size_t i = 0; event->device && i < plan->event_count; i++) {
        struct planned_event *other = &plan->events[i];

        if (other->device != event->device)
            continue;
        *ARRAY_PUSH(all.items, all.count) = other;
        crowded |= other->repeat || (other->group && is_flexible(other));
    }
    crowded = crowded || find_overflow(&all);
    free(all.items);
    return crowded;
}

static void drop_repeats(struct plan *plan)
{
    size_t kept = 0;

    for (size_t i = 0; i < plan->event_count; i++)
        if (!plan->events[i].repeat)
            plan->events[kept++] = plan->events[i];
    plan->event_count = kept;
}

int planner_group(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    int group_count = 0;

    for (size_t i = 0; i < plan->event_count; i++)
        if (event_follows_tasks(&plan->events[i], &plan->scope))
            mark_task_reach(plan, &plan->events[i]);
    if (repeats_are_needless(planner))
        drop_repeats(plan);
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
