/* The CPUID "host", which the catalogue cannot resolve, since it knows nothing of this machine. */
#ifndef PMUDB_SAMPLER_HOST_ALIAS_H
#define PMUDB_SAMPLER_HOST_ALIAS_H

#include "common/params.h"

/*
 * Replaces each value of the named parameter that is "host", in any letter case, by this machine's
 * id: on Arm the whole MIDR, since metrics depend on the revision. Fails only if there is such a
 * value and no CPU can be identified.
 */
int host_alias_expand(struct params *params, const char *name, struct error *err);

#endif
