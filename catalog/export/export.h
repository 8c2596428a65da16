/* Any catalogue as gator XML, which imports to the same records. */
#ifndef PMUDB_CATALOG_EXPORT_EXPORT_H
#define PMUDB_CATALOG_EXPORT_EXPORT_H

#include <jansson.h>

#include "catalog/model/model.h"
#include "common/base/base.h"

/*
 * Writes a catalogue, as from catalog_load(), into folder, which is created if need be. An earlier
 * export there is replaced; no other file is ever overwritten. NULL on failure, else: name, folder,
 * files[] (their paths).
 */
json_t *gator_export(const struct catalog *catalog, const char *folder, struct error *err);

/* One configuration as a whole file. NULL only in a build without XML. */
struct stream *gator_configuration_xml(const struct configuration *configuration,
                                       struct error *err);

/* What this writer and the importer's reader agree on. */

enum {
    CATALOG_MAX_FILE_BYTES = 16 << 20 /* that an import takes */
};

/* An attribute whose name XML cannot hold is this, then the name's bytes in hex. */
#define GATOR_ESCAPED_NAME "pmudb_x"

/* By enum pmu_kind. */
extern const char *const gator_pmu_tags[3];

/* The stem of a PMU that has no counter_set attribute. May be NULL. */
const char *gator_default_stem(const struct catalog_pmu *pmu);

#endif
