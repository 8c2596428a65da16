/* The answer of `top`. */
#include <math.h>

#include "capture/report/report.h"
#include "capture/tasks/internal.h"
#include "common/json/json.h"

static const char *const by_names[] = {"name", "process", "thread", NULL};

/* Less than this of the first counter is not worth a note. */
#define NOTABLE_SHARE 0.01

static json_t *optional_json(int64_t number)
{
    return number < 0 ? json_null() : json_integer(number);
}

json_t *task_json(int64_t capture, const struct task *task)
{
    return json_pack("{sI so so so so sI so so so}", "id",
                     (json_int_t)task_id(capture, task->number), "pid", optional_json(task->pid),
                     "tid", optional_json(task->tid), "ppid", optional_json(task->ppid), "comm",
                     json_text(task->comm), "leader", (json_int_t)task_id(capture, task->leader),
                     "start_ns", optional_json(task->start_ns), "end_ns",
                     optional_json(task->end_ns), "command", json_text(task->command));
}

static json_t *metric_value(const struct ranking *ranking, const struct ranking_row *row,
                            size_t index)
{
    const struct bound_metric *metric = &ranking->columns->metrics.items[index];
    struct summary *summaries = xcalloc(metric->input_count, sizeof *summaries);

    for (size_t i = 0; i < metric->input_count; i++)
        summary_add_sample(&summaries[i],
                           sample_real(row->totals[ranking->columns->inputs[index][i]]),
                           ranking->stepped_ns, SERIES_DELTA);

    json_t *value = value_json(bound_metric_value(metric, summaries));

    free(summaries);
    return value;
}

/* As in a report, a count's trend is for each second. A gauge is read only while a task runs. */
static json_t *trend_json(const struct ranking *ranking, const struct ranking_row *row)
{
    size_t slot = ranking->columns->shown[0];
    bool is_gauge = ranking->columns->stored.items[slot].kind == SERIES_GAUGE;
    json_t *trend = json_array();

    for (size_t i = 0; i < ranking->buckets.count; i++) {
        double value = row->trend[i];

        if (ranking->bucket_ns[i] == 0)
            continue;
        if (isnan(row->totals[slot]) || (is_gauge && value == 0))
            value = NAN;
        else if (!is_gauge)
            value = number_round(value * (double)NS_PER_S / (double)ranking->bucket_ns[i]);
        json_array_append_new(trend, value_json(value_real(value)));
    }
    return trend;
}

static json_t *figures_json(const struct ranking *ranking, const struct ranking_row *row)
{
    const struct columns *columns = ranking->columns;
    json_t *totals = json_object(), *partial = json_array(), *metrics = json_object();

    for (size_t i = 0; i < columns->shown_count; i++) {
        size_t slot = columns->shown[i];
        const char *counter = columns->stored.items[slot].counter;

        json_object_set_new(totals, counter, value_json(value_real(row->totals[slot])));
        if (row->partial[slot] && !isnan(row->totals[slot]))
            json_array_append_new(partial, json_text(counter));
    }
    for (size_t i = 0; i < columns->metrics.count; i++)
        json_object_set_new(metrics, columns->metrics.items[i].name, metric_value(ranking, row, i));
    return json_pack("{sI so so so so}", "processes", (json_int_t)row->processes, "totals", totals,
                     "partial", partial, "metrics", metrics, "trend", trend_json(ranking, row));
}

static json_t *task_row_json(struct ranking *ranking, const struct ranking_row *row,
                             struct error *err)
{
    int64_t capture = ranking->capture->id;
    bool is_one = row->processes <= 1, is_thread = ranking->by == BY_THREAD;
    struct task task;

    if (capture_read_task(ranking->store, capture, row->task, &ranking->arena, &task, err) < 0)
        return NULL;

    json_t *item = json_pack(
        "{so so so so so so}", "comm", json_text(task.comm), "pid",
        optional_json(is_one ? task.pid : -1), "tid", optional_json(is_thread ? task.tid : -1),
        "task", optional_json(is_thread ? task_id(capture, task.number) : -1), "process",
        json_text(row->process), "command", json_text(is_one ? task.command : NULL));

    json_object_update_new(item, figures_json(ranking, row));
    return item;
}

