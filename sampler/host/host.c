/* Questions about a host that has been read. */
#include <strings.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

enum {
    IMPLEMENTER_APPLE = 0x61
};

bool host_is_live(const struct host *host)
{
    return !*host->root;
}

static int compare_number(const void *number, const void *cpu)
{
    return *(const int *)number - ((const struct host_cpu *)cpu)->number;
}

const struct host_cpu *host_cpu(const struct host *host, int number)
{
    return bsearch(&number, host->cpus, host->cpu_count, sizeof(*host->cpus), compare_number);
}

const struct pmu_device *host_device(const struct host *host, const char *name)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (strcasecmp(host->devices[i].name, name) == 0)
            return &host->devices[i];
    return NULL;
}

void host_read_online(const struct host *host, struct cpu_list *online)
{
    if (!sysroot_read_cpus(online, "%s/sys/devices/system/cpu/online", host->root))
        *online = host->online;
}

const char *host_id(struct host *host)
{
    if (host->kind_count == 0)
        return NULL;
    return host->kinds->midr ? midr_format(&host->arena, host->kinds->midr) : host->kinds->cpuid;
}

bool host_lacks_core_pmu(const struct host *host)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].kind == PMU_DEVICE_CORE)
            return false;
    return host->device_count > 0;
}

bool host_has_arm_events(const struct host *host, const struct host_cluster *cluster)
{
    return host->arch == HOST_ARCH_ARM && cluster->midr >> 24 != IMPLEMENTER_APPLE &&
           !(cluster->pmu && text_starts_with(cluster->pmu->name, "apple_"));
}

bool host_is_armv7_driver(const struct pmu_device *device)
{
    return device && strncasecmp(device->name, "armv7", 5) == 0;
}

size_t host_cpu_limit(const struct host *host)
{
    return host->cpu_count ? (size_t)host->cpus[host->cpu_count - 1].number + 1 : 1;
}
