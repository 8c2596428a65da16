/* Opening a look-up, and making a PMU from what each catalogue says of it. */
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/internal.h"
#include "common/text/text.h"

static const struct pmu_row *read_row(struct lookup *lookup, struct scan *scan)
{
    struct pmu_row *row = LOOKUP_NEW(lookup, struct pmu_row);

    row->id = scan_id(scan);
    row->catalog_id = scan_id(scan);
    row->catalog = scan_text(scan);
    row->kind = pmu_kind_parse(scan_text(scan));
    row->name = scan_text(scan);
    row->name_key = scan_text(scan);
    row->core = scan_text(scan);
    row->counter_set = scan_text(scan);
    row->set_key = scan_text(scan);
    row->counters = (int)scan_optional(scan);
    row->version = scan_int(scan);
    row->has_cycles = scan_int(scan);
    row->is_stated = scan_int(scan);
    row->is_local = scan_int(scan);
    row->device = scan_text(scan);
    row->parent = scan_text(scan);
    row->compat = scan_text(scan);
    row->attributes = scan_text(scan);
    row->cpuid = scan_text(scan);
    row->is_pattern = scan_int(scan);
    row->min_revision = (int)scan_optional(scan);
    row->owns_stem = scan_int(scan);
    return row;
}

/* There are a few hundred rows, and every question about a name needs most of them. */
static int read_rows(struct lookup *lookup, struct error *err)
{
    struct scan scan = LOOKUP_SCAN(
        lookup, err,
        "SELECT p.id, c.id, c.name, kind, p.name, name_key, core, counter_set, set_key, counters,"
        " p.version, has_cycles, is_stated, is_local, device, parent, compat, p.attributes, cpuid,"
        " is_pattern, min_revision, name_key = set_key OR NOT EXISTS"
        "  (SELECT 1 FROM pmu o WHERE o.catalog = p.catalog AND o.name_key = p.set_key)"
        " FROM pmu p JOIN catalog c ON c.id = p.catalog LEFT JOIN pmu_cpuid i ON i.pmu = p.id"
        " ORDER BY recency DESC, i.id NULLS LAST, p.id",
        "");

    while (scan_next(&scan)) {
        const struct pmu_row *row = read_row(lookup, &scan);

        ARENA_APPEND(&lookup->arena, &lookup->rows, row);
        if (!lookup->catalog || row->catalog_id == lookup->catalog_id)
            ARENA_APPEND(&lookup->arena, &lookup->visible, row);
    }
    return scan.status;
}

struct lookup *lookup_open(struct store *store, const char *catalog, struct error *err)
{
    struct lookup *lookup = xcalloc(1, sizeof(*lookup));

    lookup->store = store;
    lookup->catalog = arena_strdup(&lookup->arena, catalog);
    lookup->catalog_id = catalog ? catalog_find(store, catalog, err) : 0;
    if (lookup->catalog_id < 0 || read_rows(lookup, err) < 0) {
        lookup_close(lookup);
        return NULL;
    }
    return lookup;
}

void lookup_close(struct lookup *lookup)
{
    if (!lookup)
        return;
    map_free(&lookup->categories);
    map_free(&lookup->attributes);
    arena_free(&lookup->arena);
    free(lookup);
}

struct arena *lookup_arena(struct lookup *lookup)
{
    return &lookup->arena;
}

const char *lookup_catalog(const struct lookup *lookup)
{
    return lookup->catalog;
}

int64_t lookup_catalog_id(const struct lookup *lookup)
{
    return lookup->catalog_id;
}

struct store *lookup_store(const struct lookup *lookup)
{
    return lookup->store;
}

/* gator names a wildcard PMU's slots after the device, so take its first instance. */
static const char *slot_prefix(struct lookup *lookup, const struct pmu_row *row)
{
    if (!row->name || (row->kind != PMU_CORE && row->version == 1))
        return row->counter_set;

    char *prefix = arena_strdup(&lookup->arena, row->name);
    char *out = prefix;

    for (const char *at = row->name; *at; at++) {
        if (at[0] != '%' || (at[1] != 'd' && at[1] != 's'))
            *out++ = *at;
        else if (*++at == 'd')
            *out++ = '0';
    }
    *out = '\0';
    return prefix;
}

/* Takes from the rows, newest first, whatever the identity does not say. */
static void fill_gaps(struct lookup *lookup, struct lookup_pmu *pmu)
{
    struct pmu_links *links = pmu->links;

    for (size_t i = 0; i < links->rows.count; i++) {
        const struct pmu_row *row = links->rows.items[i];

        if (pmu->counters < 0)
            pmu->counters = row->counters;
        if (!pmu->core)
            pmu->core = row->core;
        if (!pmu->prefix && !row->is_local)
            pmu->prefix = slot_prefix(lookup, row);
    }
}

static const struct pmu_row *newest_stated(const struct pmu_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i]->is_stated)
            return rows->items[i];
    return rows->items[0];
}

const struct lookup_pmu *pmu_from_rows(struct lookup *lookup, struct pmu_rows rows,
                                       const struct pmu_row *identity, const char *cpuid,
                                       int revision)
{
    identity = identity ? identity : newest_stated(&rows);
    for (size_t i = 0; i < lookup->pmus.count; i++) {
        const struct lookup_pmu *made = lookup->pmus.items[i];

        if (made->links->identity == identity && made->revision == revision &&
            text_equal(made->cpuid, cpuid))
            return made;
    }

    struct lookup_pmu *pmu = LOOKUP_NEW(lookup, struct lookup_pmu);

    *pmu = (struct lookup_pmu){
        .kind = identity->kind,
        .catalog = identity->catalog,
        .id = identity->name,
        .core = identity->core,
        .counter_set = identity->counter_set,
        .counters = identity->counters,
        .has_cycles = identity->has_cycles,
        .parent = identity->parent,
        .compat = identity->compat,
        .attributes = attributes_decode(&lookup->arena, identity->attributes),
        .cpuid = arena_strdup(&lookup->arena, cpuid),
        .revision = revision,
        .row = identity->id,
        .links = LOOKUP_NEW(lookup, struct pmu_links),
    };
    if (pmu->kind != PMU_CORE)
        pmu->device = identity->device ? identity->device : identity->name;
    pmu->links->identity = identity;
    pmu->links->rows = rows;
    fill_gaps(lookup, pmu);
    return ARENA_APPEND(&lookup->arena, &lookup->pmus, pmu);
}

const char *pmu_label(const struct lookup_pmu *pmu)
{
    const char *first = pmu->kind == PMU_CORE ? pmu->core : pmu->id;
    const char *second = pmu->kind == PMU_CORE ? pmu->id : pmu->core;

    if (first || second)
        return first ? first : second;
    return pmu->cpuid ? pmu->cpuid : "the PMU";
}

const char *const *lookup_pmu_catalogs(struct lookup *lookup, const struct lookup_pmu *pmu)
{
    const struct pmu_rows *rows = &pmu->links->rows;
    ARENA_LIST(const char) names = {0};

    for (size_t i = 0; i < rows->count; i++)
        if (i == 0 || rows->items[i]->catalog_id != rows->items[i - 1]->catalog_id)
            ARENA_APPEND(&lookup->arena, &names, rows->items[i]->catalog);
    ARENA_APPEND(&lookup->arena, &names, NULL);
    return names.items;
}
