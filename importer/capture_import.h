/* Captures in: the capture CSV, `perf stat -I` output and other pmudb databases. */
#ifndef PMUDB_IMPORTER_CAPTURE_IMPORT_H
#define PMUDB_IMPORTER_CAPTURE_IMPORT_H

#include "common/error.h"

#include <jansson.h>
#include <stdbool.h>

struct params;
struct reporter;
struct store;

/*
 * Whether `path` is for capture_import, by its first bytes. A pipe, and "-" for standard input,
 * cannot be looked into and always are. False for a folder, or what cannot be read.
 * Call it before opening the database: it opens the file, which may be the database itself.
 */
bool capture_import_recognises(const char *path);

/*
 * Imports `path`, all or nothing. Call it outside any transaction. Parameters, all optional:
 *   name        the capture's name (default: the file's, less its extension)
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
