/* Finding the catalogue files among the paths that the user gave. */
#ifndef PMUDB_IMPORTER_CATALOG_WALK_H
#define PMUDB_IMPORTER_CATALOG_WALK_H

#include "importer/catalog/reading.h"

enum {
    WALK_MAX_ENTRIES = 100000
};

/* Reads each file once, and each folder in name order, then finishes the formats. */
int walk_paths(struct reading *reading, const char *const *paths, size_t count, struct error *err);

#endif
