/* The series that a file's rows have named so far, in order of first mention. */
#ifndef PMUDB_IMPORTER_CAPTURE_SERIES_TABLE_H
#define PMUDB_IMPORTER_CAPTURE_SERIES_TABLE_H

#include "capture/capture.h"
#include "common/arena.h"

enum {
    SERIES_TABLE_MAX_CPU = 65535
};

/* A zeroed table is empty. */
struct series_table {
    struct series *items;
    size_t count;
    uint16_t *index; /* open addressing: a slot plus one, or 0 */
    struct arena texts;
};

/* The slot of a series, or -1. No device is "". */
int series_table_find(const struct series_table *table, const char *counter, int cpu,
                      const char *device);

/*
 * Copies a new series and gives its slot, or -1. Its device is not NULL. Without an event it gets
 * the one, and the mode, that its counter means to perf.
 */
int series_table_add(struct series_table *table, const struct series *series, struct error *err);

/* For messages: "cycles on CPU 3". The text lasts as long as the table. */
const char *series_table_describe(struct series_table *table, size_t slot);

void series_table_free(struct series_table *table);

#endif
