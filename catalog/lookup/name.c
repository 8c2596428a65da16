/* From a name, of a core or of something that has one, to the core; and what to say of a miss. */
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/internal.h"
#include "common/text/text.h"

#define HOW_TO_FIND "`pmudb host` gives a machine's id, and `pmudb pmus` lists the known cores"

static bool is_core(const struct pmu_row *row)
{
    return row->kind == PMU_CORE && row->cpuid;
}

/* 0 if the name is not the row's. A stated name beats a folder's, and a core's name a PMU's id. */
static int name_score(const struct pmu_row *row, const char *name, const char *key)
{
    int score = 0;

    if (!is_core(row))
        return 0;
    if (name_is_like(row->core, name))
        score = 2;
    else if (name_is_like(row->name_key, key))
        score = 1;
    return score && row->is_stated ? score + 2 : score;
}

/* Keeps them distinct, and the highest first. */
static void add_cpuid(struct lookup *lookup, struct product *product, const char *cpuid)
{
    size_t at = product->cpuids.count;

    for (size_t i = 0; i < at; i++)
        if (text_equal(product->cpuids.items[i], cpuid))
            return;
    ARENA_APPEND(&lookup->arena, &product->cpuids, cpuid);
    for (; at > 0 && strcmp(product->cpuids.items[at - 1], cpuid) < 0; at--)
        product->cpuids.items[at] = product->cpuids.items[at - 1];
    product->cpuids.items[at] = cpuid;
}

/* The cpuids that the catalogues call so. *is_imported: some imported catalogue does. */
static struct product *own_name(struct lookup *lookup, const struct pmu_rows *from,
                                const char *name, bool *is_imported)
{
    const char *key = counter_key(&lookup->arena, name);
    struct product *named = LOOKUP_NEW(lookup, struct product);
    int best = 1;

    named->kind = PRODUCT_CORE;
    for (size_t i = 0; i < from->count; i++) {
        const struct pmu_row *row = from->items[i];
        int score = name_score(row, name, key);

        *is_imported |= score > 0 && !text_equal(row->catalog, CATALOG_BUILTIN);
        if (score > best) {
            best = score;
            named->cpuids.count = 0;
        }
        if (score == best) {
            named->name = row->core ? row->core : row->name;
            add_cpuid(lookup, named, row->cpuid);
        }
    }
    return named->cpuids.count ? named : NULL;
}

/* Two readings that lead to one PMU are one, and the first speaks for both. */
static void add_reading(struct lookup *lookup, const struct pmu_rows *from,
                        struct products *readings, const struct product *reading)
{
    const struct lookup_pmu *core = core_by_id(lookup, from, reading->cpuids.items[0], -1);

    for (size_t i = 0; core && i < readings->count; i++) {
        const struct lookup_pmu *other =
            core_by_id(lookup, from, readings->items[i]->cpuids.items[0], -1);

        if (other && other->row == core->row)
            return;
    }
    ARENA_APPEND(&lookup->arena, readings, reading);
}

/* A part number alone is Arm's, as other makers reuse Arm's numbers; else any maker's. */
static void read_part(struct lookup *lookup, const struct pmu_rows *from, uint32_t part,
                      struct products *readings)
{
    const char *arms = cpuid_format(&lookup->arena, CPUID_ARM_BASE | part);
    bool is_arms = core_rows(lookup, from, arms, -1).count > 0;

    for (size_t i = 0; i < from->count; i++) {
        const struct pmu_row *row = from->items[i];
        uint32_t cpuid;
        int revision;

        if (!is_core(row) || row->is_pattern || !cpuid_parse(row->cpuid, &cpuid, &revision) ||
            (is_arms ? !text_equal(row->cpuid, arms) : (cpuid & CPUID_PART_MASK) != part))
            continue;

        struct product *reading = LOOKUP_NEW(lookup, struct product);

        reading->kind = PRODUCT_CORE;
        reading->name = pmu_label(core_by_id(lookup, from, row->cpuid, -1));
        reading->remark = is_arms ? "Arm's part of that number" : "the part of that number";
        add_cpuid(lookup, reading, row->cpuid);
        add_reading(lookup, from, readings, reading);
    }
}

