/* The series that a query answers with, and what goes into each. */
#ifndef PMUDB_CAPTURE_QUERY_PLAN_H
#define PMUDB_CAPTURE_QUERY_PLAN_H

#include "capture/metrics.h"

#define NO_METRIC SIZE_MAX

struct params;

/* One series of the answer. The plan owns its text. */
struct query_output {
    const char *counter, *title, *unit, *device;
    int cpu;
    bool user_only;

    size_t metric; /* a formula's index in plan->metrics, or NO_METRIC */
    /* Of a counter only. */
    struct selection selection;
    enum series_kind kind;
    enum agg agg;
};

struct query_plan {
    struct capture *capture; /* with the series that the outputs need, and perhaps no others */
    struct query_output *outputs;
    size_t output_count;
    struct bound_metrics metrics;
    struct arena arena;
};

/*
 * Reads capture, counter, metric, expr, cpu, device, by and agg, in the caller's snapshot. Returns
 * -1 on failure. Free the plan either way.
 */
int query_plan_make(struct store *store, const struct params *params, struct query_plan *plan,
                    struct error *err);
void query_plan_free(struct query_plan *plan);

#endif
