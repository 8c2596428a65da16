/* Linux's tools/perf/pmu-events. */
#ifndef PMUDB_IMPORTER_PMU_EVENTS_PMU_EVENTS_H
#define PMUDB_IMPORTER_PMU_EVENTS_PMU_EVENTS_H

#include "importer/reading/reading.h"

#define TREE_MAP_FILE "mapfile.csv"

extern const struct catalog_format pmu_events_format;

#endif
