/* The output of `perf stat` as captures, one for each run. */
#ifndef PMUDB_IMPORTER_PERF_STAT_PERF_STAT_H
#define PMUDB_IMPORTER_PERF_STAT_PERF_STAT_H

#include "importer/staging/staging.h"

extern const struct capture_format perf_stat_format;

#endif
