/* Many small allocations that are freed together. */
#include <string.h>

#include "common/base/base.h"

enum {
    CHUNK_SIZE = 32 * 1024,
    FIRST_CAPACITY = 4
};

struct arena_chunk {
    struct arena_chunk *previous;
    size_t used, size; /* in words */
    uint64_t words[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t words = size / sizeof(uint64_t) + (size % sizeof(uint64_t) != 0);
    struct arena_chunk *chunk = arena->chunk;

    if (!chunk || chunk->size - chunk->used < words) {
        size_t bytes = size > CHUNK_SIZE ? words * sizeof(uint64_t) : CHUNK_SIZE;

        chunk = xcalloc(1, sizeof(*chunk) + bytes);
        chunk->size = bytes / sizeof(uint64_t);
        chunk->previous = arena->chunk;
        arena->chunk = chunk;
    }
    chunk->used += words;
    return chunk->words + chunk->used - words;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return text ? memcpy(arena_alloc(arena, length + 1), text, length) : NULL;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return arena_alloc(arena, FIRST_CAPACITY * item_size);
    /* Capacities are powers of two, so the count alone tells when a list is full. */
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}

void arena_free(struct arena *arena)
{
    while (arena->chunk) {
        struct arena_chunk *previous = arena->chunk->previous;

        free(arena->chunk);
        arena->chunk = previous;
    }
}
