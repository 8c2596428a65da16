/* Wish lists, of which we take what the machine has: a gator configuration, and the default set. */
#include <string.h>

#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

/* gator's stand-in PMU for a core that is not Arm's. Its codes are perf's generic ones. */
#define GENERIC_PREFIX "Perf_Hardware_"
#define NO_CODE "the slot is given no event code"

static const char *const default_files[] = {
    "Linux_cpu_user",        "Linux_cpu_system",  "Linux_meminfo_memused",
    "Linux_meminfo_memfree", "Linux_block_rq_rd", "Linux_block_rq_wr",
    "Linux_net_rx",          "Linux_net_tx",      "Linux_power_cpu_freq",
};
static const char *const default_software[] = {"context-switches", "cpu-migrations", "page-faults"};
static const char *const default_generic[] = {"cycles", "instructions", "branches",
                                              "branch-misses"};

bool counter_is_slot(const char *name)
{
    const char *last = strrchr(name, '_');

    if (!last || !text_starts_with_nocase(last, "_cnt"))
        return text_equal_nocase(last, "_ccnt");
    last += strlen("_cnt");
    return *last && !last[strspn(last, "0123456789")];
}

static int encode_entry(struct planner *planner, struct unit *unit, const struct want *want,
                        const struct lookup_match *match, struct parts *parts, struct error *err)
{
    int slots = unit_slots(planner, unit);

    slots = match->pmu->counters > slots ? match->pmu->counters : slots;
    if (slots > 0 && match->slot >= slots)
        return error_set(err, ERROR_INPUT, CANNOT_COUNT "%s has only %d counters", want_label(want),
                         unit_name(planner, unit), slots);
    if (match->event)
        return encode_match(planner, unit, want, match, parts, err);
    if (!match->has_code)
        return error_set(err, ERROR_INPUT, CANNOT_COUNT NO_CODE, want_label(want));
    return encode_code(planner, unit, want, match->code, parts, err);
}

/*
 * A PMU with several devices has slots for each: arm_dsu_1_cnt0. Gives the entry as the catalogue
 * names it, or with no counter if it is another device's.
 */
static struct configuration_entry entry_for_device(struct planner *planner, struct unit *unit,
                                                   const struct configuration_entry *entry)
{
    struct configuration_entry own = *entry;
    struct arena *arena = &planner->plan->arena;
    const char *suffix = strrchr(entry->counter, '_');
    const char *prefix = arena_strndup(arena, entry->counter, (size_t)(suffix - entry->counter));
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    struct error miss;

    if (unit->cluster || !strchr(pmu->id, '%'))
        return own;
    if (text_equal_nocase(prefix, unit->device->name))
        own.counter = arena_printf(arena, "%s%s", pmu->counter_set, suffix);
    else if (lookup_device(planner->lookup, prefix, NULL, NULL, &miss))
        own.counter = NULL;
    return own;
}

static int resolve_slot_on(struct planner *planner, struct unit *unit, const struct want *want,
                           const struct configuration_entry *entry, struct parts *parts,
                           struct error *err)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    const struct lookup_match *match;
    struct configuration_entry own;
    int rc;

    if (unit->cluster && planner->plan->host->arch != HOST_ARCH_ARM &&
        text_starts_with_nocase(entry->counter, GENERIC_PREFIX)) {
        if (!entry->has_code && !strcasestr(entry->counter, "_ccnt"))
            return error_set(err, ERROR_INPUT, CANNOT_COUNT NO_CODE, want_label(want));
        rc = encode_generic(planner, unit, want, PERF_TYPE_HARDWARE,
                            entry->has_code ? entry->code : PERF_COUNT_HW_CPU_CYCLES, parts, err);
        return rc < 0 ? RESOLVE_FAILED : RESOLVE_DONE;
    }
    if (!pmu)
        return RESOLVE_UNKNOWN;
    own = entry_for_device(planner, unit, entry);
    match = own.counter ? lookup_entry(planner->lookup, pmu, &own, err) : NULL;
    if (!match && own.counter)
        planner_note_miss(planner, err);
    if (!match || !match->pmu)
        return RESOLVE_UNKNOWN;
    return encode_entry(planner, unit, want, match, parts, err) < 0 ? RESOLVE_FAILED : RESOLVE_DONE;
}

int resolve_slot(struct planner *planner, const struct want *want,
                 const struct configuration_entry *entry, struct parts *parts, struct error *err)
{
    int result = RESOLVE_UNKNOWN;

    for (struct unit *unit = planner->units; unit < planner->units + planner->unit_count; unit++) {
        int rc = resolve_slot_on(planner, unit, want, entry, parts, err);

        if (rc == RESOLVE_FAILED)
            return rc;
        result = rc == RESOLVE_DONE ? rc : result;
    }
    return result;
}

