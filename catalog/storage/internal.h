/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_STORAGE_INTERNAL_H
#define PMUDB_CATALOG_STORAGE_INTERNAL_H

#include "catalog/storage/storage.h"

/* Inserts every record of the catalogue under the row `id` of the table `catalog`. */
void records_insert(struct sql_writer *writer, const struct catalog *catalog, int64_t id);

#endif
