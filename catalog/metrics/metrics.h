/* The metrics of a core: what its catalogues define, merged by name and fitted to its revision. */
#ifndef PMUDB_CATALOG_METRICS_METRICS_H
#define PMUDB_CATALOG_METRICS_METRICS_H

#include <stdint.h>

#include "catalog/formula/formula.h"
#include "catalog/lookup/lookup.h"
#include "schema/schema.h"

#define METRIC_MAX_REFERENCES 32 /* the longest chain of metrics that refer to one another */

/* Beside a formula's #constants, a capture has those whose names start so, followed by: */
#define CONSTANT_HAS_EVENT "has_event:" /* an event; 1 if the machine had it, else 0 */
#define CONSTANT_SCALE "scale:"         /* a counter; what its raw count was multiplied by */

/* Whose metrics. All zero gives those that belong to no core. */
struct metric_target {
    const char *cpuid;   /* any spelling but "host"; NULL if unknown */
    uint64_t midr;       /* 0 if the revision is unknown */
    const char *catalog; /* NULL for all */
    /* No kernel will be asked: a misspelt cpuid fails, and an Arm core has only the generic events
     * that its own are known to cover. */
    bool is_listing;
    /* Optional facts about the machine, asked as in struct formula_scope. */
    void *context;
    double (*constant)(void *context, const char *name);
    double (*has_event)(void *context, const char *name);
};

/* Linux's MetricConstraint: when a metric's events open as one group, but would never run. */
enum metric_constraint {
    METRIC_TOGETHER,
    METRIC_APART,
    METRIC_APART_WITH_WATCHDOG,
    METRIC_APART_WITH_SMT,
};

/* One definition. Text that the catalogue does not give is NULL. */
struct metric {
    const char *name, *title, *description, *unit, *groups, *catalog;
    const char *source; /* the formula as written */
    double scale;       /* what `source` is multiplied by to be in `unit` */
    bool generic;       /* it belongs to no core, and holds wherever its events exist */
    enum metric_constraint constraint;
    bool reads_typical_latency; /* through EVENT:R; known once its formula has been asked for */
};

/* Every definition for a target, the preferred one of a name first. One thread at a time. */
struct metric_set;

/* The target's callbacks must outlive the set. */
struct metric_set *metric_set_load(struct store *store, const struct metric_target *target,
                                   struct error *err);
void metric_set_free(struct metric_set *set); /* accepts NULL */
size_t metric_set_count(const struct metric_set *set);
const struct metric *metric_set_at(const struct metric_set *set, size_t index);
/* NULL if the target has no core that a catalogue knows. */
const struct lookup_pmu *metric_set_core(const struct metric_set *set);

/* Of the definitions that share a name, whether this is the first. */
bool metric_set_is_first(const struct metric_set *set, size_t index);
/* A metric of one kind of a hybrid's cores is also in the group of its name without the kind. */
bool metric_set_is_in_group(const struct metric_set *set, size_t index, const char *group);
/* The first definition of `name` that is supported and whose events the core has; else the first
 * that is unsupported; else NULL, with ERROR_NOT_FOUND or ERROR_INPUT. Sets *index. */
const struct metric *metric_set_choose(struct metric_set *set, const char *name, size_t *index,
                                       struct error *err);

/* A definition's formula for the caller to free: references expanded, scale applied, and constants
 * replaced where they are known. NULL, with the reason, if it is unsupported. */
struct formula *metric_set_formula(struct metric_set *set, size_t index, struct error *err);

#endif
