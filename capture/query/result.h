/* A query's answer in memory, and its three text forms. */
#ifndef PMUDB_CAPTURE_QUERY_RESULT_H
#define PMUDB_CAPTURE_QUERY_RESULT_H

#include "capture/query/plan.h"
#include "common/stream.h"

enum query_format {
    QUERY_JSON,
    QUERY_CSV,
    QUERY_ROWS,
};

/* The values of one output. */
struct query_cells {
    struct sample *samples; /* one for each bucket */
    bool partial;           /* a bucket with ticks has a coverage below 1 */
};

struct query_result {
    struct query_plan plan;
    struct buckets buckets;
    struct query_cells *cells; /* one for each output */
};

/* Takes every parameter of query_open but format. NULL on failure. */
struct query_result *query_run(struct store *store, const struct params *params, struct error *err);
void query_result_free(struct query_result *result); /* accepts NULL */

/* The end of a bucket. */
static inline int64_t query_time(const struct query_result *result, size_t bucket)
{
    return result->buckets.from_ns + ((int64_t)bucket + 1) * result->buckets.step_ns;
}

/* The output's formula, or NULL for a counter. */
static inline const struct bound_metric *query_metric(const struct query_result *result,
                                                      const struct query_output *output)
{
    return output->metric == NO_METRIC ? NULL : &result->plan.metrics.items[output->metric];
}

/* The stream takes the result. */
struct stream *query_result_stream(struct query_result *result, enum query_format format);

#endif
