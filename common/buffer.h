/* Growing text. A zeroed buffer is empty; once anything is added, data ends in a NUL. */
#ifndef PMUDB_COMMON_BUFFER_H
#define PMUDB_COMMON_BUFFER_H

#include <stdint.h>

#include "common/alloc.h"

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
void buffer_add_int(struct buffer *buffer, int64_t value);
/* The shortest text that reads back as value, which must be finite. */
void buffer_add_real(struct buffer *buffer, double value);
/* Nanoseconds as exact decimal seconds: 1.5, 0.000000001. */
void buffer_add_seconds(struct buffer *buffer, int64_t ns);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

const char *buffer_text(const struct buffer *buffer) NEVER_NULL;
void buffer_truncate(struct buffer *buffer, size_t length);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) NEVER_NULL;
void buffer_free(struct buffer *buffer);

#endif
