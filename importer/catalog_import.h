/* Files and folders in, one catalogue out. docs/catalogue-formats.md describes what is read. */
#ifndef PMUDB_IMPORTER_CATALOG_IMPORT_H
#define PMUDB_IMPORTER_CATALOG_IMPORT_H

#include <jansson.h>
#include <stdbool.h>

#include "common/error.h"
#include "common/reporter.h"

struct catalog_import;
struct store;

struct catalog_import_options {
    const char *const *paths; /* files and folders; at least one */
    size_t path_count;
    const char *name;                /* NULL for the first path's base name */
    bool strict;                     /* any warning fails the import */
    const struct reporter *reporter; /* gets each warning as it is found; may be NULL */
};

/*
 * Reads everything into memory; NULL on failure. Call it before opening the database: it opens the
 * files of a folder, and closing one that is the database would drop SQLite's locks.
 */
struct catalog_import *catalog_import_read(const struct catalog_import_options *options,
                                           struct error *err);

/*
 * Stores the catalogue in one transaction, in place of any of its name. NULL on failure, else:
 * name, format, files (how many were read), counts {cpuids, uncore_pmus, events, options,
 * configuration_entries, metrics, unsupported_metrics}, warning_count, warnings[] (the first ones).
 */
json_t *catalog_import_save(const struct catalog_import *import, struct store *store,
                            struct error *err);

/* Accepts NULL. */
void catalog_import_free(struct catalog_import *import);

#endif
