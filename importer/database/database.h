/* The captures of another pmudb database. */
#ifndef PMUDB_IMPORTER_DATABASE_DATABASE_H
#define PMUDB_IMPORTER_DATABASE_DATABASE_H

#include "importer/staging/staging.h"

extern const struct capture_format database_format;

#endif
