/*
 * Puts rows in time order with a fixed amount of memory: sorted runs go to a scratch file, a few
 * bytes a row, and are then merged. Rows that come in order make a single run.
 */
#ifndef PMUDB_IMPORTER_CAPTURE_SORTER_H
#define PMUDB_IMPORTER_CAPTURE_SORTER_H

#include "capture/sample.h"
#include "common/error.h"

#define ROW_NO_DT (-1)

struct row {
    int64_t t_ns;
    int64_t dt_ns; /* or ROW_NO_DT */
    struct sample sample;
    int64_t line;
    uint32_t slot;
};

struct sorter;

/* Holds `run_rows` rows in memory. The scratch file goes next to `beside`: see scratch_open. */
struct sorter *sorter_new(const char *beside, size_t run_rows);
void sorter_free(struct sorter *sorter); /* accepts NULL */

/* These give -1 on failure. Call sorter_finish once, between the last add and the first next. */
int sorter_add(struct sorter *sorter, const struct row *row, struct error *err);
int sorter_finish(struct sorter *sorter, struct error *err);
/* The next row by time, and then in the order added. Gives 1, or 0 at the end. */
int sorter_next(struct sorter *sorter, struct row *row, struct error *err);

#endif
