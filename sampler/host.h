/* What a machine is: its CPUs, their clusters and its PMU devices, read from procfs and sysfs. */
#ifndef PMUDB_SAMPLER_HOST_H
#define PMUDB_SAMPLER_HOST_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "sampler/cpu_list.h"
#include "sampler/pmu_device.h"

#define HOST_CPUID_SIZE 64

enum host_arch {
    HOST_ARCH_OTHER,
    HOST_ARCH_ARM,
    HOST_ARCH_X86,
    HOST_ARCH_RISCV,
};

struct host_cpu {
    int number;
    bool online;
    /*
     * "0x41d03" on Arm. Elsewhere it is what Linux's map files match: "GenuineIntel-6-5E-3"
     * (vendor, family, model, stepping) or "0x489-0x8000000000000007-0x4210427". Empty if the CPU
     * could not be identified, which is usual for an offline one.
     */
    char cpuid[HOST_CPUID_SIZE];
    uint32_t midr;      /* with variant and revision; 0 unless it is an identified Arm CPU */
    char *model;        /* the kernel's name for an x86 or RISC-V CPU, or NULL */
    const char *origin; /* of the identity: "midr_el1", "cpuinfo", "cluster", or NULL */
    size_t cluster;     /* an index into the host's clusters */
};

/*
 * The CPUs that share a cpuid and a core PMU. Each CPU is in exactly one. Two clusters can have
 * the same device, when a device tree gives big and little cores a single PMU node.
 */
struct host_cluster {
    char cpuid[HOST_CPUID_SIZE];
    uint32_t midr;                /* of its first CPU */
    struct cpu_list cpus;         /* offline ones included */
    const struct pmu_device *pmu; /* NULL when no core PMU covers these CPUs */
};

struct host {
    char *root; /* put before every path; "" for this machine */
    enum host_arch arch;
    char *name;            /* the host name, or NULL */
    char *kernel;          /* its release, or NULL */
    char *board;           /* the board's model, or NULL */
    struct host_cpu *cpus; /* every present CPU, in order; the numbers may have holes */
    size_t cpu_count;
    struct cpu_list present;
    struct cpu_list online;        /* at the time of discovery */
    struct host_cluster *clusters; /* in order of first CPU */
    size_t cluster_count;
    struct pmu_device *devices;
    size_t device_count;
    int threads_per_core; /* 0 if unknown */
    int packages;         /* 0 if unknown */
    char **notes;         /* doubts about the identification, as sentences */
    size_t note_count;
};

/* sysroot is a folder that stands in for /, or NULL. It needs only proc/cpuinfo. */
struct host *host_discover(const char *sysroot, struct error *err);
void host_free(struct host *host); /* accepts NULL */

/* Whether host is the running machine, so that perf_event_open says something about it. */
bool host_is_live(const struct host *host);

/* NULL when there is none. Device names ignore letter case. */
const struct host_cpu *host_cpu(const struct host *host, int number);
const struct pmu_device *host_device(const struct host *host, const char *name);

/* Reads afresh which CPUs are online. Without a sysfs to ask, they are the ones discovered. */
void host_read_online(const struct host *host, struct cpu_list *online);

/*
 * The id that the CPUID "host" stands for: that of the last identified cluster, which by
 * convention has the big cores. NULL and ERROR_NOT_FOUND if no CPU was identified.
 */
const char *host_cpuid(const struct host *host, struct error *err);

/* Whether the cluster counts by Arm's common event numbers. Apple's cores have their own. */
bool host_has_arm_events(const struct host *host, const struct host_cluster *cluster);

/* Whether device is Linux's ARMv7 driver, whose cycle counter is 0xff whatever the core. */
bool host_is_armv7_driver(const struct pmu_device *device);

/*
 * How many programmable counters a cluster has for one group, found by running ever larger ones;
 * a fixed cycle counter is extra. 0 if that cannot be tried: no PMU, no permission, or a sysroot.
 */
int host_probe_counters(const struct host *host, const struct host_cluster *cluster);

/* Where tracefs is mounted and readable, for the caller to free; else NULL, with the remedy. */
char *host_tracefs(const struct host *host, struct error *err);

#endif
