/* A query's buckets, from its range and its step or points. */
#include <inttypes.h>

#include "capture/query/internal.h"
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "common/json/json.h"
#include "common/number/number.h"

/* Up to this many spans are quick to decode, so a step need not line up with them. */
#define FEW_SPANS 256

static int64_t divide_up(int64_t ns, int64_t unit)
{
    return ns <= 0 ? 0 : (ns - 1) / unit + 1;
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

static int read_step(const struct capture *capture, const struct params *params,
                     int64_t most_buckets, struct buckets *buckets, struct error *err)
{
    int64_t points = QUERY_DEFAULT_POINTS;

    if (params_int(params, "points", 1, QUERY_MAX_POINTS, &points, err) < 0 ||
        params_duration(params, "step", &buckets->step_ns, err) < 0)
        return -1;
    if (buckets->step_ns == 0) {
        pick_step(capture, points < most_buckets ? points : most_buckets, buckets);
        return 0;
    }
    if (params_get(params, "points"))
        return error_set(err, ERROR_USAGE, "give step or points, not both");
    if (buckets->step_ns > CAPTURE_MAX_TIME_NS)
        return error_set(err, ERROR_USAGE, "step cannot be longer than 73 years");
    /* What retention keeps starts anywhere; buckets stay where they would be from 0. */
    if (buckets->closed)
        buckets->from_ns -= buckets->from_ns % buckets->step_ns;
    return 0;
}

int query_buckets(struct store *store, const struct capture *capture, const struct params *params,
                  size_t series_count, struct buckets *buckets, struct error *err)
{
    struct time_range range;
    int64_t most = QUERY_MAX_VALUES / (int64_t)(series_count > 0 ? series_count : 1);

    most = most < QUERY_MAX_POINTS ? most : QUERY_MAX_POINTS;
    if (range_parse(store, capture, params, &range, err) < 0)
        return -1;
    *buckets =
        (struct buckets){.from_ns = range.from_ns, .to_ns = range.to_ns, .closed = !range.has_from};
    if (read_step(capture, params, most, buckets, err) < 0)
        return -1;

    int64_t count = divide_up(buckets->to_ns - buckets->from_ns, buckets->step_ns);

    /* The capture's only tick is at 0. */
    if (buckets->closed && capture->duration_ns == 0 && capture->ticks > 0 && buckets->to_ns == 0)
        count = 1;
    if (count > most)
        return error_set(err, ERROR_LIMIT,
                         "this step gives %" PRId64 " points, and the limit for %zu series is "
                         "%" PRId64 "; use a longer step, a shorter range or points",
                         count, series_count, most);
    buckets->count = (size_t)count;
    return 0;
}
