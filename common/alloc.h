/* Allocation that never returns NULL: out of memory ends the process with a message. */
#ifndef PMUDB_COMMON_ALLOC_H
#define PMUDB_COMMON_ALLOC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "common/error.h"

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

#endif
