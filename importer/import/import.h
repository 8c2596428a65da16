/* Files in: finding their format, and handing them to its reader. */
#ifndef PMUDB_IMPORTER_IMPORT_IMPORT_H
#define PMUDB_IMPORTER_IMPORT_IMPORT_H

#include <jansson.h>
#include <stdbool.h>

#include "common/base/base.h"
#include "common/json/json.h"
#include "importer/reading/reading.h"
#include "schema/schema.h"

/* Files and folders in, one catalogue out. docs/catalogue-formats.md describes what is read. */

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
struct reading *catalog_import_read(const struct catalog_import_options *options,
                                    struct error *err);

/*
 * Stores the catalogue in one transaction, in place of any of its name. NULL on failure, else:
 * name, format, files (how many were read), counts {cpuids, uncore_pmus, events, options,
 * configuration_entries, metrics, unsupported_metrics}, warning_count, warnings[] (the first ones).
 */
json_t *catalog_import_save(const struct reading *reading, struct store *store, struct error *err);

/* Captures in: the capture CSV, `perf stat` output and other pmudb databases. */

/*
 * Whether `path` is for capture_import, by its content. A pipe, and "-" for standard input,
 * cannot be looked into and always are. False for a folder, or what cannot be read.
 * Call it before opening the database: it opens the file, which may be the database itself.
 */
bool capture_import_recognises(const char *path);

/*
 * Imports `path`, all or nothing. Call it outside any transaction. Parameters, all optional:
 *   name        the capture's name (default: the file's, less its extension)
 *   label       KEY=VALUE, repeatable
 *   strict      if present, a warning is a failure
 *   decimal     "point" or "comma", for a CSV file whose numbers could be either
 *   date-order  "dmy" or "mdy", for a CSV file whose dates could be either
 *   encoding    as iconv names it (default: UTF-8, or UTF-16 with a byte-order mark)
 *
 * Returns a new reference, or NULL on failure:
 *   format      "csv", "perf-stat" or "pmudb"
 *   captures[]  id, name, series_count, ticks, duration_ns and status: "imported"; or, from a
 *               database, "updated" (it replaced a shorter copy) or "present" (already here)
 *   warnings    how many went to the reporter
 */
json_t *capture_import(struct store *store, const char *path, const struct params *params,
                       const struct reporter *reporter, struct error *err);

#endif
