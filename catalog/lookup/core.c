/* From any spelling of a CPUID to a core. */
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

/* Whether a describes the revision better than b: the last that has begun, else the first. */
static bool fits_better(const struct pmu_row *a, const struct pmu_row *b, int revision)
{
    bool a_begun = revision < 0 || a->min_revision <= revision;
    bool b_begun = revision < 0 || b->min_revision <= revision;

    if (a_begun != b_begun)
        return a_begun;
    return a_begun ? a->min_revision > b->min_revision : a->min_revision < b->min_revision;
}

static bool is_superseded(const struct pmu_rows *rows, const struct pmu_row *row, int revision)
{
    for (size_t i = 0; row->min_revision >= 0 && i < rows->count; i++) {
        const struct pmu_row *other = rows->items[i];

        if (other->catalog_id == row->catalog_id && other->min_revision >= 0 &&
            fits_better(other, row, revision))
            return true;
    }
    return false;
}

struct pmu_rows core_rows(struct lookup *lookup, const struct pmu_rows *from, const char *cpuid,
                          int revision)
{
    struct pmu_rows all = {0};
    struct pmu_rows fitting = {0};

    for (size_t i = 0; i < from->count; i++)
        if (from->items[i]->kind == PMU_CORE && text_equal(from->items[i]->cpuid, cpuid))
            ARENA_APPEND(&lookup->arena, &all, from->items[i]);
    for (size_t i = 0; i < all.count; i++)
        if (!is_superseded(&all, all.items[i], revision))
            ARENA_APPEND(&lookup->arena, &fitting, all.items[i]);
    return fitting;
}

static const struct lookup_pmu *core_exactly(struct lookup *lookup, const struct pmu_rows *from,
                                             const char *cpuid, int revision)
{
    struct pmu_rows rows = core_rows(lookup, from, cpuid, revision);

    return rows.count ? pmu_from_rows(lookup, rows, NULL, cpuid, revision) : NULL;
}

static size_t count_dashes(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text == '-';
    return count;
}

/* Each catalogue's first matching pattern. Most leave out an x86 id's last part, the stepping. */
static const struct lookup_pmu *core_by_pattern(struct lookup *lookup, const struct pmu_rows *from,
                                                const char *id)
{
    size_t dashes = count_dashes(id);
    const char *model =
        dashes == 3 ? arena_strndup(&lookup->arena, id, (size_t)(strrchr(id, '-') - id)) : NULL;
    struct pmu_rows rows = {0};

    for (size_t i = 0; dashes >= 2 && i < from->count; i++) {
        const struct pmu_row *row = from->items[i];

        if (!row->is_pattern || !row->cpuid ||
            (rows.count && rows.items[rows.count - 1]->catalog_id == row->catalog_id))
            continue;
        if (pattern_matches(row->cpuid, id) || (model && pattern_matches(row->cpuid, model)))
            ARENA_APPEND(&lookup->arena, &rows, row);
    }
    return rows.count ? pmu_from_rows(lookup, rows, NULL, id, -1) : NULL;
}

/* 0 if the name is not the row's. A stated name beats a folder's, and a core's name a PMU's id. */
static int name_score(const struct pmu_row *row, const char *name, const char *key)
{
    int score = 0;

    if (row->kind != PMU_CORE || !row->cpuid)
        return 0;
    if (name_is_like(row->core, name))
        score = 2;
    else if (name_is_like(row->name_key, key))
        score = 1;
    return score && row->is_stated ? score + 2 : score;
}

