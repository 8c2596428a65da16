/* A hash table with open addressing, at most half full. */
#include <string.h>

#include "common/base/base.h"

enum {
    FIRST_CAPACITY = 16
};

struct map_entry {
    const void *key; /* NULL in a free entry */
    size_t size;
    uint64_t hash;
    void *value;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = mix(seed, size), word;

    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *at++;
    return mix(mix(hash, word), 0);
}

/* The key's entry, or the free one that it would take. */
static struct map_entry *probe(const struct map *map, const void *key, size_t size, uint64_t hash)
{
    for (size_t at = (size_t)hash;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];

        if (!entry->key ||
            (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map_entry *old = map->entries;
    size_t old_capacity = map->capacity;

    map->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    map->entries = xcalloc(map->capacity, sizeof *old);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key)
            *probe(map, old[i].key, old[i].size, old[i].hash) = old[i];
    free(old);
}

void *map_get(const struct map *map, const void *key, size_t size)
{
    return map->count ? probe(map, key, size, hash_bytes(0, key, size))->value : NULL;
}

void **map_slot(struct map *map, const void *key, size_t size)
{
    uint64_t hash = hash_bytes(0, key, size);

    if (2 * map->count >= map->capacity)
        grow(map);
    struct map_entry *entry = probe(map, key, size, hash);
    if (!entry->key) {
        *entry = (struct map_entry){arena_strndup(&map->keys, key, size), size, hash, NULL};
        map->count++;
    }
    return &entry->value;
}

void map_free(struct map *map)
{
    free(map->entries);
    arena_free(&map->keys);
    *map = (struct map){0};
}
