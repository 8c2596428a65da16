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

/* Its inputs would otherwise be of different times. */
static bool has_inputs_throughout(const struct ranking *ranking, size_t index)
{
    for (size_t i = 0; i < ranking->columns->metrics.items[index].input_count; i++)
        if (legs_lack(ranking, ranking->columns->inputs[index][i]))
            return false;
    return true;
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

    json_t *value =
        value_json(has_inputs_throughout(ranking, index) ? bound_metric_value(metric, summaries)
                                                         : value_null());

    free(summaries);
    return value;
}

/* A bucket in which no step ends is left out of the trends, unless it is a timeline's gap. */
static bool is_point(const struct ranking *ranking, size_t bucket)
{
    return ranking->bucket_ns[bucket] > 0 ||
           (ranking->timeline &&
            timeline_covered(ranking->timeline, buckets_start(&ranking->buckets, bucket),
                             buckets_end(&ranking->buckets, bucket)) == 0);
}

/* As in a report, a count's trend is for each second. A gauge is read only while a task runs. */
static json_t *trend_json(const struct ranking *ranking, const struct ranking_row *row)
{
    size_t slot = ranking->columns->shown[0];
    bool is_gauge = ranking->columns->stored.items[slot].kind == SERIES_GAUGE;
    json_t *trend = json_array();

    for (size_t i = 0; i < ranking->buckets.count; i++) {
        double value = row->trend[i];

        if (!is_point(ranking, i))
            continue;
        if (ranking->bucket_ns[i] == 0 || isnan(row->totals[slot]) || (is_gauge && value == 0))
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
        if ((row->partial[slot] || (row == &ranking->all && legs_lack(ranking, slot))) &&
            !isnan(row->totals[slot]))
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
    int64_t capture = row->task / (TASK_MAX_NUMBER + 1);
    bool is_one = row->processes <= 1, is_thread = ranking->by == BY_THREAD;
    struct task task;

    if (capture_read_task(ranking->store, capture, row->task & TASK_MAX_NUMBER, &ranking->arena,
                          &task, err) < 0)
        return NULL;

    json_t *item = json_pack(
        "{so so so so so so}", "comm", json_text(task.comm), "pid",
        optional_json(is_one ? task.pid : -1), "tid", optional_json(is_thread ? task.tid : -1),
        "task", optional_json(is_thread ? task_id(capture, task.number) : -1), "process",
        json_text(row->process), "command", json_text(is_one ? task.command : NULL));

    json_object_update_new(item, figures_json(ranking, row));
    return item;
}

static void keep_summary(void *whole, size_t bucket, const struct summary *summaries)
{
    (void)bucket;
    summary_merge(whole, summaries);
}

static int summarise_leg(struct ranking *ranking, const struct ranking_leg *leg,
                         struct summary *wholes, struct error *err)
{
    const struct ranking_source *source = leg->source;
    size_t slots = ranking->columns->stored.count, count = 0;
    struct aggregate_job *jobs = arena_alloc(&ranking->arena, slots * sizeof *jobs);
    struct buckets range = buckets_over(leg->counted.from_ns, leg->counted.to_ns, 1);

    for (size_t slot = 0; slot < slots; slot++) {
        size_t own = source->slots[slot];

        if (own == NO_SLOT && ranking->columns->series[slot].count)
            summary_add_sample(&wholes[slot], sample_null(), range.to_ns - range.from_ns,
                               SERIES_DELTA);
        else if (own != NO_SLOT && source->columns.series[own].count)
            jobs[count++] = (struct aggregate_job){.inputs = &source->columns.series[own],
                                                   .input_count = 1,
                                                   .sums_suffice = true,
                                                   .emit = keep_summary,
                                                   .context = &wholes[slot]};
    }
    return aggregate_run(ranking->store, source->capture, &range, jobs, count, err);
}

/* By slot, how much of the time its series were measured; NaN for a counter that has none. */
static double *read_coverage(struct ranking *ranking, struct error *err)
{
    size_t slots = ranking->columns->stored.count;
    double *coverage = arena_alloc(&ranking->arena, slots * sizeof *coverage);
    struct summary *wholes = arena_alloc(&ranking->arena, slots * sizeof *wholes);

    for (size_t i = 0; i < ranking->leg_count; i++)
        if (summarise_leg(ranking, &ranking->legs[i], wholes, err) < 0)
            return NULL;
    for (size_t slot = 0; slot < slots; slot++)
        coverage[slot] = wholes[slot].ticks ? summary_coverage(&wholes[slot]) : NAN;
    return coverage;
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
        if (!has_inputs_throughout(ranking, i))
            notes_add(notes,
                      "%s has no value, since some captures lack its inputs; take a shorter range",
                      columns->metrics.items[i].name);
        else if (is_estimate)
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
    struct tick_extent counted = ranking->legs[0].counted;
    char from[TIMESTAMP_TEXT_MAX], to[TIMESTAMP_TEXT_MAX], holes[TIMESTAMP_TEXT_MAX];
    int64_t holes_ns = counted.to_ns - counted.from_ns - ranking->stepped_ns;
    int64_t misfit_ns = llabs(counted.from_ns - range->from_ns) + range->to_ns - counted.to_ns;

    seconds_format(from, counted.from_ns / NS_PER_MS * NS_PER_MS);
    seconds_format(to, counted.to_ns / NS_PER_MS * NS_PER_MS);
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

static void describe_timeline(const struct ranking *ranking, json_t *body)
{
    const struct timeline *timeline = ranking->timeline;
    const struct buckets *range = &ranking->buckets;
    bool *shown = timeline_members(timeline, range->from_ns, range->to_ns);
    double covered_ns = (double)timeline_covered(timeline, range->from_ns, range->to_ns);
    json_t *ids = json_array();
    char stepped[TIMESTAMP_TEXT_MAX];

    for (size_t i = 0; i < timeline->count; i++)
        if (shown[i])
            json_array_append_new(ids, json_integer(timeline->captures[i]->id));
    json_object_set_new(body, "timeline", json_text(timeline->whole->info.name));
    json_object_set_new(body, "captures", ids);
    duration_format(stepped, ranking->stepped_ns);
    if (fabs((double)ranking->stepped_ns - covered_ns) > NOTABLE_SHARE * covered_ns)
        notes_add(json_object_get(body, "notes"),
                  "tasks are counted in whole steps, so these figures are of %s", stepped);
    free(shown);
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
    if (!ranking->timeline)
        note_fit(ranking, notes);
    note_counters(ranking, notes);

    json_t *times = json_array(), *rows = json_array();
    json_t *body =
        json_pack("{so ss so so so so so sO}", "capture", capture_json(ranking->model->capture),
                  "by", by_names[ranking->by], "from", seconds_json(ranking->buckets.from_ns), "to",
                  seconds_json(ranking->buckets.to_ns), "t", times, "rows", rows, "all",
                  figures_json(ranking, &ranking->all), "notes", notes);
    int rc = describe_columns(ranking, body, err);

    if (ranking->timeline)
        describe_timeline(ranking, body);
    page_describe(page, (int64_t)count, body);
    for (size_t i = 0; i < ranking->buckets.count; i++)
        if (is_point(ranking, i))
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
    struct page page;
    int by = BY_NAME;

    if (params_choice(params, "by", by_names, &by, err) < 0 ||
        params_int(params, "points", 1, REPORT_MAX_POINTS, &points, err) < 0 ||
        params_page(params, &page, err) < 0 ||
        task_filter_parse(params, &ranking->filter, err) < 0 ||
        (params_get(params, "name") ? legs_of_timeline : legs_of_capture)(
            ranking, params, (size_t)points, notes, err) < 0)
        return NULL;
    if (!params_get(params, "limit"))
        page.limit = TOP_DEFAULT_ROWS;
    ranking->by = (enum ranking_by)by;
    return ranking_make(ranking, err) < 0 ? NULL : top_json(ranking, &page, notes, err);
}

json_t *capture_answer_top(struct store *store, const struct params *params, struct error *err)
{
    struct ranking ranking = {.store = store};
    json_t *notes = json_array(), *body = rank(&ranking, params, notes, err);

    json_decref(notes);
    ranking_free(&ranking);
    return body;
}
