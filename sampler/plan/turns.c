/* How full each PMU is once the events are grouped, and what it means if groups take turns. */
#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

enum {
    USUAL_TURN_MS = 4, /* a jiffy, in most distributions' kernels */
    MAX_TURN_MS = 60000,
    METRICS_NAMED = 3,
};

bool plan_leads_group(const struct plan *plan, const struct planned_event *event)
{
    for (const struct planned_event *old = plan->events; old < event; old++)
        if (old->group == event->group)
            return false;
    return true;
}

static bool picks_group(const struct planned_event *event, const struct planned_event *like)
{
    return event->group == like->group;
}

struct counter_use plan_group_use(const struct plan *plan, const struct planned_event *member)
{
    struct event_set set = event_set_select(plan, member, picks_group);
    struct counter_use use = member->device ? event_set_use(&set) : (struct counter_use){0};
    bool has_slots = false, needs_slots = false;

    for (size_t i = 0; i < set.count; i++) {
        has_slots |= set.items[i]->is_slots;
        needs_slots |= set.items[i]->needs_slots;
    }
    use.fixed += needs_slots && !has_slots;
    free(set.items);
    return use;
}

bool plan_pmu_load(const struct plan *plan, const struct pmu_device *device, struct pmu_load *load)
{
    struct event_set all = event_set_select(plan, &(struct planned_event){.device = device}, NULL);

    *load = (struct pmu_load){.use = event_set_use(&all)};
    for (size_t i = 0; i < all.count; i++) {
        load->slots = all.items[i]->slots;
        if (plan_leads_group(plan, all.items[i])) {
            int general = plan_group_use(plan, all.items[i]).general;

            load->groups++;
            load->widest = general > load->widest ? general : load->widest;
        }
    }
    load->takes_turns = load->groups > 1 && load->slots && !load->use.fits;
    free(all.items);
    return all.count > 0;
}

bool plan_takes_turns(const struct plan *plan, const struct pmu_device *device)
{
    struct pmu_load load;

    return plan_pmu_load(plan, device, &load) &&
           (load.takes_turns || (!load.slots && load.groups > 1));
}

bool plan_fits_twice(const struct plan *plan, const struct pmu_device *device)
{
    struct pmu_load load;

    plan_pmu_load(plan, device, &load);
    return !load.slots || 2 * load.use.general + load.use.fixed <= load.slots;
}

/* The kernel moves on by one group at each turn, and runs as many as fit from there. */
static int64_t round_ns(const struct host *host, const struct pmu_device *device,
                        const struct pmu_load *load)
{
    int at_once = load->widest && load->slots > load->widest ? load->slots / load->widest : 1;
    int turns = load->groups > at_once ? load->groups - at_once + 1 : load->groups;
    int64_t turn_ms;

    if (!sysroot_read_int(&turn_ms, "%s/sys/bus/event_source/devices/%s/perf_event_mux_interval_ms",
                          host->root, device->name) ||
        turn_ms < 1 || turn_ms > MAX_TURN_MS)
        turn_ms = USUAL_TURN_MS;
    return turns * turn_ms * NS_PER_MS;
}

static void warn_of_split_metrics(const struct planner *planner)
{
    struct buffer names = {0};
    size_t count = 0;

    for (size_t i = 0; i < planner->demand_count; i++)
        if (planner->demands[i].is_split && ++count <= METRICS_NAMED)
            buffer_printf(&names, "%s%s", count > 1 ? ", " : "", planner->demands[i].metric);
    if (count > METRICS_NAMED)
        buffer_printf(&names, " and %zu more", count - METRICS_NAMED);
    if (count)
        reporter_warn(planner->plan->reporter,
                      "%s: the events do not fit one group, so they are counted at different "
                      "times, and the value is an estimate",
                      names.data);
    buffer_free(&names);
}

void planner_warn_of_turns(const struct planner *planner, int64_t interval_ns)
{
    const struct plan *plan = planner->plan;
    const struct pmu_device *slowest = NULL;
    struct pmu_load load;
    int64_t longest_ns = interval_ns;
    bool may_take_turns = false;
    int groups = 0;

    for (size_t i = 0; i < plan->host->device_count; i++) {
        const struct pmu_device *device = &plan->host->devices[i];

        if (!plan_pmu_load(plan, device, &load))
            continue;
        may_take_turns |= load.groups > 1;
        if (load.takes_turns && round_ns(plan->host, device, &load) > longest_ns) {
            longest_ns = round_ns(plan->host, device, &load);
            slowest = device;
            groups = load.groups;
        }
    }
    if (may_take_turns)
        warn_of_split_metrics(planner);
    if (slowest)
        reporter_warn(plan->reporter,
                      "the interval is too short for each of the %d groups on %s to have a turn in "
                      "every tick, so some values will be NULL; use -I %dms or more",
                      groups, slowest->name, (int)(longest_ns / NS_PER_MS));
}
