/* A report: every row's figures and trend, from one pass over the capture. */
#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"

/* What the pass gathers for one row. */
struct tally {
    const struct report_row *row;
    const struct bound_metric *metric; /* NULL for a counter */
    const struct buckets *buckets;
    struct summary *totals; /* for each input */
    json_t *trend;
    json_t *times; /* only the first row fills this, since all have the same ticks */
};

static struct value trend_value(const struct tally *tally, const struct summary *summaries)
{
    if (tally->metric)
        return bound_metric_value(tally->metric, summaries);

    enum series_kind kind = tally->row->series->kind;
    return summary_value(summaries, kind == SERIES_GAUGE ? AGG_TIME_MEAN : AGG_RATE, kind);
}

static void add_bucket(void *context, size_t bucket, const struct summary *summaries)
{
    struct tally *tally = context;
    const struct buckets *buckets = tally->buckets;

    for (size_t i = 0; i < (tally->metric ? tally->metric->input_count : 1); i++)
        summary_merge(&tally->totals[i], &summaries[i]);
    json_array_append_new(tally->trend, value_json(trend_value(tally, summaries)));
    if (tally->times) {
        int64_t end_ns = buckets->from_ns + ((int64_t)bucket + 1) * buckets->step_ns;

        json_array_append_new(tally->times,
                              seconds_json(end_ns < buckets->to_ns ? end_ns : buckets->to_ns));
    }
}

static json_t *counter_json(const struct series *series, const struct summary *summary)
{
    static const struct {
        const char *key;
        enum agg agg;
        bool delta_only;
    } figures[] = {
        {"total", AGG_SUM, true}, {"rate", AGG_RATE, true}, {"mean", AGG_TIME_MEAN, false},
        {"min", AGG_MIN, false},  {"max", AGG_MAX, false},  {"last", AGG_LAST, false},
    };
    json_t *item = json_pack("{so so so ss so ss}", "counter", json_text(series->counter), "event",
                             json_text(series->event), "title", json_text(series->title), "kind",
                             series_kind_name(series->kind), "unit", json_text(series->unit),
                             "mode", series->user_only ? "user" : "all");

    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(item, figures[i].key,
                            figures[i].delta_only && series->kind == SERIES_GAUGE
                                ? json_null()
                                : value_json(summary_value(summary, figures[i].agg, series->kind)));
    json_object_set_new(item, "n", json_integer(summary->n));
    return item;
}

static json_t *row_json(const struct tally *tally)
{
    const struct report_row *row = tally->row;
    const struct bound_metric *metric = tally->metric;
    json_t *item = metric ? bound_metric_json(metric) : counter_json(row->series, tally->totals);
    double coverage =
        metric ? bound_metric_coverage(metric, tally->totals) : summary_coverage(tally->totals);

    json_object_set_new(item, "cpu", row->cpu < 0 ? json_null() : json_integer(row->cpu));
    json_object_set_new(item, "device", json_text(row->device));
    if (metric)
        json_object_set_new(item, "value", value_json(bound_metric_value(metric, tally->totals)));
    json_object_set_new(item, "coverage", value_json(value_real(coverage)));
    json_object_set(item, "trend", tally->trend);
    return item;
}

/* Fills the body's t, counters and metrics. */
static int tally_rows(struct store *store, const struct capture *capture,
                      const struct buckets *buckets, const struct report_rows *rows, json_t *body,
                      struct error *err)
{
    struct tally *tallies = xcalloc(rows->count, sizeof *tallies);
    struct aggregate_job *jobs = xcalloc(rows->count, sizeof *jobs);

    for (size_t i = 0; i < rows->count; i++) {
        const struct report_row *row = &rows->items[i];
        const struct bound_metric *metric = row->series ? NULL : &rows->metrics.items[row->metric];

        jobs[i] = (struct aggregate_job){.inputs = metric ? metric->inputs : &row->selection,
                                         .input_count = metric ? metric->input_count : 1,
                                         .emit = add_bucket,
                                         .context = &tallies[i]};
        tallies[i] = (struct tally){.row = row,
                                    .metric = metric,
                                    .buckets = buckets,
                                    .totals = xcalloc(jobs[i].input_count, sizeof(struct summary)),
                                    .trend = json_array(),
                                    .times = i == 0 ? json_object_get(body, "t") : NULL};
    }
    int rc = aggregate_run(store, capture, buckets, jobs, rows->count, err);
    for (size_t i = 0; i < rows->count; i++) {
        json_array_append_new(json_object_get(body, tallies[i].metric ? "metrics" : "counters"),
                              row_json(&tallies[i]));
        json_decref(tallies[i].trend);
        free(tallies[i].totals);
    }
    free(tallies);
    free(jobs);
    return rc;
}

static json_t *report_of_rows(struct store *store, const struct capture *capture,
                              const struct params *params, const struct report_rows *rows,
                              size_t points, struct error *err)
{
    struct buckets buckets;

    if (rows->count * points > REPORT_MAX_VALUES) {
        error_set(err, ERROR_LIMIT, "%zu rows of %zu points are more than %d values; ask for fewer",
                  rows->count, points, REPORT_MAX_VALUES);
        return NULL;
    }
    json_t *marks = window_read(store, capture, params, points, &buckets, err);
    if (!marks)
        return NULL;

    json_t *body = json_pack("{so so so s[] s[] s[] so}", "capture", capture_json(capture), "from",
                             seconds_json(buckets.from_ns), "to", seconds_json(buckets.to_ns), "t",
                             "counters", "metrics", "marks", marks);
    if (tally_rows(store, capture, &buckets, rows, body, err) == 0)
        return body;
    json_decref(body);
    return NULL;
}

json_t *capture_report(struct store *store, const struct capture *capture,
                       const struct params *params, int64_t points, struct error *err)
{
    struct report_rows rows;
    json_t *body = NULL;

    if (params_int(params, "points", 1, REPORT_MAX_POINTS, &points, err) < 0)
        return NULL;
    if (report_rows_plan(store, capture, params, &rows, err) == 0)
        body = report_of_rows(store, capture, params, &rows, (size_t)points, err);
    report_rows_free(&rows);
    return body;
}

json_t *capture_answer_report(struct store *store, const struct params *params, struct error *err)
{
    const char *reference = params_get(params, "capture");
    struct capture *capture = capture_open(store, reference ? reference : "latest", err);
    json_t *body =
        capture ? capture_report(store, capture, params, REPORT_DEFAULT_POINTS, err) : NULL;

    capture_free(capture);
    return body;
}
