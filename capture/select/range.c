/* Which times a request selects. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "capture/select/internal.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* A URL turns the + of a zone into a space. */
static bool parse_date(const char *text, struct date *date)
{
    char mended[64];

    if (date_parse(text, DATE_UNKNOWN, date))
        return !date->bare_clock;
    if (snprintf(mended, sizeof mended, "%s", text) >= (int)sizeof mended || !strchr(mended, ' '))
        return false;
    *strrchr(mended, ' ') = '+';
    return date_parse(mended, DATE_UNKNOWN, date);
}

enum time_form {
    TIME_NONE,
    TIME_EXACT,
    TIME_LOCAL,
    TIME_UNCLEAR_DAY,
    TIME_TOO_FAR,
};

/* An exact time is left in clock->ns too. */
static enum time_form read_time(const struct capture *capture, const char *text,
                                struct wall_clock *clock)
{
    struct date date = {.has_zone = true};

    clock->has_day = !time_of_day_parse(text, &clock->ns);
    if (!clock->has_day)
        return TIME_LOCAL;
    if (duration_parse(text, &clock->ns)) {
        if (clock->ns < 0)
            clock->ns = clock->ns < -capture->duration_ns ? 0 : capture->duration_ns + clock->ns;
    } else if (!parse_date(text, &date)) {
        return TIME_NONE;
    } else if (date.ambiguous || date.short_year) {
        return TIME_UNCLEAR_DAY;
    } else if (__builtin_sub_overflow(date.ns, capture->info.started_ns, &clock->ns)) {
        return TIME_TOO_FAR;
    } else if (capture->info.anchor_count && clock->ns >= -ANCHOR_MAX_NS &&
               clock->ns <= ANCHOR_MAX_NS) {
        if (!date.has_zone)
            return TIME_LOCAL;
        clock->ns = capture_time_of(&capture->info, capture->duration_ns, clock->ns);
    }
    if (clock->ns > latest_time(capture) || clock->ns < -CAPTURE_MAX_TIME_NS)
        return TIME_TOO_FAR;
    return date.has_zone ? TIME_EXACT : TIME_LOCAL;
}

static int parse_time(const struct capture *capture, const char *name, const char *text,
                      const int64_t *from_ns, int64_t *t_ns, struct error *err)
{
    static const char *const faults[] = {
        [TIME_NONE] =
            ("is not a time; give seconds since the start (90, 1.5m), before the end (-30s), "
             "local time (14:03, 2025-01-31 14:03) or RFC 3339 (2025-01-31T12:00:00Z)"),
        [TIME_UNCLEAR_DAY] = "could be more than one day; write it as 2025-01-31 14:03",
        [TIME_TOO_FAR] = "is more than 73 years from the start",
    };
    struct wall_clock clock;
    struct error local;
    enum time_form form = read_time(capture, text, &clock);

    if (form == TIME_EXACT)
        *t_ns = clock.ns;
    else if (form != TIME_LOCAL || wall_clock_find(capture, clock, from_ns, t_ns, &local) < 0)
        return error_set(err, ERROR_USAGE, "%s: '%.100s' %.800s", name, text,
                         form == TIME_LOCAL ? local.message : faults[form]);
    return 0;
}

int range_parse_time(const struct capture *capture, const char *name, const char *text,
                     int64_t *t_ns, struct error *err)
{
    return parse_time(capture, name, text, NULL, t_ns, err);
}

/* Of several marks with one text, the first after from_ns is taken, so that one text can both open
 * and close a range. */
static bool find_mark(const struct mark *marks, size_t count, const char *text,
                      const int64_t *from_ns, int64_t *t_ns)
{
    bool found = false;

    for (size_t i = 0; i < count && !(found && (!from_ns || *t_ns > *from_ns)); i++) {
        if (text_equal(marks[i].text, text)) {
            *t_ns = marks[i].t_ns;
            found = true;
        }
    }
    return found;
}

/* An exact time comes before a mark with that text, and a mark before a local time. */
static int parse_bound(struct store *store, const struct capture *capture,
                       const struct timeline *timeline, const char *name, const char *text,
                       const int64_t *from_ns, int64_t *t_ns, struct error *err)
{
    struct wall_clock clock;
    enum time_form form = read_time(capture, text, &clock);
    struct mark *marks = NULL;
    size_t count = 0;
    int rc = 0;

    if (form != TIME_EXACT &&
        (timeline ? timeline_read_marks(store, timeline, &marks, &count, err)
                  : capture_read_marks(store, capture->id, &marks, &count, err)) < 0) {
        marks_free(marks, count);
        return -1;
    }
    if (!find_mark(marks, count, text, from_ns, t_ns))
        rc = parse_time(capture, name, text, from_ns, t_ns, err);
    if (rc < 0 && form == TIME_NONE) {
        struct error no_time = *err;

        if (timeline)
            error_format(err, ERROR_USAGE, "%s. It is no mark of the timeline either",
                         no_time.message);
        else
            error_format(err, ERROR_USAGE, "%s. It is no mark of capture %" PRId64 " either",
                         no_time.message, capture->id);
        for (size_t i = 0; i < count; i++)
            error_add_near(err, "%s", marks[i].text);
    }
    marks_free(marks, count);
    return rc;
}

/* With a timeline, the capture is its whole. */
static int parse_range(struct store *store, const struct capture *capture,
                       const struct timeline *timeline, const struct params *params,
                       struct time_range *range, struct error *err)
{
    const char *from = params_get(params, "from"), *to = params_get(params, "to");

    *range = (struct time_range){.from_ns = capture->info.kept_from_ns,
                                 .to_ns = capture->duration_ns,
                                 .has_from = from != NULL,
                                 .has_to = to != NULL};
    if (from && parse_bound(store, capture, timeline, "from", from, NULL, &range->from_ns, err) < 0)
        return -1;
    if (to && parse_bound(store, capture, timeline, "to", to, from ? &range->from_ns : NULL,
                          &range->to_ns, err) < 0)
        return -1;
    if (from && to && range->from_ns == range->to_ns && !text_equal(from, to) &&
        capture_shift_at(&capture->info, range->to_ns) !=
            capture_shift_at(&capture->info, range->to_ns + 1))
        return error_set(err, ERROR_NOT_FOUND,
                         "the range misses capture %" PRId64
                         ": the machine slept, or its clock jumped over that time",
                         capture->id);
    if (from && to && range->from_ns >= range->to_ns)
        return error_set(err, ERROR_USAGE, "from (%.100s) must be before to (%.100s)", from, to);
    return 0;
}

int range_parse(struct store *store, const struct capture *capture, const struct params *params,
                struct time_range *range, struct error *err)
{
    return parse_range(store, capture, NULL, params, range, err);
}

int timeline_range(struct store *store, const struct timeline *timeline,
                   const struct params *params, struct time_range *range, struct error *err)
{
    return parse_range(store, timeline->whole, timeline, params, range, err);
}

struct buckets range_buckets(const struct capture *capture, const struct time_range *range,
                             size_t points)
{
    int64_t first_ns = capture->info.kept_from_ns, last_ns = capture->duration_ns;
    int64_t from_ns = range->from_ns < first_ns ? first_ns : range->from_ns;
    int64_t to_ns = range->to_ns > last_ns ? last_ns : range->to_ns;
    struct buckets buckets = buckets_over(from_ns, to_ns < from_ns ? from_ns : to_ns, points);

    buckets.closed = (!range->has_from || range->from_ns < first_ns) && to_ns >= from_ns;
    return buckets;
}
