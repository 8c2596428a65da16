/* Columns of samples, and the text and bytes that they are stored as. Nothing here runs SQL. */
#ifndef PMUDB_CAPTURE_BLOCK_BLOCK_H
#define PMUDB_CAPTURE_BLOCK_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/model/model.h"
#include "common/base/base.h"

/* Building columns: sample by sample, or by combining other columns. */

/* Makes it `count` samples that were not measured. */
void column_reset(struct column *column, size_t count);

/* Fills `type` and `coverage` of a plain column, so that they may be changed. */
void column_expand(struct column *column);

static inline void column_push(struct column *column, const struct sample *sample)
{
    if (column->plain && (sample->value.type != VALUE_INTEGER || sample->coverage != 1))
        column_expand(column);

    size_t i = column->count++;

    column->integer[i] = sample->value.integer;
    if (!column->plain) {
        column->type[i] = (uint8_t)sample->value.type;
        column->coverage[i] = sample->coverage;
    }
}

/* A set of a span's ticks. */
struct tick_mask {
    uint64_t bits[SPAN_MAX_TICKS / 64];
};

/* Adds the ticks at which the column has no value; returns whether it has any such. */
bool column_find_gaps(const struct column *column, struct tick_mask *gaps);

/* Makes the samples at these ticks NULL. */
void column_erase(struct column *column, const struct tick_mask *gaps);

/* Adds up columns tick by tick. */
struct combiner {
    size_t count;
    size_t parts, plain_parts;
    struct sum sum[SPAN_MAX_TICKS];
    /* These two leave out the plain parts. */
    size_t present[SPAN_MAX_TICKS];
    double coverage[SPAN_MAX_TICKS];
};

void combiner_start(struct combiner *combiner, size_t count);
void combiner_add(struct combiner *combiner, const struct column *column);
/* Gives the sum, or the mean of the parts present. Returns whether no part had a gap. */
bool combiner_finish(const struct combiner *combiner, bool average, struct column *column);

/*
 * A column as text that SQL can index: a JSON array whose elements are right-aligned in one width,
 * such as "[  12,3400,null]". The width counts the comma or bracket after each element.
 */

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

/*
 * The sum of elements [begin, end), of which there are at most SPAN_MAX_TICKS. Returns false unless
 * all are integers that are not negative, and the width is that of 1 to 16 digits.
 */
bool digit_sum(const char *text, size_t width, size_t begin, size_t end, int64_t *sum);

/* The binary forms that only pmudb reads: a span's times, a chapter's list of spans, digests. */

/* A span without its ticks. */
struct span_entry {
    int64_t id;
    int64_t ticks;
    int64_t first_ns, last_ns; /* the times of its first and last tick */
    int64_t duration_ns;
};

/* One slot in one span. */
struct digest_entry {
    struct summary summary;
    int64_t absent; /* of a combined slot: its parts' samples without a value; 0 if not known */
    bool whole;     /* every part has a value at every tick */
    /* The first tick, kept if a bucket that starts with the span would cut its interval. */
    bool has_head;
    struct sample head;
    int64_t head_dt_ns;
};

/* Bytes still to be read. Reading past the end gives zeros and sets `overrun`. */
struct unpacker {
    const uint8_t *at, *end;
    bool overrun;
};

/* `bytes` may be NULL if there are none. */
struct unpacker unpacker_over(const void *bytes, size_t size);

struct span_entry span_entry_of(const struct span *span);

/* The pack functions append; the unpack ones return false for bytes that cannot be right. */
void pack_times(struct buffer *out, const struct span *span, size_t begin, size_t end);
bool unpack_times(struct unpacker *in, int64_t count, struct span *span);

void pack_span_entry(struct buffer *out, const struct span_entry *entry);
bool unpack_span_entry(struct unpacker *in, struct span_entry *entry);

void pack_digest_entry(struct buffer *out, const struct digest_entry *entry);
bool unpack_digest_entry(struct unpacker *in, const struct span_entry *span,
                         struct digest_entry *entry);

#endif
