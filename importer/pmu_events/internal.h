/* From EventCode, UMask and their like to what perf_event_open() takes. */
#ifndef PMUDB_IMPORTER_PMU_EVENTS_INTERNAL_H
#define PMUDB_IMPORTER_PMU_EVENTS_INTERNAL_H

#include "importer/pmu_events/pmu_events.h"
#include "importer/reading/reading.h"

/*
 * Sets the event's terms, and its code and config1 where the unit's bit layout is known. unit may
 * be NULL. A field that cannot be read gets a warning, and leaves them all unset.
 */
void encoding_apply(const struct json_record *entry, bool is_x86, const char *unit,
                    struct catalog_event *event);

#endif
