/* Samples are stored and read a span at a time: some ticks, and a column for each series. */
#ifndef PMUDB_CAPTURE_SPAN_H
#define PMUDB_CAPTURE_SPAN_H

#include "capture/sample.h"

#define SPAN_MAX_TICKS 256

struct span {
    int64_t id; /* valid only in the snapshot that read it: open spans get merged */
    size_t count;
    int64_t t_ns[SPAN_MAX_TICKS];
    int64_t dt_ns[SPAN_MAX_TICKS];
};

/* One series' samples in a span. Read it with column_sample, or directly where `plain`. */
struct column {
    size_t count;
    bool plain; /* all are integers with coverage 1; `type` and `coverage` are then not filled */
    union {
        int64_t integer[SPAN_MAX_TICKS];
        double real[SPAN_MAX_TICKS];
    };
    uint8_t type[SPAN_MAX_TICKS];
    double coverage[SPAN_MAX_TICKS];
};

static inline struct sample column_sample(const struct column *column, size_t i)
{
    if (column->plain)
        return sample_integer(column->integer[i]);
    /* The integer carries the bits of a real too. */
    return (struct sample){
        .value = {.type = (enum value_type)column->type[i], .integer = column->integer[i]},
        .coverage = column->coverage[i]};
}

#endif
