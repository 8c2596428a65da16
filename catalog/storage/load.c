/* A stored catalogue, back in memory. */
#include <stdlib.h>

#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"
#include "catalog/storage/storage.h"
#include "common/base/base.h"
#include "common/text/text.h"

/* The records loaded from one table, in the order of their ids. */
struct index {
    struct index_entry {
        int64_t id;
        void *record;
    } * entries;
    size_t count;
};

struct loading {
    struct catalog *catalog;
    struct index pmus, categories, counter_sets, option_sets, events, configurations, elements;
};

static void index_add(struct loading *loading, struct index *index, int64_t id, void *record)
{
    index->entries =
        arena_grow(&loading->catalog->arena, index->entries, index->count, sizeof(*index->entries));
    index->entries[index->count++] = (struct index_entry){id, record};
}

static int compare_id(const void *id, const void *entry)
{
    int64_t a = *(const int64_t *)id;
    int64_t b = ((const struct index_entry *)entry)->id;

    return (a > b) - (a < b);
}

static void *index_find(const struct index *index, int64_t id)
{
    const struct index_entry *entry =
        index->count ? bsearch(&id, index->entries, index->count, sizeof(*entry), compare_id)
                     : NULL;

    return entry ? entry->record : NULL;
}

/* Each reader takes one row, and gives false if the record that owns it is missing. */

static bool read_catalog(struct loading *loading, struct scan *row)
{
    loading->catalog->format = scan_text(row);
    loading->catalog->source = scan_text(row);
    loading->catalog->version = scan_text(row);
    return true;
}

static bool read_pmu(struct loading *loading, struct scan *row)
{
    struct catalog_pmu *pmu = catalog_add_pmu(loading->catalog, PMU_CORE, NULL);

    index_add(loading, &loading->pmus, scan_id(row), pmu);
    pmu->kind = pmu_kind_parse(scan_text(row));
    pmu->id = scan_text(row);
    pmu->core = scan_text(row);
    pmu->counter_set = scan_text(row);
    pmu->counters = (int)scan_optional(row);
    pmu->has_cycles = scan_int(row);
    pmu->version = scan_int(row);
    pmu->unstated = !scan_int(row);
    pmu->local = scan_int(row);
    pmu->device = scan_text(row);
    pmu->parent = scan_text(row);
    pmu->compat = scan_text(row);
    pmu->file = scan_text(row);
    pmu->line = scan_int(row);
    pmu->attributes = scan_attributes(row);
    return true;
}

static bool read_cpuid(struct loading *loading, struct scan *row)
{
    struct catalog_pmu *pmu = index_find(&loading->pmus, scan_id(row));

    if (!pmu)
        return false;

    struct catalog_cpuid *cpuid = catalog_add_cpuid(loading->catalog, pmu, 0, NULL);
    const char *text = scan_text(row);

    if (scan_int(row))
        cpuid->pattern = text;
    else if (text)
        cpuid_parse(text, &cpuid->value, &cpuid->min_revision);
    cpuid->min_revision = (int)scan_optional(row);
    cpuid->attributes = scan_attributes(row);
    return true;
}

static bool read_category(struct loading *loading, struct scan *row)
{
    struct catalog_category *category = catalog_add_category(loading->catalog, NULL, NULL);

    index_add(loading, &loading->categories, scan_id(row), category);
    category->name = scan_text(row);
    category->counter_set = scan_text(row);
    category->file = scan_text(row);
    category->line = scan_int(row);
    category->attributes = scan_attributes(row);
    return true;
}

static bool read_counter_set(struct loading *loading, struct scan *row)
{
    struct catalog_counter_set *set = catalog_add_counter_set(loading->catalog, NULL);

    index_add(loading, &loading->counter_sets, scan_id(row), set);
    set->category = index_find(&loading->categories, scan_id(row));
    set->name = scan_text(row);
    set->count = (int)scan_optional(row);
    set->file = scan_text(row);
    set->line = scan_int(row);
    set->attributes = scan_attributes(row);
    return true;
}

