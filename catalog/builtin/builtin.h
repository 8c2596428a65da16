/* The built-in catalogue, read from the embedded files of catalog/data. */
#ifndef PMUDB_CATALOG_BUILTIN_BUILTIN_H
#define PMUDB_CATALOG_BUILTIN_BUILTIN_H

#include "catalog/model/model.h"
#include "schema/schema.h"

/* Saves it as CATALOG_BUILTIN, the oldest catalogue, unless the store already has this binary's
 * edition; that case reads one row. Call it outside any transaction. */
int builtin_install(struct store *store, struct error *err);

/* 1 if the store has this binary's edition, else 0; -1 on failure. It only reads. */
int builtin_is_current(struct store *store, struct error *err);

/* The catalogue in memory, for catalog_free. NULL, with file and line, if the data is faulty. */
struct catalog *builtin_load(struct error *err);

#endif
