/* Where lower layers send warnings and progress, since only the command line prints. */
#include "common/base/base.h"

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