static bool read_slot(struct loading *loading, struct scan *row)
{
    struct catalog_counter_set *set = index_find(&loading->counter_sets, scan_id(row));

    if (!set)
        return false;

    struct catalog_slot *slot = catalog_add_slot(loading->catalog, set, scan_text(row));

    slot->attributes = scan_attributes(row);
    return true;
}

static bool read_option_set(struct loading *loading, struct scan *row)
{
    struct catalog_category *category = index_find(&loading->categories, scan_id(row));

    if (!category)
        return false;

    struct catalog_option_set *set = catalog_add_option_set(loading->catalog, category, NULL);

    index_add(loading, &loading->option_sets, scan_id(row), set);
    set->name = scan_text(row);
    set->attributes = scan_attributes(row);
    return true;
}

static bool read_option(struct loading *loading, struct scan *row)
{
    struct catalog_option_set *set = index_find(&loading->option_sets, scan_id(row));

    if (!set)
        return false;

    struct catalog_option *option = catalog_add_option(loading->catalog, set, scan_text(row));

    option->has_delta = scan_code(row, &option->delta);
    option->description = scan_text(row);
    option->attributes = scan_attributes(row);
    return true;
}

static bool read_event(struct loading *loading, struct scan *row)
{
    struct catalog_category *category = index_find(&loading->categories, scan_id(row));

    if (!category)
        return false;

    struct catalog_event *event = catalog_add_event(loading->catalog, category);

    index_add(loading, &loading->events, scan_id(row), event);
    event->has_code = scan_code(row, &event->code);
    event->has_config1 = scan_code(row, &event->config1);
    event->terms = scan_text(row);
    event->option_set = scan_text(row);
    event->line = scan_int(row);
    event->counter = scan_text(row);
    event->mnemonic = scan_text(row);
    event->title = scan_text(row);
    event->name = scan_text(row);
    event->description = scan_text(row);
    event->attributes = scan_attributes(row);
    return true;
}

static bool read_configuration(struct loading *loading, struct scan *row)
{
    struct configuration *configuration = configuration_new(NULL);

    catalog_add_configuration(loading->catalog, configuration);
    index_add(loading, &loading->configurations, scan_id(row), configuration);
    configuration->revision = (int)scan_optional(row);
    configuration->file = scan_text(row);
    configuration->attributes = scan_attributes(row);
    return true;
}

static bool read_entry(struct loading *loading, struct scan *row)
{
    struct configuration *configuration = index_find(&loading->configurations, scan_id(row));

    if (configuration)
        scan_entry(row, configuration_add(configuration, NULL));
    return configuration != NULL;
}

static bool read_metric(struct loading *loading, struct scan *row)
{
    scan_metric(row, catalog_add_metric(loading->catalog, NULL, NULL));
    return true;
}

static bool read_metric_group(struct loading *loading, struct scan *row)
{
    struct catalog_metric_group *group = catalog_add_metric_group(loading->catalog, scan_text(row));

    group->counter_set = scan_text(row);
    group->title = scan_text(row);
    group->description = scan_text(row);
    group->attributes = scan_attributes(row);
    return true;
}

static struct elements *find_place(struct loading *loading, const char *place, int64_t owner)
{
    struct catalog_pmu *pmu = index_find(&loading->pmus, owner);
    struct catalog_category *category = index_find(&loading->categories, owner);
    struct catalog_event *event = index_find(&loading->events, owner);
    struct configuration *configuration = index_find(&loading->configurations, owner);

    if (text_equal(place, "pmu"))
        return pmu ? &pmu->elements : NULL;
    if (text_equal(place, "category"))
        return category ? &category->elements : NULL;
    if (text_equal(place, "event"))
        return event ? &event->elements : NULL;
    if (text_equal(place, "configuration"))
        return configuration ? &configuration->elements : NULL;
    return text_equal(place, "pmus_root") ? &loading->catalog->pmu_elements
                                          : &loading->catalog->elements;
}

