/* intel/perfmon as a format: files of events, which become what Linux's tree makes of them. */
#include <string.h>

#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/perfmon/internal.h"
#include "importer/pmu_events/pmu_events.h"

struct perfmon {
    struct perfmon_map map;
    ARENA_LIST(struct catalog_pmu) pmus; /* each model's core and units */
};

/* One file, for one of the models that it describes. */
struct event_file {
    struct reading *reading;
    struct perfmon *perfmon;
    const struct perfmon_row *row; /* NULL if no map names it */
    const struct catalog_pmu *core;
    size_t first_category;
};

static bool has_events(const json_t *root)
{
    return json_is_object(json_object_get(root, "Header")) &&
           json_is_array(json_object_get(root, "Events"));
}

static bool recognises(const struct document *document)
{
    bool may_be = text_ends_with(document->path, ".json") ||
                  text_equal(document_name(document), TREE_MAP_FILE);
    char *root = may_be ? perfmon_find_root(document) : NULL;
    bool is_in_checkout = root != NULL;

    free(root);
    return is_in_checkout || has_events(document->json);
}

static struct catalog_pmu *find_pmu(const struct perfmon *perfmon, const char *id)
{
    for (size_t i = 0; i < perfmon->pmus.count; i++)
        if (text_equal(perfmon->pmus.items[i]->id, id))
            return perfmon->pmus.items[i];
    return NULL;
}

static const struct catalog_pmu *find_core(struct reading *reading, struct perfmon *perfmon,
                                           const char *model)
{
    struct catalog_pmu *pmu = find_pmu(perfmon, model);

    if (pmu)
        return pmu;
    pmu = reading_add_core(reading, model, arena_printf(&reading->scratch, "perfmon:%s", model));
    pmu->unstated = true;
    reading_add_set(reading, pmu->counter_set, -1);

    struct map ids = {0};
    for (size_t i = 0; i < perfmon->map.rows.count; i++) {
        const struct perfmon_row *row = perfmon->map.rows.items[i];

        if (!text_equal(row->model, model) || map_get(&ids, row->id, strlen(row->id)))
            continue;
        *map_slot(&ids, row->id, strlen(row->id)) = pmu;
        catalog_add_cpuid(reading->catalog, pmu, 0, row->id);
    }
    map_free(&ids);
    return ARENA_APPEND(&reading->scratch, &perfmon->pmus, pmu);
}

/* Linux's tree renames some units. */
static const char *unit_name(const char *name)
{
    static const char *const names[][2] = {{"CBO", "CBOX"},   {"SBO", "SBOX"},   {"iMPH-U", "ARB"},
                                           {"QPI LL", "QPI"}, {"UPI LL", "UPI"}, {"NCU", "CLOCK"}};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i][0]))
            return names[i][1];
    return name;
}

/* The PMU of a unit of the file's model, added if new. NULL past the limit. */
static const struct catalog_pmu *find_unit(const struct event_file *file, const char *unit)
{
    struct reading *reading = file->reading;
    const char *id = arena_printf(&reading->scratch, "%s.%s", file->core->id, unit);
    struct catalog_pmu *pmu = find_pmu(file->perfmon, id);

    if (pmu || file->perfmon->pmus.count >= TREE_MAX_ROWS)
        return pmu;
    pmu = unit_add_pmu(reading, id, unit, true);
    pmu->counter_set =
        arena_printf(&reading->catalog->arena, "%s:%s", file->core->counter_set, unit);
    pmu->parent = file->core->counter_set;
    reading_add_set(reading, pmu->counter_set, -1);
    return ARENA_APPEND(&reading->scratch, &file->perfmon->pmus, pmu);
}

static struct catalog_category *category_of(const struct event_file *file,
                                            const struct catalog_pmu *pmu)
{
    struct reading *reading = file->reading;
    const struct catalog *catalog = reading->catalog;
    const char *set = pmu ? arena_printf(&reading->scratch, "%s_cnt", pmu->counter_set) : NULL;

    for (size_t i = file->first_category; i < catalog->categories.count; i++)
        if (text_equal(catalog->categories.items[i]->counter_set, set))
            return catalog->categories.items[i];
    return reading_add_category(reading, json_record_file_name(reading), set,
                                !file->row || file->row->is_core);
}

/* Intel writes out the fields that say nothing. */
static void drop_empty_fields(json_t *entry)
{
    static const char *const nothings[] = {"null", "na", NULL};
    const char *key;
    json_t *value;
    void *next;

    json_object_foreach_safe(entry, next, key, value)
    {
        const char *text = json_string_value(value);
        uint64_t number;

        if (text && !text_equal(key, "EventCode") && !text_equal(key, "Counter") &&
            (text_matches_any(text, nothings) || (number_parse_u64(text, 0, &number) && !number)))
            json_object_del(entry, key);
    }
}

