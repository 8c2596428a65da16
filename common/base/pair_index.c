/* A hash table of an array's positions, with open addressing, at most half full. */
#include <string.h>

#include "common/base/base.h"

enum {
    FIRST_SLOTS = 1024,
    GROWTH = 4
};

static uint32_t *probe(const struct pair_index *index, const char *items, size_t size,
                       const void *item)
{
    uint64_t pair;

    memcpy(&pair, item, sizeof pair);

    uint64_t hash = pair * UINT64_C(0x9e3779b97f4a7c15);

    for (size_t at = (size_t)(hash >> (64 - __builtin_ctzll(index->slot_count)));; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];

        if (!*slot || memcmp(items + *slot * size, &pair, sizeof pair) == 0)
            return slot;
    }
}

uint32_t pair_index_place(struct pair_index *index, const void *items, size_t count, size_t size,
                          const void *item)
{
    if (2 * index->count >= index->slot_count) {
        free(index->slots);
        index->slot_count = index->slot_count ? GROWTH * index->slot_count : FIRST_SLOTS;
        index->slots = xcalloc(index->slot_count, sizeof *index->slots);
        for (size_t i = count - index->count; i < count; i++)
            *probe(index, items, size, (const char *)items + i * size) = (uint32_t)i;
    }

    uint32_t *slot = probe(index, items, size, item);

    if (!*slot) {
        *slot = (uint32_t)count;
        index->count++;
    }
    return *slot;
}

void pair_index_free(struct pair_index *index)
{
    free(index->slots);
    *index = (struct pair_index){0};
}
