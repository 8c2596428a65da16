/* A capture's times on the wall clock, and back. */
#include "capture/model/model.h"

struct stretch capture_stretch(const struct capture_info *info, int64_t duration_ns, size_t index)
{
    struct anchor start = index ? info->anchors[index - 1] : (struct anchor){0};
    int64_t end_ns = index < info->anchor_count ? info->anchors[index].t_ns : duration_ns;

    return (struct stretch){.from_ns =
                                start.t_ns > info->kept_from_ns ? start.t_ns : info->kept_from_ns,
                            .to_ns = end_ns < duration_ns ? end_ns : duration_ns,
                            .shift_ns = start.shift_ns};
}

/* How many anchors are before t_ns. */
static size_t anchors_before(const struct capture_info *info, int64_t t_ns)
{
    size_t low = 0, high = info->anchor_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (info->anchors[middle].t_ns < t_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t capture_shift_at(const struct capture_info *info, int64_t t_ns)
{
    size_t count = anchors_before(info, t_ns);

    return count ? info->anchors[count - 1].shift_ns : 0;
}

int64_t capture_unix_ns(const struct capture_info *info, int64_t t_ns)
{
    return info->started_ns + capture_shift_at(info, t_ns) + t_ns;
}

int64_t capture_time_of(const struct capture_info *info, int64_t duration_ns, int64_t shown_ns)
{
    for (size_t i = info->anchor_count + 1; i-- > 0;) {
        struct stretch stretch = capture_stretch(info, duration_ns, i);
        int64_t t_ns = shown_ns - stretch.shift_ns;

        if (t_ns > stretch.from_ns && t_ns <= stretch.to_ns)
            return t_ns;
    }
    /* The clock never showed it: take the last stretch that began earlier, as far as that goes. */
    size_t i = info->anchor_count;

    while (i > 0 && shown_ns - info->anchors[i - 1].shift_ns < info->anchors[i - 1].t_ns)
        i--;

    int64_t t_ns = shown_ns - (i ? info->anchors[i - 1].shift_ns : 0);

    return i < info->anchor_count && t_ns > info->anchors[i].t_ns ? info->anchors[i].t_ns : t_ns;
}

bool capture_is_overtaken(const struct capture_info *info, int64_t t_ns)
{
    int64_t shown_ns = t_ns + capture_shift_at(info, t_ns);

    for (size_t i = anchors_before(info, t_ns); i < info->anchor_count; i++)
        if (info->anchors[i].t_ns + info->anchors[i].shift_ns < shown_ns)
            return true;
    return false;
}
