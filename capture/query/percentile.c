/* Percentiles by nearest rank. */
#include <string.h>

#include "capture/query/internal.h"
#include "common/number/number.h"

/* A percentile is held in billionths, so that ranks are exact. */
#define ALL_RANKS (100 * NS_PER_S)

bool percentile_parse(const char *text, int64_t *percentile)
{
    return (*text == 'p' || *text == 'P') && text[1 + strspn(text + 1, "0123456789.")] == '\0' &&
           seconds_parse(text + 1, percentile) && *percentile <= ALL_RANKS;
}

/* Hoare's selection. The pivots are scattered, so that no order of values makes it slow. */
static struct value select_value(struct value *values, ptrdiff_t count, ptrdiff_t wanted)
{
    uint64_t seed = 0;

    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        seed = hash_bytes(seed, &high, sizeof high);

        struct value pivot = values[low + (ptrdiff_t)(seed % (uint64_t)(high - low + 1))];
        ptrdiff_t left = low, right = high;

        while (left <= right) {
            while (left < high && value_less(values[left], pivot))
                left++;
            while (right > low && value_less(pivot, values[right]))
                right--;
            if (left <= right) {
                struct value moved = values[left];

                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}

struct value percentile_of(struct value *values, size_t count, int64_t percentile)
{
    int64_t rank = (percentile * (int64_t)count + ALL_RANKS - 1) / ALL_RANKS;

    if (count == 0)
        return value_null();
    return select_value(values, (ptrdiff_t)count, rank > 0 ? (ptrdiff_t)rank - 1 : 0);
}
