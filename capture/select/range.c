/* Which times a request selects. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "capture/select/select.h"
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

int range_parse_time(const struct capture *capture, const char *name, const char *text,
                     int64_t *t_ns, struct error *err)
{
    int64_t ns;
    struct date date;
    bool too_far = false;

    if (duration_parse(text, &ns)) {
        if (ns < 0)
            ns = ns < -capture->duration_ns ? 0 : capture->duration_ns + ns;
    } else if (parse_date(text, &date)) {
        if (!date.has_zone || date.ambiguous || date.short_year)
            return error_set(err, ERROR_USAGE, "%s: '%.100s' %s; write it as 2025-01-31T12:00:00Z",
                             name, text,
                             date.has_zone ? "could be more than one day" : "has no time zone");
        too_far = __builtin_sub_overflow(date.ns, capture->info.started_ns, &ns);
    } else {
        return error_set(err, ERROR_USAGE,
                         "%s: '%.100s' is not a time; give seconds since the start (90, 1.5m), "
                         "before the end (-30s) or RFC 3339 (2025-01-31T12:00:00Z)",
                         name, text);
    }
    if (too_far || ns > CAPTURE_MAX_TIME_NS || ns < -CAPTURE_MAX_TIME_NS)
        return error_set(err, ERROR_USAGE, "%s: '%.100s' is more than 73 years from the start",
                         name, text);
    *t_ns = ns;
    return 0;
}

/* Of several marks with one text, the first after `after_ns` is taken, so that one text can both
 * open and close a range. */
static int parse_bound(struct store *store, const struct capture *capture, const char *name,
                       const char *text, int64_t after_ns, int64_t *t_ns, struct error *err)
{
    struct error no_time;
    struct mark *marks;
    size_t count;
    bool found = false;

    if (range_parse_time(capture, name, text, t_ns, &no_time) == 0)
        return 0;
    if (capture_read_marks(store, capture->id, &marks, &count, err) < 0)
        return -1;
    for (size_t i = 0; i < count && !(found && *t_ns > after_ns); i++) {
        if (text_equal(marks[i].text, text)) {
            *t_ns = marks[i].t_ns;
            found = true;
        }
    }
    if (!found) {
        error_format(err, ERROR_USAGE, "%s. It is no mark of capture %" PRId64 " either",
                     no_time.message, capture->id);
        for (size_t i = 0; i < count; i++)
            error_add_near(err, "%s", marks[i].text);
    }
    marks_free(marks, count);
    return found ? 0 : -1;
}

int range_parse(struct store *store, const struct capture *capture, const struct params *params,
                struct time_range *range, struct error *err)
{
    const char *from = params_get(params, "from"), *to = params_get(params, "to");

    *range = (struct time_range){.from_ns = capture->info.kept_from_ns,
                                 .to_ns = capture->duration_ns,
                                 .has_from = from != NULL};
    if (from && parse_bound(store, capture, "from", from, -1, &range->from_ns, err) < 0)
        return -1;
    if (to &&
        parse_bound(store, capture, "to", to, from ? range->from_ns : -1, &range->to_ns, err) < 0)
        return -1;
    if (from && to && range->from_ns >= range->to_ns)
        return error_set(err, ERROR_USAGE, "from (%.100s) must be before to (%.100s)", from, to);
    return 0;
}
