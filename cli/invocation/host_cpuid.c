/* The CPUID "host" on the command line. */
#include "cli/invocation/invocation.h"
#include "sampler/host/host.h"

int host_cpuid_option(struct invocation *call, const char *name, const char *cpuid,
                      struct error *err)
{
    if (cpuid)
        params_set(&call->options, name, cpuid);
    return host_alias_expand(&call->options, name, err);
}
