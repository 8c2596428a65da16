/* A stored catalogue, back in memory. */
#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"
#include "catalog/storage/storage.h"
#include "common/base/base.h"
#include "common/text/text.h"

struct attributes scan_attributes(struct scan *scan)
{
    return attributes_decode(scan->arena, column_text(scan->statement, scan->column++));
}

void scan_entry(struct scan *scan, struct configuration_entry *entry)
{
    entry->counter = scan_text(scan);
    entry->has_code = scan_code(scan, &entry->code);
    entry->count = scan_optional(scan);
    entry->cores = scan_optional(scan);
    entry->line = scan_int(scan);
    entry->attributes = scan_attributes(scan);
}

void scan_metric(struct scan *scan, struct catalog_metric *metric)
{
    metric->name = scan_text(scan);
    metric->title = scan_text(scan);
    metric->description = scan_text(scan);
    metric->formula = scan_text(scan);
    metric->unit = scan_text(scan);
    metric->scale = scan_real(scan);
    metric->groups = scan_text(scan);
    metric->unsupported = scan_text(scan);
    metric->counter_set = scan_text(scan);
    metric->min_revision = scan_int(scan);
    metric->max_revision = scan_int(scan);
    metric->file = scan_text(scan);
    metric->attributes = scan_attributes(scan);
}

/* The kinds of record that others refer to. */
enum owner_kind {
    OWNER_PMU,
    OWNER_CATEGORY,
    OWNER_COUNTER_SET,
    OWNER_OPTION_SET,
    OWNER_EVENT,
    OWNER_CONFIGURATION,
    OWNER_ELEMENT,
};

struct loading {
    struct catalog *catalog;
    struct map owners; /* by kind and id */
};

static void add_owner(struct loading *loading, enum owner_kind kind, int64_t id, void *record)
{
    int64_t key[] = {kind, id};

    *map_slot(&loading->owners, key, sizeof key) = record;
}

static void *find_owner(const struct loading *loading, enum owner_kind kind, int64_t id)
{
    int64_t key[] = {kind, id};

    return map_get(&loading->owners, key, sizeof key);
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

    add_owner(loading, OWNER_PMU, scan_id(row), pmu);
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
    struct catalog_pmu *pmu = find_owner(loading, OWNER_PMU, scan_id(row));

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

    add_owner(loading, OWNER_CATEGORY, scan_id(row), category);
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

    add_owner(loading, OWNER_COUNTER_SET, scan_id(row), set);
    set->category = find_owner(loading, OWNER_CATEGORY, scan_id(row));
    set->name = scan_text(row);
    set->count = (int)scan_optional(row);
    set->file = scan_text(row);
    set->line = scan_int(row);
    set->attributes = scan_attributes(row);
    return true;
}

static bool read_slot(struct loading *loading, struct scan *row)
{
    struct catalog_counter_set *set = find_owner(loading, OWNER_COUNTER_SET, scan_id(row));

    if (!set)
        return false;

    struct catalog_slot *slot = catalog_add_slot(loading->catalog, set, scan_text(row));

    slot->attributes = scan_attributes(row);
    return true;
}

static bool read_option_set(struct loading *loading, struct scan *row)
{
    struct catalog_category *category = find_owner(loading, OWNER_CATEGORY, scan_id(row));

    if (!category)
        return false;

    struct catalog_option_set *set = catalog_add_option_set(loading->catalog, category, NULL);

    add_owner(loading, OWNER_OPTION_SET, scan_id(row), set);
    set->name = scan_text(row);
    set->attributes = scan_attributes(row);
    return true;
}

static bool read_option(struct loading *loading, struct scan *row)
{
    struct catalog_option_set *set = find_owner(loading, OWNER_OPTION_SET, scan_id(row));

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
    struct catalog_category *category = find_owner(loading, OWNER_CATEGORY, scan_id(row));

    if (!category)
        return false;

    struct catalog_event *event = catalog_add_event(loading->catalog, category);

    add_owner(loading, OWNER_EVENT, scan_id(row), event);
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
    add_owner(loading, OWNER_CONFIGURATION, scan_id(row), configuration);
    configuration->revision = (int)scan_optional(row);
    configuration->file = scan_text(row);
    configuration->attributes = scan_attributes(row);
    return true;
}

static bool read_entry(struct loading *loading, struct scan *row)
{
    struct configuration *configuration = find_owner(loading, OWNER_CONFIGURATION, scan_id(row));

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
    struct catalog_pmu *pmu = find_owner(loading, OWNER_PMU, owner);
    struct catalog_category *category = find_owner(loading, OWNER_CATEGORY, owner);
    struct catalog_event *event = find_owner(loading, OWNER_EVENT, owner);
    struct configuration *configuration = find_owner(loading, OWNER_CONFIGURATION, owner);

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
    struct element *parent = find_owner(loading, OWNER_ELEMENT, scan_id(row));
    const char *place = scan_text(row);
    int64_t owner = scan_id(row);
    struct elements *siblings = parent ? &parent->children : find_place(loading, place, owner);

    if (!siblings)
        return false;

    struct element *element = elements_add(row->arena, siblings, scan_text(row));

    add_owner(loading, OWNER_ELEMENT, scan_id(row), element);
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

    for (size_t i = 0; loading.catalog && i < COUNT_OF(readers); i++) {
        struct scan row = SCAN(store, &loading.catalog->arena, err, readers[i].sql, "l", id);
        bool whole = true;

        while (scan_next(&row))
            whole &= readers[i].read(&loading, &row);
        if (!whole)
            error_format(err, ERROR_FAILED, "catalogue '%s' is damaged: import it again", name);
        if (!whole || row.status < 0) {
            catalog_free(loading.catalog);
            loading.catalog = NULL;
        }
    }
    map_free(&loading.owners);
    return loading.catalog;
}
