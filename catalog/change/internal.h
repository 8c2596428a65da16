/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_CHANGE_INTERNAL_H
#define PMUDB_CATALOG_CHANGE_INTERNAL_H

#include "catalog/change/change.h"

/*
 * The derived tables refer to every catalogue: empty them before a change, and fill them after.
 * Given a map, derived_clear() keeps the merged lists and notes them there, and derived_fill() then
 * merges only the cores whose sources have changed. The caller frees the map.
 */
void derived_clear(struct sql_writer *writer, struct map *kept);
void derived_fill(struct sql_writer *writer, struct map *kept);

#endif
