/* A query's buckets, from its range and its step or points. */
#include <inttypes.h>

#include "capture/query/internal.h"
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* Up to this many spans are quick to decode, so a step need not line up with them. */
#define FEW_SPANS 256
/* A recorder's tick may be this late however short its interval, and this part of a step. */
#define LATE_TICK_NS (20 * NS_PER_MS)
#define LATE_TICK_PART 20

static int64_t divide_up(int64_t ns, int64_t unit)
{
    return ns <= 0 ? 0 : (ns - 1) / unit + 1;
}

static int64_t most_buckets(const struct query_result *result)
{
    size_t series_count = result->plan.output_count;
    int64_t most = QUERY_MAX_VALUES / (int64_t)(series_count > 0 ? series_count : 1);

    return most < QUERY_MAX_POINTS ? most : QUERY_MAX_POINTS;
}

/*
 * The shortest whole number of intervals that needs no more than `points` buckets. Over a long
 * range it is a whole number of spans if that costs at most half the points: the stored summaries
 * then answer without a block being read.
 */
static void pick_step(const struct capture *capture, int64_t points, struct buckets *buckets)
{
    int64_t unit = capture->info.interval_ns > 0 ? capture->info.interval_ns : NS_PER_MS;
    int64_t intervals = divide_up(buckets->to_ns - buckets->from_ns, unit);

    if (intervals / SPAN_INTERVALS > FEW_SPANS && intervals / points >= SPAN_INTERVALS / 2)
        unit *= SPAN_INTERVALS;
    if (buckets->closed)
        buckets->from_ns -= buckets->from_ns % unit;

    int64_t units = divide_up(divide_up(buckets->to_ns - buckets->from_ns, unit), points);

    buckets->step_ns = (units > 0 ? units : 1) * unit;
}

static int read_step(const struct capture *capture, const struct params *params, int64_t most,
                     struct buckets *buckets, struct error *err)
{
    int64_t points = QUERY_DEFAULT_POINTS;

    if (params_int(params, "points", 1, QUERY_MAX_POINTS, &points, err) < 0 ||
        params_duration(params, "step", &buckets->step_ns, err) < 0)
        return -1;
    if (buckets->step_ns == 0) {
        /* No points are spent on the time before the first sample. */
        if (buckets->from_ns < capture->info.kept_from_ns) {
            buckets->from_ns = capture->info.kept_from_ns;
            buckets->closed = true;
        }
        pick_step(capture, points < most ? points : most, buckets);
        return 0;
    }
    if (buckets->step_ns > CAPTURE_MAX_TIME_NS)
        return error_set(err, ERROR_USAGE, "step cannot be longer than 73 years");
    if (buckets->closed) {
        /* What retention keeps starts anywhere; buckets stay where they would be from 0. */
        buckets->from_ns -= buckets->from_ns % buckets->step_ns;
    } else if (buckets->from_ns < 0) {
        /* The buckets before the start are left out, and the rest stay in place. */
        buckets->from_ns %= buckets->step_ns;
        buckets->closed = true;
    }
    return 0;
}

/* Whether the last bucket would hold only the moment by which the last tick was late. */
static bool ends_in_sliver(const struct capture *capture, const struct buckets *buckets)
{
    int64_t length_ns = buckets->to_ns - buckets->from_ns, late_ns = length_ns % buckets->step_ns;

    return buckets->to_ns == capture->duration_ns && length_ns > buckets->step_ns && late_ns > 0 &&
           late_ns <= buckets->step_ns / LATE_TICK_PART &&
           (late_ns < capture->info.interval_ns || late_ns < LATE_TICK_NS);
}

static int count_steps(const struct time_range *range, int64_t most, struct query_result *result,
                       struct error *err)
{
    const struct capture *capture = result->plan.capture;
    struct buckets *buckets = &result->buckets;
    int64_t count = divide_up(buckets->to_ns - buckets->from_ns, buckets->step_ns);

    /* The capture's only tick is at 0. */
    if (buckets->closed && capture->duration_ns == 0 && capture->ticks > 0 && buckets->to_ns == 0)
        count = 1;
    if (result->split && !range->has_to && ends_in_sliver(capture, buckets))
        count--;
    if (count > most)
        return error_set(err, ERROR_LIMIT,
                         "this step gives %" PRId64 " points, and the limit for %zu series is "
                         "%" PRId64 "; use a longer step, a shorter range or points",
                         count, result->plan.output_count, most);
    buckets->count = (size_t)count;
    return 0;
}

