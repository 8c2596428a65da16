/* What is known of a run of samples: enough for every aggregate, and to merge runs. */
#ifndef PMUDB_CAPTURE_SUMMARY_H
#define PMUDB_CAPTURE_SUMMARY_H

#include "capture/capture.h"
#include "capture/span.h"

/* All zero is an empty run. */
struct summary {
    int64_t ticks;
    int64_t duration_ns; /* of all the ticks */
    int64_t n;           /* ticks with a value */
    int64_t measured_ns; /* of those */
    double missed_ns;    /* of measured_ns, what coverage says was not counted */
    double weighted;     /* the sum of value * dt_ns; kept only for gauges */
    struct sum sum;
    struct value min, max, last;
};

/* Adds ticks [begin, end) of a column, which come after those already added. */
void summary_add(struct summary *summary, const struct span *span, const struct column *column,
                 size_t begin, size_t end, enum series_kind kind);

/* Adds fully measured ticks by their sum alone. Only AGG_SUM and AGG_RATE are then of use. */
void summary_add_sum(struct summary *summary, const struct span *span, int64_t sum, size_t begin,
                     size_t end);

/* Adds a later run. */
void summary_merge(struct summary *summary, const struct summary *later);

/* NULL if nothing was measured. A rate is per second. */
struct value summary_value(const struct summary *summary, enum agg agg, enum series_kind kind);

/* The share of the ticks' time that was measured, 0 to 1. */
double summary_coverage(const struct summary *summary);

#endif