static void keep_coverage(void *coverage, size_t bucket, const struct summary *summaries)
{
    (void)bucket;
    *(double *)coverage = summary_coverage(summaries);
}

/* By slot, how much of the time its series were measured; NaN for a counter that has none. */
static double *read_coverage(struct ranking *ranking, struct error *err)
{
    const struct columns *columns = ranking->columns;
    double *coverage = arena_alloc(&ranking->arena, columns->stored.count * sizeof *coverage);
    struct aggregate_job *jobs = arena_alloc(&ranking->arena, columns->stored.count * sizeof *jobs);
    struct buckets whole = buckets_over(ranking->first.from_ns, ranking->last_ns, 1);
    size_t count = 0;

    for (size_t slot = 0; slot < columns->stored.count; slot++) {
        coverage[slot] = NAN;
        if (columns->series[slot].count)
            jobs[count++] = (struct aggregate_job){.inputs = &columns->series[slot],
                                                   .input_count = 1,
                                                   .sums_suffice = true,
                                                   .emit = keep_coverage,
                                                   .context = &coverage[slot]};
    }
    return aggregate_run(ranking->store, ranking->capture, &whole, jobs, count, err) < 0 ? NULL
                                                                                         : coverage;
}

static int describe_columns(struct ranking *ranking, json_t *body, struct error *err)
{
    const struct columns *columns = ranking->columns;
    json_t *counters = json_array(), *metrics = json_array();
    json_t *notes = json_object_get(body, "notes");
    const double *coverage = read_coverage(ranking, err);
    struct buffer gaps = {0};

    for (size_t i = 0; coverage && i < columns->shown_count; i++) {
        size_t slot = columns->shown[i];
        json_t *item = task_counter_json(&columns->stored.items[slot]);

        json_object_set_new(item, "coverage", value_json(value_real(coverage[slot])));
        json_array_append_new(counters, item);
        if (coverage[slot] < 1 - NOTABLE_SHARE && columns->stored.items[slot].kind == SERIES_DELTA)
            buffer_printf(&gaps, "%s%s %.0f%%", gaps.length ? ", " : "",
                          columns->stored.items[slot].counter, floor(coverage[slot] * 100));
    }
    if (gaps.length)
        notes_add(notes, "measured for only part of the time, and so not exact: %s", gaps.data);
    buffer_free(&gaps);
    for (size_t i = 0; coverage && i < columns->metrics.count; i++) {
        json_t *item = bound_metric_json(&columns->metrics.items[i]);
        bool is_estimate = false;

        for (size_t k = 0; k < columns->metrics.items[i].input_count; k++)
            is_estimate |= coverage[columns->inputs[i][k]] < 1;
        json_object_set_new(item, "estimate", json_boolean(is_estimate));
        json_array_append_new(metrics, item);
        if (is_estimate)
            notes_add(notes, ESTIMATE_NOTE);
    }
    json_object_set_new(body, "counters", counters);
    json_object_set_new(body, "metrics", metrics);
    return coverage ? 0 : -1;
}

/* Steps are whole ticks, and may be many of them, so they can fit a range worse than ticks do. */
static void note_fit(const struct ranking *ranking, json_t *notes)
{
    const struct buckets *range = &ranking->buckets;
    char from[TIMESTAMP_TEXT_MAX], to[TIMESTAMP_TEXT_MAX], holes[TIMESTAMP_TEXT_MAX];
    int64_t holes_ns = ranking->last_ns - ranking->first.from_ns - ranking->stepped_ns;
    int64_t misfit_ns =
        llabs(ranking->first.from_ns - range->from_ns) + range->to_ns - ranking->last_ns;

    seconds_format(from, ranking->first.from_ns / NS_PER_MS * NS_PER_MS);
    seconds_format(to, ranking->last_ns / NS_PER_MS * NS_PER_MS);
    duration_format(holes, holes_ns);
    if (ranking->stepped_ns == 0)
        notes_add(notes, "no step of the tasks ends in this range; take a longer one");
    else if ((double)misfit_ns > NOTABLE_SHARE * (double)(range->to_ns - range->from_ns))
        notes_add(notes, "tasks are counted in whole steps, so these figures are of %s s to %s s",
                  from, to);
    if (holes_ns > 0)
        notes_add(notes, "the capture has holes: %s are missing from the totals", holes);
}

