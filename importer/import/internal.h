/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_IMPORT_INTERNAL_H
#define PMUDB_IMPORTER_IMPORT_INTERNAL_H

#include "importer/import/import.h"
#include "importer/reading/reading.h"

/* Finding the catalogue files among the paths that the user gave. */

enum {
    WALK_MAX_ENTRIES = 100000
};

/* Reads each file once, and each folder in name order, then finishes the formats. */
int walk_paths(struct reading *reading, const char *const *paths, size_t count, struct error *err);

/* Tells a capture's format from its first bytes. */

enum capture_format {
    CAPTURE_FORMAT_NONE,
    CAPTURE_FORMAT_CSV,
    CAPTURE_FORMAT_PERF_STAT,
    CAPTURE_FORMAT_DATABASE,
};

/* A near miss counts, so that its reader can say what is wrong. fd must be able to seek. */
enum capture_format capture_sniff(int fd);

#endif
