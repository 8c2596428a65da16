/* The steps of host_discover that find a host's CPUs, identify them and group them. */
#include <stdlib.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "sampler/host/internal.h"

#define CPU_FOLDER "%s/sys/devices/system/cpu"

static void read_topology(struct host *host)
{
    struct cpu_list packages = {0};

    for (size_t i = 0; i < host->cpu_count; i++) {
        int number = host->cpus[i].number;
        struct cpu_list threads;
        int64_t package;

        if (sysroot_read_int(&package, CPU_FOLDER "/cpu%d/topology/physical_package_id", host->root,
                             number))
            cpu_list_add(&packages, (int)package);
        if (sysroot_read_cpus(&threads, CPU_FOLDER "/cpu%d/topology/thread_siblings_list",
                              host->root, number) &&
            cpu_list_count(&threads) > host->threads_per_core)
            host->threads_per_core = cpu_list_count(&threads);
    }
    host->packages = cpu_list_count(&packages);
}

void cpus_enumerate(struct host *host, const struct cpuinfo *info)
{
    host->online = info->listed;
    sysroot_read_cpus(&host->online, CPU_FOLDER "/online", host->root);
    sysroot_read_cpus(&host->present, CPU_FOLDER "/present", host->root);
    for (int cpu = -1; (cpu = cpu_list_next(&host->online, cpu)) >= 0;)
        cpu_list_add(&host->present, cpu);

    host->cpus = xcalloc((size_t)cpu_list_count(&host->present) + 1, sizeof(*host->cpus));
    for (int cpu = -1; (cpu = cpu_list_next(&host->present, cpu)) >= 0;)
        host->cpus[host->cpu_count++] = (struct host_cpu){
            .number = cpu, .cpuid = "", .online = cpu_list_has(&host->online, cpu)};
    read_topology(host);
}

static void set_identity(struct host *host, struct host_cpu *cpu, const char *cpuid, uint32_t midr,
                         const char *model, const char *origin)
{
    cpu->cpuid = arena_strdup(&host->arena, cpuid);
    cpu->midr = midr;
    cpu->origin = *cpuid ? origin : NULL;
    if (!cpu->model)
        cpu->model = arena_strdup(&host->arena, model);
}

static void identify_by_register(struct host *host, struct host_cpu *cpu)
{
    int64_t midr;

    if (!sysroot_read_int(&midr, CPU_FOLDER "/cpu%d/regs/identification/midr_el1", host->root,
                          cpu->number) ||
        midr <= 0 || midr > UINT32_MAX)
        return;
    cpu->midr = (uint32_t)midr;
    cpu->origin = "midr_el1";
    cpu->cpuid = cpuid_format(&host->arena, midr_cpuid(cpu->midr));
    host->arch = HOST_ARCH_ARM;
}

/* Takes the CPUs' own ids, or else the shared ones. Returns whether any was used. */
static bool identify_by_cpuinfo(struct host *host, const struct cpuinfo *info, bool shared)
{
    bool used = false;

    for (size_t i = 0; i < info->cpu_count; i++) {
        const struct cpuinfo_cpu *listed = &info->cpus[i];
        const struct host_cpu *found = host_cpu(host, listed->number);

        if (found && !found->origin && listed->shared == shared) {
            set_identity(host, &host->cpus[found - host->cpus], listed->cpuid, listed->midr,
                         listed->model, "cpuinfo");
            used |= found->origin != NULL;
        }
    }
    return used;
}

/* Returns the first core PMU that covers a CPU, and counts them all. */
static const struct pmu_device *core_pmu(const struct host *host, int cpu, size_t *count)
{
    const struct pmu_device *first = NULL;

    *count = 0;
    for (size_t i = 0; i < host->device_count; i++) {
        const struct pmu_device *device = &host->devices[i];

        if (device->kind == PMU_DEVICE_CORE && cpu_list_has(&device->cpus, cpu) && ++*count == 1)
            first = device;
    }
    return first;
}

/* An offline CPU has no topology files, but keeps its clock domain and its place in a PMU. */
static bool find_mates(const struct host *host, int cpu, struct cpu_list *mates)
{
    size_t count;
    const struct pmu_device *pmu = core_pmu(host, cpu, &count);

    if (host->arch == HOST_ARCH_X86) {
        *mates = host->present; /* even hybrid parts have one family and model */
        return true;
    }
    if (sysroot_read_cpus(mates, CPU_FOLDER "/cpu%d/cpufreq/related_cpus", host->root, cpu))
        return true;
    if (count == 1)
        *mates = pmu->cpus;
    return count == 1;
}

static void identify_by_mates(struct host *host, struct host_cpu *cpu)
{
    const struct host_cpu *agreed = NULL;
    struct cpu_list mates;

    if (cpu->origin || !find_mates(host, cpu->number, &mates))
        return;
    for (size_t i = 0; i < host->cpu_count; i++) {
        const struct host_cpu *mate = &host->cpus[i];

        if (!mate->origin || !cpu_list_has(&mates, mate->number))
            continue;
        if (agreed && (agreed->midr != mate->midr || strcmp(agreed->cpuid, mate->cpuid) != 0))
            return;
        agreed = mate;
    }
    if (agreed)
        set_identity(host, cpu, agreed->cpuid, agreed->midr, agreed->model, "cluster");
}

