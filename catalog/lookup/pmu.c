/* PMUs by id, by the prefix of their slots, and by the name of their device. */
#include <string.h>

#include "catalog/lookup/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

/* How well a name fits a row, from worst to best. */
enum row_fit {
    FIT_NONE,
    FIT_CORE_NAME,
    FIT_DEVICE,
    FIT_SHARED_STEM,
    FIT_STEM,
    FIT_ID_KEY,
    FIT_ID
};

static bool is_device(struct lookup *lookup, const struct pmu_row *row, const char *device)
{
    if (row->kind == PMU_CORE)
        return false;
    if (!row->device)
        return row->name && device_matches(row->name, device);
    return device_matches(row->device, device) ||
           device_matches(arena_printf(&lookup->arena, "%s_%%d", row->device), device);
}

static enum row_fit name_fit(struct lookup *lookup, const struct pmu_row *row, const char *name,
                             const char *key)
{
    if (text_equal_nocase(row->name, name))
        return FIT_ID;
    if (text_equal(row->name_key, key))
        return FIT_ID_KEY;
    if (text_equal(row->set_key, key))
        return row->owns_stem ? FIT_STEM : FIT_SHARED_STEM;
    if (is_device(lookup, row, name))
        return FIT_DEVICE;
    return name_is_like(row->core, name) ? FIT_CORE_NAME : FIT_NONE;
}

bool pmu_has_prefix(struct lookup *lookup, const struct lookup_pmu *pmu, const char *prefix)
{
    const char *key = counter_key(&lookup->arena, prefix);

    for (size_t i = 0; i < pmu->links->rows.count; i++) {
        const struct pmu_row *row = pmu->links->rows.items[i];
        enum row_fit fit = name_fit(lookup, row, prefix, key);

        /* A folder's name may be another core's: Linux files 0x41d83 under neoverse-v3. */
        if (!row->is_stated && pmu->links->identity->is_stated)
            continue;
        if (fit >= FIT_STEM || fit == FIT_DEVICE)
            return true;
    }
    return false;
}

/* An uncore PMU is the same one in every catalogue that gives it that id. */
static const struct lookup_pmu *uncore_of_row(struct lookup *lookup, const struct pmu_rows *from,
                                              const struct pmu_row *row)
{
    struct pmu_rows rows = {0};

    for (size_t i = 0; i < from->count; i++) {
        const struct pmu_row *other = from->items[i];

        if (other == row || (other->kind != PMU_CORE && row->name_key &&
                             text_equal(other->name_key, row->name_key)))
            ARENA_APPEND(&lookup->arena, &rows, other);
    }
    return pmu_from_rows(lookup, rows, NULL, NULL, -1);
}

static const struct lookup_pmu *pmu_of_row(struct lookup *lookup, const struct pmu_rows *from,
                                           const struct pmu_row *row)
{
    struct pmu_rows rows = {0};

    if (row->kind != PMU_CORE)
        return uncore_of_row(lookup, from, row);
    if (row->cpuid)
        rows = core_rows(lookup, from, row->cpuid, row->min_revision);
    else
        ARENA_APPEND(&lookup->arena, &rows, row);
    return pmu_from_rows(lookup, rows, row, row->cpuid, row->min_revision);
}

const struct lookup_pmu *lookup_pmu_of_row(struct lookup *lookup, int64_t row)
{
    for (size_t i = 0; i < lookup->rows.count; i++)
        if (lookup->rows.items[i]->id == row)
            return pmu_of_row(lookup, &lookup->rows, lookup->rows.items[i]);
    return NULL;
}

static bool is_preferred(const struct pmu_row *row, const struct pmu_row *best)
{
    if (row->is_stated != best->is_stated)
        return row->is_stated;
    if (row->catalog_id != best->catalog_id || !row->cpuid || !best->cpuid)
        return false;

    int order = strcmp(row->cpuid, best->cpuid);

    return order > 0 || (order == 0 && row->min_revision > best->min_revision);
}

static const struct lookup_pmu *find_pmu(struct lookup *lookup, const struct pmu_rows *from,
                                         const char *id)
{
    const char *key = counter_key(&lookup->arena, id);
    const struct pmu_row *best = NULL;
    enum row_fit best_fit = FIT_NONE;

    for (size_t i = 0; i < from->count; i++) {
        enum row_fit fit = name_fit(lookup, from->items[i], id, key);

        if (fit > best_fit || (best && fit == best_fit && is_preferred(from->items[i], best))) {
            best = from->items[i];
            best_fit = fit;
        }
    }
    return best ? pmu_of_row(lookup, from, best) : NULL;
}

/* A stand-in for a counter set that no PMU claims, such as a GPU's. */
static const struct lookup_pmu *pmu_from_set(struct lookup *lookup, const char *stem,
                                             struct error *err)
{
    const char *key = counter_key(&lookup->arena, stem);
    struct pmu_rows rows = {0};

