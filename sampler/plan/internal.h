/*
 * The planner's parts, lowest first: a file calls only those above it here. A want is one name. It
 * is resolved either to a source, or to a planned event for each PMU that has it; those are
 * admitted to the plan once the kernel accepts them, and grouped when all are in.
 *
 * An error about a want holds only the cause. planner_add puts the name before it, and a wish list
 * keeps it as the reason for an omission.
 */
#ifndef PMUDB_SAMPLER_PLAN_INTERNAL_H
#define PMUDB_SAMPLER_PLAN_INTERNAL_H

#include "catalog/lookup/lookup.h"
#include "sampler/host/host.h"
#include "sampler/plan/plan.h"

/* Where hardware events are counted: a cluster, or an uncore or other PMU device. */
struct pmu_unit {
    const struct pmu_device *device;    /* NULL for a cluster without a PMU */
    const struct host_cluster *cluster; /* NULL for the others */
    struct cpu_list cpus;               /* where its events are opened */
    /* Worked out on first use, by unit_pmu and unit_slots. */
    bool has_looked_up, has_probed, has_warned;
    bool is_fallback;
    const struct lookup_pmu *pmu;
    int slots;
    struct metric_set *metrics; /* of a cluster, once one is asked for */
};

/* The counters that one metric reads, by their names in the plan. */
struct demand {
    const char *metric;
    const char **items;
    size_t count;
    bool must_part; /* its catalogue says that they cannot be one group here */
    bool is_split;  /* they are not */
};

struct planner {
    struct plan *plan;
    struct store *store;
    struct lookup *lookup;
    struct pmu_unit *units; /* first the clusters that the scope touches */
    size_t cluster_count, unit_count;
    struct privileges privileges;
    const char *imagined_name; /* as it was typed, since its id may be only a pattern */
    bool dry_run, confined, no_figures;
    enum stack_mode stacks;
    bool has_watchdog; /* the NMI watchdog holds a counter of each core */
    int wish_count;
    struct demand *demands;
    size_t demand_count;
    bool has_fault; /* a look-up failed, rather than found nothing */
    struct error fault;
    const char **offered; /* the labels that sources have claimed */
    size_t offered_count;
    size_t wildcard_count; /* of tracepoints */
    bool fell_back_to_user, told_of_latency;
};

struct want {
    const char *label; /* the counter's name; NULL for the event's canonical one */
    const char *name, *terms;
    unsigned flags;
    int wish;
    struct demand *demand;       /* of the metric that needs it, or NULL */
    const struct cpu_list *cpus; /* where; NULL for the whole scope */
    bool by_cluster;             /* a task gets a series for each kind of core, not their sum */
    bool by_default;             /* of the default set: the user never named it */
    struct sampling sampling;
    bool is_untried; /* one like it has been tried, and each trial of a tracepoint is slow */
};

/* A want's events, before they are admitted. Zeroed, it is empty. */
struct parts {
    struct planned_event *items;
    size_t count;
};

/* What each resolve_ function gives. */
enum resolution {
    RESOLVE_FAILED = -1, /* with the cause in err */
    RESOLVE_UNKNOWN,     /* not this kind of name: the next resolver may know it */
    RESOLVE_DONE,
    RESOLVE_OTHER_HARDWARE, /* it names a core that this machine does not have */
};

#define CANNOT_COUNT "cannot count %s"
#define CANNOT_SAMPLE "cannot sample %s"
#define OTHER_HARDWARE "it is meant for other hardware"

/* imagine.c: makes up the host for a core, by any of its names. */
int planner_imagine(struct planner *planner, const char *name, struct error *err);

/* units.c */
void planner_find_units(struct planner *planner);
/* Call with the error of a look-up that gave NULL; it keeps the first that is a real fault. */
void planner_note_miss(struct planner *planner, const struct error *err);
/* The catalogue's event of no PMU, or NULL. */
const struct lookup_event *planner_record(struct planner *planner, const char *name);
/* The catalogue's PMU. An unknown Arm core gets the architectural one. May be NULL. */
const struct lookup_pmu *unit_pmu(struct planner *planner, struct pmu_unit *unit);
int unit_slots(struct planner *planner, struct pmu_unit *unit);
/* What to look the cluster's core up by; NULL if it is unidentified. */
const char *unit_cpuid(const struct planner *planner, const struct pmu_unit *unit);
/* A bit for each general counter that the catalogue allows an event; 0 if it does not say. */
uint64_t record_counters(const struct lookup_event *record);
/* For messages: "Cortex-A53", "arm_dsu_0". */
const char *unit_name(struct planner *planner, struct pmu_unit *unit);
/* Whether name is the unit's device, its family ("arm_dsu"), a glob for it, or its PMU's id. */
bool unit_is_named(struct planner *planner, struct pmu_unit *unit, const char *name);

/* want.c */
struct want want_from_spec(const struct event_spec *spec);
const char *want_label(const struct want *want);
/* The CPUs on which the unit counts for want. False if there are none. */
bool unit_cpus(const struct pmu_unit *unit, const struct want *want, struct cpu_list *cpus);
/* Appends an event that has what every part takes from its want. */
struct planned_event *parts_add(struct parts *parts, const struct want *want,
                                const struct cpu_list *cpus);
/* Takes the series' texts from a catalogue's record, which may be NULL. */
void series_take_texts(struct planner *planner, struct series *series,
                       const struct lookup_event *record);

/* wiring.c: once a part is encoded, says which counters it can use. */
void wire_part(struct planner *planner, struct pmu_unit *unit, struct planned_event *part);

