/* The steps of a query. */
#ifndef PMUDB_CAPTURE_QUERY_INTERNAL_H
#define PMUDB_CAPTURE_QUERY_INTERNAL_H

#include "capture/query/query.h"

struct time_range;

/*
 * Reads counter, metric, expr, cpu, device, by and agg, in the caller's snapshot. Returns -1 on
 * failure. Free the plan either way. With `misses`, what the capture lacks is no failure: the
 * reason goes there, by the outputs' `asked`.
 */
int query_plan_make(struct store *store, const struct params *params, int64_t capture,
                    struct error *misses, struct query_plan *plan, struct error *err);
void query_plan_free(struct query_plan *plan);

/* Reads from, to, step, points and split into a result that has its plan. */
int query_buckets(struct store *store, const struct params *params, struct query_result *result,
                  struct error *err);

/* The same for a timeline, whose range has been read. */
int query_timeline_buckets(struct store *store, const struct params *params,
                           const struct time_range *range, struct query_result *result,
                           struct error *err);

/* Where a job's summaries go. */
struct sink {
    const struct query_result *result;
    const struct query_output *output;
    const struct bound_metric *metric;
    enum tick_rule rule;
    struct query_cells *cells;
    /* For a percentile. */
    struct value *ranked; /* of the bucket's ticks */
    size_t ranked_count;
    struct summary *tick; /* of one tick, for each input of a formula */
};

/* Makes the cells. For a percentile it gives room for a bucket's ticks, to be freed; else NULL. */
struct value *cells_prepare(struct query_result *result);
struct sink sink_for(struct query_result *result, size_t index, struct value *ranked);
/* The job that feeds it from one capture's output. */
struct aggregate_job sink_job(struct sink *sink, const struct query_plan *plan,
                              const struct query_output *output);
/* owned_ns is how much of the bucket a timeline's pieces have, or -1. */
void sink_fill(struct sink *sink, size_t bucket, const struct summary *summaries, int64_t owned_ns);

/* All of a timeline's query, into a result that has only its notes. Call join_free either way. */
int join_run(struct store *store, const struct params *params, struct query_result *result,
             struct error *err);
void join_free(struct query_result *result);

/* p50, p99.9 and so on, from p0 to p100. */
bool percentile_parse(const char *text, int64_t *percentile);
/* By nearest rank, of at most QUERY_MAX_RANKED values, which it reorders. NULL if there are none.
 */
struct value percentile_of(struct value *values, size_t count, int64_t percentile);

#endif
