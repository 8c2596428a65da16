/* perf's names for the kernel's software, generic hardware and cache events. */
#ifndef PMUDB_CATALOG_PERF_NAMES_H
#define PMUDB_CATALOG_PERF_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PERF_NAME_SIZE = 32
};

struct perf_name {
    /* The name that `perf stat` prints by default: "cycles", "page-faults", "LLC-load-misses".
     * It is a series' `event`, whichever alias the user typed. */
    char canonical[PERF_NAME_SIZE];
    uint32_t type; /* PERF_TYPE_SOFTWARE, PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE */
    uint64_t config;
    const char *unit; /* "ns" for the software clocks, else NULL */
};

/* Looks up a name or alias ("cpu-cycles", "cs", "l1d-read-miss") with no modifier, in any letter
 * case. Returns false if perf has no such event. */
bool perf_name_find(const char *name, struct perf_name *out);

/* The event with this type and config. Returns false if perf has no name for it. */
bool perf_name_from_config(uint32_t type, uint64_t config, struct perf_name *out);

/* Enumerates every event once, from index 0. Returns false past the last. */
bool perf_name_at(size_t index, struct perf_name *out);

#endif
