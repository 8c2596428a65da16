/* What the files of this folder share. */
#ifndef PMUDB_SAMPLER_HOST_INTERNAL_H
#define PMUDB_SAMPLER_HOST_INTERNAL_H

#include "sampler/host/host.h"

/* Returns false, and changes nothing, unless the file is one CPU list. */
bool sysroot_read_cpus(struct cpu_list *cpus, const char *format, ...) PRINTF_LIKE(2, 3);

/* The index of the word called "config" to "config3", else -1. */
int pmu_config_word(const char *name);

/*
 * Reads every device, in name order; one with no readable type is passed over. A core PMU that
 * names no CPUs gets all that are present. Never fails: a machine without sysfs has no devices.
 */
void pmu_devices_read(struct host *host);

/* The event that needs the least privilege: a software clock, in user space. */
extern const struct perf_event_attr perf_least_event;

/* /proc/cpuinfo in each architecture's layout. Serial numbers are never read. */

struct cpuinfo_cpu {
    int number;
    const char *cpuid; /* empty when the file does not identify it */
    uint32_t midr;
    const char *model; /* may be NULL */
    bool shared; /* the ids were printed once for several CPUs, and may fit only one of them */
};

struct cpuinfo {
    struct arena arena; /* of its texts */
    enum host_arch arch;
    struct cpuinfo_cpu *cpus; /* in the file's order */
    size_t cpu_count;
    struct cpu_list listed;
    /* Where one line gives several ids ("0xc07 & 0xc0e"), which belong to no CPU in particular. */
    struct host_kind *unplaced;
    size_t unplaced_count;
    const char *board; /* may be NULL */
};

/*
 * Fails with "path:line: cause" on an id that is no number or a CPU that is listed twice. Call
 * cpuinfo_free either way.
 */
int cpuinfo_parse(const char *text, const char *path, struct cpuinfo *info, struct error *err);
void cpuinfo_free(struct cpuinfo *info);

/* The steps of host_discover that find a host's CPUs, identify them and group them. */

/* Fills the CPU lists and topology, leaving each CPU unidentified. */
void cpus_enumerate(struct host *host, const struct cpuinfo *info);

/* Fills the identities, clusters and notes. The host's devices must have been read. */
void cpus_identify(struct host *host, const struct cpuinfo *info);

#endif
