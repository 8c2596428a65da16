/* The table of export formats, and the stream that runs one. */
#include "capture/export/internal.h"
#include "capture/select/select.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "schema/schema.h"

static const struct export_format *const formats[] = {
    &export_csv, &export_json, &export_openmetrics, &export_sqlite, &export_folded, &export_pprof};

struct export_stream {
    struct stream stream;
    const struct export_format *format;
    struct export_job job;
    char *filename;
    bool failed;
    struct error failure;
};

static void explain_lack(const struct export_stream *self, struct error *err)
{
    const struct export_job *job = &self->job;
    const struct capture *capture = job->capture;
    struct buffer lack = {0};

    if (err->kind == ERROR_NOT_FOUND)
        error_set(err, ERROR_NOT_FOUND, "the capture was removed");
    buffer_add_text(&lack, "the samples after ");
    buffer_add_seconds(&lack,
                       job->cursor->t_ns < 0 ? capture->info.kept_from_ns : job->cursor->t_ns);
    buffer_add_text(&lack, " s, up to ");
    buffer_add_seconds(&lack, capture->duration_ns);
    buffer_add_text(&lack, " s");
    if (self->format->name_unfinished)
        self->format->name_unfinished(job, &lack);
    error_prefix(err, "the export lacks %s", lack.data);
    buffer_free(&lack);
}

static int export_next(struct stream *stream, struct buffer *out, struct error *err)
{
    struct export_stream *self = (struct export_stream *)stream;
    size_t enough = out->length + EXPORT_PIECE_SIZE;
    int rc = 1;

    if (self->failed) {
        *err = self->failure;
        return -1;
    }
    buffer_add_text(out, buffer_text(&self->job.head));
    buffer_free(&self->job.head);
    while (rc > 0 && out->length < enough)
        rc = self->format->next(&self->job, out, &self->failure);
    /* What was read goes out first, so that the failure names exactly the rest. */
    self->failed = rc < 0;
    if (self->failed && self->job.cursor)
        explain_lack(self, &self->failure);
    return rc != 0;
}

static void export_close(struct stream *stream)
{
    struct export_stream *self = (struct export_stream *)stream;

    if (self->job.state)
        self->format->close(self->job.state);
    buffer_free(&self->job.head);
    cursor_free(self->job.cursor);
    reserve_free(self->job.reserve);
    capture_free(self->job.capture);
    free(self->filename);
    free(self);
}

static const struct export_format *choose_format(const struct params *params, struct error *err)
{
    static const char *const selectors[] = {"event", "from", "to", "cpu", "pid", "tid", "comm"};
    const char *names[COUNT_OF(formats) + 1] = {NULL};
    int chosen = 0;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i]->name;
    if (params_choice(params, "format", names, &chosen, err) < 0)
        return NULL;
    for (size_t i = 0; !formats[chosen]->selects_hits && i < COUNT_OF(selectors); i++) {
        if (params_get(params, selectors[i])) {
            error_format(err, ERROR_USAGE, "%s goes only with the formats folded and pprof",
                         selectors[i]);
            return NULL;
        }
    }
    return formats[chosen];
}

static int open_job(const struct export_format *format, struct export_job *job,
                    const char *reference, struct error *err)
{
    bool all = false;

    if (params_bool(job->params, "all", &all, err) < 0)
        return -1;
    if (all && format != &export_sqlite)
        return error_set(err, ERROR_USAGE, "only the format sqlite holds all runs in one file");
    job->capture = capture_open(job->store, reference, err);
    if (!job->capture)
        return -1;
    if (!format->opens_whole) {
        job->reserve = reserve_take(job->store, job->capture, err);
        if (!job->reserve)
            return -1;
        job->cursor = cursor_over(job->store, job->capture, -1);
        job->cursor->reserve = job->reserve;
    }
    return format->open(job, err);
}

struct stream *capture_export_open(struct store *store, const struct params *params,
                                   struct error *err)
{
    const struct export_format *format = choose_format(params, err);
    if (!format || store_begin_read(store, err) < 0)
        return NULL;

    struct export_stream *self = xmalloc(sizeof(*self));
    *self = (struct export_stream){.stream = {.content_type = format->content_type,
                                              .next = export_next,
                                              .close = export_close},
                                   .format = format,
                                   .job = {.store = store, .params = params}};
    int rc = open_job(format, &self->job, params_get(params, "capture"), err);
    store_end_read(store);
    if (rc < 0) {
        export_close(&self->stream);
        return NULL;
    }
    self->filename = xasprintf("%.100s.%s", self->job.capture->info.name, format->extension);
    self->stream.filename = self->filename;
    return &self->stream;
}
