/* Any catalogue as gator XML, which imports to the same records. */
#ifndef PMUDB_CATALOG_EXPORT_EXPORT_H
#define PMUDB_CATALOG_EXPORT_EXPORT_H

#include <jansson.h>

#include "common/base/base.h"

struct catalog;

/*
 * Writes a catalogue, as from catalog_load(), into folder, which is created if need be. An earlier
 * export there is replaced; no other file is ever overwritten. NULL on failure, else: name, folder,
 * files[] (their paths).
 */
json_t *gator_export(const struct catalog *catalog, const char *folder, struct error *err);

#endif