/* Makes a bucket of each of a capture's ticks in `range`, offset_ns later. */
static int list_ticks(struct store *store, const struct capture *capture, struct buckets range,
                      int64_t offset_ns, struct query_result *result, struct error *err)
{
    struct buckets *buckets = &result->buckets;
    struct cursor *cursor =
        cursor_new(store, capture, NULL, 0, range.from_ns - range.closed, range.to_ns);
    int64_t most = most_buckets(result);
    size_t listed = buckets->count;
    int rc;

    while ((rc = cursor_next(cursor, err)) > 0 && (int64_t)buckets->count < most) {
        *ARRAY_PUSH(buckets->ends_ns, buckets->count) = cursor->t_ns + offset_ns;
        *ARRAY_PUSH(result->dt_ns, listed) = cursor->dt_ns;
    }
    cursor_free(cursor);
    if (rc > 0)
        return error_set(err, ERROR_LIMIT,
                         "the range has more than %" PRId64
                         " ticks, the limit for %zu series; use a "
                         "shorter range, a step or points, or export the capture",
                         most, result->plan.output_count);
    return rc;
}

static void note_fine_step(struct query_result *result)
{
    int64_t interval_ns = result->plan.capture->info.interval_ns;
    char tick[TIMESTAMP_TEXT_MAX];

    if (result->buckets.step_ns > interval_ns / 2)
        return;
    duration_format(tick, interval_ns);
    notes_add(result->notes,
              "the step is finer than the ticks (%s), so each value is an estimate: a share of "
              "what a whole tick counted",
              tick);
}

/* Gives whether there is to be a bucket for each tick, or -1. */
static int read_manner(const struct params *params, const struct time_range *range,
                       struct query_result *result, struct error *err)
{
    bool by_tick = text_equal_nocase(params_get(params, "step"), "tick");

    if (params_get(params, "step") && params_get(params, "points"))
        return error_set(err, ERROR_USAGE, "give step or points, not both");
    if (params_bool(params, "split", &result->split, err) < 0)
        return -1;
    result->split = result->split && !by_tick;
    result->buckets = (struct buckets){
        .from_ns = range->from_ns, .to_ns = range->to_ns, .closed = !range->has_from};
    result->resolved = 1;
    return by_tick;
}

int query_timeline_buckets(struct store *store, const struct params *params,
                           const struct time_range *range, struct query_result *result,
                           struct error *err)
{
    struct timeline *timeline = result->timeline;
    int by_tick = read_manner(params, range, result, err);

    if (by_tick < 0 || (!result->split && timeline_snap(store, timeline, err) < 0))
        return -1;
    for (size_t i = 0; by_tick && i < timeline->piece_count; i++) {
        const struct timeline_piece *piece = &timeline->pieces[i];
        struct buckets own = timeline_piece_range(piece, &result->buckets);

        if (own.count && list_ticks(store, timeline->captures[piece->member], own, piece->offset_ns,
                                    result, err) < 0)
            return -1;
    }
    if (by_tick)
        return 0;
    if (read_step(timeline->whole, params, most_buckets(result), &result->buckets, err) < 0)
        return -1;
    if (result->split)
        note_fine_step(result);
    return count_steps(range, most_buckets(result), result, err);
}

int query_buckets(struct store *store, const struct params *params, struct query_result *result,
                  struct error *err)
{
    const struct capture *capture = result->plan.capture;
    int64_t most = most_buckets(result);
    struct time_range range;
    struct range_fit fit;

    if (range_select(store, capture, params, &range, result->notes, err) < 0)
        return -1;

    int by_tick = read_manner(params, &range, result, err);

    if (by_tick)
        return by_tick < 0 ? -1 : list_ticks(store, capture, result->buckets, 0, result, err);
    if (read_step(capture, params, most, &result->buckets, err) < 0 ||
        range_fit(store, capture, &range, &fit, err) < 0)
        return -1;
    range_fit_note(&fit, result->split, result->notes);
    if (fit.cut_tick_ns > fit.length_ns)
        result->resolved = (double)fit.length_ns / (double)fit.cut_tick_ns;
    else if (result->split)
        note_fine_step(result);
    return count_steps(&range, most, result, err);
}