static bool read_element(struct loading *loading, struct scan *row)
{
    struct element *parent = index_find(&loading->elements, scan_id(row));
    const char *place = scan_text(row);
    int64_t owner = scan_id(row);
    struct elements *siblings = parent ? &parent->children : find_place(loading, place, owner);

    if (!siblings)
        return false;

    struct element *element = elements_add(row->arena, siblings, scan_text(row));

    index_add(loading, &loading->elements, scan_id(row), element);
    element->text = scan_text(row);
    element->attributes = scan_attributes(row);
    return true;
}

/* Owners come before what they own. */
static const struct table_reader {
    bool (*read)(struct loading *loading, struct scan *row);
    const char *sql;
} readers[] = {
    {read_catalog, "SELECT format, source, version FROM catalog WHERE id = ?"},
    {read_pmu, "SELECT id, kind, name, core, counter_set, counters, has_cycles, version, is_stated,"
               " is_local, device, parent, compat, file, line, attributes"
               " FROM pmu WHERE catalog = ? ORDER BY id"},
    {read_cpuid, "SELECT pmu, cpuid, is_pattern, min_revision, i.attributes"
                 " FROM pmu_cpuid i JOIN pmu p ON p.id = i.pmu WHERE catalog = ? ORDER BY i.id"},
    {read_category, "SELECT id, name, counter_set, file, line, attributes"
                    " FROM category WHERE catalog = ? ORDER BY id"},
    {read_counter_set, "SELECT id, category, name, count, file, line, attributes"
                       " FROM counter_set WHERE catalog = ? ORDER BY id"},
    {read_slot, "SELECT s.id, l.name, l.attributes"
                " FROM counter_slot l JOIN counter_set s ON s.id = l.counter_set"
                " WHERE catalog = ? ORDER BY s.id, position"},
    {read_option_set, "SELECT g.id, s.id, s.name, s.attributes"
                      " FROM option_set s JOIN category g ON g.id = s.category"
                      " WHERE catalog = ? ORDER BY s.id"},
    {read_option, "SELECT s.id, o.name, delta, description, o.attributes FROM event_option o"
                  " JOIN option_set s ON s.id = o.option_set JOIN category g ON g.id = s.category"
                  " WHERE catalog = ? ORDER BY s.id, position"},
    {read_event,
     "SELECT category, e.id, code, config1, terms, option_set, line, counter, mnemonic,"
     " title, name, description, attributes"
     " FROM event e JOIN event_text t ON t.id = e.text WHERE catalog = ? ORDER BY e.id"},
    {read_configuration,
     "SELECT id, revision, file, attributes FROM configuration WHERE catalog = ? ORDER BY id"},
    {read_entry, "SELECT f.id, " ENTRY_COLUMNS
                 " FROM configuration_entry e JOIN configuration f ON f.id = e.configuration"
                 " WHERE catalog = ? ORDER BY f.id, position"},
    {read_metric, "SELECT " METRIC_COLUMNS " FROM metric m WHERE catalog = ? ORDER BY id"},
    {read_metric_group, "SELECT name, counter_set, title, description, attributes"
                        " FROM metric_group WHERE catalog = ? ORDER BY id"},
    {read_element, "SELECT parent, place, owner, name, id, text, attributes"
                   " FROM catalog_element WHERE catalog = ? ORDER BY id"},
};

struct catalog *catalog_load(struct store *store, const char *name, struct error *err)
{
    int64_t id = catalog_find(store, name, err);

    if (id < 0)
        return NULL;

    struct loading loading = {.catalog = catalog_new(name)};

    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct scan row = SCAN(store, &loading.catalog->arena, err, readers[i].sql, "l", id);
        bool whole = true;

        while (scan_next(&row))
            whole &= readers[i].read(&loading, &row);
        if (!whole)
            error_format(err, ERROR_FAILED, "catalogue '%s' is damaged: import it again", name);
        if (!whole || row.status < 0) {
            catalog_free(loading.catalog);
            return NULL;
        }
    }
    return loading.catalog;
}
