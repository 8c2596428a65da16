/* What a typed event, modifier, cpuid or counter name means. */
#ifndef PMUDB_CATALOG_SPELLING_SPELLING_H
#define PMUDB_CATALOG_SPELLING_SPELLING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/base.h"
#include "common/text/text.h"

/* How the names of PMUs, counter sets, slots and devices are spelt and compared. */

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
/* Whether it is a slot or a cycle counter. */
bool counter_is_slot(const char *counter);

/* In any letter case; "%d" is any digits or none, a final "_%d" may be in hex, and "%s" is any
 * tail. */
bool device_matches(const char *pattern, const char *device);

/* Whether two names differ only in letter case, spaces, "-" and "_". NULL equals nothing. */
bool name_is_like(const char *a, const char *b);

/* An Arm cpuid is a MIDR's implementer and part: 0x410fd034 is revision r0p4 of 0x41d03. */

/* A MIDR's variant and revision as one number: r1p2 is 0x12. */
#define CPUID_REVISION(variant, revision) ((int)((variant) << 4 | (revision)))
enum {
    CPUID_MAX_REVISION = 0xff,
    CPUID_MAX = 0xfffff,
    CPUID_PART_MASK = 0xfff,
    CPUID_ARM_BASE = 0x41000, /* of Arm's own parts */
};

uint32_t midr_cpuid(uint32_t midr);
/* "0x410fd034" */
const char *midr_format(struct arena *arena, uint32_t midr);
/* Reads a cpuid or a whole MIDR in hex. *revision is a CPUID_REVISION, or -1 for a cpuid. */
bool cpuid_parse(const char *text, uint32_t *cpuid, int *revision);
/* "0x41d03" */
const char *cpuid_format(struct arena *arena, uint32_t cpuid);
/* Reads a part number alone, which has three digits: "0xd03". */
bool cpuid_part_parse(const char *text, uint32_t *part);
/*
 * A POWER processor's PVR as Linux's map file matches it, "0x004e0203"; NULL if text is none. Its
 * top byte is 0, where a MIDR has its implementer.
 */
const char *pvr_normalise(struct arena *arena, const char *text);

/* Those after CPUID_ARM are what some machine would report in full. */
enum cpuid_kind {
    CPUID_NONE, /* a name, or a pattern */
    CPUID_ARM,
    CPUID_MIDR,
    CPUID_X86,
    CPUID_RISCV,
    CPUID_POWER,
    CPUID_LOONGARCH,
};

enum cpuid_kind cpuid_kind(const char *text);
/* Whose design an x86 id, or a pattern for some, is of. Hygon's cores are AMD's. */
bool cpuid_is_intel(const char *text);
bool cpuid_is_amd(const char *text);

/* Names as people type them: letter case, punctuation and a maker's name do not matter. */

/* "Cortex-A53" for "Cortex-A53 r0p4". *revision is a CPUID_REVISION, or -1 if there is none. */
const char *name_without_revision(struct arena *arena, const char *text, int *revision);
/* Whether typed means the core of that name and cpuid, as "a76" and "Arm Cortex A76" do. */
bool core_name_fits(struct arena *arena, const char *typed, const char *core, const char *cpuid);

enum product_kind {
    PRODUCT_CORE,   /* the name is a core's own */
    PRODUCT_ONE,    /* it has one kind of core, under any of the cpuids */
    PRODUCT_HYBRID, /* it has them all, the biggest first */
    PRODUCT_EITHER, /* it has one of them, and the name does not say which */
};

/* A chip, board, code name or instance type. */
struct product {
    enum product_kind kind;
    const char *name;
    const char *remark;            /* such as an instance type's chip; may be NULL */
    ARENA_LIST(const char) cpuids; /* at least one; the first is the answer */
};

struct products {
    const struct product **items;
    size_t count;
};

