/* The facts about the machine and the scope that formulas read as #name. */
#include <math.h>

#include "catalog/metrics/metrics.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

double plan_constant(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->constant_count; i++)
        if (text_equal(plan->constants[i].name, name))
            return plan->constants[i].value;
    return NAN;
}

void plan_add_constant(struct plan *plan, const char *name, double value)
{
    if (isnan(plan_constant(plan, name)))
        *ARRAY_PUSH(plan->constants, plan->constant_count) = (struct capture_constant){name, value};
}

/* Some vendors' kernels have one PMU for unlike cores, and its width is then only one of theirs. */
static bool shares_its_pmu(const struct host *host, const struct host_cluster *cluster)
{
    for (size_t i = 0; i < host->cluster_count; i++)
        if (host->clusters[i].pmu == cluster->pmu && *host->clusters[i].cpuid &&
            !text_equal(host->clusters[i].cpuid, cluster->cpuid))
            return true;
    return false;
}

/* The issue width differs between clusters, so it is stored under each one's cpuid. */
static void add_slots(struct plan *plan, const struct host_cluster *cluster)
{
    const char *text = cluster->pmu ? pmu_device_cap(cluster->pmu, "slots") : NULL;
    uint64_t slots;

    if (!text || !number_parse_u64(text, 0, &slots) || slots == 0 ||
        shares_its_pmu(plan->host, cluster))
        return;
    if (*cluster->cpuid)
        plan_add_constant(plan, arena_printf(&plan->arena, "slots:%s", cluster->cpuid),
                          (double)slots);
    if (plan->host->cluster_count == 1)
        plan_add_constant(plan, "slots", (double)slots);
}

/* How many sets of CPUs a file of their topology lists; 0 if some online CPU lacks it. */
static int count_sets(const struct host *host, const char *file)
{
    struct cpu_list firsts = {0};

    for (int cpu = -1; (cpu = cpu_list_next(&host->online, cpu)) >= 0;) {
        char *text =
            sysroot_read("%s/sys/devices/system/cpu/cpu%d/topology/%s", host->root, cpu, file);
        struct cpu_list set;
        bool is_read = text && cpu_list_parse(&set, text);

        free(text);
        if (!is_read)
            return 0;
        cpu_list_add(&firsts, cpu_list_next(&set, -1));
    }
    return cpu_list_count(&firsts);
}

static void add_count(struct plan *plan, const char *name, int count)
{
    if (count)
        plan_add_constant(plan, name, count);
}

void plan_find_constants(struct plan *plan)
{
    const struct host *host = plan->host;

    plan_add_constant(plan, "target_cpu", !scope_is_task(&plan->scope));
    plan_add_constant(plan, "core_wide", plan->scope.kind == CAPTURE_SCOPE_MACHINE);
    plan_add_constant(plan, "num_cpus", cpu_list_count(&host->present));
    plan_add_constant(plan, "num_cpus_online", cpu_list_count(&host->online));
    if (host->threads_per_core)
        plan_add_constant(plan, "smt_on", host->threads_per_core > 1);
    add_count(plan, "num_cores", count_sets(host, "thread_siblings_list"));
    add_count(plan, "num_packages", host->packages);
    /* Before Linux 5.3, and where the kernel knows of no dies, a package is one. */
    add_count(plan, "num_dies", count_sets(host, "die_cpus_list"));
    add_count(plan, "num_dies", host->packages);
    /* As in perf: the firmware has this table if there is persistent memory. */
    plan_add_constant(plan, "has_pmem",
                      sysroot_exists("%s/sys/firmware/acpi/tables/NFIT", host->root));
    for (size_t i = 0; i < host->cluster_count; i++)
        add_slots(plan, &host->clusters[i]);
}

void plan_note_scales(struct plan *plan)
{
    for (const struct planned_event *event = plan->events; event != plan_events_end(plan); event++)
        if (event->device && (event->scale != 1 || event->series.unit))
            plan_add_constant(
                plan, arena_printf(&plan->arena, CONSTANT_SCALE "%s", event->series.counter),
                event->scale);
}
