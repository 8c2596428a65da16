/* One import: what every reader is given, and how it reports back. */
#include <inttypes.h>

#include "capture/storage/storage.h"
#include "common/json/json.h"
#include "importer/staging/staging.h"

int job_locate(const struct import_job *job, int64_t line, struct error *err)
{
    if (line > 0)
        return error_prefix(err, "%s:%" PRId64, job->path, line);
    return error_prefix(err, "%s", job->path);
}

void job_format_error(const struct import_job *job, int64_t line, struct error *err,
                      const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *cause = xvasprintf(format, args);
    va_end(args);
    /* The cause quotes the file, which must not be able to drive the user's terminal. */
    for (char *p = cause; *p; p++)
        if ((unsigned char)*p < ' ')
            *p = '?';
    error_format(err, ERROR_INPUT, "%s", cause);
    free(cause);
    job_locate(job, line, err);
}

int job_tolerate(struct import_job *job, const struct error *err)
{
    if (job->strict)
        return -1;
    job->warnings++;
    reporter_warn(job->reporter, "%s", err->message);
    return 0;
}

int job_report(struct import_job *job, int64_t id, const char *status, struct error *err)
{
    struct capture *capture = capture_load(job->store, id, err);
    if (!capture)
        return -1;
    json_array_append_new(job->captures,
                          json_pack("{sI so sI sI sI ss}", "id", (json_int_t)id, "name",
                                    json_text(capture->info.name), "series_count",
                                    (json_int_t)capture->series_count, "ticks",
                                    (json_int_t)capture->ticks, "duration_ns",
                                    (json_int_t)capture->duration_ns, "status", status));
    capture_free(capture);
    return 0;
}
