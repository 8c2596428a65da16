/* The answers that describe captures. */
#include "capture/metrics/metrics.h"
#include "capture/report/report.h"
#include "capture/select/select.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "schema/schema.h"

static json_t *integer_if(bool known, int64_t integer)
{
    return known ? json_integer(integer) : json_null();
}

json_t *seconds_json(int64_t ns)
{
    return value_json(value_real((double)ns / NS_PER_S));
}

static json_t *anchors_json(const struct capture_info *info)
{
    json_t *anchors = json_array();

    for (size_t i = 0; i < info->anchor_count; i++)
        json_array_append_new(anchors,
                              json_pack("{sI sI}", "t_ns", (json_int_t)info->anchors[i].t_ns,
                                        "shift_ns", (json_int_t)info->anchors[i].shift_ns));
    return anchors;
}

json_t *capture_json(const struct capture *capture)
{
    const struct capture_info *info = &capture->info;
    char started_at[TIMESTAMP_TEXT_MAX];
    json_t *body = json_object();

    timestamp_format(started_at, info->started_ns);
    json_object_set_new(body, "id", json_integer(capture->id));
    json_object_set_new(body, "name", json_text(info->name));
    json_object_set_new(body, "uid", json_text(info->uid));
    json_object_set_new(body, "state", json_string(capture_state_name(capture->state)));
    json_object_set_new(body, "started_at", json_string(started_at));
    json_object_set_new(body, "duration", seconds_json(capture->duration_ns));
    json_object_set_new(body, "duration_ns", json_integer(capture->duration_ns));
    json_object_set_new(body, "ticks", json_integer(capture->ticks));
    json_object_set_new(body, "interval_ns", integer_if(info->interval_ns > 0, info->interval_ns));
    json_object_set_new(body, "keep_ns", integer_if(info->keep_ns > 0, info->keep_ns));
    json_object_set_new(body, "kept_from_ns", json_integer(info->kept_from_ns));
    json_object_set_new(body, "host", json_text(info->host));
    json_object_set_new(body, "command", json_text(info->command));
    json_object_set_new(body, "scope", json_text(info->scope));
    json_object_set_new(body, "source", json_text(info->source));
    json_object_set_new(body, "exit_status", integer_if(info->has_exit_status, info->exit_status));
    json_object_set_new(body, "anchors", anchors_json(info));
    json_object_set_new(body, "labels", labels_json(&info->labels));
    json_object_set_new(body, "facts", labels_json(&info->facts));
    return body;
}

json_t *series_json(const struct series *series)
{
    json_t *body = json_object();

    json_object_set_new(body, "id", json_integer(series->id));
    json_object_set_new(body, "counter", json_text(series->counter));
    json_object_set_new(body, "event", json_text(series->event));
    json_object_set_new(body, "cpu", integer_if(series->cpu != SERIES_NO_CPU, series->cpu));
    json_object_set_new(body, "device", json_text(series->device));
    json_object_set_new(body, "kind", json_string(series_kind_name(series->kind)));
    json_object_set_new(body, "unit", json_text(series->unit));
    json_object_set_new(body, "title", json_text(series->title));
    json_object_set_new(body, "name", json_text(series->name));
    json_object_set_new(body, "code", series->has_code ? json_code(series->code) : json_null());
    json_object_set_new(body, "cpuid", json_text(series->cpuid));
    json_object_set_new(body, "midr", series->midr ? json_code(series->midr) : json_null());
    json_object_set_new(body, "mode", json_string(series->user_only ? "user" : "all"));
    json_object_set_new(body, "agg", json_string(agg_name(series->agg)));
    json_object_set_new(body, "average_cores", json_boolean(series->average_cores));
    return body;
}

json_t *mark_json(const struct mark *mark)
{
    return json_pack("{s:o, s:I, s:o}", "t", seconds_json(mark->t_ns), "t_ns",
                     (json_int_t)mark->t_ns, "text", json_text(mark->text));
}

json_t *added_mark_json(int64_t capture, const struct mark *mark)
{
    json_t *body = mark_json(mark);

    json_object_set_new(body, "capture", json_integer(capture));
    return body;
}

json_t *task_counter_json(const struct task_counter *counter)
{
    return json_pack("{so ss so sb}", "counter", json_text(counter->counter), "kind",
                     series_kind_name(counter->kind), "unit", json_text(counter->unit),
                     "of_process", counter->of_process);
}

