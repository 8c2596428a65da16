/* From an id to a core, and the lists of cores. */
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
    const char *model = count_dashes(id) == 3
                            ? arena_strndup(&lookup->arena, id, (size_t)(strrchr(id, '-') - id))
                            : NULL;
    struct pmu_rows rows = {0};

    for (size_t i = 0; i < from->count; i++) {
        const struct pmu_row *row = from->items[i];

        if (!row->is_pattern || !row->cpuid ||
            (rows.count && rows.items[rows.count - 1]->catalog_id == row->catalog_id))
            continue;
        if (pattern_matches(row->cpuid, id) || (model && pattern_matches(row->cpuid, model)))
            ARENA_APPEND(&lookup->arena, &rows, row);
    }
    return rows.count ? pmu_from_rows(lookup, rows, NULL, id, -1) : NULL;
}

const struct lookup_pmu *core_by_id(struct lookup *lookup, const struct pmu_rows *from,
                                    const char *id, int revision)
{
    const char *pvr = pvr_normalise(&lookup->arena, id);
    const struct lookup_pmu *core = NULL;
    uint32_t cpuid;
    int own;

    if (cpuid_parse(id, &cpuid, &own))
        core = core_exactly(lookup, from, cpuid_format(&lookup->arena, cpuid),
                            own < 0 ? revision : own);
    else if (pvr || count_dashes(id) >= 2)
        core = core_by_pattern(lookup, from, pvr ? pvr : id);
    return core ? core : core_exactly(lookup, from, id, -1);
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
