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
};

struct planner {
    struct plan *plan;
    struct store *store;
    struct lookup *lookup;
    struct pmu_unit *units; /* first the clusters that the scope touches */
    size_t cluster_count, unit_count;
    struct privileges privileges;
    bool dry_run;
    int wish_count;
    bool has_fault; /* a look-up failed, rather than found nothing */
    struct error fault;
    const char **offered; /* the labels that sources have claimed */
    size_t offered_count;
    bool fell_back_to_user;
};

struct want {
    const char *label; /* the counter's name; NULL for the event's canonical one */
    const char *name, *terms;
    unsigned flags;
    int wish;
    const char *metric;          /* that needs it, or NULL */
    const struct cpu_list *cpus; /* where; NULL for the whole scope */
    bool by_cluster;             /* a task gets a series for each kind of core, not their sum */
    bool by_default;             /* of the default set: the user never named it */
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
#define OTHER_HARDWARE "it is meant for other hardware"

/* units.c */
void planner_find_units(struct planner *planner);
/* Call with the error of a look-up that gave NULL; it keeps the first that is a real fault. */
void planner_note_miss(struct planner *planner, const struct error *err);
/* The catalogue's event of no PMU, or NULL. */
const struct lookup_event *planner_record(struct planner *planner, const char *name);
/* The catalogue's PMU. An unknown Arm core gets the architectural one. May be NULL. */
const struct lookup_pmu *unit_pmu(struct planner *planner, struct pmu_unit *unit);
int unit_slots(struct planner *planner, struct pmu_unit *unit);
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

/* constants.c */
void plan_find_constants(struct plan *plan);
/* context is the plan. NaN if it has no such constant. */
double plan_constant(void *context, const char *name);

/* metrics.c: name is a metric's, or a group's. */
int planner_add_metric(struct planner *planner, const char *name, struct error *err);

/* grouping.c */
int planner_group(struct planner *planner, struct error *err);

/* series.c: once the events are grouped. */
void plan_declare_series(struct plan *plan);

#endif
