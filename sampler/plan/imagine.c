/*
 * The machine that a core from the catalogue would be in: one CPU of each kind, with SMT where x86
 * may have it, no watchdog, and the PMU devices as Linux describes them.
 */
#include <string.h>

#include "catalog/answers/answers.h"
#include "catalog/lookup/lookup.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "sampler/plan/internal.h"

#define NO_FILES "/dev/null" /* a root under which nothing can be read */

static struct pmu_field arm_fields[] = {{"event", 0, 0xffff}, {"long", 1, 1}};
static struct pmu_field amd_fields[] = {
    {"event", 0, 0xf000000ff}, {"umask", 0, 0xff00},     {"edge", 0, 1 << 18},
    {"inv", 0, 1 << 23},       {"cmask", 0, 0xff000000},
};
static struct pmu_field intel_fields[] = {
    {"event", 0, 0xff},           {"umask", 0, 0xff000000ff00},
    {"edge", 0, 1 << 18},         {"any", 0, 1 << 21},
    {"inv", 0, 1 << 23},          {"cmask", 0, 0xff000000},
    {"eq", 0, UINT64_C(1) << 36}, {"ldlat", 1, 0xffff},
    {"frontend", 1, 0xffffff},    {"offcore_rsp", 1, UINT64_MAX},
};
static struct pmu_field plain_fields[] = {{"event", 0, UINT64_MAX}};

#define NAMED(its_name, its_terms)                           \
    {                                                        \
        .name = (its_name), .terms = (its_terms), .scale = 1 \
    }

enum {
    TOPDOWN_LEVEL_1_EVENTS = 5
};

static struct pmu_event topdown_events[] = {
    NAMED("slots", "umask=0x4"),
    NAMED("topdown-retiring", "umask=0x80"),
    NAMED("topdown-bad-spec", "umask=0x81"),
    NAMED("topdown-fe-bound", "umask=0x82"),
    NAMED("topdown-be-bound", "umask=0x83"),
    NAMED("topdown-heavy-ops", "umask=0x84"),
    NAMED("topdown-br-mispredict", "umask=0x85"),
    NAMED("topdown-fetch-lat", "umask=0x86"),
    NAMED("topdown-mem-bound", "umask=0x87"),
};
static struct pmu_event msr_events[] = {
    NAMED("tsc", "event=0x0"), NAMED("aperf", "event=0x1"), NAMED("mperf", "event=0x2"),
    NAMED("smi", "event=0x4"), /* Intel's alone */
};

#define SET_FIELDS(device, table) \
    ((device)->fields = (table), (device)->field_count = COUNT_OF(table))

static struct pmu_device *add_device(struct host *host, char *name, enum pmu_device_kind kind)
{
    struct pmu_device *device = &host->devices[host->device_count];

    *device = (struct pmu_device){
        .name = name, .kind = kind, .type = PERF_TYPE_MAX + (uint32_t)host->device_count++};
    return device;
}

static void describe_intel(struct lookup *lookup, const struct lookup_pmu *pmu,
                           struct pmu_device *device)
{
    struct error miss;

    SET_FIELDS(device, intel_fields);
    device->events = topdown_events;
    if (lookup_event(lookup, pmu, "TOPDOWN.MEMORY_BOUND_SLOTS", &miss))
        device->event_count = COUNT_OF(topdown_events);
    else if (lookup_event(lookup, pmu, "TOPDOWN.SLOTS", &miss))
        device->event_count = TOPDOWN_LEVEL_1_EVENTS;
}

static const char *core_device_name(const struct host *host, const struct lookup_pmu *pmu)
{
    const char *profile = attributes_get(&pmu->attributes, "profile");

    if (pmu_is_core_kind(pmu))
        return pmu->device;
    if (host->arch != HOST_ARCH_ARM)
        return "cpu";
    if (text_starts_with(pmu->id, "apple_"))
        return pmu->id;
    return text_starts_with_nocase(pmu->id, "armv7") || (profile && *profile == '7')
               ? "armv7"
               : "armv8_pmuv3";
}