/* An item of the list. */
static json_t *overview_json(struct store *store, const struct capture *capture, struct error *err)
{
    sqlite3_stmt *select = store_query(store, err,
                                       "SELECT counter, count(*) FROM stored_series"
                                       " WHERE capture = ? GROUP BY counter ORDER BY min(slot)",
                                       "l", capture->id);
    json_t *body = capture_json(capture), *counters = json_array();
    int64_t series_count = 0;
    int rc;

    while ((rc = store_step(store, select, err)) > 0) {
        json_array_append_new(counters, column_json(select, 0));
        series_count += sqlite3_column_int64(select, 1);
    }
    json_object_set_new(body, "series_count", json_integer(series_count));
    json_object_set_new(body, "counters", counters);
    if (rc == 0)
        return body;
    json_decref(body);
    return NULL;
}

static int append_overview(struct store *store, int64_t id, json_t *list, struct error *err)
{
    struct capture *capture = capture_load_header(store, id, err);
    json_t *item = capture ? overview_json(store, capture, err) : NULL;

    capture_free(capture);
    return json_array_append_new(list, item);
}

json_t *capture_answer_list(struct store *store, const struct params *params, struct error *err)
{
    struct capture_ids found;
    struct page page;

    if (params_page(params, &page, err) < 0)
        return NULL;

    json_t *list = json_array(), *body = json_pack("{s:o}", "captures", list);
    int rc = capture_search(store, params, &found, err);

    for (int64_t i = page.offset;
         rc == 0 && i < (int64_t)found.count && i - page.offset < page.limit; i++)
        rc = append_overview(store, found.ids[i], list, err);
    page_describe(&page, (int64_t)found.count, body);
    free(found.ids);
    if (rc == 0)
        return body;
    json_decref(body);
    return NULL;
}

static int add_task_counters(struct store *store, int64_t id, json_t *body, struct error *err)
{
    struct task_counters counters = {0};
    struct arena arena = {0};
    json_t *list = json_array();
    int rc = capture_read_task_counters(store, id, &arena, &counters, err);

    for (size_t i = 0; rc >= 0 && i < counters.count; i++)
        json_array_append_new(list, task_counter_json(&counters.items[i]));
    json_object_set_new(body, "task_counters", list);
    arena_free(&arena);
    return rc;
}

static int add_sampled_events(struct store *store, int64_t id, json_t *body, struct error *err)
{
    struct sampled_events events = {0};
    struct arena arena = {0};
    json_t *list = json_array();
    int rc = capture_read_sampled_events(store, id, &arena, &events, err);

    for (size_t i = 0; rc >= 0 && i < events.count; i++)
        json_array_append_new(list, json_pack("{so sb}", "event", json_text(events.items[i].name),
                                              "timeless", events.items[i].is_timeless));
    json_object_set_new(body, "sampled_events", list);
    arena_free(&arena);
    return rc;
}

static int add_details(struct store *store, const struct capture *capture, json_t *body,
                       struct error *err)
{
    json_t *constants = json_object(), *series = json_array(), *marks = json_array();
    struct mark *items;
    size_t count;

    json_object_set_new(body, "constants", constants);
    json_object_set_new(body, "series", series);
    json_object_set_new(body, "marks", marks);
    for (size_t i = 0; i < capture->info.constant_count; i++)
        json_object_set_new(constants, capture->info.constants[i].name,
                            value_json(value_real(capture->info.constants[i].value)));
    for (size_t i = 0; i < capture->series_count; i++)
        json_array_append_new(series, series_json(&capture->series[i]));
    if (add_task_counters(store, capture->id, body, err) < 0 ||
        add_sampled_events(store, capture->id, body, err) < 0 ||
        capture_read_marks(store, capture->id, &items, &count, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(marks, mark_json(&items[i]));
    marks_free(items, count);

    json_t *metrics = capture_metrics_json(store, capture, err);

    return metrics ? json_object_set_new(body, "metrics", metrics) : -1;
}

json_t *capture_answer_one(struct store *store, const struct params *params, struct error *err)
{
    struct capture *capture = capture_open(store, params_get(params, "capture"), err);
    json_t *body = capture ? overview_json(store, capture, err) : NULL;

    if (body && add_details(store, capture, body, err) < 0) {
        json_decref(body);
        body = NULL;
    }
    capture_free(capture);
    return body;
}
