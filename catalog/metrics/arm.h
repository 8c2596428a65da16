/* What formulas need to know about Arm cores that no catalogue format states. */
#ifndef PMUDB_CATALOG_METRICS_ARM_H
#define PMUDB_CATALOG_METRICS_ARM_H

#include <stdint.h>

/* The operations that the core can issue in a cycle, #slots. NaN if unknown. */
double arm_core_slots(uint32_t cpuid);

/* The event that Linux's PMUv3 driver counts for one of perf's generic names, or NULL. */
const char *arm_event_for_generic(const char *generic);

/* The other name of an event that perf and Arm both name and define alike, or NULL: "cycles" for
 * "CPU_CYCLES", and the reverse. */
const char *arm_event_synonym(const char *name);

#endif
