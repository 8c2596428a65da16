/* The reader of the built-in catalogue's text format, which catalog/data/README.md describes. */
#ifndef PMUDB_CATALOG_BUILTIN_READER_H
#define PMUDB_CATALOG_BUILTIN_READER_H

#include "catalog/model.h"
#include "common/asset.h"

/* Reads those of `files` (which end with a NULL path) that lie in the events/, pmus/ and metrics/
 * folders under `root`. NULL, with file and line, on the first fault. */
struct catalog *builtin_read(const struct asset *files, const char *root, struct error *err);

#endif
