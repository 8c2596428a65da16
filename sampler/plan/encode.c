/* From an event of one PMU to what perf_event_open takes, and to the event's canonical name. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

enum {
    ARM_INST_RETIRED = 0x08,
    ARM_CPU_CYCLES = 0x11,
    ARM_CHAIN = 0x1e,
    ARM_LAST_ALWAYS_NAMED = 0x30, /* every kernel has sysfs names for the common events up to it */
    ARMV7_CYCLE_COUNTER = 0xff,
    GENERIC_PMU_SHIFT = 32,
};

static bool is_arm(const struct planner *planner)
{
    return planner->plan->host->arch == HOST_ARCH_ARM;
}

static bool any_core_pmu(const struct planner *planner)
{
    for (size_t i = 0; i < planner->cluster_count; i++)
        if (planner->units[i].device)
            return true;
    return false;
}

/* Sets *part, or leaves it NULL if the unit has no share in this want. */
static int begin_part(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                      struct parts *parts, struct planned_event **part, struct error *err)
{
    const struct pmu_device *device = unit->device;
    struct diagnosis diagnosis;
    struct cpu_list cpus;

    *part = NULL;
    if (!device && !any_core_pmu(planner)) {
        diagnose_no_pmu(planner->plan->host, &diagnosis);
        return diagnosis_error(&diagnosis, err);
    }
    if (!device || !unit_cpus(unit, want, &cpus))
        return 0;
    *part = parts_add(parts, want, &cpus);
    (*part)->device = device;
    (*part)->type = device->type;
    (*part)->slots = unit_slots(planner, unit);
    (*part)->origin = unit->cluster                       ? ORIGIN_CORE
                      : device->kind == PMU_DEVICE_UNCORE ? ORIGIN_UNCORE
                                                          : ORIGIN_OTHER;
    if ((*part)->origin == ORIGIN_UNCORE)
        (*part)->series.device = device->name;
    else if (unit->cluster && want->by_cluster)
        (*part)->series.device = *unit->cluster->cpuid ? unit->cluster->cpuid : device->name;
    return 0;
}

static void note_unknown_core(struct planner *planner, struct pmu_unit *unit)
{
    if (!unit->is_fallback || unit->has_warned)
        return;
    unit->has_warned = true;
    reporter_warn(planner->plan->reporter,
                  "no catalogue knows %s: using the architectural events and the kernel's",
                  unit_name(planner, unit));
}

/* Arm's drivers drop the bits that they have no field for, and then count some other event. */
static bool fits_format(const struct planner *planner, const struct planned_event *part)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < part->device->field_count; i++)
        if (part->device->fields[i].word == 0)
            mask |= part->device->fields[i].mask;
    return !is_arm(planner) || !mask || !(part->config.word[0] & ~mask);
}

/* Metrics go by canonical names, so an uncore event must not pass for a core's. */
static bool is_core_name(struct planner *planner, const char *name)
{
    struct perf_name known;
    struct error miss;
    const struct lookup_pmu *owner = lookup_owner(planner->lookup, name, &miss);

    for (size_t i = 0; i < planner->cluster_count; i++) {
        const struct lookup_pmu *core = unit_pmu(planner, &planner->units[i]);

        if (core && lookup_event(planner->lookup, core, name, &miss))
            return true;
    }
    return (owner && owner->kind == PMU_CORE) || perf_name_find(name, &known);
}

static const char *coded_name(struct planner *planner, struct pmu_unit *unit,
                              const struct planned_event *part)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    bool has_plain_id = pmu && !unit->is_fallback && !strchr(pmu->id, '%');
    const char *stem = has_plain_id ? pmu->id : pmu && !unit->cluster ? pmu->core : NULL;
    const uint64_t *word = part->config.word;
    struct arena *arena = &planner->plan->arena;

    stem = stem ? stem : unit->device->name;
    if (word[1] || word[2])
        return arena_printf(arena, "%s:0x%02" PRIx64 ":0x%" PRIx64 ":0x%" PRIx64, stem, word[0],
                            word[1], word[2]);
    return arena_printf(arena, "%s:0x%02" PRIx64, stem, word[0]);
}

static void name_from_match(struct planner *planner, struct pmu_unit *unit,
                            struct planned_event *part, const struct lookup_match *match)
{
    const struct lookup_event *record = match->event;
    const char *name = record->mnemonic ? record->mnemonic : record->counter;
    struct arena *arena = &planner->plan->arena;

    if (name && !unit->cluster && is_core_name(planner, name))
        name = record->counter;
    series_take_texts(planner, &part->series, record);
    if (match->option && record->name)
        part->series.name = arena_printf(arena, "%s (%s)", record->name, match->option->name);
    if (name && !match->option)
        part->series.event = arena_strdup(arena, name);
    part->series.unit = arena_strdup(arena, record->unit);
    part->scale = record->multiplier;
    part->is_cycles = record->is_cycles;
}

