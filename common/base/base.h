/* Errors, memory and containers. */
#ifndef PMUDB_COMMON_BASE_BASE_H
#define PMUDB_COMMON_BASE_BASE_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* A failure travels up as a kind, which decides the exit or HTTP status, and a sentence. */

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum error_kind {
    ERROR_FAILED,    /* the machine or the database let us down: exit 1, HTTP 500 */
    ERROR_USAGE,     /* a wrong option or parameter: exit 2, HTTP 400 */
    ERROR_INPUT,     /* bad content, such as a file or a statement: exit 1, HTTP 400 */
    ERROR_NOT_FOUND, /* exit 1, HTTP 404 */
    ERROR_LIMIT,     /* past a documented limit: exit 1, HTTP 400 */
    ERROR_BUSY,      /* worth trying again: exit 1, HTTP 503 */
};

enum {
    ERROR_NEAR_MAX = 8,
    ERROR_NEAR_SIZE = 96
};

/* Owns no memory, so it needs no clean-up. */
struct error {
    enum error_kind kind;
    char message[1024];
    int n_near;
    char near[ERROR_NEAR_MAX][ERROR_NEAR_SIZE]; /* what the user may have meant */
};

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets the macros below be both statements and values, with a -1 that analysers can see. */
static inline int error_result(void)
{
    return -1;
}

/* These give -1, for `return error_set(...)`. */
#define error_set(err, kind, ...) (error_format(err, kind, __VA_ARGS__), error_result())
/* ERROR_FAILED, with ": " and errno's text appended. */
#define error_errno(err, ...) (error_format_errno(err, __VA_ARGS__), error_result())
/* Puts context and ": " before the message, and keeps the kind. */
#define error_prefix(err, ...) (error_format_prefix(err, __VA_ARGS__), error_result())

/* Adds a suggestion to an error that is already set. Those past ERROR_NEAR_MAX are dropped. */
void error_add_near(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Allocation that never returns NULL: out of memory ends the process with a message. */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *old, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text); /* NULL gives NULL */
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0) NEVER_NULL;

/* Makes room for items[count], and zeroes it. The capacity follows from count. */
void *array_grow(void *items, size_t count, size_t size) NEVER_NULL;

/*
 * Appends a zeroed element and gives its address: `*ARRAY_PUSH(list->items, list->count) = x`.
 * The array starts as NULL, grows only by this macro, and is released with free().
 */
#define ARRAY_PUSH(items, count) \
    ((items) = array_grow(items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

/* Many small allocations that are freed together. A zeroed struct is an empty arena. */

struct arena {
    struct arena_chunk *chunk;
};

/* Zeroed memory, aligned for any of our structs. Never NULL. */
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
/* Both give NULL for NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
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

/* Growing text. A zeroed buffer is empty; once anything is added, data ends in a NUL. */

struct buffer {
    char *data;
    size_t length, capacity;
};

/* Makes room for size more bytes and a NUL, and gives where they go. Then buffer_advance. */
char *buffer_reserve(struct buffer *buffer, size_t size) NEVER_NULL;
void buffer_advance(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

const char *buffer_text(const struct buffer *buffer) NEVER_NULL;
void buffer_truncate(struct buffer *buffer, size_t length);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) NEVER_NULL;
void buffer_free(struct buffer *buffer);

/* Pointers by key, where a key is any bytes. A zeroed map is empty. */

struct map {
    struct map_entry *entries;
    size_t capacity, count;
    struct arena keys;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, const void *key, size_t size);
/* Where the key's value is, until the next call. A new key is copied, and its value is NULL. */
void **map_slot(struct map *map, const void *key, size_t size);
/* Leaves the map empty. The values stay the caller's. */
void map_free(struct map *map);

/* Chain calls through seed to hash several pieces. Not proof against a chosen collision. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

/*
 * Finds the items of a growing array by the two uint32_t that each starts with. It holds bare
 * positions, where a map would take several times the memory. A zeroed index is empty.
 */

struct pair_index {
    uint32_t *slots;
    size_t slot_count, count;
};

/*
 * The position of the item that starts as `item` does, or else `count`, and the caller must then
 * append it. Items from before the first call are never found, and there must be at least one.
 */
uint32_t pair_index_place(struct pair_index *index, const void *items, size_t count, size_t size,
                          const void *item);
void pair_index_free(struct pair_index *index);

/* Where lower layers send warnings and progress, since only the command line prints. */

/* Either callback may be NULL. */
struct reporter {
    void (*warn)(void *context, const char *message);
    void (*progress)(void *context, const char *activity, int64_t done, int64_t total);
    void *context;
};

/* Both accept a NULL reporter. */
void reporter_warn(const struct reporter *reporter, const char *format, ...) PRINTF_LIKE(2, 3);
/* total is 0 when unknown. A NULL activity ends the display. The receiver limits the rate. */
void reporter_progress(const struct reporter *reporter, const char *activity, int64_t done,
                       int64_t total);

/* The release. The Makefile reads it from here for the package. */

#define PMUDB_VERSION "2.0.0"

#endif
