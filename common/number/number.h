/* Numbers, times and sets of CPUs, to and from text. */
#ifndef PMUDB_COMMON_NUMBER_NUMBER_H
#define PMUDB_COMMON_NUMBER_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/time.h>

#include "common/base/base.h"

/* Numbers to and from text. A parser takes the whole text, less outer spaces, or gives false. */

enum {
    NUMBER_TEXT_MAX = 32
};

/* base is 10, 16 (0x optional), or 0 for C's rules (0x hex, a leading 0 octal). No sign. */
bool number_parse_u64(const char *text, int base, uint64_t *value);
bool number_parse_int(const char *text, int64_t *value);
/* Decimal and finite only. */
bool number_parse_real(const char *text, double *value);
/* yes, true, on, 1 and no, false, off, 0, in any letter case. */
bool number_parse_bool(const char *text, bool *value);

/* Each writes at most NUMBER_TEXT_MAX bytes, NUL included, and returns the length. */
size_t number_format_int(char *out, int64_t value);
/* scaled / 10^decimals, exactly and without trailing zeros. */
size_t number_format_fixed(char *out, int64_t scaled, int decimals);
/* The shortest text that reads back as value, which must be finite. */
size_t number_format_real(char *out, double value);
/* The nearest number of 15 digits or fewer, which is free of rounding noise and quick to write. */
double number_round(double value);
/* An event code: 0x08. */
size_t number_format_code(char *out, uint64_t code);

/* Writes the decimal digits so that they stop just before `end`, with no terminator. */
void number_put_digits(char *end, uint64_t number);

/* Zigzag LEB128: seven bits a byte, with the sign in the lowest bit. Stored digests use it. */

enum {
    VARINT_MAX_BYTES = 10
};

/* Gives the byte after the last one written. */
static inline uint8_t *varint_put(uint8_t *out, int64_t value)
{
    uint64_t bits = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);

    for (; bits >= 0x80; bits >>= 7)
        *out++ = (uint8_t)(bits | 0x80);
    *out++ = (uint8_t)bits;
    return out;
}

/* Moves *at past the number. False if it is not complete before end. */
static inline bool varint_get(const uint8_t **at, const uint8_t *end, int64_t *value)
{
    uint64_t bits = 0;

    for (int shift = 0; shift < 64 && *at < end; shift += 7) {
        uint8_t byte = *(*at)++;

        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = (int64_t)(bits >> 1 ^ (0 - (bits & 1)));
            return true;
        }
    }
    return false;
}

/* Clocks, durations and dates, all in nanoseconds. Decimal text is read and written exactly. */

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

enum {
    TIMESTAMP_TEXT_MAX = 40
};

int64_t clock_monotonic_ns(void);
int64_t clock_unix_ns(void);

static inline int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

/* Returns early on a signal. */
void clock_sleep_ns(int64_t ns);

/* Signed decimal seconds, with an optional exponent; rounded to the nearest nanosecond. */
bool seconds_parse(const char *text, int64_t *ns);
/* The same, or with units ns, us, ms, s, m, min, h, d: 90, 100ms, -1.5m, 1h30m. */
bool duration_parse(const char *text, int64_t *ns);

enum date_order {
    DATE_UNKNOWN,
    DATE_DAY_FIRST,
    DATE_MONTH_FIRST,
};

/* What date_parse read, and all that it had to assume. */
struct date {
    int64_t ns; /* Unix time, negative before 1970; for a bare clock, its length */
    bool bare_clock;
    bool has_zone;         /* without one, the time was taken as UTC */
    bool short_year;       /* two digits, taken to be the last part, and from 1970 to 2069 */
    enum date_order order; /* the convention under which it was read, if it needed one */
    bool ambiguous;        /* like 01/02/2024, it is another day under the other convention */
};

/*
 * Reads RFC 3339, 2024/01/31, 31.01.2024, 1/31/24, 31-Jan-2024 or Jan 31, 2024, each with or
 * without a time, AM or PM and a zone; or a bare 0:01:30.5. An ambiguous date follows `order`, or
 * if that is unknown has the day first. False if `text` is no date that 64 bits of nanoseconds
 * hold.
 */
bool date_parse(const char *text, enum date_order order, struct date *date);

/* 14:03, 14:03:20.5 or 2:03 pm, as the time since midnight. */
bool time_of_day_parse(const char *text, int64_t *ns);

/* Each writes at most TIMESTAMP_TEXT_MAX bytes, NUL included, and returns the length. */
size_t seconds_format(char *out, int64_t ns);
/* For people, rounded: 100 ms, 1.5 s, 2m 05s, 3h 20m. */
size_t duration_format(char *out, int64_t ns);
/* RFC 3339 in UTC, with 3, 6 or 9 decimals as the value needs. */
size_t timestamp_format(char *out, int64_t unix_ns);

void buffer_add_int(struct buffer *buffer, int64_t value);
/* The shortest text that reads back as value, which must be finite. */
void buffer_add_real(struct buffer *buffer, double value);
/* Nanoseconds as exact decimal seconds: 1.5, 0.000000001. */
void buffer_add_seconds(struct buffer *buffer, int64_t ns);

/* A set of CPU numbers, and the kernel's way of writing one: "0-3,8". */

/* CPU numbers run from 0 to one below this, the largest NR_CPUS that Linux offers. */
#define CPU_LIST_LIMIT 8192

/* A plain value: zero it for the empty set, and copy it by assignment. */
struct cpu_list {
    uint64_t words[CPU_LIST_LIMIT / 64];
};

/* Numbers outside the limit are never members. */
void cpu_list_add(struct cpu_list *list, int cpu);
bool cpu_list_has(const struct cpu_list *list, int cpu);
int cpu_list_count(const struct cpu_list *list);

/* The lowest member above cpu, or -1. Pass -1 for the first. */
int cpu_list_next(const struct cpu_list *list, int cpu);

/* Keeps only the members that are in other too. */
void cpu_list_intersect(struct cpu_list *list, const struct cpu_list *other);
void cpu_list_unite(struct cpu_list *list, const struct cpu_list *other);
/* The lowest member of both, or -1. */
int cpu_list_first_shared(const struct cpu_list *a, const struct cpu_list *b);

struct cpu_range {
    int64_t first, last;
};

/*
 * Reads one item of a list, "8" or "0-3", of any size: an imported capture's CPUs may lie past the
 * limit. Moves *text to the next item, or to NULL after the last.
 */
bool cpu_range_parse(const char **text, struct cpu_range *range);

/* Blank text is the empty set. Returns false, and leaves list empty, for any other non-list. */
bool cpu_list_parse(struct cpu_list *list, const char *text);

/* The caller frees the text. */
char *cpu_list_format(const struct cpu_list *list);

#endif