/* Gives false if the kernel's numbers for an uncore event do not follow from Intel's. */
static bool adapt_uncore(json_t *entry)
{
    if (text_equal_nocase(json_get_text(entry, "Counter"), "FIXED")) {
        json_object_set_new(entry, "EventCode", json_string("0xff"));
        json_object_del(entry, "UMask");
    }
    /* UMaskExt then only repeats them. */
    if (json_object_get(entry, "PortMask") || json_object_get(entry, "FCMask"))
        json_object_del(entry, "UMaskExt");
    return !text_equal(json_get_text(entry, "CounterType"), "FREERUN") &&
           !json_object_get(entry, "FILTER_VALUE");
}

static int read_event(const struct event_file *file, const struct json_record *entry,
                      struct error *err)
{
    drop_empty_fields(entry->object);

    const char *uncore = unit_name(json_record_text(entry, "Unit"));
    const char *unit = uncore || !file->row ? uncore : file->row->unit;
    const struct catalog_pmu *pmu = file->core && unit ? find_unit(file, unit) : file->core;

    if (file->core && !pmu)
        return error_set(err, ERROR_LIMIT, "%s: past the limit of %d PMUs", file->reading->file,
                         TREE_MAX_ROWS);

    struct catalog_event *event = catalog_add_event(file->reading->catalog, category_of(file, pmu));

    event->name = event->mnemonic = json_record_text(entry, "EventName");
    event->description = json_record_text(entry, "PublicDescription");
    if (!event->description)
        event->description = json_record_text(entry, "BriefDescription");
    if (!event->name)
        reading_warn(file->reading, 0, "%s has no EventName", entry->label);
    if (!uncore || adapt_uncore(entry->object))
        encoding_apply(entry, true, unit, event);
    json_record_rest(entry, &event->attributes);
    return 0;
}

static int read_events(struct reading *reading, struct perfmon *perfmon,
                       const struct perfmon_row *row, const json_t *root, struct error *err)
{
    const struct event_file file = {reading, perfmon, row,
                                    row ? find_core(reading, perfmon, row->model) : NULL,
                                    reading->catalog->categories.count};
    json_t *object;
    size_t i;
    int rc = 0;

    json_array_foreach(json_object_get(root, "Events"), i, object) {
        /* Reading takes an entry apart, and another model may need it too. */
        struct json_record entry = {reading, json_copy(object),
                                    json_record_label(reading, object, "EventName", i)};

        if ((rc = json_record_open(&entry, err)) > 0)
            rc = read_event(&file, &entry, err);
        json_decref(entry.object);
        if (rc < 0)
            return -1;
    }
    return 0;
}

/* Reads the file once for each model that the map gives it to. Gives their number, or -1. */
static int read_mapped(struct reading *reading, struct perfmon *perfmon,
                       const struct document *document, struct error *err)
{
    const char *below = document->absolute + strlen(perfmon->map.root) + 1;
    struct map models = {0};
    int count = 0;

    for (size_t i = 0; count >= 0 && i < perfmon->map.rows.count; i++) {
        const struct perfmon_row *row = perfmon->map.rows.items[i];

        if (!row->model || !text_equal(row->file, below) ||
            map_get(&models, row->model, strlen(row->model)))
            continue;
        *map_slot(&models, row->model, strlen(row->model)) = perfmon;
        if (reading_charge(reading, count ? document->text.length : 0, 0, err) < 0 ||
            read_events(reading, perfmon, row, document->json, err) < 0)
            count = -1;
        else
            count++;
    }
    map_free(&models);
    return count;
}

static int read_file(struct reading *reading, const struct document *document, void *state,
                     struct error *err)
{
    struct perfmon *perfmon = state;
    const json_t *first = json_array_get(json_object_get(document->json, "Events"), 0);

    if (!document->json && text_ends_with(document->path, ".json"))
        return document_is_pasted(document, err)
                   ? -1
                   : error_set(err, ERROR_INPUT, "%s:1: it does not begin as JSON does",
                               document->path);
    /* The checkout also has metrics, latencies, and the bits of which some events are made. */
    if (!has_events(document->json) || !json_object_get(first, "EventName"))
        return 0;

    char *root = perfmon_find_root(document);
    int count = 0;

    if (root && !text_equal(root, perfmon->map.root))
        count = perfmon_map_load(&perfmon->map, reading, root, err);
    if (root && count == 0)
        count = read_mapped(reading, perfmon, document, err);
    free(root);
    if (count != 0)
        return count < 0 ? -1 : 0;
    reading_warn(reading, 0,
                 "no " TREE_MAP_FILE " names this file, so its events belong to no CPU");
    return read_events(reading, perfmon, NULL, document->json, err);
}

const struct catalog_format perfmon_format = {.name = "intel-perfmon",
                                              .recognises = recognises,
                                              .state_size = sizeof(struct perfmon),
                                              .read = read_file};
