/* Local wall-clock time, which repeats each day, and once more when summer time ends. But for
 * those of the two public functions, times here are by the wall clock, since the capture's start.
 */
#include <time.h>

#include "capture/select/internal.h"

#define DAY_NS (86400 * NS_PER_S)

/* A moment that a wall-clock time may mean. */
struct moment {
    int64_t t_ns;
    bool skipped; /* the clock jumped over it */
};

static int64_t remainder_of(int64_t ns, int64_t unit)
{
    return (ns % unit + unit) % unit;
}

static struct tm calendar_at(const struct capture *capture, int64_t t_ns)
{
    /* In two parts, since the nanoseconds themselves might not fit. */
    int64_t rest_ns = capture->info.started_ns % NS_PER_S + t_ns;
    time_t seconds = (time_t)(capture->info.started_ns / NS_PER_S +
                              (rest_ns - remainder_of(rest_ns, NS_PER_S)) / NS_PER_S);
    struct tm calendar = {0};

    localtime_r(&seconds, &calendar);
    return calendar;
}

static int64_t offset_at(const struct capture *capture, int64_t t_ns)
{
    return calendar_at(capture, t_ns).tm_gmtoff * NS_PER_S;
}

/* The clock's reading at the midnight before t_ns. */
static int64_t midnight_before(const struct capture *capture, int64_t t_ns)
{
    int64_t shown_ns = t_ns + offset_at(capture, t_ns);

    return shown_ns - remainder_of(capture->info.started_ns % DAY_NS + shown_ns, DAY_NS);
}

const char *wall_clock_format(char out[TIMESTAMP_TEXT_MAX], const struct capture *capture,
                              int64_t t_ns)
{
    struct tm calendar = calendar_at(capture, t_ns + capture_shift_at(&capture->info, t_ns));

    strftime(out, TIMESTAMP_TEXT_MAX, "%Y-%m-%d %H:%M:%S %z", &calendar);
    return out;
}

struct search {
    const struct capture *capture;
    const int64_t *from_ns;
    int64_t first_ns, last_ns; /* the least and the most that the clock showed in the capture */
    struct moment inside[2];   /* the first that lie in the capture */
    size_t inside_count;
    struct moment nearest, next; /* to the capture; and the first after from_ns */
    int64_t nearest_distance_ns;
    bool has_next;
};

/* The kept part of a stretch. False if there is none, but a capture has at least its last. */
static bool stretch_shown(const struct capture *capture, size_t index, int64_t *from_ns,
                          int64_t *to_ns)
{
    struct stretch stretch = capture_stretch(&capture->info, capture->duration_ns, index);

    *from_ns = stretch.from_ns + stretch.shift_ns;
    *to_ns = stretch.to_ns + stretch.shift_ns;
    return *from_ns < *to_ns || index == capture->info.anchor_count;
}

/* Not above 0 for a time in the capture. */
static int64_t distance_from(const struct capture *capture, int64_t t_ns)
{
    int64_t least_ns = INT64_MAX, from_ns, to_ns;

    for (size_t i = 0; i <= capture->info.anchor_count; i++) {
        if (!stretch_shown(capture, i, &from_ns, &to_ns))
            continue;

        int64_t distance_ns = from_ns - t_ns > t_ns - to_ns ? from_ns - t_ns : t_ns - to_ns;

        least_ns = distance_ns < least_ns ? distance_ns : least_ns;
    }
    return least_ns;
}

static void find_extent(struct search *search)
{
    int64_t from_ns, to_ns;

    search->first_ns = INT64_MAX;
    search->last_ns = INT64_MIN;
    for (size_t i = 0; i <= search->capture->info.anchor_count; i++) {
        if (!stretch_shown(search->capture, i, &from_ns, &to_ns))
            continue;
        search->first_ns = from_ns < search->first_ns ? from_ns : search->first_ns;
        search->last_ns = to_ns > search->last_ns ? to_ns : search->last_ns;
    }
}

