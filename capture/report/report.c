/* A report: every row's figures and trend, from one pass over the capture, and their JSON. */
#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"

static struct value trend_value(const struct report_row *row, const struct summary *summaries)
{
    if (row->metric)
        return bound_metric_value(row->metric, summaries);

    enum series_kind kind = row->series->kind;
    return summary_value(summaries, kind == SERIES_GAUGE ? AGG_TIME_MEAN : AGG_RATE, kind);
}

static void add_bucket(void *context, size_t bucket, const struct summary *summaries)
{
    struct report_row *row = context;
    struct report *report = row->report;

    for (size_t i = 0; i < (row->metric ? row->metric->input_count : 1); i++)
        summary_merge(&row->totals[i], &summaries[i]);
    row->trend[row->trend_count++] = trend_value(row, summaries);
    /* All rows have the same ticks. */
    if (row == report->rows) {
        const struct buckets *buckets = &report->buckets;
        int64_t end_ns = buckets->from_ns + ((int64_t)bucket + 1) * buckets->step_ns;

        *ARRAY_PUSH(report->times_ns, report->time_count) =
            end_ns < buckets->to_ns ? end_ns : buckets->to_ns;
    }
}

static int fill_rows(struct store *store, struct report *report, struct error *err)
{
    struct aggregate_job *jobs = xcalloc(report->row_count, sizeof *jobs);

    for (size_t i = 0; i < report->row_count; i++) {
        struct report_row *row = &report->rows[i];

        jobs[i] =
            (struct aggregate_job){.inputs = row->metric ? row->metric->inputs : &row->selection,
                                   .input_count = row->metric ? row->metric->input_count : 1,
                                   .emit = add_bucket,
                                   .context = row};
        row->totals = arena_alloc(&report->arena, jobs[i].input_count * sizeof *row->totals);
        row->trend = arena_alloc(&report->arena, report->buckets.count * sizeof *row->trend);
    }
    int rc = aggregate_run(store, report->capture, &report->buckets, jobs, report->row_count, err);
    free(jobs);
    return rc;
}

/* At most `points` buckets over the part of the range that the capture has. */
static struct buckets clip(const struct capture *capture, const struct time_range *range,
                           size_t points)
{
    int64_t first_ns = capture->info.kept_from_ns, last_ns = capture->duration_ns;
    int64_t from_ns = range->from_ns < first_ns ? first_ns : range->from_ns;
    int64_t to_ns = range->to_ns > last_ns ? last_ns : range->to_ns;
    struct buckets buckets = buckets_over(from_ns, to_ns < from_ns ? from_ns : to_ns, points);

    buckets.closed = (!range->has_from || range->from_ns < first_ns) && to_ns >= from_ns;
    return buckets;
}

int report_make(struct store *store, const struct capture *capture, const struct params *params,
                int64_t points, struct report *report, struct error *err)
{
    struct time_range range;

    *report = (struct report){.capture = capture};
    if (params_int(params, "points", 1, REPORT_MAX_POINTS, &points, err) < 0 ||
        report_add_rows(store, params, report, err) < 0)
        return -1;
    if (report->row_count * (size_t)points > REPORT_MAX_VALUES)
        return error_set(err, ERROR_LIMIT,
                         "%zu rows of %zu points are more than %d values; ask for fewer",
                         report->row_count, (size_t)points, REPORT_MAX_VALUES);
    if (range_parse(store, capture, params, &range, err) < 0)
        return -1;
    report->buckets = clip(capture, &range, (size_t)points);
    return fill_rows(store, report, err);
}

void report_free(struct report *report)
{
    free(report->times_ns);
    free(report->rows);
    bound_metrics_free(&report->metrics);
    arena_free(&report->arena);
}

double report_row_coverage(const struct report_row *row)
{
    return row->metric ? bound_metric_coverage(row->metric, row->totals)
                       : summary_coverage(row->totals);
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

static json_t *row_json(const struct report_row *row)
{
    const struct bound_metric *metric = row->metric;
    json_t *item = metric ? bound_metric_json(metric) : counter_json(row->series, row->totals);
    json_t *trend = json_array();

    json_object_set_new(item, "cpu", row->cpu < 0 ? json_null() : json_integer(row->cpu));
    json_object_set_new(item, "device", json_text(row->device));
    if (metric)
        json_object_set_new(item, "value", value_json(bound_metric_value(metric, row->totals)));
    json_object_set_new(item, "coverage", value_json(value_real(report_row_coverage(row))));
    for (size_t i = 0; i < row->trend_count; i++)
        json_array_append_new(trend, value_json(row->trend[i]));
    json_object_set_new(item, "trend", trend);
    return item;
}

/* The marks in the report's range; if that runs to the end, also those after the last tick. */
static json_t *marks_json(struct store *store, const struct report *report, struct error *err)
{
    const struct buckets *range = &report->buckets;
    struct mark *marks;
    size_t count;

    if (capture_read_marks(store, report->capture->id, &marks, &count, err) < 0)
        return NULL;

    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        if (marks[i].t_ns >= range->from_ns &&
            (marks[i].t_ns <= range->to_ns || range->to_ns == report->capture->duration_ns))
            json_array_append_new(list, json_pack("{so so}", "t", seconds_json(marks[i].t_ns),
                                                  "text", json_text(marks[i].text)));
    marks_free(marks, count);
    return list;
}

static json_t *report_json(struct store *store, const struct report *report, struct error *err)
{
    json_t *marks = marks_json(store, report, err);
    if (!marks)
        return NULL;

    json_t *times = json_array(), *counters = json_array(), *metrics = json_array();
    for (size_t i = 0; i < report->time_count; i++)
        json_array_append_new(times, seconds_json(report->times_ns[i]));
    for (size_t i = 0; i < report->row_count; i++)
        json_array_append_new(report->rows[i].metric ? metrics : counters,
                              row_json(&report->rows[i]));
    return json_pack("{so so so so so so so}", "capture", capture_json(report->capture), "from",
                     seconds_json(report->buckets.from_ns), "to",
                     seconds_json(report->buckets.to_ns), "t", times, "counters", counters,
                     "metrics", metrics, "marks", marks);
}

json_t *capture_answer_report(struct store *store, const struct params *params, struct error *err)
{
    struct capture *capture = capture_open(store, params_get(params, "capture"), err);
    struct report report = {0};
    json_t *body = NULL;

    if (capture && report_make(store, capture, params, REPORT_DEFAULT_POINTS, &report, err) == 0)
        body = report_json(store, &report, err);
    report_free(&report);
    capture_free(capture);
    return body;
}