    for (size_t i = 0; i < lookup->pmus.count; i++) {
        const struct pmu_row *made = lookup->pmus.items[i]->links->identity;

        if (made->id == 0 && text_equal(made->set_key, key))
            return lookup->pmus.items[i];
    }

    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT c.name, coalesce(s.count, (SELECT count(*) FROM counter_slot"
                    "  WHERE counter_set = s.id))"
                    " FROM counter_set s JOIN catalog c ON c.id = s.catalog"
                    " WHERE set_key = ?1 AND ?2 IN (0, c.id) ORDER BY recency DESC LIMIT 1",
                    "sl", key, lookup->catalog_id);

    while (scan_next(&scan)) {
        struct pmu_row *row = LOOKUP_NEW(lookup, struct pmu_row);

        row->kind = PMU_UNCORE;
        row->name = row->counter_set = arena_strdup(&lookup->arena, stem);
        row->name_key = row->set_key = key;
        row->catalog = scan_text(&scan);
        row->counters = scan_int(&scan);
        ARENA_APPEND(&lookup->arena, &rows, row);
    }
    if (scan.status == 0 && rows.count == 0)
        error_format(err, ERROR_NOT_FOUND, "there is no PMU '%s'", stem);
    return scan.status == 0 && rows.count ? pmu_from_rows(lookup, rows, NULL, NULL, -1) : NULL;
}

const struct lookup_pmu *lookup_pmu(struct lookup *lookup, const char *id, struct error *err)
{
    const struct lookup_pmu *pmu = find_pmu(lookup, &lookup->visible, id);

    if (pmu)
        return pmu;
    pmu = lookup->catalog ? find_pmu(lookup, &lookup->rows, id) : NULL;

    int usable = pmu ? pmu_may_borrow(lookup, pmu, err) : 0;
    struct near near = {.wanted = id};

    if (usable != 0)
        return usable > 0 ? pmu : NULL;
    pmu = pmu_from_set(lookup, id, err);
    if (pmu || err->kind != ERROR_NOT_FOUND)
        return pmu;
    for (size_t i = 0; i < lookup->visible.count; i++)
        near_offer(&near, lookup->visible.items[i]->name, NULL);
    near_report(&near, err);
    return NULL;
}

static bool comes_with(const struct pmu_row *row, const struct lookup_pmu *core)
{
    for (size_t i = 0; core && i < core->links->rows.count; i++) {
        const struct pmu_row *own = core->links->rows.items[i];
        const char *model = pmu_is_core_kind(core) ? own->parent : own->counter_set;

        if (own->catalog_id == row->catalog_id && text_equal(model, row->parent))
            return true;
    }
    return false;
}

static bool is_compatible(struct lookup *lookup, const char *compat, const char *identifier)
{
    char *rest = arena_strdup(&lookup->arena, compat);

    while (identifier && rest)
        if (pattern_matches(strsep(&rest, ";"), identifier))
            return true;
    return false;
}

const struct lookup_pmu *lookup_device(struct lookup *lookup, const char *device,
                                       const struct lookup_pmu *core, const char *identifier,
                                       struct error *err)
{
    const char *key = counter_key(&lookup->arena, device);
    struct pmu_rows rows = {0};

    for (size_t i = 0; i < lookup->visible.count; i++) {
        const struct pmu_row *row = lookup->visible.items[i];
        bool is_named = row->kind != PMU_CORE && !row->device && text_equal(row->name_key, key);

        if ((is_named || is_device(lookup, row, device)) &&
            (!row->parent || comes_with(row, core)) &&
            (!row->compat || is_compatible(lookup, row->compat, identifier)))
            ARENA_APPEND(&lookup->arena, &rows, row);
    }
    if (rows.count == 0) {
        error_format(err, ERROR_NOT_FOUND, "no catalogue describes the device '%s'", device);
        return NULL;
    }

    /* Catalogues may know one device by different ids, so it gets an identity of its own. */
    struct pmu_row *identity = LOOKUP_NEW(lookup, struct pmu_row);

    *identity = *rows.items[0];
    return pmu_from_rows(lookup, rows, identity, NULL, -1);
}

static bool is_listed(const struct lookup_pmus *pmus, const struct lookup_pmu *pmu)
{
    for (size_t i = 0; i < pmus->count; i++)
        if (pmus->items[i] == pmu)
            return true;
    return false;
}

const struct lookup_pmus *lookup_uncores(struct lookup *lookup, const struct lookup_pmu *core)
{
    struct lookup_pmus *pmus = LOOKUP_NEW(lookup, struct lookup_pmus);

    for (size_t i = 0; i < lookup->visible.count; i++) {
        const struct pmu_row *row = lookup->visible.items[i];

        if (row->kind == PMU_CORE || (core && !(row->parent && comes_with(row, core))))
            continue;

        const struct lookup_pmu *pmu = uncore_of_row(lookup, &lookup->visible, row);

        if (!is_listed(pmus, pmu))
            ARENA_APPEND(&lookup->arena, pmus, pmu);
    }
    return pmus;
}

bool pmu_is_core_kind(const struct lookup_pmu *pmu)
{
    return pmu->parent && pmu->device && text_starts_with(pmu->device, "cpu_");
}

static bool has_device(const struct lookup_pmus *pmus, const char *device)
{
    for (size_t i = 0; i < pmus->count; i++)
        if (text_equal(pmus->items[i]->device, device))
            return true;
    return false;
}

const struct lookup_pmus *lookup_with_kinds(struct lookup *lookup, const struct lookup_pmu *pmu)
{
    const struct lookup_pmus *uncores = lookup_uncores(lookup, pmu);
    struct lookup_pmus *pmus = LOOKUP_NEW(lookup, struct lookup_pmus);

    ARENA_APPEND(&lookup->arena, pmus, pmu);
    for (size_t i = 0; pmu->kind == PMU_CORE && i < uncores->count; i++) {
        const struct lookup_pmu *kind = uncores->items[i];
        struct error absent;

        /* By device, since catalogues may know one kind of core by different ids. */
        if (pmu_is_core_kind(kind) && !has_device(pmus, kind->device) &&
            (kind = lookup_device(lookup, kind->device, pmu, NULL, &absent)))
            ARENA_APPEND(&lookup->arena, pmus, kind);
    }
    return pmus;
}
