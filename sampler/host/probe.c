/* Finds the number of a core's counters, which sysfs does not give and a hypervisor may reduce. */
#include <errno.h>
#include <unistd.h>

#include "sampler/host/host.h"

/* A driver that accepts a group this large does not check groups. */
#define PROBE_LIMIT 64

/* BR_MIS_PRED: cycles, and on some cores instructions, would take a fixed counter first. */
#define ARM_PROBE_EVENT 0x10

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

/*
 * Opening checks a group against an empty PMU. The leader is pinned so that a group which cannot
 * run, because the NMI watchdog holds a counter, reads as the end of the file.
 */
static int largest_group(const struct perf_event_attr *attr, int cpu)
{
    struct perf_event_attr leader = *attr;
    int fds[PROBE_LIMIT];
    int opened = 0;
    int fitted = -1;
    uint64_t value;

    leader.pinned = 1;
    while (opened < PROBE_LIMIT && fitted < 0) {
        int fd = perf_open(opened ? attr : &leader, 0, cpu, opened ? fds[0] : -1, 0);

        if (fd < 0) {
            fitted = errno == EINVAL || errno == ENOSPC ? opened : 0;
            break;
        }
        fds[opened++] = fd;
        if (read(fds[0], &value, sizeof(value)) == 0)
            fitted = opened - 1;
    }
    while (opened > 0)
        close(fds[--opened]);
    return fitted < 0 ? 0 : fitted;
}

void affinity_move(int cpu, struct affinity *before)
{
    struct affinity only = {0};

    CPU_SET_S((size_t)cpu, sizeof(only.cpus), only.cpus);
    before->moved = sched_getaffinity(0, sizeof(before->cpus), before->cpus) == 0 &&
                    sched_setaffinity(0, sizeof(only.cpus), only.cpus) == 0;
}

void affinity_restore(const struct affinity *before)
{
    if (before->moved)
        sched_setaffinity(0, sizeof(before->cpus), before->cpus);
}

static int probe_cpu(const struct host *host, const struct pmu_device *pmu, int cpu)
{
    struct perf_event_attr attr = probe_event(host, pmu);
    int count = largest_group(&attr, cpu);

    if (count > 0)
        return count;
    /* Cores before the Cortex-A7 cannot tell one privilege level from another. */
    attr.exclude_kernel = attr.exclude_hv = attr.exclude_guest = 0;
    return largest_group(&attr, cpu);
}

int host_probe_counters(const struct host *host, const struct host_cluster *cluster)
{
    int cpu = cpu_list_first_shared(&cluster->cpus, &host->online);
    struct affinity before;

    if (!host_is_live(host) || !cluster->pmu || cpu < 0)
        return 0;

    affinity_move(cpu, &before);
    int count = probe_cpu(host, cluster->pmu, cpu);
    affinity_restore(&before);
    return count;
}
