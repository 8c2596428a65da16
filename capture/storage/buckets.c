/* Where buckets and ticks lie in time. */
#include "capture/storage/internal.h"

struct buckets buckets_over(int64_t from_ns, int64_t to_ns, size_t count)
{
    struct buckets buckets = {
        .from_ns = from_ns, .to_ns = to_ns, .step_ns = 1, .count = 1, .closed = from_ns == 0};

    if (to_ns > from_ns) {
        buckets.step_ns = (to_ns - from_ns - 1) / (int64_t)count + 1;
        buckets.count = (size_t)((to_ns - from_ns - 1) / buckets.step_ns + 1);
    }
    return buckets;
}

int64_t buckets_start(const struct buckets *buckets, size_t bucket)
{
    if (buckets->ends_ns && bucket > 0)
        return buckets->ends_ns[bucket - 1];
    return buckets->from_ns + (int64_t)bucket * buckets->step_ns;
}

int64_t buckets_end(const struct buckets *buckets, size_t bucket)
{
    return bucket + 1 < buckets->count ? buckets_start(buckets, bucket + 1) : buckets->to_ns;
}

size_t buckets_find(const struct buckets *buckets, int64_t t_ns)
{
    size_t low = 0, high = buckets->count - 1;

    if (t_ns <= buckets->from_ns)
        return 0;
    if (!buckets->ends_ns) {
        int64_t bucket = (t_ns - buckets->from_ns - 1) / buckets->step_ns;

        return bucket < (int64_t)high ? (size_t)bucket : high;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (buckets->ends_ns[middle] < t_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t span_end_before(struct store *store, const struct capture *capture, int64_t t_ns,
                        struct error *err)
{
    int64_t start_ns = capture->info.kept_from_ns, end_ns = start_ns;

    if (t_ns > start_ns &&
        store_get_int(store, err, &end_ns,
                      "SELECT max(to_ns) FROM span WHERE capture = ? AND to_ns <= ?", "ll",
                      capture->id, t_ns) < 0)
        return -1;
    return end_ns > start_ns ? end_ns : start_ns;
}

int capture_tick_after(struct store *store, const struct capture *capture, int64_t t_ns,
                       struct tick_extent *extent, struct error *err)
{
    struct span span;
    int found = capture_next_span(store, capture->id, t_ns, &span, err);

    if (found <= 0)
        return found;

    size_t i = span_first_after(&span, 0, t_ns);
    int64_t previous_ns = i > 0 ? span.t_ns[i - 1] : span_end_before(store, capture, t_ns, err);

    *extent =
        (struct tick_extent){tick_start(span.t_ns[i], span.dt_ns[i], previous_ns), span.t_ns[i]};
    return previous_ns < 0 ? -1 : 1;
}
