/* Many small allocations that are freed together. A zeroed struct is an empty arena. */
#ifndef PMUDB_COMMON_ARENA_H
#define PMUDB_COMMON_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_chunk *chunk;
};

/* Zeroed memory, aligned for any of our structs. Never NULL. */
void *arena_alloc(struct arena *arena, size_t size);
/* Both give NULL for NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Frees everything and leaves the arena empty, ready for use. */
void arena_free(struct arena *arena);

/* A growing list of pointers, held in an arena. Zeroed, it is empty. */
#define ARENA_LIST(type) \
    struct {             \
        type **items;    \
        size_t count;    \
    }

/* Appends item to an ARENA_LIST, given by a pointer that is evaluated more than once. */
#define ARENA_APPEND(arena, list, item)                                               \
    ((list)->items = arena_grow(arena, (list)->items, (list)->count, sizeof(void *)), \
     (list)->items[(list)->count++] = (item))

/* Room for one more after count items; items came from this function, or count is 0. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);

/* Frees a tsearch() tree whose items live in an arena. */
void arena_tree_free(void *root);

#endif
