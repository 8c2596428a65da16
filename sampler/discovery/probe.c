/* Finds the number of a core's counters, which sysfs does not give and a hypervisor may reduce. */
#include <errno.h>
#include <unistd.h>

#include "sampler/host.h"
#include "sampler/perf_open.h"

/* A driver that accepts a group this large does not check groups when they are opened. */
#define PROBE_LIMIT 64

/* Any code but the cycle counter's takes a programmable counter. */
#define ARM_PROBE_EVENT 0x08

/*
 * The events are enabled: Arm's driver leaves a disabled leader out of its check, and would seem
 * to have a counter more.
 */
static struct perf_event_attr probe_event(const struct host *host, const struct pmu_device *pmu)
{
    struct perf_event_attr attr = {.size = sizeof(attr), .exclude_kernel = 1, .exclude_hv = 1};

    if (host->arch == HOST_ARCH_ARM) {
        attr.type = pmu->type;
        attr.config = ARM_PROBE_EVENT;
        attr.exclude_guest = 1; /* Apple's driver insists */
    } else {
        attr.type = PERF_TYPE_HARDWARE;
        attr.config = PERF_COUNT_HW_BRANCH_MISSES;
        if (pmu->type != PERF_TYPE_RAW)
            attr.config |= (uint64_t)pmu->type << 32;
    }
    return attr;
}

static int largest_group(const struct perf_event_attr *attr, int cpu)
{
    int fds[PROBE_LIMIT];
    int count = 0;

    while (count < PROBE_LIMIT &&
           (fds[count] = perf_open(attr, 0, cpu, count ? fds[0] : -1, 0)) >= 0)
        count++;
    bool full = count < PROBE_LIMIT && (errno == EINVAL || errno == ENOSPC);
    for (int i = count; i > 0; i--)
        close(fds[i - 1]);
    return full ? count : 0;
}

int host_probe_counters(const struct host *host, const struct host_cluster *cluster)
{
    struct cpu_list online = cluster->cpus;

    cpu_list_intersect(&online, &host->online);
    int cpu = cpu_list_next(&online, -1);
    if (!host_is_live(host) || !cluster->pmu || cpu < 0)
        return 0;

    struct perf_event_attr attr = probe_event(host, cluster->pmu);
    int count = largest_group(&attr, cpu);
    if (count > 0)
        return count;
    /* Cores before the Cortex-A7 cannot tell one privilege level from another. */
    attr.exclude_kernel = attr.exclude_hv = attr.exclude_guest = 0;
    return largest_group(&attr, cpu);
}
