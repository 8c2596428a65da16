/* Finds which PMUs have a hardware event, in each of its spellings. */
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

/* "r08" or "0x08". */
static bool parse_raw(const char *text, uint64_t *code)
{
    if (text_starts_with_nocase(text, "r"))
        return number_parse_u64(text + 1, 16, code);
    return text_starts_with_nocase(text, "0x") && number_parse_u64(text, 16, code);
}

enum resolution resolve_generic(struct planner *planner, const struct want *want,
                                struct parts *parts, struct error *err)
{
    struct perf_name known;

    if (!perf_name_find(want->name, &known))
        return RESOLVE_UNKNOWN;
    for (size_t i = 0; i < planner->cluster_count; i++)
        if (encode_generic(planner, &planner->units[i], want, known.type, known.config, parts,
                           err) < 0)
            return RESOLVE_FAILED;
    return RESOLVE_DONE;
}

enum resolution resolve_raw(struct planner *planner, const struct want *want, struct parts *parts,
                            struct error *err)
{
    uint64_t code;

    if (!parse_raw(want->name, &code))
        return RESOLVE_UNKNOWN;
    for (size_t i = 0; i < planner->cluster_count; i++)
        if (encode_code(planner, &planner->units[i], want, code, parts, err) < 0)
            return RESOLVE_FAILED;
    return RESOLVE_DONE;
}

/* By the catalogue's name, else by the kernel's. */
static enum resolution resolve_on_unit(struct planner *planner, struct pmu_unit *unit,
                                       const struct want *want, const char *name,
                                       struct parts *parts, struct error *err)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    const struct lookup_match *match = pmu ? lookup_event(planner->lookup, pmu, name, err) : NULL;
    int rc;

    /* The event is there, but the name lacks its option or fits several. */
    if (pmu && !match && err->kind == ERROR_INPUT)
        return RESOLVE_FAILED;
    if (pmu && !match)
        planner_note_miss(planner, err);
    if (match)
        rc = encode_match(planner, unit, want, match, parts, err);
    else if (unit->device && pmu_device_event(unit->device, name))
        rc = encode_terms(planner, unit, want, name, parts, err);
    else
        return RESOLVE_UNKNOWN;
    return rc < 0 ? RESOLVE_FAILED : RESOLVE_DONE;
}

static enum resolution resolve_on_clusters(struct planner *planner, const struct want *want,
                                           struct parts *parts, struct error *err)
{
    struct buffer lacking = {0};
    struct cpu_list cpus;
    enum resolution result = RESOLVE_UNKNOWN;

    for (size_t i = 0; i < planner->cluster_count && result != RESOLVE_FAILED; i++) {
        struct pmu_unit *unit = &planner->units[i];
        enum resolution rc;

        if (!unit_cpus(unit, want, &cpus))
            continue;
        rc = resolve_on_unit(planner, unit, want, want->name, parts, err);
        if (rc == RESOLVE_UNKNOWN)
            buffer_printf(&lacking, "%s%s", lacking.length ? " and " : "",
                          unit_name(planner, unit));
        else
            result = rc;
    }
    if (result == RESOLVE_DONE && lacking.length && !counter_is_slot(want->name))
        reporter_warn(planner->plan->reporter, "%s is not counted on %s, which lacks it",
                      want_label(want), lacking.data);
    buffer_free(&lacking);
    return result;
}

enum resolution resolve_named(struct planner *planner, const struct want *want, struct parts *parts,
                              struct error *err)
{
    enum resolution result = resolve_on_clusters(planner, want, parts, err);

    /* Never both: a DSU shares mnemonics with its cores, and the two must not be added up. */
    if (result != RESOLVE_UNKNOWN)
        return result;
    for (size_t i = planner->cluster_count; i < planner->unit_count; i++) {
        enum resolution rc =
            resolve_on_unit(planner, &planner->units[i], want, want->name, parts, err);

        if (rc == RESOLVE_FAILED)
            return rc;
        result = rc == RESOLVE_DONE ? rc : result;
    }
    return result;
}

/* The terms of the unit's catalogue event of that name, with more laid over them; else NULL. */
static const char *modified_terms(struct planner *planner, struct pmu_unit *unit, const char *name,
                                  const char *more)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    struct arena *arena = &planner->plan->arena;
    struct error miss;
    const struct lookup_match *match = pmu ? lookup_event(planner->lookup, pmu, name, &miss) : NULL;

    if (!match || match->option || !match->event->terms)
        return NULL;
    return arena_printf(arena, "%s,%s", match->event->terms, more);
}

