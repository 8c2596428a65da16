/* The CPUID "host" on the command line. */
#ifndef PMUDB_CLI_HOST_CPUID_H
#define PMUDB_CLI_HOST_CPUID_H

#include "cli/command.h"

/* Sets the named option to cpuid, unless that is NULL; then, if it is "host", to this machine's. */
int host_cpuid_option(struct invocation *call, const char *name, const char *cpuid,
                      struct error *err);

#endif
