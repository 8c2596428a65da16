/* Where lower layers send warnings and progress, since only the command line prints. */
#ifndef PMUDB_COMMON_REPORTER_H
#define PMUDB_COMMON_REPORTER_H

#include <stdint.h>

#include "common/error.h"

/* Either callback may be NULL. */
struct reporter {
    void (*warn)(void *context, const char *message);
    void (*progress)(void *context, const char *activity, int64_t done, int64_t total);
    void *context;
};

/* Both accept a NULL reporter. */
void reporter_warn(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2, 3);
/* total is 0 when unknown. A NULL activity ends the display. The receiver limits the rate. */
void reporter_progress(const struct reporter *reporter, const char *activity, int64_t done,
                       int64_t total);

#endif
