/* Sums part of an array (array.h) without reading its numbers: digits are added place by place. */
#ifndef PMUDB_CAPTURE_STORAGE_DIGIT_SUM_H
#define PMUDB_CAPTURE_STORAGE_DIGIT_SUM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The sum of elements [begin, end), of which there are at most SPAN_MAX_TICKS. Returns false unless
 * all are integers that are not negative, and the width is that of 1 to 16 digits.
 */
bool digit_sum(const char *text, size_t width, size_t begin, size_t end, int64_t *sum);

#endif