/* All that a name may mean, when no catalogue has it as it stands. */
static struct products loose_readings(struct lookup *lookup, const struct pmu_rows *from,
                                      const char *name)
{
    struct products readings = products_find(&lookup->arena, name);
    uint32_t part;

    for (size_t i = 0; i < from->count; i++) {
        const struct pmu_row *row = from->items[i];

        if (is_core(row) && row->core &&
            core_name_fits(&lookup->arena, name, row->core, row->cpuid))
            add_reading(lookup, from, &readings, own_name(lookup, from, row->core, &(bool){false}));
    }
    if (readings.count == 0 && cpuid_part_parse(name, &part))
        read_part(lookup, from, part, &readings);
    return readings;
}

static const char *reading_label(struct lookup *lookup, const struct product *reading)
{
    return reading->remark ? arena_printf(&lookup->arena, "%s (%s)", reading->name, reading->remark)
                           : reading->name;
}

/* "Cortex-A76 (0x41d0b), Cortex-A55 (0x41d05)" */
static const char *list_cores(struct lookup *lookup, const struct pmu_rows *from,
                              const char *const *cpuids, size_t count)
{
    const char *list = "";

    for (size_t i = 0; i < count; i++) {
        const struct lookup_pmu *core = core_by_id(lookup, from, cpuids[i], -1);

        list = arena_printf(&lookup->arena, "%s%s%s (%s)", list, i ? ", " : "",
                            core ? pmu_label(core) : "a core that no catalogue has", cpuids[i]);
    }
    return list;
}

static const char *say_reading(struct lookup *lookup, const struct pmu_rows *from,
                               const char *typed, const struct product *reading)
{
    const char *const *cpuids = reading->cpuids.items;
    const char *start =
        arena_printf(&lookup->arena, "'%s' is read as %s", typed, reading_label(lookup, reading));
    const char *first = list_cores(lookup, from, cpuids, 1);

    if (reading->kind == PRODUCT_CORE)
        return start;
    if (reading->kind == PRODUCT_ONE)
        return arena_printf(&lookup->arena, "%s, whose core is %s", start, first);
    return arena_printf(&lookup->arena,
                        reading->kind == PRODUCT_HYBRID
                            ? "%s, whose biggest core is %s; it also has %s"
                            : "%s, which stands for several different cores: this is %s, but it "
                              "may be %s",
                        start, first,
                        list_cores(lookup, from, cpuids + 1, reading->cpuids.count - 1));
}

/* A copy of the first core, since the others and the reading belong to this spelling. */
static struct lookup_pmu *core_of_reading(struct lookup *lookup, const struct pmu_rows *from,
                                          const struct product *reading, int revision)
{
    const struct lookup_pmu *first = core_by_id(lookup, from, reading->cpuids.items[0], revision);
    struct lookup_pmu *core = first ? LOOKUP_NEW(lookup, struct lookup_pmu) : NULL;

    if (!core)
        return NULL;
    *core = *first;
    for (size_t i = 1; i < reading->cpuids.count; i++)
        ARENA_APPEND(&lookup->arena, &core->others, reading->cpuids.items[i]);
    return core;
}

/*
 * The table's entry for a core that a catalogue names, or NULL. It has a whole id, which every
 * catalogue's patterns can match, and it knows when the name fits other cores too.
 */
static const struct product *table_entry(struct lookup *lookup, const struct pmu_rows *from,
                                         const char *name, const struct product *named)
{
    struct products listed = products_find(&lookup->arena, name);

    for (size_t i = 0; i < listed.count; i++) {
        const struct lookup_pmu *core =
            core_by_id(lookup, from, listed.items[i]->cpuids.items[0], -1);

        for (size_t row = 0; core && row < core->links->rows.count; row++)
            if (text_equal(core->links->rows.items[row]->cpuid, named->cpuids.items[0]))
                return listed.items[i];
    }
    return NULL;
}

/* NULL if there is none, or the name has several meanings. */
static const struct lookup_pmu *core_by_name(struct lookup *lookup, const struct pmu_rows *from,
                                             const char *typed)
{
    int revision;
    const char *name = name_without_revision(&lookup->arena, typed, &revision);
    bool is_imported = false;
    const struct product *named = own_name(lookup, from, name, &is_imported);
    const struct product *reading = named ? table_entry(lookup, from, name, named) : NULL;

    if (!named) {
        struct products readings = loose_readings(lookup, from, name);

        reading = readings.count == 1 ? readings.items[0] : NULL;
    }
    reading = reading ? reading : named;

    struct lookup_pmu *core = reading ? core_of_reading(lookup, from, reading, revision) : NULL;

    if (!core || core->revision != revision)
        return NULL;
    if (reading != named || revision >= 0)
        core->resolved = say_reading(lookup, from, typed, reading);
    /* An imported name answers under its own pattern, which is what its rows in SQL have. */
    if (named && is_imported)
        core->cpuid = named->cpuids.items[0];
    return core;
}

