/* The order in which a name is tried, and what to say when nothing has it. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

const char *want_label(const struct want *want)
{
    return want->label ? want->label : want->name;
}

const struct lookup_event *planner_record(struct planner *planner, const char *name)
{
    struct error err;
    const struct lookup_match *match = lookup_counter(planner->lookup, name, &err);

    if (!match)
        planner_note_miss(planner, &err);
    return match ? match->event : NULL;
}

struct planned_event *parts_add(struct parts *parts, const struct want *want,
                                const struct cpu_list *cpus)
{
    struct planned_event *event = ARRAY_PUSH(parts->items, parts->count);

    event->flags = want->flags;
    event->scale = 1;
    event->cpus = *cpus;
    return event;
}

void series_take_texts(struct planner *planner, struct series *series,
                       const struct lookup_event *record)
{
    if (!record)
        return;
    series->title = arena_strdup(&planner->plan->arena, record->title);
    series->name = arena_strdup(&planner->plan->arena, record->name);
}

/* gator's "ARMv8_Cortex_A53_cnt0:0x08" and "CCI_400_ccnt", and the canonical "CCI_400:0x60". */
static int resolve_coded(struct planner *planner, const struct want *want, struct parts *parts,
                         struct error *err)
{
    const char *colon = strrchr(want->name, ':');
    struct configuration_entry entry = {.counter = want->name};
    struct want on_pmu = *want;

    if (colon) {
        entry.counter =
            arena_strndup(&planner->plan->arena, want->name, (size_t)(colon - want->name));
        entry.has_code = number_parse_u64(colon + 1, 10, &entry.code) ||
                         number_parse_u64(colon + 1, 16, &entry.code);
        if (!entry.has_code)
            return RESOLVE_UNKNOWN;
    }
    if (counter_is_slot(entry.counter)) {
        int rc = resolve_slot(planner, want, &entry, parts, err);

        if (rc != RESOLVE_UNKNOWN || why_unmeasurable(want->name, NULL))
            return rc;
        return error_set(err, ERROR_NOT_FOUND,
                         CANNOT_COUNT "this machine has no such PMU; `pmudb host` lists the PMUs",
                         want_label(want));
    }
    if (!colon || !text_starts_with_nocase(colon + 1, "0x"))
        return RESOLVE_UNKNOWN;
    on_pmu.name = entry.counter;
    on_pmu.terms = colon + 1;
    return resolve_terms(planner, &on_pmu, parts, err);
}

static int resolve_hardware(struct planner *planner, const struct want *want, struct error *err)
{
    static int (*const by_name[])(struct planner *, const struct want *, struct parts *,
                                  struct error *) = {resolve_generic, resolve_named, resolve_raw,
                                                     resolve_coded};
    struct parts parts = {0};
    int rc = want->terms ? resolve_terms(planner, want, &parts, err) : RESOLVE_UNKNOWN;

    for (size_t i = 0; !want->terms && rc == RESOLVE_UNKNOWN && i < COUNT_OF(by_name); i++)
        rc = by_name[i](planner, want, &parts, err);
    if (rc == RESOLVE_DONE && planner_admit(planner, want, &parts, err) < 0)
        rc = RESOLVE_FAILED;
    free(parts.items);
    return rc;
}

const char *why_unmeasurable(const char *name, const struct lookup_event *record)
{
    if (strcasestr(name, "mali"))
        return "pmudb cannot measure Mali GPU counters";
    if (text_starts_with_nocase(name, "atrace") || text_starts_with_nocase(name, "android"))
        return "pmudb cannot measure Android's atrace and thermal-state counters";
    if (text_starts_with_nocase(name, "arm_spe") || text_equal_nocase(name, "spe"))
        return "SPE yields a trace of samples, which pmudb cannot measure";
    if (text_equal_nocase(name, "Linux_power_cpu_idle") ||
        text_equal_nocase(name, "Linux_power_cpu") || text_equal_nocase(name, "Linux_net_drv"))
        return "it is obsolete: only gator's old kernel module could measure it";
    if (record && attributes_get(&record->attributes, "regex"))
        return "pmudb cannot measure a counter that is parsed from ftrace's text";
    if (record && record->has_code)
        return "no PMU of this machine has it";
    if (record)
        return "the catalogue has it, but pmudb cannot measure it";
    return NULL;
}

