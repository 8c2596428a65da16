/* Finds which PMUs have a hardware event, in each of its spellings. */
#include <string.h>

#include "catalog/perf_names.h"
#include "common/buffer.h"
#include "common/number.h"
#include "common/text.h"
#include "sampler/plan/planner.h"

/* "r08" or "0x08". */
static bool parse_raw(const char *text, uint64_t *code)
{
    if (text_starts_with_nocase(text, "r"))
        return number_parse_u64(text + 1, 16, code);
    return text_starts_with_nocase(text, "0x") && number_parse_u64(text, 16, code);
}

int resolve_generic(struct planner *planner, const struct want *want, struct parts *parts,
                    struct error *err)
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

int resolve_raw(struct planner *planner, const struct want *want, struct parts *parts,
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
static int resolve_on_unit(struct planner *planner, struct unit *unit, const struct want *want,
                           const char *name, struct parts *parts, struct error *err)
{
    const struct lookup_pmu *pmu = unit_pmu(planner, unit);
    const struct lookup_match *match = pmu ? lookup_event(planner->lookup, pmu, name, err) : NULL;
    int rc;

    /* The event is there, but the name lacks its option or fits several. */
    if (pmu && !match && err->kind == ERROR_INPUT)
        return error_prefix(err, "cannot count %s", want_label(want));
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

static int resolve_on_clusters(struct planner *planner, const struct want *want,
                               struct parts *parts, struct error *err)
{
    struct buffer lacking = {0};
    struct cpu_list cpus;
    int result = RESOLVE_UNKNOWN;

    for (size_t i = 0; i < planner->cluster_count && result != RESOLVE_FAILED; i++) {
        struct unit *unit = &planner->units[i];
        int rc;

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

int resolve_named(struct planner *planner, const struct want *want, struct parts *parts,
                  struct error *err)
{
    int result = resolve_on_clusters(planner, want, parts, err);

    /* Never both: a DSU shares mnemonics with its cores, and the two must not be added up. */
    if (result != RESOLVE_UNKNOWN)
        return result;
    for (size_t i = planner->cluster_count; i < planner->unit_count; i++) {
        int rc = resolve_on_unit(planner, &planner->units[i], want, want->name, parts, err);

        if (rc == RESOLVE_FAILED)
            return rc;
        result = rc == RESOLVE_DONE ? rc : result;
    }
    return result;
}

static int resolve_unit_terms(struct planner *planner, struct unit *unit, const struct want *want,
                              struct parts *parts, struct error *err)
{
    bool is_alias = unit->device && pmu_device_event(unit->device, want->terms);
    int rc = is_alias || strchr(want->terms, '=')
                 ? RESOLVE_UNKNOWN
                 : resolve_on_unit(planner, unit, want, want->terms, parts, err);
    uint64_t code;

    if (rc != RESOLVE_UNKNOWN)
        return rc;
    if (!is_alias && parse_raw(want->terms, &code))
        return encode_code(planner, unit, want, code, parts, err);
    return encode_terms(planner, unit, want, want->terms, parts, err);
}

int resolve_terms(struct planner *planner, const struct want *want, struct parts *parts,
                  struct error *err)
{
    int result = RESOLVE_UNKNOWN;

    for (struct unit *unit = planner->units; unit < planner->units + planner->unit_count; unit++) {
        if (!unit_is_named(planner, unit, want->name))
            continue;
        if (!*want->terms)
            return error_set(err, ERROR_USAGE, CANNOT_COUNT "no event stands between the slashes",
                             want_label(want));
        if (resolve_unit_terms(planner, unit, want, parts, err) < 0)
            return RESOLVE_FAILED;
        result = RESOLVE_DONE;
    }
    return result;
}
