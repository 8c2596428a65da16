/* Metrics and users' formulas, bound to a capture's series. */
#ifndef PMUDB_CAPTURE_METRICS_METRICS_H
#define PMUDB_CAPTURE_METRICS_METRICS_H

#include "capture/storage/storage.h"

struct formula;

/* The `source` of a capture from perf stat, which counts every core event on the same CPUs. */
#define CAPTURE_SOURCE_PERF_STAT "perf-stat"

/* A formula with the series that feed it: `inputs` and `input_count` suit an aggregate_job. */
struct bound_metric {
    char *name;  /* the metric's, or the text of a user's formula */
    char *title; /* may be NULL, as may `unit` and `description` */
    char *unit;
    char *description;
    char *text;     /* the formula, in the capture's counter names */
    char *cpuid;    /* NULL, or the clusters (comma-separated) when it does not cover them all */
    bool user_only; /* an input was counted in user mode alone */
    /* It adds up a task's counts on several PMUs. perf scales each to the task's whole time, so
     * they add up only if none was scaled. */
    bool needs_full_coverage;
    struct formula *formula;
    struct selection *inputs;
    enum series_kind *kinds; /* of each input */
    size_t input_count;      /* at least 1 */
};

/* Start from all zero. */
struct bound_metrics {
    struct bound_metric *items;
    size_t count;
};

void bound_metrics_free(struct bound_metrics *list);

/* The value over one bucket, from a summary for each input: the formula over the deltas' sums and
 * the gauges' means. NULL if an input is missing, or on division by zero. */
struct value bound_metric_value(const struct bound_metric *metric, const struct summary *summaries);

/* The lowest coverage of the inputs. */
double bound_metric_coverage(const struct bound_metric *metric, const struct summary *summaries);

/* Whether multiplexing scaled some inputs, which may then be of different moments. */
static inline bool bound_metric_is_estimate(const struct bound_metric *metric,
                                            const struct summary *summaries)
{
    for (size_t i = 0; i < metric->input_count; i++)
        if (summaries[i].scaled)
            return true;
    return false;
}

/* What an answer with such a metric tells its reader. */
#define ESTIMATE_NOTE                                                                           \
    "a metric marked as an estimate may be far off: its inputs were multiplexed, so they were " \
    "counted for part of the time, and perhaps not the same part"

struct params;

struct metric_names {
    const char **items;
    size_t count;
};

/* Appends those of `metric`, each once. It repeats, and takes lists with commas. */
int metric_names_parse(const struct params *params, struct arena *arena, struct metric_names *names,
                       struct error *err);

/* Reads the catalogues only when a metric is named, and once for each cluster. The capture, with
 * all its series loaded, must outlive it. */
struct metric_binder;
struct metric_binder *metric_binder_new(struct store *store, const struct capture *capture);
void metric_binder_free(struct metric_binder *binder); /* accepts NULL */

/*
 * Each of these appends to `out` and returns 0, or -1 on failure. `among` confines it to some of
 * the series, such as one CPU's; NULL means all. Clusters that share a formula are bound together,
 * so there is one result unless their formulas differ. Imported counters that name their core's
 * PMU give one over all the PMUs, and one for each, with its name as `cpuid`.
 *
 * ERROR_NOT_FOUND means that these series do not allow it (a caller that goes CPU by CPU may pass
 * over that one) or that there is no such metric; a malformed formula is ERROR_INPUT.
 */
int metric_bind(struct metric_binder *binder, const char *name, const struct selection *among,
                struct bound_metrics *out, struct error *err);
/* A name in a user's formula is a counter, else an event, else a metric. */
int metric_bind_formula(struct metric_binder *binder, const char *text,
                        const struct selection *among, struct bound_metrics *out,
                        struct error *err);
/* Every metric that the series allow, which may be none. */
int metric_bind_all(struct metric_binder *binder, const struct selection *among,
                    struct bound_metrics *out, struct error *err);

/* {name, title, description, unit, formula, cpuid, mode}; a new reference. */
json_t *bound_metric_json(const struct bound_metric *metric);

/* An array of bound_metric_json for every metric that the capture allows. NULL on failure. */
json_t *capture_metrics_json(struct store *store, const struct capture *capture, struct error *err);

#endif
