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
    const struct lookup_match *match = lookup_counter(planner->lookup, name, &err);

    if (!match)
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

static const struct lookup_pmu *find_core(struct planner *planner, struct pmu_unit *unit,
                                          struct error *err)
{
    const struct host_cluster *cluster = unit->cluster;
    const struct lookup_pmu *core = NULL;

    if (*cluster->cpuid && !(core = lookup_core(planner->lookup, cluster->cpuid, err)))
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

int unit_slots(struct planner *planner, struct pmu_unit *unit)
{
    const struct lookup_pmu *pmu;

    if (unit->has_probed)
        return unit->slots;
    unit->has_probed = true;
    if (unit->device && unit->device->kind == PMU_DEVICE_OTHER)
        unit->slots = GROUP_MAX_EVENTS;
    else if (unit->cluster && planner->privileges.gate == PERF_GATE_OPEN)
        unit->slots = host_probe_counters(planner->plan->host, unit->cluster);
    if (unit->slots == 0 && (pmu = unit_pmu(planner, unit)) && pmu->counters > 0)
        unit->slots = pmu->counters;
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
    const char *rest;

    if (text_starts_with_nocase(device, "uncore_") && !text_starts_with_nocase(name, "uncore_"))
        device += strlen("uncore_");
    if (!text_starts_with_nocase(device, name))
        return false;
    rest = device + strlen(name);
    if (*rest == '_')
        return rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
    return !*rest;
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
