/*
 * A file's rows on their way to a capture. They may come in any order, and nothing reaches the
 * database until all have been read.
 */
#ifndef PMUDB_IMPORTER_CAPTURE_STAGING_H
#define PMUDB_IMPORTER_CAPTURE_STAGING_H

#include "importer/capture/job.h"
#include "importer/capture/series_table.h"
#include "importer/capture/sorter.h"

/* A series without a row at some tick gets NULL there. This many are allowed, and some per row. */
#define STAGING_MAX_ABSENT INT64_C(5000000)
#define STAGING_MAX_ABSENT_PER_ROW 100

struct staging {
    struct series_table series;
    bool unix_times;    /* rows have Unix times, rather than times since the start */
    bool one_clock;     /* the format ensures that every count covers just its own tick */
    int64_t started_ns; /* the Unix time of the start, if the file tells it; else 0 */

    struct import_job *job;
    struct sorter *sorter;
    int64_t rows;
    int64_t first_ns, second_ns, last_ns; /* of the ticks */
};

void staging_init(struct staging *staging, struct import_job *job);
void staging_free(struct staging *staging);

/* The row's times are from 0 up. Gives -1 on failure. */
int staging_add(struct staging *staging, const struct row *row, struct error *err);

/*
 * Stores the capture, and adds it to the summary. If nothing tells when it began, it is taken to
 * have ended at ended_ns. Gives -1 on failure.
 */
int staging_store(struct staging *staging, const char *source, int64_t ended_ns, struct error *err);

#endif
