/* The facts about the machine and the scope that formulas read as #name. */
#include <math.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

double plan_constant(void *context, const char *name)
{
    const struct plan *plan = context;

    for (size_t i = 0; i < plan->constant_count; i++)
        if (text_equal(plan->constants[i].name, name))
            return plan->constants[i].value;
    return NAN;
}

static void add_constant(struct plan *plan, const char *name, double value)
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
        add_constant(plan, arena_printf(&plan->arena, "slots:%s", cluster->cpuid), (double)slots);
    if (plan->host->cluster_count == 1)
        add_constant(plan, "slots", (double)slots);
}

void plan_find_constants(struct plan *plan)
{
    const struct host *host = plan->host;

    add_constant(plan, "target_cpu", !scope_is_task(&plan->scope));
    add_constant(plan, "core_wide", plan->scope.kind == CAPTURE_SCOPE_MACHINE);
    add_constant(plan, "num_cpus", cpu_list_count(&host->present));
    add_constant(plan, "num_cpus_online", cpu_list_count(&host->online));
    if (host->threads_per_core)
        add_constant(plan, "smt_on", host->threads_per_core > 1);
    /* Unlike cores may have unlike numbers of threads. */
    if (host->threads_per_core == 1 || (host->threads_per_core && host->cluster_count == 1))
        add_constant(plan, "num_cores",
                     ceil((double)cpu_list_count(&host->online) / host->threads_per_core));
    if (host->packages)
        add_constant(plan, "num_packages", host->packages);
    for (size_t i = 0; i < host->cluster_count; i++)
        add_slots(plan, &host->clusters[i]);
}