/* message is an error's, or NULL for other hardware. */
static void omit(struct plan *plan, const char *counter, const char *message)
{
    const char *colon =
        message && text_starts_with(message, "cannot count ") ? strstr(message, ": ") : NULL;
    const char *reason = colon ? colon + strlen(": ") : message;

    *ARRAY_PUSH(plan->omissions, plan->omission_count) = (struct plan_omission){
        arena_strdup(&plan->arena, counter),
        text_equal(reason, OTHER_HARDWARE) ? NULL : arena_strdup(&plan->arena, reason),
    };
}

static bool add_if_possible(struct planner *planner, const struct want *want)
{
    struct error err;

    if (planner_add(planner, want, &err) == 0)
        return true;
    omit(planner->plan, want->name, err.message);
    return false;
}

/* A slot's name says nothing of its event, so its series go by the event's canonical name. */
static bool add_slot(struct planner *planner, const struct configuration_entry *entry,
                     const struct unit *only)
{
    struct want want = {
        .name = entry->counter, .by_default = only, .cpus = only ? &only->cpus : NULL};
    struct parts parts = {0};
    struct error err;
    int rc = resolve_slot(planner, &want, entry, &parts, &err);

    if (rc == RESOLVE_DONE && planner_admit(planner, &want, &parts, &err) < 0)
        rc = RESOLVE_FAILED;
    if (rc == RESOLVE_FAILED)
        omit(planner->plan, only && parts.items ? parts.items[0].series.event : entry->counter,
             err.message);
    else if (rc == RESOLVE_UNKNOWN)
        omit(planner->plan, entry->counter, why_unmeasurable(entry->counter, NULL));
    free(parts.items);
    return rc == RESOLVE_DONE;
}

void planner_add_configuration(struct planner *planner, const struct configuration *configuration)
{
    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];
        struct want want = {.label = entry->counter, .name = entry->counter};
        bool added;

        if (!entry->counter)
            continue;
        /* Someone else's configuration and catalogue could otherwise have any file read. */
        if (text_starts_with_nocase(entry->counter, "filesystem_")) {
            omit(planner->plan, entry->counter, "it reads a file, so it must be named with -e");
            continue;
        }
        added = counter_is_slot(entry->counter) ? add_slot(planner, entry, NULL)
                                                : add_if_possible(planner, &want);
        if (added && entry->count > 0)
            reporter_warn(planner->plan->reporter,
                          "%s has a `count`, which asks for event-based sampling; the event is "
                          "counted, not sampled",
                          entry->counter);
    }
    for (size_t i = 0; i < configuration->elements.count; i++)
        if (text_equal(configuration->elements.items[i]->name, "spe"))
            omit(planner->plan, "<spe>", why_unmeasurable("spe", NULL));
}

static bool add_default(struct planner *planner, const char *name, const struct cpu_list *cpus)
{
    struct want want = {.label = name, .name = name, .cpus = cpus, .by_default = true};

    return add_if_possible(planner, &want);
}

static void add_default_hardware(struct planner *planner, struct unit *unit)
{
    const struct lookup_pmu *core = unit_pmu(planner, unit);
    const struct configuration *configuration = NULL;
    struct error err;
    bool has_slots = false;

    if (core && !(configuration = lookup_configuration(planner->lookup, core, NULL, &err)))
        planner_note_miss(planner, &err);
    for (size_t i = 0; configuration && i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];

        if (entry->counter && counter_is_slot(entry->counter)) {
            add_slot(planner, entry, unit);
            has_slots = true;
        }
    }
    for (size_t i = 0; !has_slots && i < COUNT_OF(default_generic); i++)
        add_default(planner, default_generic[i], &unit->cpus);
}

void planner_add_defaults(struct planner *planner)
{
    struct plan *plan = planner->plan;
    bool is_machine = plan->scope.kind == SCOPE_MACHINE || plan->scope.kind == SCOPE_CPUS;
    bool has_pmu = false;
    struct diagnosis diagnosis;

    for (size_t i = 0; is_machine && i < COUNT_OF(default_files); i++)
        add_default(planner, default_files[i], NULL);
    if (!is_machine)
        add_default(planner, "task-clock", NULL);
    for (size_t i = 0; i < COUNT_OF(default_software); i++)
        add_default(planner, default_software[i], NULL);
    if (is_machine && plan->event_count == 0)
        add_default(planner, "Linux_sched_switch", NULL);
    for (size_t i = 0; i < planner->cluster_count; i++) {
        if (planner->units[i].device) {
            add_default_hardware(planner, &planner->units[i]);
            has_pmu = true;
        }
    }
    if (!has_pmu) {
        diagnose_no_pmu(plan->host, &diagnosis);
        omit(plan, "hardware events", diagnosis.cause);
    }
}