/* encode.c. Each appends the unit's part, if want reaches any of its CPUs, and gives 0 or -1. */
int encode_match(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                 const struct lookup_match *match, struct parts *parts, struct error *err);
int encode_code(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                uint64_t code, struct parts *parts, struct error *err);
int encode_terms(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                 const char *terms, struct parts *parts, struct error *err);
/* config is a PERF_COUNT_HW_* number, or a cache event's. */
int encode_generic(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                   uint32_t type, uint64_t config, struct parts *parts, struct error *err);

/* sampled.c */
/* Fails if the event's kind cannot be sampled. */
int sampled_check(const struct planned_event *event, struct error *err);
int sampled_add(struct plan *plan, const struct parts *parts, struct error *err);
/* Before the events are grouped. */
int planner_seat_sampled(struct planner *planner, struct error *err);

/* admit.c: tries parts, and copies those that the kernel accepts to the plan. */
int planner_admit(struct planner *planner, const struct want *want, struct parts *parts,
                  struct error *err);
/* The first online CPU of event, or -1. */
int planner_trial_cpu(const struct planner *planner, const struct planned_event *event);

/* unknown.c */
/* Why pmudb cannot measure a kind of counter on any machine, or NULL. */
const char *why_unmeasurable(const char *name);
/* Always fails. */
int explain_unknown(struct planner *planner, const struct want *want, struct error *err);

/* hardware_events.c. Each appends to parts. */
enum resolution resolve_generic(struct planner *planner, const struct want *want,
                                struct parts *parts, struct error *err);
enum resolution resolve_named(struct planner *planner, const struct want *want, struct parts *parts,
                              struct error *err);
enum resolution resolve_raw(struct planner *planner, const struct want *want, struct parts *parts,
                            struct error *err);
enum resolution resolve_terms(struct planner *planner, const struct want *want, struct parts *parts,
                              struct error *err);

/* slots.c. Each appends to parts. */
enum resolution resolve_slot(struct planner *planner, const struct want *want,
                             const struct configuration_entry *entry, struct parts *parts,
                             struct error *err);
enum resolution resolve_coded(struct planner *planner, const struct want *want, struct parts *parts,
                              struct error *err);

/* kernel_events.c. Each admits what it finds. */
/* Software events, the catalogue's tracepoints, and the counters of sources. */
enum resolution resolve_kernel(struct planner *planner, const struct want *want, struct error *err);
/* "sched:sched_switch", or "kmem:kmalloc/arg=bytes_alloc/" for the sum of a field. */
enum resolution resolve_spelt_tracepoint(struct planner *planner, const struct want *want,
                                         struct error *err);

/* resolve.c */
/* Tries every resolver, and admits what it finds. Never RESOLVE_UNKNOWN. */
enum resolution planner_resolve(struct planner *planner, const struct want *want,
                                struct error *err);
/* The same, for a want that must be had. */
int planner_add(struct planner *planner, const struct want *want, struct error *err);

/* entries.c: configurations, and the default set. */
void planner_add_configuration(struct planner *planner, const struct configuration *configuration);
void planner_add_defaults(struct planner *planner);

/* profile.c: the events of --sample, or the one of --profile. */
int planner_add_sampled(struct planner *planner, const struct plan_request *request,
                        struct error *err);

/* constants.c */
void plan_find_constants(struct plan *plan);
/* NaN if it has no such constant. */
double plan_constant(const struct plan *plan, const char *name);
/* The first value of a name stays. name must outlive the plan. */
void plan_add_constant(struct plan *plan, const char *name, double value);
/* Once the events are final: the factor of each that is recorded in a unit of its own. */
void plan_note_scales(struct plan *plan);

/* metrics.c: name is a metric's, or a group's. */
int planner_add_metric(struct planner *planner, const char *name, struct error *err);

/* fit.c */

/* Some of the plan's events, all of one PMU. */
struct event_set {
    struct planned_event **items;
    size_t count;
    int assumed; /* general counters, if the PMU's number is unknown */
};

/* On the CPU that needs the most. */
struct counter_use {
    int general, fixed;
    bool fits;
};

typedef bool event_selector(const struct planned_event *event, const struct planned_event *like);

/* The events on like's PMU that `picks` accepts, or with NULL all of them. Free its items. */
struct event_set event_set_select(const struct plan *plan, const struct planned_event *like,
                                  event_selector *picks);
struct counter_use event_set_use(const struct event_set *set);
/* Runs them as one group; where there is no kernel to ask, it just counts. */
int event_set_try(const struct planner *planner, const struct event_set *set, struct error *err);
/* Not every driver checks a group as it opens, so this both counts and tries. */
bool event_set_fits(const struct planner *planner, const struct event_set *set);

/* pack.c: gives wishes to the metrics' events on crowded PMUs. */
void planner_pack(struct planner *planner);

/* grouping.c */
int planner_group(struct planner *planner, struct error *err);

/* turns.c: once the events are grouped. */

struct pmu_load {
    struct counter_use use; /* by all its events */
    int slots;              /* 0 if unknown */
    int groups, widest;     /* the most general counters that one group takes */
    bool takes_turns;       /* for certain */
};

struct counter_use plan_group_use(const struct plan *plan, const struct planned_event *member);
/* False if the plan has no event on it. */
bool plan_pmu_load(const struct plan *plan, const struct pmu_device *device, struct pmu_load *load);
void planner_warn_of_turns(const struct planner *planner, int64_t interval_ns);

/* series.c: once the events are grouped. */
void plan_declare_series(struct plan *plan);

#endif
