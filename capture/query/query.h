/* Time series: a capture's counters and formulas in buckets. */
#ifndef PMUDB_CAPTURE_QUERY_QUERY_H
#define PMUDB_CAPTURE_QUERY_QUERY_H

#include "capture/metrics/metrics.h"
#include "common/base/base.h"
#include "common/io/io.h"

/* The series that a query answers with, and what goes into each. */

#define NO_METRIC SIZE_MAX
#define NO_PERCENTILE (-1)

struct params;

/* One series of the answer. The plan owns its text. */
struct query_output {
    const char *counter, *title, *unit, *device;
    const char *agg_name; /* NULL for a formula over sums */
    int cpu;
    bool user_only;
    size_t asked; /* the index of its parameter, or with none their count */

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
    int64_t percentile; /* of every output, or NO_PERCENTILE */
    struct bound_metrics metrics;
    struct arena arena;
};

/* Time series in buckets; docs/queries.md gives the meaning of each parameter. */

#define QUERY_DEFAULT_POINTS 1000
#define QUERY_MAX_POINTS 1000000 /* buckets */
#define QUERY_MAX_VALUES 2000000 /* buckets times series in the answer */
#define QUERY_MAX_SERIES 65536   /* that go into the answer, repeats included */
#define QUERY_MAX_RANKED 4000000 /* ticks in a bucket whose percentile is asked for */
#define QUERY_MAX_FORMULAS 256   /* metric and expr parameters together */

/*
 * GET /captures/{capture}/query. Parameters: capture; counter, metric, expr, cpu (a number or a
 * list such as 0-3,8), device and by (cpu or device), all repeatable; from and to (times or marks),
 * step (a length, or tick), points, split, agg (sum, rate, mean, min, max, last, time_mean, pN),
 * format (json, csv, rows).
 *
 * json: capture, from, to, step, notes[], t[], series[] {counter, cpu, device, unit, kind, agg,
 * title, mode, values[], coverage[] if any is below 1}. A formula's series has its name or text as
 *   `counter`, `kind` "metric", `formula`, `estimate`, and `cpuid` if it is for one cluster.
 * csv: time,counter,cpu,value,coverage,device,unit,agg,cpuid, with time in seconds since the start.
 * rows: [{time (Unix ms), t, counter, cpu, device, unit, agg, value, coverage}].
 * With step=tick each has `dt` too, and `step` is null.
 *
 * It takes its own read snapshot and has read everything when it returns, so the stream does not
 * use the store. NULL on failure.
 */
struct stream *query_open(struct store *store, const struct params *params, struct error *err);

/*
 * GET /timelines/{name}/query: the same, with `name` for `capture`. Times are Unix seconds. The
 * json has timeline, captures[] (the ids drawn on), and as `capture` the name's newest.
 */

/* A query's answer in memory. */

/* The values of one output. */
struct query_cells {
    struct sample *samples; /* one for each bucket */
    bool partial;           /* a bucket with ticks has a coverage below 1 */
    bool estimate;          /* a formula's inputs were multiplexed */
};

struct query_result {
    struct query_plan plan;
    struct buckets buckets;
    int64_t *dt_ns; /* with a bucket for each tick, its interval */
    bool split;
    double resolved; /* below 1 for a range finer than its ticks: its length over theirs */
    struct query_cells *cells; /* one for each output */
    json_t *notes;
    /* Both NULL, unless it is of a timeline. plan.capture is then the timeline's whole. */
    struct timeline *timeline;
    struct query_part *parts;
};

/* Whether one of the timeline's captures is in the answer. */
bool query_draws_on(const struct query_result *result, size_t member);

/* Takes every parameter of query_open but format. NULL on failure. */
struct query_result *query_run(struct store *store, const struct params *params, struct error *err);
void query_result_free(struct query_result *result); /* accepts NULL */

enum query_format {
    QUERY_JSON,
    QUERY_CSV,
    QUERY_ROWS,
};

/* The result as text. The stream takes it; NULL gives NULL. */
struct stream *query_stream(struct query_result *result, enum query_format format);

static inline bool query_is_by_tick(const struct query_result *result)
{
    return result->buckets.step_ns == 0;
}

/* The end of a bucket, were it a whole step long. */
static inline int64_t query_time(const struct query_result *result, size_t bucket)
{
    return buckets_start(&result->buckets, bucket + 1);
}

/* The output's formula, or NULL for a counter. */
static inline const struct bound_metric *plan_metric(const struct query_plan *plan,
                                                     const struct query_output *output)
{
    return output->metric == NO_METRIC ? NULL : &plan->metrics.items[output->metric];
}

static inline const struct bound_metric *query_metric(const struct query_result *result,
                                                      const struct query_output *output)
{
    return plan_metric(&result->plan, output);
}

#endif
