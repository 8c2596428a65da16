/* A report: every row's figures and trend, from one pass over the capture, and their JSON. */
#include <math.h>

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

    for (size_t i = 0; i < (row->metric ? row->metric->input_count : 1); i++)
        summary_merge(&row->totals[i], &summaries[i]);
    row->trend[bucket] = trend_value(row, summaries);
    row->report->shown[bucket] = true;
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
        row->totals = arena_alloc(&report->figures, jobs[i].input_count * sizeof *row->totals);
        row->trend = arena_alloc(&report->figures, report->buckets.count * sizeof *row->trend);
    }
    int rc = aggregate_run(store, report->capture, &report->buckets, jobs, report->row_count, err);
    free(jobs);
    return rc;
}

static void keep_duration(void *context, size_t bucket, const struct summary *summaries)
{
    ((int64_t *)context)[bucket] = summaries->duration_ns;
}

/* Gives the time in the range that has no tick, or -1. Where it fills a bucket, the trends break.
 */
static int64_t find_holes(struct store *store, struct report *report, struct error *err)
{
    struct buckets buckets = report->buckets;
    int64_t *ticked_ns = arena_alloc(&report->figures, buckets.count * sizeof *ticked_ns),
            total_ns = 0;
    struct selection any = {.series = &(size_t){0}, .count = 1};
    struct aggregate_job job = {.inputs = &any,
                                .input_count = 1,
                                .rule = TICKS_SHARED,
                                .sums_suffice = true,
                                .emit = keep_duration,
                                .context = ticked_ns};

    buckets.closed = false; /* a tick at 0 stands for time before the range */
    if (report->capture->series_count == 0)
        return 0;
    if (aggregate_run(store, report->capture, &buckets, &job, 1, err) < 0)
        return -1;
    for (size_t i = 0; i < buckets.count; i++)
        total_ns += ticked_ns[i];
    if (range_ticked_share(report->capture, buckets.from_ns, buckets.to_ns, total_ns) == 1)
        return 0;
    for (size_t i = 0; i < buckets.count; i++)
        report->shown[i] |=
            ticked_ns[i] < (buckets_end(&buckets, i) - buckets_start(&buckets, i)) / 2;
    return buckets.to_ns - buckets.from_ns - total_ns;
}

/* Sets the ticks that were counted against the range that was asked for. */
static int judge_range(struct store *store, const struct time_range *range, struct report *report,
                       struct error *err)
{
    char holes[TIMESTAMP_TEXT_MAX], length[TIMESTAMP_TEXT_MAX];
    int64_t holes_ns = find_holes(store, report, err);
    struct range_fit fit;

    if (holes_ns < 0 || range_fit(store, report->capture, range, &fit, err) < 0)
        return -1;
    report->has_holes = holes_ns > 0;
    range_fit_note(&fit, false, report->notes);
    duration_format(holes, holes_ns);
    duration_format(length, fit.length_ns);
    if (holes_ns > 0 && !fit.in_hole)
        notes_add(
            report->notes,
            "the capture has holes: %s of these %s have no ticks, and are missing from the totals",
            holes, length);
    if (report_has_no_time(report))
        notes_add(report->notes, "the elapsed time is not known, so there are no rates");
    report->resolved = fit.length_ns == 0
                           ? 1
                           : fmax(0, (double)(fit.length_ns - holes_ns - fit.uncounted_ns) /
                                         (double)(fit.length_ns + fit.foreign_ns));
    return 0;
}

static int measure_rows(struct store *store, const struct params *params, size_t points,
                        struct report *report, struct error *err)
{
    struct time_range range;

    if (range_select(store, report->capture, params, &range, report->notes, err) < 0)
        return -1;
    report->buckets = range_buckets(report->capture, &range, points);
    report->shown = arena_alloc(&report->figures, report->buckets.count * sizeof *report->shown);
    return fill_rows(store, report, err) < 0 ? -1 : judge_range(store, &range, report, err);
}

int report_make(struct store *store, const struct capture *capture, const struct params *params,
                int64_t points, struct report *report, struct error *err)
{
    *report = (struct report){.capture = capture, .notes = json_array()};
    if (params_int(params, "points", 1, REPORT_MAX_POINTS, &points, err) < 0 ||
        report_add_rows(store, params, report, err) < 0)
        return -1;
    if (report->row_count * (size_t)points > REPORT_MAX_VALUES)
        return error_set(err, ERROR_LIMIT,
                         "%zu rows of %zu points are more than %d values; ask for fewer",
                         report->row_count, (size_t)points, REPORT_MAX_VALUES);
    return measure_rows(store, params, (size_t)points, report, err);
}

int report_remake(struct store *store, const struct capture *capture, const struct params *params,
                  struct report *report, struct error *err)
{
    report->capture = capture;
    json_array_clear(report->notes);
    arena_free(&report->figures);
    return measure_rows(store, params, 1, report, err);
}

void report_free(struct report *report)
{
    json_decref(report->notes);
    free(report->rows);
    bound_metrics_free(&report->metrics);
    arena_free(&report->arena);
    arena_free(&report->figures);
}

double report_row_coverage(const struct report_row *row)
{
    return row->report->resolved * (row->metric ? bound_metric_coverage(row->metric, row->totals)
                                                : summary_coverage(row->totals));
}

bool report_row_is_estimate(const struct report_row *row)
{
    return row->metric && bound_metric_is_estimate(row->metric, row->totals) &&
           bound_metric_value(row->metric, row->totals).type != VALUE_NULL;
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
    if (metric) {
        json_object_set_new(item, "value", value_json(bound_metric_value(metric, row->totals)));
        json_object_set_new(item, "estimate", json_boolean(report_row_is_estimate(row)));
    }
    json_object_set_new(item, "coverage", value_json(value_real(report_row_coverage(row))));
    for (size_t i = 0; i < row->report->buckets.count; i++)
        if (row->report->shown[i])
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
    for (size_t i = 0; i < report->buckets.count; i++)
        if (report->shown[i])
            json_array_append_new(times, seconds_json(buckets_end(&report->buckets, i)));
    for (size_t i = 0; i < report->row_count; i++) {
        json_array_append_new(report->rows[i].metric ? metrics : counters,
                              row_json(&report->rows[i]));
        if (report_row_is_estimate(&report->rows[i]))
            notes_add(report->notes, ESTIMATE_NOTE);
    }
    return json_pack("{so so so so so so so sO}", "capture", capture_json(report->capture), "from",
                     seconds_json(report->buckets.from_ns), "to",
                     seconds_json(report->buckets.to_ns), "t", times, "counters", counters,
                     "metrics", metrics, "marks", marks, "notes", report->notes);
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
