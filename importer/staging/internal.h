/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_STAGING_INTERNAL_H
#define PMUDB_IMPORTER_STAGING_INTERNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "importer/staging/staging.h"

/*
 * All of a capture's series share its ticks, so a count is taken to belong to one tick. For a
 * series that was sampled at times of its own that would make its rates too high. A cadence tells
 * such a series from one that merely lacks some rows, by the steps of time between its rows.
 */

/* A step that is as long as the series' usual one, and yet passes over other series' ticks. */
struct cut_step {
    int64_t line; /* of the row that ends it; 0 if there is none */
    int64_t step_ns, tick_ns;
};

/* Starts as all zero. */
struct cadence {
    int64_t rows, last_ns, step_ns;
    int64_t steady;    /* steps that are about as long as the one before */
    int64_t slow;      /* those of them that pass over ticks */
    double passed;     /* the time that they pass over, in ticks */
    int64_t single_ns; /* the last steady step that was a single tick */
    struct cut_step first_slow, first_split;
};

/* Takes the series' rows in order. Times count from the start; the row's tick is tick_ns long. */
void cadence_add(struct cadence *cadence, int64_t t_ns, int64_t tick_ns, int64_t line);

/* The step that shows the series to keep times of its own, or NULL. end_ns is the last tick. */
const struct cut_step *cadence_verdict(const struct cadence *cadence, int64_t end_ns);

/* What the catalogues say of a file's counters: a clock rate is averaged over CPUs, not summed. */

/*
 * Gives each series its catalogue entry's title, default aggregate and average_cores. The file
 * settles kind and unit; a reading that it leaves as a count gets a warning. Gives -1 on failure.
 */
int known_counters_apply(struct import_job *job, struct series_table *table, struct error *err);

#endif
