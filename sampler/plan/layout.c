/* A plan's events as the groups that are opened on each CPU or thread, and their tallies. */
#include "sampler/plan/plan.h"

void layout_init(struct layout *layout, const struct plan *plan)
{
    *layout =
        (struct layout){.plan = plan, .tally_count = plan->row.count - plan->first_event_slot};
    layout->tallies = xcalloc(layout->tally_count + 1, sizeof(*layout->tallies));
}

static int rank_of(const struct cpu_list *cpus, int cpu)
{
    int rank = 0;

    for (int at = cpu_list_next(cpus, -1); at < cpu; at = cpu_list_next(cpus, at))
        rank++;
    return rank;
}

static struct tally *tally_of(struct layout *layout, const struct planned_event *event, int cpu)
{
    size_t slot = event->slot - layout->plan->first_event_slot;
    struct tally *tally;

    if (!event_is_summed(event, &layout->plan->scope))
        slot += (size_t)rank_of(&event->cpus, cpu);
    tally = &layout->tallies[slot];
    tally->scale = event->scale;
    tally->unscaled = event->partial;
    tally->doubted |= event->doubted;
    tally->held = event->method == METHOD_FIELD_LAST;
    return tally;
}

/* Adds the members of one planned group that the target's CPU has. timed is by tally. */
static void add_group(struct layout *layout, const struct planned_event *first,
                      struct event_target target, bool *timed)
{
    struct group group = {.target = target};

    for (const struct planned_event *event = first; event != plan_events_end(layout->plan);
         event++) {
        if (event->group != first->group ||
            (target.cpu >= 0 && !cpu_list_has(&event->cpus, target.cpu)))
            continue;

        struct tally *tally = tally_of(layout, event, target.cpu);

        /* A thread's events all count its whole time, and a CPU's only their own. */
        group_add(&group, event, tally,
                  !target_is_task(&target) || !timed[tally - layout->tallies]);
        timed[tally - layout->tallies] = true;
    }
    if (group.count)
        *ARRAY_PUSH(layout->groups, layout->group_count) = group;
}

void layout_add(struct layout *layout, struct event_target target, group_picker *picks,
                const void *context)
{
    const struct plan *plan = layout->plan;
    const struct cpu_list *cpus = &plan->host->present;
    bool *timed = xcalloc(layout->tally_count + 1, sizeof(*timed));

    for (const struct planned_event *event = plan->events; event != plan_events_end(plan);
         event++) {
        if (!plan_leads_group(plan, event) || !picks(context, event))
            continue;
        target.cpu = -1;
        if (target_is_task(&target) && !event->bound)
            add_group(layout, event, target, timed);
        else
            while ((target.cpu = cpu_list_next(cpus, target.cpu)) >= 0)
                add_group(layout, event, target, timed);
    }
    free(timed);
}

size_t layout_descriptors(const struct layout *layout)
{
    size_t count = 0;

    for (size_t i = 0; i < layout->group_count; i++)
        count += layout->groups[i].count;
    return count;
}

void layout_free(struct layout *layout)
{
    for (size_t i = 0; i < layout->group_count; i++)
        group_free(&layout->groups[i]);
    free(layout->groups);
    free(layout->tallies);
    *layout = (struct layout){0};
}
