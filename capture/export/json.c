/* A capture as JSON. */
#include <inttypes.h>

#include "capture/export/internal.h"
#include "common/io/io.h"
#include "common/json/json.h"

static void add_constants(struct buffer *out, const struct capture_info *info)
{
    json_t *constants = json_object();

    for (size_t i = 0; i < info->constant_count; i++)
        json_object_set_new(constants, info->constants[i].name,
                            value_json(value_real(info->constants[i].value)));
    buffer_add_text(out, ",\"constants\":");
    json_write(out, constants, false);
    json_decref(constants);
}

static int add_holes(struct export_job *job, struct error *err)
{
    struct hole *holes;
    size_t count;
    int rc = capture_read_holes(job->store, job->capture, &holes, &count, err);

    buffer_add_text(&job->head, ",\"holes\":[");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&job->head, "%s{\"from_ns\":%" PRId64 ",\"to_ns\":%" PRId64 "}",
                      i > 0 ? "," : "", holes[i].from_ns, holes[i].to_ns);
    buffer_add_char(&job->head, ']');
    free(holes);
    return rc;
}

static int json_open(struct export_job *job, struct error *err)
{
    const struct capture *capture = job->capture;
    struct mark *marks = NULL;
    size_t count = 0;

    tick_text_open_capture(&job->head, capture, capture->series, capture->series_count);
    add_constants(&job->head, &capture->info);
    if (add_holes(job, err) < 0 ||
        capture_read_marks(job->store, capture->id, &marks, &count, err) < 0)
        return -1;
    buffer_add_text(&job->head, ",\"marks\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&job->head, i > 0 ? "," : "");
        tick_text_mark(&job->head, &marks[i]);
    }
    buffer_add_text(&job->head, "],\"samples\":[");
    marks_free(marks, count);

    struct json_lists lists = {.fd = -1};
    struct stream *rest;
    int rc = json_add_hits(job, &lists, err) < 0 ? -1 : json_add_tasks(job, &lists, err);

    rc = json_lists_finish(&lists, rc, &rest, err);
    job->state = rest;
    return rc;
}

static int json_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct stream *rest = job->state;
    bool is_first = job->cursor->t_ns < 0;
    int rc = job->samples_are_out ? 0 : cursor_next(job->cursor, err);

    if (rc > 0) {
        buffer_add_text(out, is_first ? "\n" : ",\n");
        tick_text_json(out, job->cursor);
    }
    if (rc != 0)
        return rc;
    buffer_add_text(out, job->samples_are_out ? "" : "\n]");
    job->samples_are_out = true;
    rc = rest ? rest->next(rest, out, err) : 0;
    buffer_add_text(out, rc == 0 ? "}\n" : "");
    return rc;
}

static void json_close(void *state)
{
    stream_close(state);
}

const struct export_format export_json = {.name = "json",
                                          .content_type = "application/json",
                                          .extension = "json",
                                          .open = json_open,
                                          .next = json_next,
                                          .close = json_close};
