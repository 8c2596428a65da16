/*
 * Turns one interval's raw deltas into a sample. A series may be fed by many kernel events, one
 * for each thread and each core PMU. Their counts and running times add up, and the time enabled
 * is added once for each thread. So time that a task spent on another cluster is no gap, and only
 * time that no PMU counted is made up by scaling.
 */
#ifndef PMUDB_SAMPLER_PERF_TALLY_H
#define PMUDB_SAMPLER_PERF_TALLY_H

#include "capture/sample.h"

struct tally {
    double scale;  /* from a count to the series' unit */
    bool unscaled; /* some cluster cannot count it, so missing time is not made up */
    bool held;     /* a level that stays until the next reading */
    bool doubted;  /* the core may lack the event, so 0 is unknown until it has once counted */

    /* Of the current interval. For a sum over records, the two times count hits and records. */
    bool read;   /* some event was read */
    bool failed; /* some event could not be read, so the sum is unknown */
    int64_t value;
    uint64_t enabled, running;

    /* By how much earlier intervals ran over, because their events were read one after another. */
    uint64_t ahead;
    uint64_t held_time; /* when a held level was reported; 0 before the first */
};

/* Gives the interval's sample, and starts the next interval. */
struct sample tally_take(struct tally *tally);

#endif