static void join_cluster(struct host *host, struct host_cpu *cpu, const struct pmu_device *pmu)
{
    size_t i = 0;

    while (i < host->cluster_count &&
           (host->clusters[i].pmu != pmu || strcmp(host->clusters[i].cpuid, cpu->cpuid) != 0))
        i++;
    if (i == host->cluster_count)
        *ARRAY_PUSH(host->clusters, host->cluster_count) =
            (struct host_cluster){.cpuid = cpu->cpuid, .midr = cpu->midr, .pmu = pmu};
    cpu_list_add(&host->clusters[i].cpus, cpu->number);
    cpu->cluster = i;
}

static void note_cpus(struct host *host, const struct cpu_list *cpus, const char *doubt)
{
    int count = cpu_list_count(cpus);

    if (count == 0)
        return;
    char *text = cpu_list_format(cpus);
    ARENA_APPEND(&host->arena, &host->notes,
                 arena_printf(&host->arena, "CPU%s %s: %s.", count > 1 ? "s" : "", text, doubt));
    free(text);
}

static const char *why_unidentified(struct host *host, const struct cpuinfo *info)
{
    const char *kinds = "";

    if (info->unplaced_count == 0)
        return "the kernel gives no identity that pmudb knows. Software events still count";
    for (size_t i = 0; i < info->unplaced_count; i++)
        kinds =
            arena_printf(&host->arena, "%s%s%s", kinds, i ? " and " : "", info->unplaced[i].cpuid);
    return arena_printf(&host->arena,
                        "their kinds are %s, but the kernel does not say which is which. Software "
                        "events still count",
                        kinds);
}

static void form_clusters(struct host *host, const struct cpuinfo *info)
{
    struct cpu_list offline = {0};
    struct cpu_list unidentified = {0};
    struct cpu_list contested = {0};

    for (size_t i = 0; i < host->cpu_count; i++) {
        struct host_cpu *cpu = &host->cpus[i];
        size_t pmu_count;

        join_cluster(host, cpu, core_pmu(host, cpu->number, &pmu_count));
        if (!cpu->origin)
            cpu_list_add(cpu->online ? &unidentified : &offline, cpu->number);
        if (pmu_count > 1)
            cpu_list_add(&contested, cpu->number);
    }
    note_cpus(host, &offline, "the kernel gives no identity, as is usual while offline");
    note_cpus(host, &unidentified, why_unidentified(host, info));
    note_cpus(host, &contested,
              "sysfs does not say which core PMU is theirs, so the first is used");
}

static void add_kind(struct host *host, const char *cpuid, uint32_t midr)
{
    for (size_t i = 0; i < host->kind_count; i++)
        if (strcmp(host->kinds[i].cpuid, cpuid) == 0)
            return;
    if (*cpuid)
        *ARRAY_PUSH(host->kinds, host->kind_count) =
            (struct host_kind){arena_strdup(&host->arena, cpuid), midr};
}

/* By the scheduler's measure of each CPU; without one, the big cores by convention come last. */
static void list_kinds(struct host *host, const struct cpuinfo *info)
{
    int64_t *capacities = arena_alloc(&host->arena, host->cluster_count * sizeof(*capacities));
    bool is_placed = true;

    for (size_t i = 0; i < host->cluster_count; i++) {
        sysroot_read_int(&capacities[i], CPU_FOLDER "/cpu%d/cpu_capacity", host->root,
                         cpu_list_next(&host->clusters[i].cpus, -1));
        is_placed &= *host->clusters[i].cpuid != '\0';
    }
    for (size_t round = 0; round < host->cluster_count; round++) {
        size_t best = 0;

        for (size_t i = 0; i < host->cluster_count; i++)
            best = capacities[i] >= capacities[best] ? i : best;
        add_kind(host, host->clusters[best].cpuid, host->clusters[best].midr);
        capacities[best] = INT64_MIN;
    }
    for (size_t i = info->unplaced_count; !is_placed && i > 0; i--)
        add_kind(host, info->unplaced[i - 1].cpuid, info->unplaced[i - 1].midr);
}

void cpus_identify(struct host *host, const struct cpuinfo *info)
{
    host->arch = info->arch;
    for (size_t i = 0; i < host->cpu_count; i++)
        identify_by_register(host, &host->cpus[i]);
    identify_by_cpuinfo(host, info, false);
    for (size_t i = 0; i < host->cpu_count; i++)
        identify_by_mates(host, &host->cpus[i]);
    if (identify_by_cpuinfo(host, info, true))
        ARENA_APPEND(&host->arena, &host->notes,
                     "This kernel's /proc/cpuinfo gives one identity for all CPUs, so on "
                     "a big.LITTLE system one kind of core is hidden.");
    form_clusters(host, info);
    list_kinds(host, info);
}
