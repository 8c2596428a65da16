/* A capture as JSON. */
#include "common/json/json.h"
#include "capture/export/internal.h"

struct json_export {
    struct cursor *cursor;
    struct buffer head; /* all that comes before the first tick, until it is sent */
    int64_t ticks;
};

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

static int json_open(struct export_job *job, struct error *err)
{
    const struct capture *capture = job->capture;
    struct json_export *json = job->state = xcalloc(1, sizeof(*json));
    struct mark *marks = NULL;
    size_t count = 0;

    json->cursor = cursor_over(job->store, capture, -1);
    if (capture_read_marks(job->store, capture->id, &marks, &count, err) < 0)
        return -1;
    tick_text_open_capture(&json->head, capture, capture->series, capture->series_count);
    add_constants(&json->head, &capture->info);
    buffer_add_text(&json->head, ",\"marks\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&json->head, i > 0 ? "," : "");
        tick_text_mark(&json->head, &marks[i]);
    }
    buffer_add_text(&json->head, "],\"samples\":[");
    marks_free(marks, count);
    return 0;
}

static int json_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct json_export *json = job->state;

    buffer_add_text(out, buffer_text(&json->head));
    buffer_free(&json->head);
    int rc = cursor_next(json->cursor, err);
    if (rc > 0) {
        buffer_add_text(out, json->ticks++ > 0 ? ",\n" : "\n");
        tick_text_json(out, json->cursor);
    } else if (rc == 0) {
        buffer_add_text(out, "\n]}\n");
    }
    return rc;
}

static void json_close(void *state)
{
    struct json_export *json = state;

    cursor_free(json->cursor);
    buffer_free(&json->head);
    free(json);
}

const struct export_format export_json = {.name = "json",
                                          .content_type = "application/json",
                                          .extension = "json",
                                          .open = json_open,
                                          .next = json_next,
                                          .close = json_close};