/* Those of catalog/data/names.txt that typed may mean, at most one from each maker. */
struct products products_find(struct arena *arena, const char *typed);
void products_offer(struct arena *arena, struct near *near);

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

/* An event as the kernel takes it. */
struct perf_encoding {
    uint32_t type;      /* it matters only for the three types that have names */
    const char *device; /* NULL for a machine's only kind of core */
    const char *terms;  /* what to write between slashes in place of config; may be NULL */
    uint64_t config[3];
};

/* What `perf stat -e` takes: "cycles", "r1d1" or "cpu_atom/config=0x3c/". NULL if nothing. */
const char *perf_spelling_make(struct arena *arena, const struct perf_encoding *encoding);
/* Whether text is letters, digits, "_" and `marks` alone, so that perf reads it as one piece. */
bool perf_spelling_is_plain(const char *text, const char *marks);

/* perf's modifiers, in the order of EVENT_FLAG_LETTERS. */
enum event_flag {
    EVENT_USER = 1 << 0,
    EVENT_KERNEL = 1 << 1,
    EVENT_HYPERVISOR = 1 << 2,
    EVENT_NOT_IDLE = 1 << 3,
    EVENT_GUEST = 1 << 4,
    EVENT_HOST = 1 << 5,
    EVENT_PINNED = 1 << 6,
    EVENT_SAMPLING = 1 << 7, /* any of those that concern only sampling, such as p */
    EVENT_LEVELS = EVENT_USER | EVENT_KERNEL | EVENT_HYPERVISOR,
};
#define EVENT_FLAG_LETTERS "ukhIGHD"
#define EVENT_FLAG_NAMES "u, k, h, I, G, H and D"

/* Adds to *flags. False, with no change, unless letters is one or more modifiers. */
bool event_flags_parse(const char *letters, unsigned *flags);
void event_flags_format(unsigned flags, char letters[sizeof(EVENT_FLAG_LETTERS)]);
/* "cycles:k" or "msr/tsc/k", for a name that has no modifiers yet. */
const char *event_flags_append(struct arena *arena, const char *name, unsigned flags);

/* Whether a series' mode is `user`. */
bool event_flags_user_only(unsigned flags);
bool event_flags_exclude_user(unsigned flags);
/*
 * A mode is `all` or `user`, and any other share of an event (:k, :I) is not that event. These are
 * the flags that then stay in the series' `event`, so that no metric takes it for the plain one.
 */
unsigned event_flags_narrowing(unsigned flags);

/* The modifiers at the end of a counter's name, which may be anybody's; 0 if it has none. */
unsigned perf_spelling_flags(const char *spelling);
/*
 * The `event` and mode of a counter as perf prints it: "cycles" in user mode for cpu-cycles:u or
 * cpu_core/cycles/u, and "cycles:k" for cpu-cycles:k. The caller frees it.
 */
char *perf_spelling_event(const char *spelling, bool *user_only);
/* Whether it names a core's PMU, as "cpu_atom/cycles/" and "cycles [cpu_atom]" do, and which. */
bool perf_spelling_core(const char *spelling, char pmu[PERF_NAME_SIZE]);
/* Whether the spelling shows that it counts for more than the CPU that reads it. */
bool perf_spelling_is_uncore(const char *spelling);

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

/* What formulas need to know about Arm cores that no catalogue format states. */

/* The operations that the core can issue in a cycle, #slots. NaN if unknown. */
double arm_core_slots(uint32_t cpuid);

/* The id of the uncore PMU that counts for a cache outside the core, or NULL. */
const char *arm_core_outer_cache(uint32_t cpuid);

/* The event that Linux's PMUv3 driver counts for one of perf's generic names, or NULL. */
const char *arm_event_for_generic(const char *generic);

/* The other name of an event that perf and Arm both name and define alike, or NULL: "cycles" for
 * "CPU_CYCLES", and the reverse. */
const char *arm_event_synonym(const char *name);

#endif
