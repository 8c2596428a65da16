/* gator's slots, each a PMU's counter with the code of the event to put in it. */
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/plan/internal.h"

/* gator's stand-in PMU for a core that is not Arm's. Its codes are perf's generic ones. */
#define GENERIC_PREFIX "Perf_Hardware_"
#define NO_CODE "the slot is given no event code"

static int encode_entry(struct planner *planner, struct pmu_unit *unit, const struct want *want,
                        const struct lookup_match *match, struct parts *parts, struct error *err)
{
    int slots = unit_slots(planner, unit);

    slots = match->pmu->counters > slots ? match->pmu->counters : slots;
    if (slots > 0 && match->slot >= slots)
        return error_set(err, ERROR_INPUT, "%s has only %d counters", unit_name(planner, unit),
                         slots);
    if (match->event)
        return encode_match(planner, unit, want, match, parts, err);
    if (!match->has_code)
        return error_set(err, ERROR_INPUT, NO_CODE);
    return encode_code(planner, unit, want, match->code, parts, err);
}

/*
 * A PMU with several devices has slots for each: arm_dsu_1_cnt0. Gives the entry as the catalogue
 * names it, or with no counter if it is another device's.
 */
static struct configuration_entry entry_for_device(struct planner *planner, struct pmu_unit *unit,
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

static enum resolution resolve_slot_on(struct planner *planner, struct pmu_unit *unit,
                                       const struct want *want,
                                       const struct configuration_entry *entry, struct parts *parts,
                                       struct error *err)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    const struct lookup_match *match;
    struct configuration_entry own;
    int rc;

    if (unit->cluster && planner->plan->host->arch != HOST_ARCH_ARM &&
        text_starts_with_nocase(entry->counter, GENERIC_PREFIX)) {
        if (!entry->has_code &&
            !counter_name_parse(&planner->plan->arena, entry->counter).is_cycles)
            return error_set(err, ERROR_INPUT, NO_CODE);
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

enum resolution resolve_slot(struct planner *planner, const struct want *want,
                             const struct configuration_entry *entry, struct parts *parts,
                             struct error *err)
{
    enum resolution result = RESOLVE_UNKNOWN;

    for (struct pmu_unit *unit = planner->units; unit < planner->units + planner->unit_count;
         unit++) {
        enum resolution rc = resolve_slot_on(planner, unit, want, entry, parts, err);

        if (rc == RESOLVE_FAILED)
            return rc;
        result = rc == RESOLVE_DONE ? rc : result;
    }
    return result;
}

/* gator's "ARMv8_Cortex_A53_cnt0:0x08" and "CCI_400_ccnt", and the canonical "CCI_400:0x60". */
enum resolution resolve_coded(struct planner *planner, const struct want *want, struct parts *parts,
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
        enum resolution rc = resolve_slot(planner, want, &entry, parts, err);

        if (rc != RESOLVE_UNKNOWN || why_unmeasurable(want->name))
            return rc;
        return error_set(err, ERROR_NOT_FOUND,
                         "this machine has no such PMU; `pmudb host` lists the PMUs");
    }
    if (!colon || !text_starts_with_nocase(colon + 1, "0x"))
        return RESOLVE_UNKNOWN;
    on_pmu.name = entry.counter;
    on_pmu.terms = colon + 1;
    return resolve_terms(planner, &on_pmu, parts, err);
}
