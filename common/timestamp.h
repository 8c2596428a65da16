/* Clocks, durations and dates, all in nanoseconds. Decimal text is read and written exactly. */
#ifndef PMUDB_COMMON_TIMESTAMP_H
#define PMUDB_COMMON_TIMESTAMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

enum {
    TIMESTAMP_TEXT_MAX = 40
};

int64_t clock_monotonic_ns(void);
int64_t clock_unix_ns(void);
/* Returns early on a signal. */
void clock_sleep_ns(int64_t ns);

/* Signed decimal seconds, with an optional exponent; rounded to the nearest nanosecond. */
bool seconds_parse(const char *text, int64_t *ns);
/* The same, or with units ns, us, ms, s, m, min, h, d: 90, 100ms, -1.5m, 1h30m. */
bool duration_parse(const char *text, int64_t *ns);
/* RFC 3339, with its zone. A space may stand for the T, and for the + that a URL turns into one. */
bool timestamp_parse(const char *text, int64_t *unix_ns);

/* Each writes at most TIMESTAMP_TEXT_MAX bytes, NUL included, and returns the length. */
size_t seconds_format(char *out, int64_t ns);
/* For people, rounded: 100 ms, 1.5 s, 2m 05s, 3h 20m. */
size_t duration_format(char *out, int64_t ns);
/* RFC 3339 in UTC, with 3, 6 or 9 decimals as the value needs. */
size_t timestamp_format(char *out, int64_t unix_ns);

#endif
