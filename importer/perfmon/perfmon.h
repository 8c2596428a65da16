/* The events of github.com/intel/perfmon. */
#ifndef PMUDB_IMPORTER_PERFMON_PERFMON_H
#define PMUDB_IMPORTER_PERFMON_PERFMON_H

#include "importer/reading/reading.h"

/* It must be asked before Linux's format, whose map file and metrics look the same. */
extern const struct catalog_format perfmon_format;

#endif
