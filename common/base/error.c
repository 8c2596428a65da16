/* What lower layers have to tell the user: failures, warnings and progress. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/base.h"

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
{
    /* Through a copy, since an argument may be the old message. */
    char message[sizeof err->message];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(err->message, message, strlen(message) + 1);
    err->kind = kind;
    err->n_near = 0;
}

void error_format_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    char context[sizeof err->message];
    va_list args;

    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    error_format(err, ERROR_FAILED, "%s: %s", context, strerror(cause));
    errno = cause;
}

void error_format_prefix(struct error *err, const char *format, ...)
{
    char context[sizeof err->message];
    int n_near = err->n_near;
    va_list args;

    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    error_format(err, err->kind, "%s: %s", context, err->message);
    err->n_near = n_near;
}

void error_add_near(struct error *err, const char *format, ...)
{
    va_list args;

    if (err->n_near >= ERROR_NEAR_MAX)
        return;
    va_start(args, format);
    vsnprintf(err->near[err->n_near++], sizeof err->near[0], format, args);
    va_end(args);
}

void reporter_warn(const struct reporter *reporter, const char *format, ...)
{
    va_list args;

    if (!reporter || !reporter->warn)
        return;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    reporter->warn(reporter->context, message);
    free(message);
}

void reporter_progress(const struct reporter *reporter, const char *activity, int64_t done,
                       int64_t total)
{
    if (reporter && reporter->progress)
        reporter->progress(reporter->context, activity, done, total);
}