/* Intel's metrics have "cpu/UOPS_ISSUED.ANY,cmask=1/", whose event the kernel has no name for. */
static const char *spell_out(struct planner *planner, struct pmu_unit *unit, const char *terms)
{
    const char *comma = strchr(terms, ',');
    const char *first =
        comma ? arena_strndup(&planner->plan->arena, terms, (size_t)(comma - terms)) : NULL;
    const char *spelt = NULL;

    if (first && !strchr(first, '=') && !(unit->device && pmu_device_event(unit->device, first)))
        spelt = modified_terms(planner, unit, first, comma + 1);
    return spelt ? spelt : terms;
}

static int resolve_unit_terms(struct planner *planner, struct pmu_unit *unit,
                              const struct want *want, struct parts *parts, struct error *err)
{
    bool is_alias = unit->device && pmu_device_event(unit->device, want->terms);
    struct perf_name known;
    uint64_t code;

    /* perf's names go first, as they do on their own: a catalogue calls BUS_CYCLES "Cycles" too. */
    if (!is_alias && unit->cluster && perf_name_find(want->terms, &known) &&
        known.type != PERF_TYPE_SOFTWARE)
        return encode_generic(planner, unit, want, known.type, known.config, parts, err);
    if (!is_alias && !strchr(want->terms, '=')) {
        enum resolution rc = resolve_on_unit(planner, unit, want, want->terms, parts, err);

        if (rc != RESOLVE_UNKNOWN)
            return rc == RESOLVE_DONE ? 0 : -1;
    }
    if (!is_alias && parse_raw(want->terms, &code))
        return encode_code(planner, unit, want, code, parts, err);
    return encode_terms(planner, unit, want, spell_out(planner, unit, want->terms), parts, err);
}

/* "EVENT/cmask=1/", on each PMU that has the event. */
static enum resolution resolve_modified(struct planner *planner, const struct want *want,
                                        struct parts *parts, struct error *err)
{
    enum resolution result = RESOLVE_UNKNOWN;

    for (struct pmu_unit *unit = planner->units; unit < planner->units + planner->unit_count;
         unit++) {
        const char *terms = modified_terms(planner, unit, want->name, want->terms);

        if (terms && encode_terms(planner, unit, want, terms, parts, err) < 0)
            return RESOLVE_FAILED;
        result = terms ? RESOLVE_DONE : result;
    }
    return result;
}

static enum resolution resolve_pmu_terms(struct planner *planner, const struct want *want,
                                         struct parts *parts, struct error *err)
{
    enum resolution result = RESOLVE_UNKNOWN;

    for (struct pmu_unit *unit = planner->units; unit < planner->units + planner->unit_count;
         unit++) {
        if (!unit_is_named(planner, unit, want->name))
            continue;
        if (!*want->terms)
            return error_set(err, ERROR_USAGE, "no event stands between the slashes");
        if (resolve_unit_terms(planner, unit, want, parts, err) < 0)
            return RESOLVE_FAILED;
        result = RESOLVE_DONE;
    }
    return result == RESOLVE_UNKNOWN ? resolve_modified(planner, want, parts, err) : result;
}

/* The value of perf's term cpu=: a core PMU's name, or CPUs. */
static int find_term_cpus(const struct planner *planner, const char *value, struct cpu_list *cpus,
                          struct error *err)
{
    const struct pmu_device *device = host_device(planner->plan->host, value);

    if (device && device->kind == PMU_DEVICE_CORE)
        *cpus = device->cpus;
    else if (!cpu_list_parse(cpus, value) || !*value)
        return error_set(err, ERROR_INPUT, "cpu=%s is neither a core PMU here nor a range of CPUs",
                         value);
    return 0;
}

enum resolution resolve_terms(struct planner *planner, const struct want *want, struct parts *parts,
                              struct error *err)
{
    struct arena *arena = &planner->plan->arena;
    const char *term = strcasestr(want->terms, ",cpu=");
    struct want narrowed = *want;
    struct cpu_list cpus;

    if (!term)
        return resolve_pmu_terms(planner, want, parts, err);

    const char *value = term + strlen(",cpu="), *rest = value + strcspn(value, ",");

    value = arena_strndup(arena, value, (size_t)(rest - value));
    if (find_term_cpus(planner, value, &cpus, err) < 0)
        return RESOLVE_FAILED;
    if (want->cpus)
        cpu_list_intersect(&cpus, want->cpus);
    narrowed.cpus = &cpus;
    narrowed.terms = arena_printf(arena, "%.*s%s", (int)(term - want->terms), want->terms, rest);

    enum resolution rc = resolve_pmu_terms(planner, &narrowed, parts, err);

    for (size_t i = 0; rc == RESOLVE_DONE && i < parts->count; i++) {
        if (parts->items[i].origin == ORIGIN_UNCORE)
            return error_set(err, ERROR_INPUT, "an uncore PMU takes no cpu= term");
        /* So that no formula takes the count of some CPUs for that of all. */
        parts->items[i].series.event = arena_printf(arena, "%s/%s/", want->name, want->terms);
    }
    return rc;
}
