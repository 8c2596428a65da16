/*
 * A plan is what a recording will measure: every name resolved against the catalogues and the
 * machine, tried once against the kernel, put in groups and given its series.
 */
#ifndef PMUDB_SAMPLER_PLAN_PLAN_H
#define PMUDB_SAMPLER_PLAN_PLAN_H

#include "catalog/model/model.h"
#include "common/base/base.h"
#include "sampler/perf/perf.h"
#include "sampler/sources/sources.h"
#include "schema/schema.h"

enum {
    PLAN_MAX_WILDCARD_EVENTS = 1024,
    PLAN_MAX_SAMPLED = 8,
};

/* With none of the three, the plan is the default set. */
struct plan_request {
    const struct event_list *events;
    const char *const *metrics; /* names of metrics, or of groups of them */
    size_t metric_count;
    const struct configuration *configuration;
    const struct event_list *sampled; /* may be NULL */
    struct sampling sampling;         /* of those; with no rate, the default */
    bool profile;                     /* if nothing else is sampled, the default event is */
    int64_t interval_ns;
    bool dry_run;      /* only to be described, so a sysroot's perf events need not be countable */
    bool no_figures;   /* the default set of a command leaves them out */
    bool confined;     /* no counter may read a file that a catalogue names */
    const char *cpuid; /* of the core for which a host is made up, if none is given */
};

/* Something of a configuration, a group of metrics or the default set that cannot be measured. */
struct plan_omission {
    const char *counter;
    const char *reason; /* NULL if it is meant for other hardware */
    bool is_metric;     /* of which the reporter has been told */
};

struct plan {
    struct arena arena;
    const struct host *host;
    const struct reporter *reporter;
    struct scope scope;
    json_t *imagined; /* the core, if the host is made up for one; else NULL */

    struct row row; /* the sources' series, then from first_event_slot the perf events' */
    size_t first_event_slot;
    struct sources sources;
    size_t figures[FIGURE_COUNT]; /* one more than the slot of each over all tasks; 0 for none */
    bool has_perf;                /* perf_event_open may be called */
    struct planned_event *events;
    size_t event_count;
    struct planned_event *sampled; /* a slot is one name, and has an event for each PMU */
    size_t sampled_count, sampled_slots;

    struct plan_omission *omissions;
    size_t omission_count;
    struct capture_constant *constants;
    size_t constant_count;
};

/*
 * Fails if an event or a metric that was named cannot be counted, or if nothing can. The host, the
 * reporter and the scope's cgroup must outlive the plan. For a host read from a sysroot nothing
 * is tried against the kernel, and only its files can be recorded.
 */
struct plan *plan_make(struct store *store, const struct host *host, const struct scope *scope,
                       const struct plan_request *request, const struct reporter *reporter,
                       struct error *err);
void plan_free(struct plan *plan); /* accepts NULL */

/* Just past the last event. A plan of files alone has no array to point into. */
static inline const struct planned_event *plan_events_end(const struct plan *plan)
{
    return plan->events ? plan->events + plan->event_count : NULL;
}

/* Whether event, one of the plan's, is the first of its group. */
bool plan_leads_group(const struct plan *plan, const struct planned_event *event);
/* Whether the plan's groups on that PMU will, or may for all that is known of it. */
bool plan_takes_turns(const struct plan *plan, const struct pmu_device *device);
/* Whether the PMU has counters for a second copy of the plan's events, or does not say. */
bool plan_fits_twice(const struct plan *plan, const struct pmu_device *device);

static inline bool plan_has_figures(const struct plan *plan)
{
    for (int i = 0; i < FIGURE_COUNT; i++)
        if (plan->figures[i])
            return true;
    return false;
}

/* The plan's events as groups that are yet to be opened. Zeroed, it has none. */
struct layout {
    const struct plan *plan;
    struct group *groups;
    size_t group_count;
    struct tally *tallies; /* by slot, from the plan's first_event_slot on */
    size_t tally_count;
};

/* Whether to take the group that `first` leads. */
typedef bool group_picker(const void *context, const struct planned_event *first);

void layout_init(struct layout *layout, const struct plan *plan);
/* Adds groups for one thread or cgroup, or for whole CPUs, on each CPU that needs its own. */
void layout_add(struct layout *layout, struct event_target target, group_picker *picks,
                const void *context);
size_t layout_descriptors(const struct layout *layout);
/* Closes the groups too. */
void layout_free(struct layout *layout);

/*
 * Body: scope; series_count; events[] {counter, event, pmu, type, config, config1,
 * config2, cpus ("0-3", or null for a task on any CPU), group, mode, cpuid, unit, scale};
 * files[] {counter, event, cpu, device, kind, unit}; left_out[] {counter, reason};
 * if there are any, sampled[] {counter, event, pmu, config, cpus, mode, hz, period, stacks};
 * groups[] {group, pmu, events[] (counters' names), general, fixed (how many counters it takes)};
 * counters[] {pmu, general (that it has, or null), needed, groups, multiplexed}; multiplexed, which
 * is null where the number of counters is unknown. An imagined plan starts with cpuid, core,
 * others[] and resolved, and its events have no cpus and, unless it is a fixed one, no type.
 */
json_t *plan_json(const struct plan *plan);

/* An imagined plan's groups for `perf stat -e`, to be freed. NULL if perf cannot be given them. */
char *plan_perf_events(const struct plan *plan);

#endif