/* Near numbers are the same maker's nearest parts, or the same part from another maker. */
static void offer_number(struct near *near, const struct pmu_row *row, uint32_t wanted)
{
    uint32_t cpuid;
    int revision;

    if (row->is_pattern || !cpuid_parse(row->cpuid, &cpuid, &revision))
        return;
    if ((cpuid & CPUID_PART_MASK) == (wanted & CPUID_PART_MASK))
        near_add(near, 0, row->cpuid, row->core);
    else if (cpuid >> 12 == wanted >> 12)
        near_add(near, cpuid > wanted ? cpuid - wanted : wanted - cpuid, row->cpuid, row->core);
    else
        near_offer(near, row->cpuid, row->core);
}

static void offer_near(struct lookup *lookup, const char *text, struct error *err)
{
    struct near near = {.wanted = text};
    uint32_t cpuid;
    int revision;
    bool is_number = cpuid_parse(text, &cpuid, &revision);

    for (size_t i = 0; i < lookup->visible.count; i++) {
        const struct pmu_row *row = lookup->visible.items[i];

        if (!is_core(row))
            continue;
        near_offer(&near, row->core, row->is_pattern ? NULL : row->cpuid);
        if (is_number)
            offer_number(&near, row, cpuid);
        else if (row->is_pattern)
            near_offer(&near, row->cpuid, row->core);
    }
    if (!lookup->catalog)
        products_offer(&lookup->arena, &near);
    near_report(&near, err);
}

static void explain_choice(struct lookup *lookup, const char *text, const struct products *readings,
                           struct error *err)
{
    const char *list = "";

    for (size_t i = 0; i < readings->count; i++)
        list = arena_printf(&lookup->arena, "%s%s%s (%s)", list, i ? ", " : "",
                            readings->items[i]->name, readings->items[i]->cpuids.items[0]);
    error_format(err, ERROR_NOT_FOUND, "'%s' stands for several different cores: %s", text, list);
    for (size_t i = 0; i < readings->count; i++)
        error_add_near(err, "%s", readings->items[i]->name);
}

static void explain_miss(struct lookup *lookup, const char *text, struct error *err)
{
    struct arena *arena = &lookup->arena;
    int revision;
    const char *name = name_without_revision(arena, text, &revision);
    struct products readings = loose_readings(lookup, &lookup->visible, name);
    const char *id = readings.count == 1 ? readings.items[0]->cpuids.items[0] : NULL;
    uint32_t cpuid;

    if (readings.count > 1) {
        explain_choice(lookup, text, &readings, err);
        return;
    }
    if (id && revision >= 0 && cpuid_kind(id) != CPUID_ARM) {
        error_format(err, ERROR_NOT_FOUND, "only Arm cores have a revision: leave it off '%s'",
                     text);
        return;
    }
    if (cpuid_parse(text, &cpuid, &revision) && revision >= 0)
        id = cpuid_format(arena, cpuid);
    error_format(err, ERROR_NOT_FOUND, "%s core '%.200s'%s; %s%s",
                 lookup->catalog ? arena_printf(arena, "catalogue '%s' has no", lookup->catalog)
                                 : "no catalogue has the",
                 text, id ? arena_printf(arena, " (cpuid %s)", id) : "",
                 cpuid_kind(text) == CPUID_X86 ? "the model is read as hexadecimal, and " : "",
                 cpuid_kind(text) > CPUID_ARM && !lookup->catalog
                     ? "a newer Linux's tools/perf/pmu-events may have it to import. " HOW_TO_FIND
                     : HOW_TO_FIND);
    if (readings.count == 0)
        offer_near(lookup, name, err);
}

static const struct lookup_pmu *find_core(struct lookup *lookup, const struct pmu_rows *from,
                                          const char *text)
{
    const struct lookup_pmu *core = core_by_id(lookup, from, text, -1);

    return core ? core : core_by_name(lookup, from, text);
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
