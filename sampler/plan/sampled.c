/* The events that are sampled, and the counters that they leave for the rest. */
#include "common/text/text.h"
#include "sampler/plan/internal.h"

enum {
    SHORTEST_CLOCK_PERIOD_NS = 10000
};

int sampled_check(const struct planned_event *event, struct error *err)
{
    if (event->origin == ORIGIN_UNCORE || event->origin == ORIGIN_OTHER || event->is_slots ||
        event->needs_slots || event->method == METHOD_LEVEL)
        return error_set(err, ERROR_INPUT, "its counter has no interrupt, so it is only counted");
    if (event_has_ring(event))
        return error_set(err, ERROR_INPUT, "it is a tracepoint's field; name the tracepoint alone");
    if (event_is_clock(event) && event->sampling.period &&
        event->sampling.period < SHORTEST_CLOCK_PERIOD_NS)
        return error_set(err, ERROR_USAGE, "a clock's period is in nanoseconds, from %d",
                         SHORTEST_CLOCK_PERIOD_NS);
    return 0;
}

/* A counter that spans clusters is one slot, with an event for each. */
int sampled_add(struct plan *plan, const struct parts *parts, struct error *err)
{
    const char *label = parts->items[0].series.counter;
    size_t slot = plan->sampled_slots, known = plan->sampled_count;

    for (size_t i = 0; i < known; i++)
        if (text_equal_nocase(plan->sampled[i].series.counter, label))
            slot = plan->sampled[i].slot;
    if (slot == PLAN_MAX_SAMPLED)
        return error_set(err, ERROR_LIMIT, "at most %d events are sampled at once",
                         PLAN_MAX_SAMPLED);
    plan->sampled_slots += slot == plan->sampled_slots;
    for (struct planned_event *part = parts->items; part < parts->items + parts->count; part++) {
        bool is_new = true;

        for (size_t i = 0; i < known; i++)
            is_new &= plan->sampled[i].slot != slot ||
                      cpu_list_first_shared(&plan->sampled[i].cpus, &part->cpus) < 0;
        part->slot = slot;
        part->series.user_only = event_flags_user_only(part->flags);
        part->series.event = event_flags_append(&plan->arena, part->series.event,
                                                event_flags_narrowing(part->flags));
        if (is_new)
            *ARRAY_PUSH(plan->sampled, plan->sampled_count) = *part;
    }
    return 0;
}

static bool share_pmu(const struct planned_event *a, const struct planned_event *b)
{
    return a->origin == ORIGIN_CORE && a->device == b->device &&
           cpu_list_first_shared(&a->cpus, &b->cpus) >= 0;
}

/* Gives false if that leaves it no counter. */
static bool give_way(struct planned_event *event, const struct planned_event *holder)
{
    if (!share_pmu(event, holder))
        return true;
    if (holder->fixed && holder->fixed == event->fixed)
        event->fixed = 0;
    return holder->fixed || event->slots == 0 || --event->slots > 0 || event->fixed;
}

/* A sampled event holds its counter all the time. */
int planner_seat_sampled(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;

    for (size_t i = 0; i < plan->sampled_count; i++) {
        for (size_t k = i + 1; k < plan->sampled_count; k++)
            if (!give_way(&plan->sampled[k], &plan->sampled[i]))
                return error_set(err, ERROR_LIMIT, CANNOT_SAMPLE ": %s has no counter left for it",
                                 plan->sampled[k].series.counter, plan->sampled[k].device->name);
        for (struct planned_event *event = plan->events; event != plan_events_end(plan); event++)
            if (!give_way(event, &plan->sampled[i]))
                return error_set(err, ERROR_LIMIT,
                                 CANNOT_COUNT ": the sampled events hold every counter of %s",
                                 event->series.counter, event->device->name);
    }
    return 0;
}
