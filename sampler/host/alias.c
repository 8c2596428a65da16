/* The CPUID "host", which the catalogue cannot resolve, since it knows nothing of this machine. */
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"

static char *own_id(const char *sysroot, struct error *err)
{
    struct host *host = host_discover(sysroot, err);
    char *id = host ? xstrdup(host_id(host)) : NULL;

    if (host && !id)
        error_format(err, ERROR_NOT_FOUND,
                     "the kernel does not identify this machine's CPUs; give a cpuid");
    host_free(host);
    return id;
}

int host_alias_expand(struct params *params, const char *name, struct error *err)
{
    for (size_t i = 0; i < params->count; i++) {
        struct param *param = &params->items[i];

        if (!text_equal(param->name, name) || !text_equal_nocase(param->value, "host"))
            continue;
        char *id = own_id(params_get(params, "sysroot"), err);
        if (!id)
            return -1;
        free(param->value);
        param->value = id;
    }
    return 0;
}
