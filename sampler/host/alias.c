/* The CPUID "host", which the catalogue cannot resolve, since it knows nothing of this machine. */
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"

static char *own_id(struct error *err)
{
    struct host *host = host_discover(NULL, err);
    const char *cpuid = host ? host_cpuid(host, err) : NULL;
    uint32_t midr = 0;

    for (size_t i = 0; cpuid && i < host->cluster_count; i++)
        if (text_equal(host->clusters[i].cpuid, cpuid))
            midr = host->clusters[i].midr;
    char *id = xstrdup(midr ? midr_format(&host->arena, midr) : cpuid);
    host_free(host);
    return id;
}

int host_alias_expand(struct params *params, const char *name, struct error *err)
{
    for (size_t i = 0; i < params->count; i++) {
        struct param *param = &params->items[i];

        if (!text_equal(param->name, name) || !text_equal_nocase(param->value, "host"))
            continue;
        char *id = own_id(err);
        if (!id)
            return -1;
        free(param->value);
        param->value = id;
    }
    return 0;
}
