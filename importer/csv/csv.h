/* A capture as CSV. */
#ifndef PMUDB_IMPORTER_CSV_CSV_H
#define PMUDB_IMPORTER_CSV_CSV_H

#include "importer/staging/staging.h"

extern const struct capture_format csv_format;

#endif
