/* Bound metrics and clusters, as the binder builds them. */
#ifndef PMUDB_CAPTURE_METRICS_INTERNAL_H
#define PMUDB_CAPTURE_METRICS_INTERNAL_H

#include "capture/metrics/metrics.h"
#include "capture/select/select.h"
#include "catalog/metrics/metrics.h"
#include "catalog/spelling/spelling.h"

/* Building bound metrics. */

struct share;

/* Gives `metric` the formula, which it takes even on failure, and the series of its inputs, each of
 * which is one of the share's counters. ERROR_NOT_FOUND if they have no CPU in common. */
int bound_metric_attach(struct bound_metric *metric, struct formula *formula,
                        const struct share *share, struct error *err);

/* Whether two clusters' results are one metric with one formula. */
bool bound_metric_same(const struct bound_metric *a, const struct bound_metric *b);
/* Adds the series and the cluster of `other`, for which bound_metric_same holds. */
void bound_metric_merge(struct bound_metric *metric, const struct bound_metric *other);

void bound_metric_clear(struct bound_metric *metric);

/* A capture's kinds of core, each with its own metrics. */

/* Real machines have up to four; the series of any past this many count as of an unknown core. */
#define CAPTURE_MAX_CLUSTERS 16

struct cluster {
    const struct metric_binder *binder;
    const char *cpuid; /* NULL for the CPUs whose core is unknown */
    uint64_t midr;
    const char *label;
    struct metric_set *metrics; /* see cluster_metrics */
};

/* What a series counts for. */
enum reach {
    REACH_OTHER,
    REACH_CPU,
    REACH_PACKAGE, /* its CPU is only the one that reads it */
};

struct origin {
    enum reach reach;
    size_t pmu; /* from 1, among the binder's; 0 if it is not the count of just one kind of core */
};

struct metric_binder {
    struct store *store;
    const struct capture *capture;
    struct arena arena;
    struct pool everything;
    struct cluster clusters[CAPTURE_MAX_CLUSTERS + 1]; /* the first is the unknown one */
    size_t cluster_count;
    int *cluster_of; /* by slot; -1 for a series of the whole machine, which every cluster shares */
    struct origin *origins;                              /* by slot */
    char pmus[CAPTURE_MAX_CLUSTERS + 1][PERF_NAME_SIZE]; /* from 1 */
    size_t pmu_count;
};

/* Sets the origins and the PMUs. */
void origins_find(struct metric_binder *binder);

/* One cluster's share of the series being bound. */
struct share {
    struct cluster *cluster;
    struct pool pool;
    size_t pmu; /* if not 0, the pool has no other PMU's counters */
};

static inline const struct origin *share_origin(const struct share *share,
                                                const struct selection *counter)
{
    return &share->cluster->binder->origins[counter->series[0]];
}

typedef int bind_function(struct share *share, const void *subject, struct bound_metric *out,
                          struct error *err);

/* Binds the subject on each PMU of the share, and over all. Fails if there is no result. */
int bind_pmus(const struct share *share, bind_function *bind, const void *subject,
              struct bound_metrics *out, struct error *err);

struct shares {
    struct share items[CAPTURE_MAX_CLUSTERS + 1];
    size_t count; /* at least 1 */
};

void shares_init(struct shares *shares, struct metric_binder *binder,
                 const struct selection *among);
void shares_free(struct shares *shares);

/* The cluster's definitions, read on first use. NULL on failure. */
struct metric_set *cluster_metrics(struct cluster *cluster, struct error *err);

/* A constant of the recorded machine, or of the cluster's core. NaN if unknown. */
double share_constant(const struct share *share, const char *name);

/*
 * `record -M` counts an event again, as EVENT@METRIC, to keep it in that metric's group. The
 * constant OTHER@METRIC says that another metric is in the group too. metric may be NULL.
 */
const struct selection *share_find_input(const struct share *share, const char *name,
                                         const char *metric, enum pool_mode mode);
/* What the raw count was multiplied by to be in the series' unit. NaN if that is not known. */
double share_input_scale(const struct share *share, const struct series *series);

#endif
