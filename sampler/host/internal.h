/* What the files of this folder share. */
#ifndef PMUDB_SAMPLER_HOST_INTERNAL_H
#define PMUDB_SAMPLER_HOST_INTERNAL_H

#include "sampler/host/host.h"

/* /proc/cpuinfo in its Arm, x86 and RISC-V layouts. Serial numbers are never read. */

struct cpuinfo_cpu {
    int number;
    char cpuid[HOST_CPUID_SIZE]; /* empty when the file does not identify it */
    uint32_t midr;
    char *model; /* may be NULL */
    bool shared; /* the ids were printed once for several CPUs, and may fit only one of them */
};

struct cpuinfo {
    enum host_arch arch;
    struct cpuinfo_cpu *cpus; /* in the file's order */
    size_t cpu_count;
    struct cpu_list listed;
    char *board; /* may be NULL */
};

/*
 * Fails with "path:line: cause" on an id that is no number or a CPU that is listed twice. Call
 * cpuinfo_free either way.
 */
int cpuinfo_parse(const char *text, const char *path, struct cpuinfo *info, struct error *err);
void cpuinfo_free(struct cpuinfo *info);

/* Writes the cpuid that a MIDR stands for: 0x410fd034 gives "0x41d03". */
void cpuinfo_midr_cpuid(uint32_t midr, char cpuid[HOST_CPUID_SIZE]);

/* The steps of host_discover that find a host's CPUs, identify them and group them. */

/* Fills the CPU lists and topology, leaving each CPU unidentified. */
void cpus_enumerate(struct host *host, const struct cpuinfo *info);

/* Fills the identities, clusters and notes. The host's devices must have been read. */
void cpus_identify(struct host *host, const struct cpuinfo *info);

#endif
