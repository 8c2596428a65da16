/* Linux's tools/perf/pmu-events. */
#ifndef PMUDB_IMPORTER_PMU_EVENTS_PMU_EVENTS_H
#define PMUDB_IMPORTER_PMU_EVENTS_PMU_EVENTS_H

#include "importer/reading/reading.h"

#define TREE_MAP_FILE "mapfile.csv"
#define TREE_MAX_ROWS 4096 /* of a map file */

extern const struct catalog_format pmu_events_format;

/* The PMU of an entry's Unit, with the kernel's name for its device. The caller links it. */
struct catalog_pmu *unit_add_pmu(struct reading *reading, const char *id, const char *unit,
                                 bool is_x86);

/* From EventCode, UMask and their like to what perf_event_open() takes. */

/*
 * Sets the event's terms, and its code and config1 where the unit's bit layout is known. unit may
 * be NULL. A field that cannot be read gets a warning, and leaves them all unset.
 */
void encoding_apply(const struct json_record *entry, bool is_x86, const char *unit,
                    struct catalog_event *event);

#endif
