/* The table of export formats, and the stream that runs one. */
#include "capture/export/internal.h"
#include "capture/select/select.h"
#include "common/io/io.h"
#include "common/json/json.h"

static const struct export_format *const formats[] = {&export_csv, &export_json,
                                                      &export_openmetrics, &export_sqlite};

struct export_stream {
    struct stream stream;
    const struct export_format *format;
    struct export_job job;
    char *filename;
};

static int export_next(struct stream *stream, struct buffer *out, struct error *err)
{
    struct export_stream *self = (struct export_stream *)stream;
    size_t enough = out->length + EXPORT_PIECE_SIZE;
    int rc = 1;

    buffer_add_text(out, buffer_text(&self->job.head));
    buffer_free(&self->job.head);
    while (rc > 0 && out->length < enough)
        rc = self->format->next(&self->job, out, err);
    return rc;
}

static void export_close(struct stream *stream)
{
    struct export_stream *self = (struct export_stream *)stream;

    if (self->job.state)
        self->format->close(self->job.state);
    buffer_free(&self->job.head);
    cursor_free(self->job.cursor);
    capture_free(self->job.capture);
    free(self->filename);
    free(self);
}

static const struct export_format *choose_format(const struct params *params, struct error *err)
{
    const char *names[COUNT_OF(formats) + 1] = {NULL};
    int chosen = 0;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i]->name;
    return params_choice(params, "format", names, &chosen, err) < 0 ? NULL : formats[chosen];
}

struct stream *capture_export_open(struct store *store, const struct params *params,
                                   struct error *err)
{
    const struct export_format *format = choose_format(params, err);
    struct capture *capture =
        format ? capture_open(store, params_get(params, "capture"), err) : NULL;
    if (!capture)
        return NULL;

    struct export_stream *self = xmalloc(sizeof(*self));
    char *filename = xasprintf("%.100s.%s", capture->info.name, format->extension);
    *self = (struct export_stream){.stream = {.content_type = format->content_type,
                                              .filename = filename,
                                              .next = export_next,
                                              .close = export_close},
                                   .format = format,
                                   .job = {.store = store, .capture = capture},
                                   .filename = filename};
    self->job.cursor = cursor_over(store, capture, -1);
    if (format->open(&self->job, err) == 0)
        return &self->stream;
    export_close(&self->stream);
    return NULL;
}