static void add_core(struct planner *planner, struct host *host, const char *cpuid,
                     const struct lookup_pmu *pmu)
{
    char *name = arena_strdup(&planner->plan->arena, core_device_name(host, pmu));
    struct pmu_device *device = add_device(host, name, PMU_DEVICE_CORE);
    size_t cpu = host->cpu_count++;

    cpu_list_add(&device->cpus, (int)cpu);
    cpu_list_add(&host->present, (int)cpu);
    host->cpus[cpu] =
        (struct host_cpu){.number = (int)cpu, .online = true, .cpuid = cpuid, .cluster = cpu};
    host->clusters[host->cluster_count++] =
        (struct host_cluster){.cpuid = cpuid, .cpus = device->cpus, .pmu = device};
    if (cpuid_is_intel(cpuid))
        describe_intel(planner->lookup, pmu, device);
    else if (cpuid_is_amd(cpuid))
        SET_FIELDS(device, amd_fields);
    else if (host->arch == HOST_ARCH_ARM)
        SET_FIELDS(device, arm_fields);
    else
        SET_FIELDS(device, plain_fields);
}

/* One device stands for all of a kind. Its fields are unknown, so only finished codes serve. */
static void add_uncore(struct planner *planner, struct host *host, const struct lookup_pmu *pmu)
{
    char *name = arena_strdup(&planner->plan->arena, pmu->device);

    if (name && !pmu_is_core_kind(pmu) && !strchr(name, '%') && !host_device(host, name))
        cpu_list_add(&add_device(host, name, PMU_DEVICE_UNCORE)->cpus, 0);
}

static void add_devices(struct planner *planner, struct host *host, const struct lookup_pmu *core)
{
    struct arena *arena = &planner->plan->arena;
    const struct lookup_pmus *kinds = lookup_with_kinds(planner->lookup, core);
    const struct lookup_pmus *uncores = lookup_uncores(planner->lookup, core);
    const char *cpuid = arena_strdup(arena, core->cpuid ? core->cpuid : "");

    host->cpus = arena_alloc(arena, kinds->count * sizeof(*host->cpus));
    host->clusters = arena_alloc(arena, kinds->count * sizeof(*host->clusters));
    host->devices =
        arena_alloc(arena, (kinds->count + uncores->count + 1) * sizeof(*host->devices));
    for (size_t i = kinds->count > 1; i < kinds->count; i++)
        add_core(planner, host, cpuid, kinds->items[i]);
    for (size_t i = 0; i < uncores->count; i++)
        add_uncore(planner, host, uncores->items[i]);
    if (host->arch == HOST_ARCH_X86) {
        struct pmu_device *msr = add_device(host, "msr", PMU_DEVICE_OTHER);

        SET_FIELDS(msr, plain_fields);
        msr->events = msr_events;
        msr->event_count = COUNT_OF(msr_events) - !cpuid_is_intel(cpuid);
    }
    host->online = host->present;
}

int planner_imagine(struct planner *planner, const char *name, struct error *err)
{
    struct plan *plan = planner->plan;
    const struct lookup_pmu *core = lookup_core(planner->lookup, name, err);
    struct host *host = arena_alloc(&plan->arena, sizeof(*host));
    const char *profile = core ? attributes_get(&core->attributes, "profile") : NULL;

    if (!core)
        return -1;
    if (profile && text_ends_with(profile, "m"))
        return error_set(err, ERROR_INPUT,
                         "Linux has no driver for the PMU of %s, a microcontroller",
                         pmu_label(core));
    host->root = NO_FILES;
    if (core->cpuid && (cpuid_is_intel(core->cpuid) || cpuid_is_amd(core->cpuid)))
        host->arch = HOST_ARCH_X86;
    else if (!core->cpuid || cpuid_kind(core->cpuid) == CPUID_ARM)
        host->arch = HOST_ARCH_ARM;
    host->threads_per_core = host->arch == HOST_ARCH_X86 ? 2 : 1;
    add_devices(planner, host, core);
    planner->imagined_name = name;
    plan->host = host;
    plan->scope.cpus = host->present;
    plan->imagined =
        json_pack("{so so}", "cpuid", json_text(core->cpuid), "core", json_text(pmu_label(core)));
    catalog_add_reading(plan->imagined, core);
    return 0;
}
