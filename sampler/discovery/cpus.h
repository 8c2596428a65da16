/* The steps of host_discover that find a host's CPUs, identify them and group them. */
#ifndef PMUDB_SAMPLER_DISCOVERY_CPUS_H
#define PMUDB_SAMPLER_DISCOVERY_CPUS_H

#include "sampler/discovery/cpuinfo.h"
#include "sampler/host.h"

/* Fills the CPU lists and topology, leaving each CPU unidentified. */
void cpus_enumerate(struct host *host, const struct cpuinfo *info);

/* Fills the identities, clusters and notes. The host's devices must have been read. */
void cpus_identify(struct host *host, const struct cpuinfo *info);

#endif
