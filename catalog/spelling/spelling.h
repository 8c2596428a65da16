/* What a typed event, modifier, cpuid or counter name means. */
#ifndef PMUDB_CATALOG_SPELLING_SPELLING_H
#define PMUDB_CATALOG_SPELLING_SPELLING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/base.h"

/* How the names of PMUs, counter sets, slots, devices and CPUs are spelt and compared. */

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

/* The regular expressions by which a catalogue matches CPU ids and devices. */

enum {
    PATTERN_MAX_LENGTH = 256,
    PATTERN_MAX_GROWTH = 64, /* the product of its repeat counts; a + counts as 2 */
    PATTERN_MAX_WILDCARDS = 8,
};

/* Whether it is a POSIX extended expression that every later look-up can afford to compile. */
bool pattern_is_usable(const char *pattern);
/* Whether it is usable and matches all of text, in any letter case. */
bool pattern_matches(const char *pattern, const char *text);

/* perf's names for the kernel's software, generic hardware and cache events. */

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

/* What an event means as perf prints it, with its modifiers. */

/*
 * The canonical name, to be freed: "cycles" for cpu-cycles:u or cpu/cycles/u, and then *user_only
 * is set. A count that is narrowed in another way (cycles:k, cpu_atom/cycles/) keeps its whole
 * spelling, so that no metric takes it for the plain event.
 */
char *perf_spelling_event(const char *spelling, bool *user_only);

/*
 * The syntax of `record -e`. It knows nothing of the machine, so any name passes.
 *
 *     list   = item {"," item}
 *     item   = event | "{" event {"," event} "}" [":" flags]
 *     event  = name [":" flags] | name "/" terms "/" [[":"] flags]
 *
 * A name may hold colons, as a tracepoint's does; a last part made of flag letters is flags.
 */

enum {
    EVENT_LIST_MAX_EVENTS = 1024,
    EVENT_LIST_MAX_TEXT = 512, /* bytes in one event */
};

/* perf's modifiers, in the order of EVENT_FLAG_LETTERS. */
enum event_flag {
    EVENT_USER = 1 << 0,
    EVENT_KERNEL = 1 << 1,
    EVENT_HYPERVISOR = 1 << 2,
    EVENT_NOT_IDLE = 1 << 3,
    EVENT_GUEST = 1 << 4,
    EVENT_HOST = 1 << 5,
    EVENT_PINNED = 1 << 6,
    EVENT_LEVELS = EVENT_USER | EVENT_KERNEL | EVENT_HYPERVISOR,
};
#define EVENT_FLAG_LETTERS "ukhIGHD"

struct event_spec {
    const char *label; /* as typed, with its group's flags; or the value of a name= term */
    const char *name;  /* what stands before the slashes or the flags */
    const char *terms; /* what stands between the slashes, less name=; NULL if there are none */
    unsigned flags;
    int group; /* shared by the events of one pair of braces; 0 outside braces */
};

/* Zeroed, it is empty. */
struct event_list {
    struct arena arena;
    struct event_spec *items;
    size_t count;
    int group_count;
};

/* Appends the events of text. Fails with ERROR_USAGE or ERROR_LIMIT. */
int event_list_parse(struct event_list *list, const char *text, struct error *err);
void event_list_free(struct event_list *list);

/* The letters of flags. */
void event_flags_format(unsigned flags, char letters[sizeof(EVENT_FLAG_LETTERS)]);

/* What formulas need to know about Arm cores that no catalogue format states. */

/* The operations that the core can issue in a cycle, #slots. NaN if unknown. */
double arm_core_slots(uint32_t cpuid);

/* The event that Linux's PMUv3 driver counts for one of perf's generic names, or NULL. */
const char *arm_event_for_generic(const char *generic);

/* The other name of an event that perf and Arm both name and define alike, or NULL: "cycles" for
 * "CPU_CYCLES", and the reverse. */
const char *arm_event_synonym(const char *name);

#endif
