/*
 * A column as text that SQL can index: a JSON array whose elements are right-aligned in one width,
 * such as "[  12,3400,null]". The width counts the comma or bracket after each element.
 */
#ifndef PMUDB_CAPTURE_STORAGE_ARRAY_H
#define PMUDB_CAPTURE_STORAGE_ARRAY_H

#include "capture/span.h"

struct array {
    size_t width;
    size_t length;
    char text[1 + SPAN_MAX_TICKS * VALUE_TEXT_SIZE]; /* not terminated */
};

/* Both encode samples [begin, end), at least one. */
void array_encode_values(struct array *array, const struct column *column, size_t begin,
                         size_t end);
/* Returns false, with no text, if every value has coverage 1. */
bool array_encode_coverage(struct array *array, const struct column *column, size_t begin,
                           size_t end);

/* 0 if text of that length cannot be an array of `count` elements. */
size_t array_width(size_t length, size_t count);
/* Reads `count` values, each with coverage 1. Returns false if the text is not such an array. */
bool array_decode_values(const char *text, size_t length, size_t count, struct column *column);
/* Replaces the coverage of a decoded column. Returns false if the text does not fit it. */
bool array_decode_coverage(const char *text, size_t length, struct column *column);

#endif