static int finish_part(struct planner *planner, struct pmu_unit *unit, struct planned_event *part,
                       struct error *err)
{
    uint64_t code = part->config.word[0];

    if (part->config.word[3])
        return error_set(err, ERROR_INPUT, "pmudb cannot set config3");
    if (!fits_format(planner, part))
        return error_set(err, ERROR_INPUT, "the code 0x%" PRIx64 " is too wide for %s", code,
                         part->device->name);
    if (!part->series.event)
        part->series.event = coded_name(planner, unit, part);
    if (is_arm(planner) && unit->cluster) {
        part->is_cycles =
            code == (host_is_armv7_driver(part->device) ? ARMV7_CYCLE_COUNTER : ARM_CPU_CYCLES) ||
            (part->is_cycles && code != ARM_CPU_CYCLES);
        part->is_instructions = code == ARM_INST_RETIRED;
    }
    wire_part(planner, unit, part);
    return 0;
}

static bool is_armv8_driver(const struct pmu_device *device)
{
    return !host_is_armv7_driver(device) && pmu_device_event(device, "cpu_cycles");
}

/*
 * The Armv8 driver lists the common events that the core itself says it has. A core that is
 * configured without some part, or emulated, has fewer than its catalogue.
 */
static bool kernel_denies(const struct pmu_device *device, uint64_t code)
{
    struct error miss;

    if (code == 0 || code == ARM_CHAIN || code > ARM_LAST_ALWAYS_NAMED || !is_armv8_driver(device))
        return false;
    for (size_t i = 0; i < device->event_count; i++) {
        struct pmu_config config = {0};

        if (pmu_device_encode(device, device->events[i].terms, &config, NULL, &miss) == 0 &&
            config.word[0] == code)
            return false;
    }
    return true;
}

int encode_match(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                 const struct lookup_match *match, struct parts *parts, struct error *err)
{
    const struct lookup_event *record = match->event;
    struct planned_event *part;

    if (!match->has_code && record->is_cycles && unit->cluster)
        return encode_generic(planner, unit, want, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
                              parts, err);
    if (begin_part(planner, unit, want, parts, &part, err) < 0)
        return -1;
    if (!part)
        return 0;
    note_unknown_core(planner, unit);
    if (record->terms && !match->option && part->device->field_count) {
        if (pmu_device_encode(part->device, record->terms, &part->config, NULL, err) < 0)
            return -1;
    } else if (match->has_code) {
        part->config.word[0] = match->code;
        part->config.word[1] = record->has_config1 ? record->config1 : 0;
    } else {
        return error_set(err, ERROR_INPUT, "the catalogue gives no code for it");
    }
    name_from_match(planner, unit, part, match);
    if (is_arm(planner) && unit->cluster) {
        if (match->code == ARM_CPU_CYCLES && host_is_armv7_driver(part->device) &&
            (record->is_cycles || text_equal(record->mnemonic, "CPU_CYCLES")))
            part->config.word[0] = ARMV7_CYCLE_COUNTER;
        /* Old catalogues give every core the v7 code, which a v8 PMU would count as 0. */
        if (match->code == ARMV7_CYCLE_COUNTER && record->is_cycles &&
            is_armv8_driver(part->device))
            part->config.word[0] = ARM_CPU_CYCLES;
        part->doubted = kernel_denies(part->device, part->config.word[0]);
    }
    return finish_part(planner, unit, part, err);
}

/* Names a part by what the catalogue lists for its encoding. False if that is nothing. */
static bool name_from_code(struct planner *planner, struct pmu_unit *unit,
                           struct planned_event *part)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    const uint64_t *word = part->config.word;
    const struct lookup_match *match;
    struct error miss;
    /* On Arm's cores config1 only says how a count is kept, not what is counted. */
    uint64_t config1 = is_arm(planner) && unit->cluster ? word[1] & ~UINT64_C(3) : word[1];
    bool is_v7_cycles =
        unit->cluster && word[0] == ARMV7_CYCLE_COUNTER && host_is_armv7_driver(part->device);

    if (!pmu)
        return false;
    match = lookup_code(planner->lookup, pmu, word[0], &miss);
    if (!match && is_v7_cycles)
        match = lookup_event(planner->lookup, pmu, "CPU_CYCLES", &miss);
    if (!match)
        planner_note_miss(planner, &miss);
    if (!match || word[2] || config1 != (match->event->has_config1 ? match->event->config1 : 0))
        return false;
    name_from_match(planner, unit, part, match);
    return true;
}

