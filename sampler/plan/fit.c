/* Whether some events of one PMU can be counted at once. */
#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"

enum {
    FIXED_LIMIT = 256,
    OFFCORE_REGISTERS = 2,
};

/* The events on one CPU that need a general counter, and which of them has each counter. */
struct seating {
    uint64_t allowed[GROUP_MAX_EVENTS];
    int count;
    int holder[GROUP_MAX_EVENTS]; /* 1 more than the index; 0 if it is free */
};

/* Finds the event a counter, moving others to make room: a step of bipartite matching. */
static bool seat(struct seating *seating, int event, uint64_t *tried)
{
    for (uint64_t rest; (rest = seating->allowed[event] & ~*tried);) {
        int counter = __builtin_ctzll(rest);

        *tried |= UINT64_C(1) << counter;
        if (!seating->holder[counter] || seat(seating, seating->holder[counter] - 1, tried)) {
            seating->holder[counter] = event + 1;
            return true;
        }
    }
    return false;
}

static bool take_general(struct seating *seating, const struct planned_event *event, int slots)
{
    uint64_t all = slots >= GROUP_MAX_EVENTS ? UINT64_MAX : (UINT64_C(1) << slots) - 1, tried = 0;

    if (!event->counters || seating->count == GROUP_MAX_EVENTS)
        return false;
    /* If the PMU has none of those that are listed, the list is not this machine's. */
    seating->allowed[seating->count] = event->counters & all ? event->counters & all : all;
    return seat(seating, seating->count++, &tried);
}

/* Events share an extra register only if they put the same value in it. */
static bool has_registers(const struct event_set *set, int cpu, enum extra_register kind)
{
    uint64_t values[OFFCORE_REGISTERS] = {0};
    size_t limit = kind == REGISTER_OFFCORE ? OFFCORE_REGISTERS : 1;

    for (size_t i = 0; i < set->count; i++) {
        const struct planned_event *event = set->items[i];
        size_t at = 0;

        if (event->extra != kind || !cpu_list_has(&event->cpus, cpu))
            continue;
        while (at < limit && values[at] && values[at] != event->config.word[1])
            at++;
        if (at == limit)
            return false;
        values[at] = event->config.word[1];
    }
    return true;
}

static struct counter_use use_on_cpu(const struct event_set *set, int cpu, int slots)
{
    struct counter_use use = {.fits = true};
    struct seating seating = {0};
    bool is_taken[FIXED_LIMIT] = {false};

    /* Those that have no choice go first. */
    for (int has_choice = 0; has_choice <= 1; has_choice++) {
        for (size_t i = 0; i < set->count; i++) {
            const struct planned_event *event = set->items[i];

            if (!cpu_list_has(&event->cpus, cpu) || (event->counters != 0) != has_choice)
                continue;
            if (event->fixed && !is_taken[event->fixed]) {
                is_taken[event->fixed] = true;
                use.fixed += !event->needs_slots;
            } else {
                use.fits &= take_general(&seating, event, slots);
                use.general += has_choice;
            }
        }
    }
    for (enum extra_register kind = REGISTER_OFFCORE; kind <= REGISTER_FRONTEND; kind++)
        use.fits &= has_registers(set, cpu, kind);
    return use;
}

struct counter_use event_set_use(const struct event_set *set)
{
    struct counter_use most = {.fits = true};
    struct cpu_list seen = {0};

    for (size_t i = 0; i < set->count; i++) {
        const struct planned_event *event = set->items[i];
        int cpu = cpu_list_next(&event->cpus, -1);

        if (cpu_list_has(&seen, cpu))
            continue;
        cpu_list_add(&seen, cpu);

        struct counter_use use = use_on_cpu(set, cpu, event->slots ? event->slots : set->assumed);

        most.fits &= use.fits;
        most.general = use.general > most.general ? use.general : most.general;
        most.fixed = use.fixed > most.fixed ? use.fixed : most.fixed;
    }
    return most;
}

struct event_set event_set_select(const struct plan *plan, const struct planned_event *like,
                                  event_selector *picks)
{
    struct event_set set = {0};

    for (struct planned_event *event = plan->events; event != plan_events_end(plan); event++)
        if (event->device == like->device && (!picks || picks(event, like)))
            *ARRAY_PUSH(set.items, set.count) = event;
    return set;
}

static int try_on_cpu(const struct plan *plan, const struct event_set *set, int cpu,
                      struct error *err)
{
    const struct planned_event *first = set->items[0];
    struct group group = {.target = event_target(first, &plan->scope, cpu)};
    int rc;

    group.target.cpu = cpu;
    for (size_t i = 0; i < set->count; i++)
        if (cpu_list_has(&set->items[i]->cpus, cpu))
            group_add(&group, set->items[i], NULL, false);
    rc = group.count > GROUP_MAX_EVENTS
             ? error_set(err, ERROR_LIMIT, "a group holds at most %d events", GROUP_MAX_EVENTS)
             : group_open(&group, plan->host, err);
    if (group.refused)
        error_prefix(err, CANNOT_COUNT, group.refused);
    group_close(&group);
    if (rc == 0 && first->origin == ORIGIN_CORE && group_is_shut_out(&group))
        rc = error_set(err, ERROR_FAILED,
                       CANNOT_COUNT ": its group needs a counter of %s that the NMI watchdog or "
                                    "another program holds; split the group, or run \"sudo sysctl "
                                    "kernel.nmi_watchdog=0\"",
                       first->series.counter, first->device->name);
    else if (rc == 0 && first->origin == ORIGIN_UNCORE && group_is_shut_out(&group))
        rc = error_set(err, ERROR_FAILED,
                       CANNOT_COUNT ": its group opens, but %s cannot run it; split the group",
                       first->series.counter, first->device->name);
    group_free(&group);
    return rc;
}

int event_set_try(const struct planner *planner, const struct event_set *set, struct error *err)
{
    const struct planned_event *first = set->items[0];
    struct cpu_list tried = {0};

    if (!host_is_live(planner->plan->host) && first->slots && !event_set_use(set).fits)
        return error_set(err, ERROR_INPUT,
                         CANNOT_COUNT ": its group does not fit the %d counters of %s; split it",
                         first->series.counter, first->slots, first->device->name);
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

bool event_set_fits(const struct planner *planner, const struct event_set *set)
{
    struct error ignored;

    return event_set_use(set).fits && event_set_try(planner, set, &ignored) == 0;
}
