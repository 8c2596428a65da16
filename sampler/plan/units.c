/* The PMUs that a plan may use, each joined to its catalogue entry only when it is needed. */
#include <fnmatch.h>
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

#define ARCHITECTURAL_PMU "Other"
#define ZEN_COUNTERS 6

void planner_find_units(struct planner *planner)
{
    const struct host *host = planner->plan->host;
    const struct scope *scope = &planner->plan->scope;

    for (size_t i = 0; i < host->cluster_count; i++) {
        const struct host_cluster *cluster = &host->clusters[i];
        struct pmu_unit unit = {.device = cluster->pmu, .cluster = cluster, .cpus = cluster->cpus};

        cpu_list_intersect(&unit.cpus, &scope->cpus);
        if (cpu_list_count(&unit.cpus))
            *ARRAY_PUSH(planner->units, planner->unit_count) = unit;
    }
    planner->cluster_count = planner->unit_count;
    for (size_t i = 0; i < host->device_count; i++) {
        const struct pmu_device *device = &host->devices[i];
        struct pmu_unit unit = {.device = device};

        if (device->kind != PMU_DEVICE_UNCORE && device->kind != PMU_DEVICE_OTHER)
            continue;
        unit.cpus = device->kind == PMU_DEVICE_UNCORE ? device->cpus : scope->cpus;
        *ARRAY_PUSH(planner->units, planner->unit_count) = unit;
    }
}

void planner_note_miss(struct planner *planner, const struct error *err)
{
    if (planner->has_fault || (err->kind != ERROR_FAILED && err->kind != ERROR_BUSY))
        return;
    planner->has_fault = true;
    planner->fault = *err;
}

const struct lookup_event *planner_record(struct planner *planner, const char *name)
{
    struct error err;
    /* Most names are a PMU's, and a search for near names would read the whole catalogue. */
    int found = lookup_has_counter(planner->lookup, name, &err);
    const struct lookup_match *match =
        found > 0 ? lookup_counter(planner->lookup, name, &err) : NULL;

    if (found && !match)
        planner_note_miss(planner, &err);
    return match ? match->event : NULL;
}

static bool has_events(struct planner *planner, const struct lookup_pmu *core, struct error *err)
{
    const struct lookup_events *events = core ? lookup_events(planner->lookup, core, err) : NULL;

    if (core && !events)
        planner_note_miss(planner, err);
    return events && events->count;
}

const char *unit_cpuid(const struct planner *planner, const struct pmu_unit *unit)
{
    if (planner->imagined_name)
        return planner->imagined_name;
    return *unit->cluster->cpuid ? unit->cluster->cpuid : NULL;
}

static const struct lookup_pmu *find_core(struct planner *planner, struct pmu_unit *unit,
                                          struct error *err)
{
    const struct host_cluster *cluster = unit->cluster;
    const char *cpuid = unit_cpuid(planner, unit);
    const struct lookup_pmu *core = NULL;

    if (cpuid && !(core = lookup_core(planner->lookup, cpuid, err)))
        planner_note_miss(planner, err);
    /* The two kinds of core in an Intel hybrid share a cpuid; their events go by device. */
    if (core && unit->device && text_starts_with(unit->device->name, "cpu_"))
        return lookup_device(planner->lookup, unit->device->name, core, NULL, err);
    if (!host_has_arm_events(planner->plan->host, cluster) || has_events(planner, core, err))
        return core;
    unit->is_fallback = true;
    return lookup_pmu(planner->lookup, ARCHITECTURAL_PMU, err);
}

const struct lookup_pmu *unit_pmu(struct planner *planner, struct pmu_unit *unit)
{
    struct error err = {.kind = ERROR_NOT_FOUND};

    if (unit->has_looked_up)
        return unit->pmu;
    unit->has_looked_up = true;
    if (unit->cluster) {
        unit->pmu = find_core(planner, unit, &err);
    } else if (unit->device) {
        const struct lookup_pmu *core = unit_pmu(planner, &planner->units[0]);

        unit->pmu = lookup_device(planner->lookup, unit->device->name,
                                  planner->units[0].is_fallback ? NULL : core,
                                  unit->device->identifier, &err);
    }
    if (!unit->pmu)
        planner_note_miss(planner, &err);
    return unit->pmu;
}

uint64_t record_counters(const struct lookup_event *record)
{
    const char *text = attributes_get(&record->attributes, "Counter");
    struct cpu_list numbers;

    /* Some files number the fixed counters from 32. */
    return text && cpu_list_parse(&numbers, text) ? numbers.words[0] & UINT32_MAX : 0;
}

/* 0 if it is unknown. Intel's hybrids state it only through their events. */
static int listed_slots(struct planner *planner, struct pmu_unit *unit)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    const struct lookup_events *events;
    struct error miss;
    uint64_t used = 0;

    if (!pmu || pmu->counters > 0)
        return pmu ? pmu->counters : 0;
    if (unit->cluster && cpuid_is_amd(unit->cluster->cpuid))
        return ZEN_COUNTERS;
    events = (unit->cluster && cpuid_is_intel(unit->cluster->cpuid))
                 ? lookup_events(planner->lookup, pmu, &miss)
                 : NULL;
    for (size_t i = 0; events && i < events->count; i++)
        used |= record_counters(events->items[i]);
    return __builtin_popcountll(used);
}

int unit_slots(struct planner *planner, struct pmu_unit *unit)
{
    if (unit->has_probed)
        return unit->slots;
    unit->has_probed = true;
    if (unit->device && unit->device->kind == PMU_DEVICE_OTHER)
        unit->slots = GROUP_MAX_EVENTS;
    else if (unit->cluster && planner->privileges.gate == PERF_GATE_OPEN)
        unit->slots = host_probe_counters(planner->plan->host, unit->cluster);
    if (unit->slots > 0)
        return unit->slots;
    unit->slots = listed_slots(planner, unit);
    /* With no cycle counter to hold, the watchdog takes one of these. */
    if (unit->slots > 1 && planner->has_watchdog &&
        (unit->cluster && cpuid_is_amd(unit->cluster->cpuid)))
        unit->slots--;
    return unit->slots;
}

const char *unit_name(struct planner *planner, struct pmu_unit *unit)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);

    if (!unit->cluster)
        return unit->device->name;
    if (pmu && !unit->is_fallback && pmu->core)
        return pmu->core;
    return *unit->cluster->cpuid ? unit->cluster->cpuid : "an unidentified core";
}

/* perf lets "imc" stand for uncore_imc_0, uncore_imc_1 and so on. */
static bool is_of_family(const char *device, const char *name)
{
    char *numbered = xasprintf("%s_%%d", name);

    if (text_starts_with_nocase(device, "uncore_") && !text_starts_with_nocase(name, "uncore_"))
        device += strlen("uncore_");

    bool is_member = text_equal_nocase(device, name) || device_matches(numbered, device);

    free(numbered);
    return is_member;
}

bool unit_is_named(struct planner *planner, struct pmu_unit *unit, const char *name)
{
    const struct host *host = planner->plan->host;
    const struct lookup_pmu *pmu;

    if (host_device(host, name))
        return unit->device == host_device(host, name);
    if (unit->cluster && text_equal_nocase(name, "cpu"))
        return true;
    if (unit->device && (is_of_family(unit->device->name, name) ||
                         fnmatch(name, unit->device->name, FNM_CASEFOLD) == 0))
        return true;
    pmu = unit_pmu(planner, unit);
    return pmu && (text_equal_nocase(pmu->id, name) || text_equal_nocase(pmu->core, name));
}
