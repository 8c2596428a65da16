/* How the names of PMUs, counter sets, slots, devices and CPUs are spelt and compared. */
#ifndef PMUDB_CATALOG_NAMES_H
#define PMUDB_CATALOG_NAMES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/arena.h"

/*
 * The rule that links the stems of all gator releases: lower case, "_" for "-", and no leading
 * "arm_" or "armv7_". So ARM_Cortex-A9 and ARMv7_Cortex_A9 are one. NULL gives NULL.
 */
const char *counter_key(struct arena *arena, const char *stem);
/* A set's name without its "_cnt" or "_cntX". NULL gives NULL. */
const char *counter_set_stem(struct arena *arena, const char *name);

struct counter_name {
    const char *prefix; /* NULL unless it is a slot or a cycle counter */
    int slot;           /* N of <prefix>_cntN, else -1 */
    bool is_cycles;     /* <prefix>_ccnt */
};

/* counter may be NULL. */
struct counter_name counter_name_parse(struct arena *arena, const char *counter);

/* In any letter case; "%d" is any digits or none, and a final "%s" any tail. */
bool device_matches(const char *pattern, const char *device);

/* Reads a cpuid or a whole MIDR in hex. *revision is -1 for a cpuid. */
bool cpuid_parse(const char *text, uint32_t *cpuid, int *revision);
/* "0x41d03" */
const char *cpuid_format(struct arena *arena, uint32_t cpuid);

/* Whether two names differ only in letter case, spaces, "-" and "_". NULL equals nothing. */
bool name_is_like(const char *a, const char *b);

#endif