static int compare_descending(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

static const struct lookup_pmu *core_by_name(struct lookup *lookup, const struct pmu_rows *from,
                                             const char *name)
{
    const char *key = counter_key(&lookup->arena, name);
    ARENA_LIST(const char) cpuids = {0};
    int best = 1;

    for (size_t i = 0; i < from->count; i++) {
        int score = name_score(from->items[i], name, key);

        if (score > best) {
            best = score;
            cpuids.count = 0;
        }
        if (score == best)
            ARENA_APPEND(&lookup->arena, &cpuids, from->items[i]->cpuid);
    }
    if (cpuids.count == 0)
        return NULL;
    qsort((void *)cpuids.items, cpuids.count, sizeof(*cpuids.items), compare_descending);

    struct lookup_pmu *core = LOOKUP_NEW(lookup, struct lookup_pmu);

    /* A copy, since the others belong to this spelling and not to the core. */
    *core = *core_exactly(lookup, from, cpuids.items[0], -1);
    for (size_t i = 1; i < cpuids.count; i++)
        if (strcmp(cpuids.items[i], cpuids.items[i - 1]) != 0)
            ARENA_APPEND(&lookup->arena, &core->others, cpuids.items[i]);
    return core;
}

static const struct lookup_pmu *find_core(struct lookup *lookup, const struct pmu_rows *from,
                                          const char *text)
{
    const struct lookup_pmu *core = NULL;
    uint32_t cpuid;
    int revision;

    if (cpuid_parse(text, &cpuid, &revision))
        core = core_exactly(lookup, from, cpuid_format(&lookup->arena, cpuid), revision);
    core = core ? core : core_by_pattern(lookup, from, text);
    core = core ? core : core_exactly(lookup, from, text, -1);
    return core ? core : core_by_name(lookup, from, text);
}

/* Near numbers are the same maker's nearest parts, or the same part from another maker. */
static void offer_number(struct near *near, const struct pmu_row *row, uint32_t wanted)
{
    uint32_t cpuid;
    int revision;

    if (row->is_pattern || !cpuid_parse(row->cpuid, &cpuid, &revision))
        return;
    if ((cpuid & 0xfff) == (wanted & 0xfff))
        near_add(near, 0, row->cpuid, row->core);
    else if (cpuid >> 12 == wanted >> 12)
        near_add(near, cpuid > wanted ? cpuid - wanted : wanted - cpuid, row->cpuid, row->core);
    else
        near_offer(near, row->cpuid, row->core);
}

static void explain_miss(struct lookup *lookup, const char *text, struct error *err)
{
    struct near near = {.wanted = text};
    uint32_t cpuid;
    int revision;
    bool is_number = cpuid_parse(text, &cpuid, &revision);
    bool has_patterns = false;

    for (size_t i = 0; i < lookup->visible.count; i++) {
        const struct pmu_row *row = lookup->visible.items[i];

        if (row->kind != PMU_CORE || !row->cpuid)
            continue;
        has_patterns |= row->is_pattern;
        near_offer(&near, row->core, row->cpuid);
        if (is_number)
            offer_number(&near, row, cpuid);
        else if (row->is_pattern)
            near_offer(&near, row->cpuid, row->core);
    }

    const char *hint = "";

    if (is_number && revision >= 0)
        hint = arena_printf(&lookup->arena, " (cpuid %s)", cpuid_format(&lookup->arena, cpuid));
    else if (!has_patterns && count_dashes(text) >= 2 && near.count == 0)
        hint = "; for x86 and RISC-V, import Linux's tools/perf/pmu-events";
    if (lookup->catalog)
        error_format(err, ERROR_NOT_FOUND, "catalogue '%s' has no core '%s'%s", lookup->catalog,
                     text, hint);
    else
        error_format(err, ERROR_NOT_FOUND, "no catalogue has the core '%s'%s", text, hint);
    near_report(&near, err);
}

const struct lookup_pmu *lookup_core(struct lookup *lookup, const char *cpuid, struct error *err)
{
    const char *text = text_trim(arena_strdup(&lookup->arena, cpuid));
    const struct lookup_pmu *core = find_core(lookup, &lookup->visible, text);

    if (core)
        return core;
    core = lookup->catalog ? find_core(lookup, &lookup->rows, text) : NULL;

    int usable = core ? pmu_may_borrow(lookup, core, err) : 0;

    if (usable == 0)
        explain_miss(lookup, text, err);
    return usable > 0 ? core : NULL;
}

static int compare_cpuids(const void *a, const void *b)
{
    return strcmp((*(const struct pmu_row *const *)a)->cpuid,
                  (*(const struct pmu_row *const *)b)->cpuid);
}

const struct lookup_pmus *lookup_cores(struct lookup *lookup)
{
    struct lookup_pmus *cores = LOOKUP_NEW(lookup, struct lookup_pmus);
    struct pmu_rows rows = {0};

    for (size_t i = 0; i < lookup->visible.count; i++)
        if (lookup->visible.items[i]->kind == PMU_CORE && lookup->visible.items[i]->cpuid)
            ARENA_APPEND(&lookup->arena, &rows, lookup->visible.items[i]);
    if (rows.count > 0)
        qsort((void *)rows.items, rows.count, sizeof(void *), compare_cpuids);
    for (size_t i = 0; i < rows.count; i++)
        if (i == 0 || strcmp(rows.items[i]->cpuid, rows.items[i - 1]->cpuid) != 0)
            ARENA_APPEND(&lookup->arena, cores,
                         core_exactly(lookup, &lookup->visible, rows.items[i]->cpuid, -1));
    return cores;
}

const struct lookup_pmus *lookup_cores_without_cpuid(struct lookup *lookup)
{
    struct lookup_pmus *cores = LOOKUP_NEW(lookup, struct lookup_pmus);

    for (size_t i = 0; i < lookup->visible.count; i++) {
        const struct pmu_row *row = lookup->visible.items[i];
        struct pmu_rows alone = {.items = &lookup->visible.items[i], .count = 1};

        if (row->kind == PMU_CORE && !row->cpuid && row->name)
            ARENA_APPEND(&lookup->arena, cores, pmu_from_rows(lookup, alone, row, NULL, -1));
    }
    return cores;
}

struct lookup_cpuids lookup_cpuids(struct lookup *lookup, const struct lookup_pmu *pmu)
{
    const struct pmu_rows *rows = lookup->visible.count ? &lookup->visible : &lookup->rows;
    struct lookup_cpuids cpuids = {0};
    struct map seen = {0};

    for (size_t i = 0; i < rows->count; i++) {
        const struct pmu_row *row = rows->items[i];

        if (!row->cpuid || !text_equal_nocase(row->name, pmu->id) ||
            map_get(&seen, row->cpuid, strlen(row->cpuid)))
            continue;

        struct lookup_cpuid *cpuid = LOOKUP_NEW(lookup, struct lookup_cpuid);

        *cpuid = (struct lookup_cpuid){row->cpuid, row->core};
        *map_slot(&seen, row->cpuid, strlen(row->cpuid)) = cpuid;
        ARENA_APPEND(&lookup->arena, &cpuids, cpuid);
    }
    map_free(&seen);
    return cpuids;
}
