/* What to say of a name that nothing here can count. */
#include "catalog/lookup/lookup.h"
#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

/* The patterns are whole names: a guess from a part would take "normalised_ops" for Mali's. */
static const struct {
    const char *patterns[5];
    const char *why;
} unmeasurable[] = {
    {{"ARM_Mali[-_]*", "Mali[-_]*", "Mali"}, "pmudb cannot measure Mali GPU counters"},
    {{"atrace", "atrace_*", "Android_Thermal*"},
     "pmudb cannot measure Android's atrace and thermal-state counters"},
    {{"spe", "arm_spe", "arm_spe_*"}, "SPE yields a trace of samples, which pmudb cannot measure"},
    {{"Linux_power_cpu_idle", "Linux_power_cpu", "Linux_net_drv"},
     "it is obsolete: only gator's old kernel module could measure it"},
};

const char *why_unmeasurable(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unmeasurable); i++)
        if (text_matches_any(name, unmeasurable[i].patterns))
            return unmeasurable[i].why;
    return NULL;
}

/* For an event that the catalogue gives to no PMU. */
static const char *why_unresolved(const struct lookup_event *record)
{
    if (attributes_get(&record->attributes, "regex"))
        return "pmudb cannot measure a counter that is parsed from ftrace's text";
    return record->has_code ? "no PMU of this machine has it"
                            : "the catalogue has it, but pmudb cannot measure it";
}

static int explain_missing_pmu(struct planner *planner, const struct want *want, struct error *err)
{
    const struct pmu_device *device = host_device(planner->plan->host, want->name);

    if (planner->plan->imagined)
        return error_set(err, ERROR_NOT_FOUND,
                         "the catalogue gives this core no PMU named '%s'; plan on the machine, or "
                         "with --sysroot",
                         want->name);
    if (device && device->kind == PMU_DEVICE_TRACE)
        return error_set(err, ERROR_INPUT,
                         "%s yields a trace or needs a target, which pmudb cannot "
                         "measure",
                         device->name);
    return error_set(err, ERROR_NOT_FOUND, "%s no PMU named '%s'; `pmudb host` lists the PMUs",
                     device ? "the CPUs in scope have" : "this machine has", want->name);
}

/* For the name of some other hardware's event. */
static int explain_foreign(struct planner *planner, const struct lookup_pmu *owner,
                           struct error *err)
{
    struct pmu_unit *unit = &planner->units[0];
    struct diagnosis diagnosis;

    if (owner->kind == PMU_CORE && !unit->device) {
        diagnose_no_pmu(planner->plan->host, &diagnosis);
        return diagnosis_error(&diagnosis, err);
    }
    return error_set(
        err, ERROR_NOT_FOUND,
        "%s%s lacks this event, which %s has; `pmudb events %s` lists what can be counted %s",
        unit_name(planner, unit), planner->cluster_count > 1 ? ", like every core here," : "",
        owner->core ? owner->core : owner->id,
        planner->imagined_name ? planner->imagined_name : "host",
        planner->imagined_name ? "on it" : "here");
}

static void suggest(struct planner *planner, const char *name, struct error *err)
{
    const struct lookup_pmu *core = unit_pmu(planner, &planner->units[0]);
    struct perf_name known;
    struct near near = {.wanted = name};
    struct error miss = {0};

    for (size_t i = 0; perf_name_at(i, &known); i++)
        near_offer(&near, known.canonical, NULL);
    near_report(&near, err);
    if (!lookup_counter(planner->lookup, name, &miss))
        for (int i = 0; i < miss.n_near; i++)
            if (!perf_name_find(miss.near[i], &known))
                error_add_near(err, "%s", miss.near[i]);
    if (core && !lookup_event(planner->lookup, core, name, &miss))
        for (int i = 0; i < miss.n_near; i++)
            error_add_near(err, "%s", miss.near[i]);
}

int explain_unknown(struct planner *planner, const struct want *want, struct error *err)
{
    const char *why = why_unmeasurable(want->name);
    const struct lookup_event *record;
    const struct lookup_pmu *owner;

    if (want->terms)
        return explain_missing_pmu(planner, want, err);
    if (!why && (owner = lookup_owner(planner->lookup, want->name, err)))
        return explain_foreign(planner, owner, err);
    if (!why && (record = planner_record(planner, want->name)))
        why = why_unresolved(record);
    if (why)
        return error_set(err, ERROR_INPUT, "%s", why);
    error_set(err, ERROR_NOT_FOUND, "unknown event; `pmudb events --search TEXT` finds events");
    suggest(planner, want->name, err);
    return -1;
}
