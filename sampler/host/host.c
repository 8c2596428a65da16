/* What a machine is: its CPUs, their clusters and its PMU devices, read from procfs and sysfs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

static int read_cpuinfo(const char *path, struct cpuinfo *info, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *text = sysroot_read("%s", path);

    if (!text && errno == EFBIG)
        return error_set(err, ERROR_LIMIT, "%s is larger than %zu MB", path,
                         SYSROOT_FILE_LIMIT >> 20);
    if (!text && errno == EILSEQ)
        return error_set(err, ERROR_INPUT, "%s holds NUL bytes; save it as UTF-8 text", path);
    if (!text)
        return error_set(err, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    /* A board's cpuinfo is often pasted into an editor. */
    size_t skip = strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    int rc = cpuinfo_parse(text + skip, path, info, err);
    free(text);
    return rc;
}

static char *read_kernel_release(const char *root)
{
    char *version = sysroot_read("%s/proc/version", root);
    char release[128];
    bool found = version && sscanf(version, "Linux version %127s", release) == 1;

    free(version);
    return found ? xstrdup(release) : NULL;
}

static char *read_board(const char *root, const struct cpuinfo *info)
{
    char *board = sysroot_read("%s/sys/firmware/devicetree/base/model", root);

    if (!board && info->board)
        board = xstrdup(info->board);
    if (!board)
        board = sysroot_read("%s/sys/class/dmi/id/product_name", root);
    return board;
}

static int discover(struct host *host, const char *path, struct cpuinfo *info, struct error *err)
{
    if (read_cpuinfo(path, info, err) < 0)
        return -1;
    cpus_enumerate(host, info);
    if (host->cpu_count == 0)
        return error_set(err, ERROR_INPUT, "%s lists no processor", path);
    host->devices = pmu_devices_read(host->root, &host->present, &host->device_count);
    cpus_identify(host, info);
    host->name = sysroot_read("%s/proc/sys/kernel/hostname", host->root);
    host->kernel = read_kernel_release(host->root);
    host->board = read_board(host->root, info);
    return 0;
}

struct host *host_discover(const char *sysroot, struct error *err)
{
    struct host *host = xcalloc(1, sizeof(*host));
    struct cpuinfo info = {0};

    host->root = xstrdup(sysroot ? sysroot : "");
    for (size_t end = strlen(host->root); end > 0 && host->root[end - 1] == '/'; end--)
        host->root[end - 1] = '\0';

    char *path = xasprintf("%s/proc/cpuinfo", host->root);
    if (discover(host, path, &info, err) < 0) {
        host_free(host);
        host = NULL;
    }
    cpuinfo_free(&info);
    free(path);
    return host;
}

void host_free(struct host *host)
{
    if (!host)
        return;
    for (size_t i = 0; i < host->cpu_count; i++)
        free(host->cpus[i].model);
    for (size_t i = 0; i < host->note_count; i++)
        free(host->notes[i]);
    pmu_devices_free(host->devices, host->device_count);
    free(host->notes);
    free(host->clusters);
    free(host->cpus);
    free(host->board);
    free(host->kernel);
    free(host->name);
    free(host->root);
    free(host);
}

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

const char *host_cpuid(const struct host *host, struct error *err)
{
    for (size_t i = host->cluster_count; i > 0; i--)
        if (*host->clusters[i - 1].cpuid)
            return host->clusters[i - 1].cpuid;
    error_set(err, ERROR_NOT_FOUND,
              "the kernel does not identify this machine's CPUs; give a cpuid");
    return NULL;
}

bool host_has_arm_events(const struct host *host, const struct host_cluster *cluster)
{
    return host->arch == HOST_ARCH_ARM &&
           !(cluster->pmu && text_starts_with(cluster->pmu->name, "apple_"));
}

bool host_is_armv7_driver(const struct pmu_device *device)
{
    return device && strncasecmp(device->name, "armv7", 5) == 0;
}

char *host_tracefs(const struct host *host, struct error *err)
{
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    const char *forbidden = NULL;

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *events = xasprintf("%s%s/events", host->root, places[i]);
        int failure = eaccess(events, X_OK) == 0 ? 0 : errno;

        free(events);
        if (!failure)
            return xasprintf("%s%s", host->root, places[i]);
        /* A closed debugfs hides whether tracefs is inside it, so only the first place tells. */
        if (failure == EACCES && i == 0)
            forbidden = places[i];
    }
    if (forbidden)
        error_set(err, ERROR_FAILED,
                  "tracefs at %s is closed to this user; run as root, or open it to your group "
                  "with: sudo mount -o remount,mode=750,gid=$(id -g) %s",
                  forbidden, forbidden);
    else if (sysroot_exists("%s%s", host->root, places[0]))
        error_set(err, ERROR_FAILED, "tracefs is not mounted; run: sudo mount -t tracefs nodev %s",
                  places[0]);
    else
        error_set(err, ERROR_FAILED,
                  "this kernel has no tracefs; use one built with CONFIG_EVENT_TRACING");
    return NULL;
}