static int explain_missing_pmu(struct planner *planner, const struct want *want, struct error *err)
{
    const struct pmu_device *device = host_device(planner->plan->host, want->name);

    if (device && device->kind == PMU_DEVICE_TRACE)
        return error_set(err, ERROR_INPUT,
                         CANNOT_COUNT "%s yields a trace or needs a target, which pmudb cannot "
                                      "measure",
                         want_label(want), device->name);
    return error_set(
        err, ERROR_NOT_FOUND, CANNOT_COUNT "%s no PMU named '%s'; `pmudb host` lists the PMUs",
        want_label(want), device ? "the CPUs in scope have" : "this machine has", want->name);
}

/* For the name of some other hardware's event. */
static int explain_foreign(struct planner *planner, const struct want *want,
                           const struct lookup_pmu *owner, struct error *err)
{
    struct unit *unit = &planner->units[0];
    struct diagnosis diagnosis;

    if (owner->kind == PMU_CORE && !unit->device) {
        diagnose_no_pmu(planner->plan->host, &diagnosis);
        return diagnosis_error(&diagnosis, want_label(want), err);
    }
    return error_set(err, ERROR_NOT_FOUND,
                     CANNOT_COUNT "%s%s lacks this event, which %s has; `pmudb events host` lists "
                                  "what can be counted here",
                     want_label(want), unit_name(planner, unit),
                     planner->cluster_count > 1 ? ", like every core here," : "",
                     owner->core ? owner->core : owner->id);
}

static void suggest(struct planner *planner, const char *name, struct error *err)
{
    const struct lookup_pmu *core = unit_pmu(planner, &planner->units[0]);
    struct perf_name known;
    struct error miss = {0};

    for (size_t i = 0; perf_name_at(i, &known); i++)
        if (text_distance(known.canonical, name) <= 2)
            error_add_near(err, "%s", known.canonical);
    if (!lookup_counter(planner->lookup, name, &miss))
        for (int i = 0; i < miss.n_near; i++)
            if (!perf_name_find(miss.near[i], &known))
                error_add_near(err, "%s", miss.near[i]);
    if (core && !lookup_event(planner->lookup, core, name, &miss))
        for (int i = 0; i < miss.n_near; i++)
            error_add_near(err, "%s", miss.near[i]);
}

static int explain_unknown(struct planner *planner, const struct want *want, struct error *err)
{
    const char *why = why_unmeasurable(want->name, NULL);
    const struct lookup_pmu *owner;

    if (want->terms)
        return explain_missing_pmu(planner, want, err);
    if (!why && (owner = lookup_owner(planner->lookup, want->name, err)))
        return explain_foreign(planner, want, owner, err);
    if (!why)
        why = why_unmeasurable(want->name, planner_record(planner, want->name));
    if (why)
        return error_set(err, ERROR_INPUT, CANNOT_COUNT "%s", want_label(want), why);
    error_set(err, ERROR_NOT_FOUND,
              CANNOT_COUNT "unknown event; `pmudb events --search TEXT` finds events",
              want_label(want));
    suggest(planner, want->name, err);
    return -1;
}

/* "sched:sched_switch", or "kmem:kmalloc/arg=bytes_alloc/" for the sum of a field. */
static int resolve_spelt_tracepoint(struct planner *planner, const struct want *want,
                                    struct error *err)
{
    char *group = xstrndup(want->name, strcspn(want->name, ":"));
    bool is_tracepoint =
        want->name[strlen(group)] && !counter_is_slot(group) && !strcasestr(want->name, ":0x");
    struct perf_name known;
    bool is_modified = perf_name_find(group, &known);

    free(group);
    if (!is_tracepoint)
        return RESOLVE_UNKNOWN;
    if (is_modified)
        return error_set(err, ERROR_USAGE,
                         CANNOT_COUNT "its modifiers must be among u, k, h, I, G, H and D",
                         want_label(want));
    if (want->terms && !text_starts_with_nocase(want->terms, "arg="))
        return error_set(err, ERROR_USAGE, CANNOT_COUNT "a tracepoint's one term is arg=FIELD",
                         want_label(want));
    return resolve_tracepoint(planner, want, want->name,
                              want->terms ? want->terms + strlen("arg=") : NULL, NULL, err);
}

int planner_add(struct planner *planner, const struct want *want, struct error *err)
{
    int rc = want->terms ? RESOLVE_UNKNOWN : resolve_kernel(planner, want, err);

    if (rc == RESOLVE_UNKNOWN)
        rc = resolve_hardware(planner, want, err);
    if (rc == RESOLVE_UNKNOWN)
        rc = resolve_spelt_tracepoint(planner, want, err);
    if (rc == RESOLVE_UNKNOWN)
        return explain_unknown(planner, want, err);
    return rc == RESOLVE_DONE ? 0 : -1;
}
