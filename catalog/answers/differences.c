/* The answers that compare two catalogues, or two cores. */
#include "catalog/answers/internal.h"
#include "catalog/diff/diff.h"

static json_t *compare_cores(struct lookup *before, const char *a, struct lookup *after,
                             const char *b, struct error *err)
{
    const struct lookup_pmu *old = lookup_core(before, a, err);
    const struct lookup_pmu *new = old ? lookup_core(after, b, err) : NULL;

    if (!new)
        return NULL;

    json_t *body = json_pack("{so so}", "a", lookup_core_json(old), "b", lookup_core_json(new));

    if (diff_cores(before, old, after, new, body, err) == 0)
        return body;
    json_decref(body);
    return NULL;
}

json_t *catalog_diff(struct store *store, const struct params *params, struct error *err)
{
    const char *a = param_required(params, "a", err);
    const char *b = a ? param_required(params, "b", err) : NULL;
    const char *cpuid = params_get(params, "cpuid");

    if (!b)
        return NULL;
    if (!cpuid)
        return diff_catalogs(store, a, b, err);

    struct lookup *before = lookup_open(store, a, err);
    struct lookup *after = before ? lookup_open(store, b, err) : NULL;
    json_t *body = after ? compare_cores(before, cpuid, after, cpuid, err) : NULL;

    lookup_close(before);
    lookup_close(after);
    return body;
}

static json_t *answer_diff(struct lookup *lookup, const struct params *params, struct error *err)
{
    const char *a = param_required(params, "a", err);
    const char *b = a ? param_required(params, "b", err) : NULL;

    return b ? compare_cores(lookup, a, lookup, b, err) : NULL;
}

json_t *catalog_core_diff(struct store *store, const struct params *params, struct error *err)
{
    return answer_with_lookup(answer_diff, store, params, err);
}
