/* The order in which a name is tried. */
#include "common/base/base.h"
#include "sampler/plan/internal.h"

static enum resolution resolve_hardware(struct planner *planner, const struct want *want,
                                        struct error *err)
{
    static enum resolution (*const by_name[])(struct planner *, const struct want *, struct parts *,
                                              struct error *) = {resolve_generic, resolve_named,
                                                                 resolve_raw, resolve_coded};
    struct parts parts = {0};
    enum resolution rc = want->terms ? resolve_terms(planner, want, &parts, err) : RESOLVE_UNKNOWN;

    for (size_t i = 0; !want->terms && rc == RESOLVE_UNKNOWN && i < COUNT_OF(by_name); i++)
        rc = by_name[i](planner, want, &parts, err);
    if (rc == RESOLVE_DONE && planner_admit(planner, want, &parts, err) < 0)
        rc = RESOLVE_FAILED;
    free(parts.items);
    return rc;
}

enum resolution planner_resolve(struct planner *planner, const struct want *want, struct error *err)
{
    enum resolution rc = want->terms ? RESOLVE_UNKNOWN : resolve_kernel(planner, want, err);

    if (rc == RESOLVE_UNKNOWN)
        rc = resolve_hardware(planner, want, err);
    if (rc == RESOLVE_UNKNOWN)
        rc = resolve_spelt_tracepoint(planner, want, err);
    return rc == RESOLVE_UNKNOWN ? explain_unknown(planner, want, err) : rc;
}

int planner_add(struct planner *planner, const struct want *want, struct error *err)
{
    enum resolution rc = planner_resolve(planner, want, err);

    if (rc == RESOLVE_OTHER_HARDWARE)
        error_set(err, ERROR_NOT_FOUND, OTHER_HARDWARE);
    return rc == RESOLVE_DONE ? 0 : error_prefix(err, CANNOT_COUNT, want_label(want));
}
