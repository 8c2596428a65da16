/* gator's XML. */
#ifndef PMUDB_IMPORTER_GATOR_GATOR_H
#define PMUDB_IMPORTER_GATOR_GATOR_H

#include "catalog/model/model.h"
#include "common/base/base.h"
#include "importer/reading/reading.h"

extern const struct catalog_format gator_format;

/* A gator configuration file by itself, to check it or to record from it. */

/*
 * Reads any revision; release the result with configuration_free(). NULL on failure, with
 * "file:line: cause". A value that cannot be read is left absent, stays in the entry's attributes,
 * and gets a warning through reporter, which may be NULL.
 */
struct configuration *gator_configuration_read(const char *path, const struct reporter *reporter,
                                               struct error *err);

#endif
