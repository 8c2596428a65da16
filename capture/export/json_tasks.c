/* A capture's tasks as JSON. */
#include <inttypes.h>

#include "capture/export/internal.h"
#include "capture/report/report.h"
#include "capture/tasks/tasks.h"
#include "common/json/json.h"

struct task_text {
    struct json_lists *lists;
    int64_t capture;
    struct task_counters counters;
    struct value *values;
};

static int add_task(void *context, const struct task *task, struct error *err)
{
    struct task_text *out = context;

    return json_list_add(out->lists, task_json(out->capture, task), err);
}

static int add_step(void *context, const struct task_step *step, struct error *err)
{
    struct task_text *out = context;
    struct buffer *text = &out->lists->text;
    const char *at = step->values;
    int64_t task;
    int found;

    while ((found = task_values_next(&at, &task, out->values, out->counters.count)) > 0) {
        if (json_list_next(out->lists, err) < 0)
            return -1;
        buffer_printf(
            text, "{\"task\":%" PRId64 ",\"t_ns\":%" PRId64 ",\"dt_ns\":%" PRId64 ",\"values\":[",
            task_id(out->capture, task), step->t_ns, step->dt_ns);
        for (size_t i = 0; i < out->counters.count; i++) {
            tick_text_value(text, out->values[i]);
            buffer_add_text(text, out->values[i].type == VALUE_NULL ? "null" : "");
            buffer_add_text(text, i + 1 < out->counters.count ? "," : "]}");
        }
    }
    return found < 0 ? task_step_damaged(step, err) : 0;
}

static int write_members(const struct export_job *job, struct task_text *out, struct error *err)
{
    json_list_begin(out->lists, "task_counters");
    for (size_t i = 0; i < out->counters.count; i++)
        if (json_list_add(out->lists, task_counter_json(&out->counters.items[i]), err) < 0)
            return -1;
    json_list_begin(out->lists, "tasks");
    if (capture_walk_tasks(job->store, out->capture, 0, add_task, out, err) < 0)
        return -1;
    json_list_begin(out->lists, "task_samples");
    return capture_walk_task_steps(job->store, out->capture, -1, job->capture->duration_ns,
                                   add_step, out, err);
}

int json_add_tasks(const struct export_job *job, struct json_lists *lists, struct error *err)
{
    struct task_text out = {.lists = lists, .capture = job->capture->id};
    struct arena arena = {0};
    int rc = capture_read_task_counters(job->store, out.capture, &arena, &out.counters, err);

    out.values = arena_alloc(&arena, (out.counters.count + 1) * sizeof *out.values);
    /* Hits name tasks too, so those are listed after any. */
    if (rc == 0 && (out.counters.count || lists->is_open))
        rc = write_members(job, &out, err);
    arena_free(&arena);
    return rc;
}
