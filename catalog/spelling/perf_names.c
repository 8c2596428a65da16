/* perf's names for the kernel's software, generic hardware and cache events. */
#include <ctype.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"

/* Kernel headers before 5.13 lack PERF_COUNT_SW_CGROUP_SWITCHES. */
enum {
    SW_CGROUP_SWITCHES = 11
};

static const struct plain_event {
    const char *name, *alias;
    uint32_t type, config;
    const char *unit;
} plain_events[] = {
    {"cpu-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "ns"},
    {"task-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "ns"},
    {"page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, NULL},
    {"context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, NULL},
    {"cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, NULL},
    {"minor-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, NULL},
    {"major-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, NULL},
    {"alignment-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, NULL},
    {"emulation-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, NULL},
    {"dummy", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, NULL},
    {"bpf-output", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, NULL},
    {"cgroup-switches", NULL, PERF_TYPE_SOFTWARE, SW_CGROUP_SWITCHES, NULL},
    {"cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, NULL},
    {"instructions", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, NULL},
    {"cache-references", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, NULL},
    {"cache-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, NULL},
    {"branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
     NULL},
    {"branch-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, NULL},
    {"bus-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, NULL},
    {"stalled-cycles-frontend", "idle-cycles-frontend", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, NULL},
    {"stalled-cycles-backend", "idle-cycles-backend", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND, NULL},
    {"ref-cycles", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, NULL},
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each table is in the kernel's order, and a row's
 * first spelling is the canonical one. */
typedef const char *const spellings[5];

static spellings caches[] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"},
};
static spellings operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static spellings results[] = {{"refs", "Reference", "ops", "access"}, {"misses", "miss"}};

static bool cache_has_operation(size_t cache, size_t operation)
{
    if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
        return operation == PERF_COUNT_HW_CACHE_OP_READ;
    return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool cache_event(size_t cache, size_t operation, size_t result, struct perf_name *out)
{
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(operations) ||
        result >= COUNT_OF(results) || !cache_has_operation(cache, operation))
        return false;
    bool miss = result == PERF_COUNT_HW_CACHE_RESULT_MISS;
    *out = (struct perf_name){.type = PERF_TYPE_HW_CACHE,
                              .config = cache | operation << 8 | result << 16};
    snprintf(out->canonical, sizeof(out->canonical), "%s-%s%s", caches[cache][0],
             operations[operation][miss ? 0 : 1], miss ? "-misses" : "");
    return true;
}

static bool plain_event(const struct plain_event *event, struct perf_name *out)
{
    *out = (struct perf_name){.type = event->type, .config = event->config, .unit = event->unit};
    snprintf(out->canonical, sizeof(out->canonical), "%s", event->name);
    return true;
}

/* Takes a whole word of the table, with the dash that joins it to the next, from *text. */
static bool take_word(const char **text, spellings *table, size_t rows, size_t *row)
{
    for (size_t i = 0; i < rows; i++) {
        for (const char *const *word = table[i]; *word; word++) {
            size_t length = strlen(*word);
            if (strncasecmp(*text, *word, length) != 0)
                continue;
            const char *rest = *text + length;
            if (*rest && (*rest != '-' || !rest[1]))
                continue;
            *text = *rest ? rest + 1 : rest;
            *row = i;
            return true;
        }
    }
    return false;
}

static bool find_cache_event(const char *name, struct perf_name *out)
{
    size_t cache = 0;
    size_t operation = PERF_COUNT_HW_CACHE_OP_READ;
    size_t result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;

    /* perf takes a bare "L2" or "node" too, but here such a word is more likely the user's own. */
    if (!take_word(&name, caches, COUNT_OF(caches), &cache) || !*name)
        return false;
    take_word(&name, operations, COUNT_OF(operations), &operation);
    take_word(&name, results, COUNT_OF(results), &result);
    return !*name && cache_event(cache, operation, result, out);
}

bool perf_name_find(const char *name, struct perf_name *out)
{
    for (size_t i = 0; i < COUNT_OF(plain_events); i++) {
        const struct plain_event *event = &plain_events[i];
        if (strcasecmp(name, event->name) == 0 ||
            (event->alias && strcasecmp(name, event->alias) == 0))
            return plain_event(event, out);
    }
    return find_cache_event(name, out);
}

bool perf_name_from_config(uint32_t type, uint64_t config, struct perf_name *out)
{
    if (type == PERF_TYPE_HW_CACHE)
        return config >> 24 == 0 &&
               cache_event(config & 0xff, config >> 8 & 0xff, config >> 16 & 0xff, out);
    for (size_t i = 0; i < COUNT_OF(plain_events); i++)
        if (plain_events[i].type == type && plain_events[i].config == config)
            return plain_event(&plain_events[i], out);
    return false;
}

bool perf_name_at(size_t index, struct perf_name *out)
{
    if (index < COUNT_OF(plain_events))
        return plain_event(&plain_events[index], out);
    index -= COUNT_OF(plain_events);
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (size_t operation = 0; operation < COUNT_OF(operations); operation++) {
            if (!cache_has_operation(cache, operation))
                continue;
            if (index < COUNT_OF(results))
                return cache_event(cache, operation, index, out);
            index -= COUNT_OF(results);
        }
    }
    return false;
}

bool perf_spelling_is_plain(const char *text, const char *marks)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && !strchr(marks, *at))
            return false;
    return *text != '\0';
}

const char *perf_spelling_make(struct arena *arena, const struct perf_encoding *encoding)
{
    const uint64_t *config = encoding->config;
    const char *device = encoding->device ? encoding->device : "cpu";
    const char *terms = encoding->terms;
    struct perf_name known;

    if (encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_SOFTWARE ||
        encoding->type == PERF_TYPE_HW_CACHE)
        return perf_name_from_config(encoding->type, config[0], &known)
                   ? arena_strdup(arena, known.canonical)
                   : NULL;
    /* perf takes "read" for a name. */
    if (!encoding->device && !config[1] && !config[2])
        return arena_printf(arena, "r%0*" PRIx64, config[0] == 0xead ? 4 : 2, config[0]);
    if (!terms) {
        terms = arena_printf(arena, "config=0x%" PRIx64, config[0]);
        for (int i = 1; i < 3; i++)
            if (config[i])
                terms = arena_printf(arena, "%s,config%d=0x%" PRIx64, terms, i, config[i]);
    }
    if (!perf_spelling_is_plain(device, "*") || !perf_spelling_is_plain(terms, "=,"))
        return NULL;
    return arena_printf(arena, "%s/%s/", device, terms);
}