static void warn_unlisted(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                          const struct planned_event *part)
{
    if (unit_pmu(planner, unit) && !part->config.word[1] && !part->config.word[2])
        reporter_warn(planner->plan->reporter,
                      "%s: the catalogue does not list the code 0x%02" PRIx64 " for %s; it may "
                      "read 0, or count something else",
                      want_label(want), part->config.word[0], unit_name(planner, unit));
}

/* An Arm core's names in sysfs are its mnemonics, in lower case. */
static const char *alias_name(struct planner *planner, const struct pmu_unit *unit,
                              const char *alias)
{
    struct arena *arena = &planner->plan->arena;
    struct perf_name known;
    char *name;

    if (unit->cluster && !is_arm(planner))
        return arena_strdup(arena, perf_name_find(alias, &known) ? known.canonical : alias);
    if (!unit->cluster)
        return arena_printf(arena, "%s/%s/", unit->device->name, alias);
    name = arena_strdup(arena, alias);
    for (char *c = name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return name;
}

static int encode(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                  const char *terms, bool is_typed, struct parts *parts, struct error *err)
{
    const struct pmu_event *alias = NULL;
    struct planned_event *part;
    bool is_listed;

    if (begin_part(planner, unit, want, parts, &part, err) < 0)
        return -1;
    if (!part)
        return 0;
    if (pmu_device_encode(part->device, terms, &part->config, &alias, err) < 0)
        return -1;
    /* A catalogue's name stands for the raw count, and not for MiB or joules. */
    is_listed = (!alias || alias->scale == 1) && name_from_code(planner, unit, part);
    if (alias) {
        note_unknown_core(planner, unit);
        if (!is_listed && text_equal_nocase(alias->name, terms))
            part->series.event = alias_name(planner, unit, alias->name);
        if (alias->unit || alias->scale != 1) {
            part->scale = alias->scale;
            part->series.unit = alias->unit;
        }
        part->method = alias->snapshot ? METHOD_LEVEL : METHOD_COUNT;
        part->series.kind = alias->snapshot ? SERIES_GAUGE : SERIES_DELTA;
    }
    if (finish_part(planner, unit, part, err) < 0)
        return -1;
    if (!is_listed && !alias && is_typed)
        warn_unlisted(planner, unit, want, part);
    return 0;
}

int encode_terms(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                 const char *terms, struct parts *parts, struct error *err)
{
    /* Terms other than those typed are a catalogue's own. */
    return encode(planner, unit, want, terms, text_equal(terms, want->terms), parts, err);
}

int encode_code(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                uint64_t code, struct parts *parts, struct error *err)
{
    return encode(planner, unit, want,
                  arena_printf(&planner->plan->arena, "config=0x%" PRIx64, code), true, parts, err);
}

static bool has_several_core_pmus(const struct host *host)
{
    size_t count = 0;

    for (size_t i = 0; i < host->device_count; i++)
        count += host->devices[i].kind == PMU_DEVICE_CORE;
    return count > 1;
}

/*
 * A generic event goes to just one of several core PMUs, unless it names its own. Arm's drivers
 * take that only from Linux 6.6, but they pick by CPU, and sysfs has the codes for a task.
 */
static void aim_at_pmu(const struct planner *planner, struct planned_event *part)
{
    /* What a cache event stands for differs from core to core. */
    const char *name =
        part->type == PERF_TYPE_HARDWARE ? arm_event_for_generic(part->series.event) : NULL;
    struct pmu_config config = {0};
    struct error miss;

    if (!is_arm(planner)) {
        part->config.word[0] |= (uint64_t)part->device->type << GENERIC_PMU_SHIFT;
    } else if (scope_is_task(&planner->plan->scope)) {
        part->bound = !name || pmu_device_encode(part->device, name, &config, NULL, &miss) < 0;
        if (part->bound)
            return;
        part->type = part->device->type;
        part->config = config;
        if (part->is_cycles && host_is_armv7_driver(part->device))
            part->config.word[0] = ARMV7_CYCLE_COUNTER;
    }
}

int encode_generic(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                   uint32_t type, uint64_t config, struct parts *parts, struct error *err)
{
    struct planned_event *part;
    struct perf_name known;

    if (!perf_name_from_config(type, config, &known))
        return error_set(err, ERROR_INPUT, "perf has no generic event %" PRIu64, config);
    if (begin_part(planner, unit, want, parts, &part, err) < 0)
        return -1;
    if (!part)
        return 0;
    part->type = type;
    part->config.word[0] = config;
    part->is_cycles = type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES;
    part->is_instructions = type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_INSTRUCTIONS;
    part->series.event = arena_strdup(&planner->plan->arena, known.canonical);
    series_take_texts(planner, &part->series, planner_record(planner, known.canonical));
    wire_part(planner, unit, part);
    if (has_several_core_pmus(planner->plan->host) && !planner->plan->imagined)
        aim_at_pmu(planner, part);
    return 0;
}