static void note_counters(const struct ranking *ranking, json_t *notes)
{
    const struct columns *columns = ranking->columns;
    struct buffer shares = {0};

    if (columns->stored.items[columns->shown[0]].kind == SERIES_GAUGE)
        notes_add(notes,
                  "%s is the peak of a row's largest process, and is read only while that runs",
                  columns->stored.items[columns->shown[0]].counter);
    for (size_t i = 0; ranking->unattributed && i < columns->shown_count; i++) {
        size_t slot = columns->shown[i];
        double share = ranking->unattributed->totals[slot] / ranking->all.totals[slot];

        if (share >= NOTABLE_SHARE)
            buffer_printf(&shares, "%s%.0f%% of %s", shares.length ? ", " : "", share * 100,
                          columns->stored.items[slot].counter);
    }
    if (shares.length)
        notes_add(notes, "the tasks' figures lack what is unattributed: %s", shares.data);
    buffer_free(&shares);
}

static json_t *top_json(struct ranking *ranking, const struct page *page, json_t *notes,
                        struct error *err)
{
    size_t count = ranking->row_count;
    size_t begin = (size_t)page->offset < count ? (size_t)page->offset : count;
    size_t end = (size_t)page->limit < count - begin ? begin + (size_t)page->limit : count;

    if ((end - begin) * ranking->buckets.count > REPORT_MAX_VALUES) {
        error_set(err, ERROR_LIMIT, "%zu rows of %zu points are more than %d values; ask for fewer",
                  end - begin, ranking->buckets.count, REPORT_MAX_VALUES);
        return NULL;
    }
    if (ranking_trace(ranking, begin, end, err) < 0)
        return NULL;
    note_fit(ranking, notes);
    note_counters(ranking, notes);

    json_t *times = json_array(), *rows = json_array();
    json_t *body =
        json_pack("{so ss so so so so so sO}", "capture", capture_json(ranking->capture), "by",
                  by_names[ranking->by], "from", seconds_json(ranking->buckets.from_ns), "to",
                  seconds_json(ranking->buckets.to_ns), "t", times, "rows", rows, "all",
                  figures_json(ranking, &ranking->all), "notes", notes);
    int rc = describe_columns(ranking, body, err);

    page_describe(page, (int64_t)count, body);
    for (size_t i = 0; i < ranking->buckets.count; i++)
        if (ranking->bucket_ns[i])
            json_array_append_new(times, seconds_json(buckets_end(&ranking->buckets, i)));
    for (size_t i = begin; rc == 0 && i < end; i++)
        rc = json_array_append_new(rows, task_row_json(ranking, ranking->rows[i], err));
    if (rc == 0)
        return body;
    json_decref(body);
    return NULL;
}

static json_t *rank(struct ranking *ranking, const struct params *params, json_t *notes,
                    struct error *err)
{
    int64_t points = REPORT_DEFAULT_POINTS;
    struct time_range range;
    struct page page;
    int by = BY_NAME;

    if (params_choice(params, "by", by_names, &by, err) < 0 ||
        params_int(params, "points", 1, REPORT_MAX_POINTS, &points, err) < 0 ||
        params_page(params, &page, err) < 0 ||
        task_filter_parse(params, &ranking->filter, err) < 0 ||
        range_select(ranking->store, ranking->capture, params, &range, notes, err) < 0)
        return NULL;
    if (!params_get(params, "limit"))
        page.limit = TOP_DEFAULT_ROWS;
    ranking->by = (enum ranking_by)by;
    ranking->buckets = range_buckets(ranking->capture, &range, (size_t)points);
    return ranking_make(ranking, err) < 0 ? NULL : top_json(ranking, &page, notes, err);
}

json_t *capture_answer_top(struct store *store, const struct params *params, struct error *err)
{
    struct capture *capture = capture_open(store, params_get(params, "capture"), err);
    struct columns columns = {0};
    struct ranking ranking = {.store = store, .capture = capture, .columns = &columns};
    json_t *notes = json_array(), *body = NULL;

    if (capture && columns_choose(store, capture, params, &columns, err) == 0)
        body = rank(&ranking, params, notes, err);
    json_decref(notes);
    ranking_free(&ranking);
    columns_free(&columns);
    capture_free(capture);
    return body;
}
