/* Stretches of addresses, and the one that holds an address. */
#include "sampler/symbols/internal.h"

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t rank,
                const char *name)
{
    if (start < end)
        *ARRAY_PUSH(ranges->items, ranges->count) = (struct range){start, end, rank, name, 0};
}

static int by_start(const void *a, const void *b)
{
    const struct range *first = a, *second = b;

    return (first->start > second->start) - (first->start < second->start);
}

void ranges_sort(struct ranges *ranges)
{
    uint64_t reach = 0;

    for (size_t i = 1; i < ranges->count; i++) {
        if (ranges->items[i].start < ranges->items[i - 1].start) {
            qsort(ranges->items, ranges->count, sizeof(*ranges->items), by_start);
            break;
        }
    }
    for (size_t i = 0; i < ranges->count; i++) {
        reach = ranges->items[i].end > reach ? ranges->items[i].end : reach;
        ranges->items[i].reach = reach;
    }
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    const struct range *best = NULL;
    size_t low = 0, high = ranges->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && ranges->items[low].reach > address)
        if (ranges->items[low].end > address && (!best || ranges->items[low].rank > best->rank))
            best = &ranges->items[low];
    return best;
}

void ranges_free(struct ranges *ranges)
{
    free(ranges->items);
    *ranges = (struct ranges){0};
}
