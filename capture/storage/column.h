/* Building columns: sample by sample, or by combining other columns. */
#ifndef PMUDB_CAPTURE_STORAGE_COLUMN_H
#define PMUDB_CAPTURE_STORAGE_COLUMN_H

#include "capture/span.h"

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

#endif
