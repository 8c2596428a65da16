/* A capture's tasks as JSON. They go to a scratch file at once, out of retention's reach. */
#include <inttypes.h>

#include "capture/export/internal.h"
#include "capture/report/report.h"
#include "capture/tasks/tasks.h"
#include "common/io/io.h"
#include "common/json/json.h"

struct task_text {
    int64_t capture;
    struct task_counters counters;
    struct value *values;
    struct buffer text;
    int fd;
    bool has_items; /* the list being written */
};

static void begin_item(struct task_text *out)
{
    buffer_add_text(&out->text, out->has_items ? ",\n" : "\n");
    out->has_items = true;
}

static int spill(struct task_text *out, size_t above, struct error *err)
{
    if (out->text.length <= above)
        return 0;

    int rc = scratch_append(&out->fd, &out->text, err);

    buffer_truncate(&out->text, 0);
    return rc;
}

static void add_json(struct task_text *out, json_t *item)
{
    begin_item(out);
    json_write(&out->text, item, false);
    json_decref(item);
}

static int add_task(void *context, const struct task *task, struct error *err)
{
    struct task_text *out = context;

    add_json(out, task_json(out->capture, task));
    return spill(out, EXPORT_PIECE_SIZE, err);
}

static int add_step(void *context, const struct task_step *step, struct error *err)
{
    struct task_text *out = context;
    const char *at = step->values;
    int64_t task;
    int found;

    while ((found = task_values_next(&at, &task, out->values, out->counters.count)) > 0) {
        begin_item(out);
        buffer_printf(&out->text,
                      "{\"task\":%" PRId64 ",\"t_ns\":%" PRId64 ",\"dt_ns\":%" PRId64
                      ",\"values\":[",
                      task_id(out->capture, task), step->t_ns, step->dt_ns);
        for (size_t i = 0; i < out->counters.count; i++) {
            tick_text_value(&out->text, out->values[i]);
            buffer_add_text(&out->text, out->values[i].type == VALUE_NULL ? "null" : "");
            buffer_add_text(&out->text, i + 1 < out->counters.count ? "," : "]}");
        }
    }
    return found < 0 ? task_step_damaged(step, err) : spill(out, EXPORT_PIECE_SIZE, err);
}

static void begin_list(struct task_text *out, const char *text)
{
    buffer_add_text(&out->text, text);
    out->has_items = false;
}

static int write_members(const struct export_job *job, struct task_text *out, struct error *err)
{
    begin_list(out, ",\"task_counters\":[");
    for (size_t i = 0; i < out->counters.count; i++)
        add_json(out, task_counter_json(&out->counters.items[i]));
    begin_list(out, "\n],\"tasks\":[");
    if (capture_walk_tasks(job->store, out->capture, 0, add_task, out, err) < 0)
        return -1;
    begin_list(out, "\n],\"task_samples\":[");
    if (capture_walk_task_steps(job->store, out->capture, -1, job->capture->duration_ns, add_step,
                                out, err) < 0)
        return -1;
    buffer_add_text(&out->text, "\n]");
    return spill(out, 0, err);
}

int json_tasks_open(const struct export_job *job, struct stream **members, struct error *err)
{
    struct task_text out = {.capture = job->capture->id, .fd = -1};
    struct arena arena = {0};
    int rc = capture_read_task_counters(job->store, out.capture, &arena, &out.counters, err);

    out.values = arena_alloc(&arena, (out.counters.count + 1) * sizeof *out.values);
    if (rc == 0 && out.counters.count)
        rc = write_members(job, &out, err);
    if (rc < 0)
        descriptor_close(&out.fd);
    *members = out.fd >= 0 ? stream_from_file(out.fd, NULL) : NULL;
    buffer_free(&out.text);
    arena_free(&arena);
    return rc;
}
