/*
 * Reduces a capture's samples to a summary for each time bucket, from stored summaries wherever a
 * bucket holds a whole span. Hold one read snapshot from loading the capture to the last call.
 */
#ifndef PMUDB_CAPTURE_AGGREGATE_H
#define PMUDB_CAPTURE_AGGREGATE_H

#include "capture/reader.h"
#include "capture/summary.h"

/* Bucket k holds the ticks in (from + k * step, from + (k + 1) * step] that are not after `to`. */
struct buckets {
    int64_t from_ns, to_ns, step_ns;
    size_t count;
    bool closed; /* a tick exactly at `from` goes in the first bucket too */
};

/*
 * At most `count` (>= 1) equal buckets over (from_ns, to_ns], and at least one. From 0 they are
 * closed, so buckets_over(0, capture->duration_ns, 1) is the whole capture.
 */
struct buckets buckets_over(int64_t from_ns, int64_t to_ns, size_t count);

/*
 * Series to combine tick by tick, as indexes into capture->series: summed, or averaged if the first
 * is a gauge with average_cores. A part without a value lowers the tick's coverage.
 */
struct selection {
    const size_t *series;
    size_t count; /* at least 1 */
};

/*
 * One selection, or the inputs of a formula. Inputs are measured together: a CPU (and device) that
 * one input missed at a tick is left out of all, and a tick counts only if every input still has a
 * value. So the inputs' summaries share `n` and `measured_ns`.
 */
struct aggregate_job {
    const struct selection *inputs;
    size_t input_count; /* at least 1 */
    bool sums_suffice;  /* the summaries' min, max and last will not be looked at */
    /* Called in time order for each bucket that has a tick, with a summary for each input. */
    void (*emit)(void *context, size_t bucket, const struct summary *summaries);
    void *context;
};

/* Runs all the jobs in one pass over the capture. Returns -1 on failure. */
int aggregate_run(struct store *store, const struct capture *capture, const struct buckets *buckets,
                  const struct aggregate_job *jobs, size_t job_count, struct error *err);

/* One job, into summaries[bucket * input_count + input]. Returns -1 on failure. */
int aggregate_collect(struct store *store, const struct capture *capture,
                      const struct buckets *buckets, const struct selection *inputs,
                      size_t input_count, struct summary *summaries, struct error *err);

#endif