static int64_t time_of(const struct capture *capture, struct moment moment)
{
    return capture_time_of(&capture->info, capture->duration_ns, moment.t_ns);
}

static void consider(struct search *search, struct moment moment, int64_t handicap_ns)
{
    int64_t late_ns = moment.t_ns - search->last_ns;
    int64_t distance_ns = distance_from(search->capture, moment.t_ns);

    if (distance_ns <= 0 && search->inside_count < COUNT_OF(search->inside))
        search->inside[search->inside_count++] = moment;
    if (distance_ns + handicap_ns < search->nearest_distance_ns) {
        search->nearest = moment;
        search->nearest_distance_ns = distance_ns + handicap_ns;
    }
    /* Else an end just before its start, by a slip, would stand for the next day. */
    if (search->from_ns && !search->has_next && moment.t_ns > *search->from_ns &&
        (late_ns <= 0 || moment.t_ns - *search->from_ns < DAY_NS / 2)) {
        search->next = moment;
        search->has_next = true;
    }
}

/* Considers, in order, each moment at which the clock shows shown_ns. */
static void consider_reading(struct search *search, int64_t shown_ns, int64_t handicap_ns)
{
    const struct capture *capture = search->capture;
    int64_t before_ns = offset_at(capture, shown_ns - DAY_NS);
    int64_t after_ns = offset_at(capture, shown_ns + DAY_NS);
    bool early = offset_at(capture, shown_ns - before_ns) == before_ns;
    bool late = after_ns != before_ns && offset_at(capture, shown_ns - after_ns) == after_ns;

    if (early || !late)
        consider(search, (struct moment){shown_ns - before_ns, .skipped = !early}, handicap_ns);
    if (late)
        consider(search, (struct moment){shown_ns - after_ns, .skipped = false}, handicap_ns);
}

/* The days of the capture or the range, and one on either side, which must be much nearer to win.
 */
static void consider_days(struct search *search, int64_t since_midnight_ns)
{
    const struct capture *capture = search->capture;
    int64_t first_ns = midnight_before(capture, search->first_ns);
    int64_t last_ns = midnight_before(capture, search->last_ns);
    int64_t day_ns =
        search->from_ns ? midnight_before(capture, *search->from_ns) : first_ns - DAY_NS;
    int64_t end_ns = (search->from_ns ? day_ns : last_ns) + DAY_NS;

    for (; day_ns <= end_ns && search->inside_count < COUNT_OF(search->inside); day_ns += DAY_NS)
        consider_reading(search, day_ns + since_midnight_ns,
                         day_ns < first_ns || day_ns > last_ns ? DAY_NS / 2 : 0);
}

int wall_clock_find(const struct capture *capture, struct wall_clock clock, const int64_t *from_ns,
                    int64_t *t_ns, struct error *err)
{
    int64_t start_ns = from_ns ? *from_ns + capture_shift_at(&capture->info, *from_ns) : 0;
    struct search search = {.capture = capture,
                            .from_ns = from_ns ? &start_ns : NULL,
                            .nearest_distance_ns = INT64_MAX};
    char first[TIMESTAMP_TEXT_MAX], second[TIMESTAMP_TEXT_MAX];

    find_extent(&search);
    if (clock.has_day)
        consider_reading(&search, clock.ns, 0);
    else
        consider_days(&search, clock.ns);
    if (!search.has_next && search.inside_count > 1)
        return error_set(
            err, ERROR_USAGE,
            "comes more than once in the capture; write it in full, such as '%s' or '%s'",
            wall_clock_format(first, capture, time_of(capture, search.inside[0])),
            wall_clock_format(second, capture, time_of(capture, search.inside[1])));

    struct moment found = search.has_next ? search.next : search.nearest;

    if (found.skipped)
        return error_set(err, ERROR_USAGE, "was skipped when the clocks went forward");
    *t_ns = time_of(capture, found);
    if (llabs(*t_ns) > latest_time(capture))
        return error_set(err, ERROR_USAGE, "is more than 73 years from the start");
    return 0;
}
