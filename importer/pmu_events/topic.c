/* Linux's pmu-events as a format: topic files, which are arrays of events and metrics. */
#include <math.h>
#include <string.h>

#include "catalog/formula/formula.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/pmu_events/internal.h"
#include "importer/reading/reading.h"

enum {
    MAX_COUNTERS = 1024
};

struct topic {
    struct reading *reading;
    struct model *model;
    const char *name;
    size_t first_category; /* of this file, which has one for each unit */
};

/* What an entry says of its PMU. */
struct owner {
    const char *unit_name;    /* NULL if it has none */
    struct uncore_unit *unit; /* NULL for the core, or where units are no PMUs */
};

static const char *const naming_keys[] = {"EventName", "MetricName", "ArchStdEvent"};

static const char *name_key(const json_t *entry)
{
    for (size_t i = 0; i < COUNT_OF(naming_keys); i++)
        if (json_object_get(entry, naming_keys[i]))
            return naming_keys[i];
    return NULL;
}

static bool recognises(const struct document *document)
{
    const char *name = document_name(document);
    json_t *entry;
    size_t i;

    json_array_foreach(document->json, i, entry) {
        if (name_key(entry) || json_object_get(entry, "CountersNumGeneric"))
            return true;
    }
    return text_equal(name, TREE_MAP_FILE) ||
           (text_equal(name, "metricgroups.json") && json_is_object(document->json));
}

/* The long text if there is one; the brief one then stays as an attribute. */
static const char *take_description(const struct json_record *entry)
{
    static const char *const keys[] = {"PublicDescription", "PublicDescrition", "BriefDescription"};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = json_record_text(entry, keys[i]);

        if (text)
            return text;
    }
    return NULL;
}

static size_t size_of(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT);
}

/* Fills in what an ArchStdEvent leaves unsaid. */
static int inherit(const struct topic *topic, const struct json_record *entry, struct error *err)
{
    const char *name = json_record_text(entry, "ArchStdEvent");
    json_t *standard = name ? tree_standard(topic->model, name) : NULL, *object = entry->object;
    bool has_own_text = json_object_get(object, "BriefDescription") &&
                        !json_object_get(object, "PublicDescription");

    if (name && !standard) {
        reading_warn(topic->reading, 0, "ArchStdEvent %.80s is not defined beside " TREE_MAP_FILE,
                     name);
        if (!name_key(object))
            json_object_set_new(object,
                                json_object_get(object, "MetricExpr") ? "MetricName" : "EventName",
                                json_string(name));
    }
    if (!standard)
        return 0;
    json_object_update_missing(object, standard);
    if (has_own_text)
        json_object_del(object, "PublicDescription");
    if (reading_charge(topic->reading, size_of(standard), 0, err) < 0)
        return -1;
    return json_object_size(object) > READING_MAX_ATTRIBUTES ? json_record_open(entry, err) : 0;
}

static int find_owner(const struct topic *topic, const struct json_record *entry,
                      struct owner *owner, struct error *err)
{
    const char *name = json_get_text(entry->object, "Unit");
    enum model_kind kind = topic->model->kind;

    *owner = (struct owner){.unit_name = reading_text(topic->reading, name)};
    if (unit_is_core(owner->unit_name) || (kind != MODEL_CORE && kind != MODEL_SYSTEM))
        return 0;
    json_object_del(entry->object, "Unit");
    owner->unit = unit_find(topic->reading, topic->model, owner->unit_name,
                            json_record_text(entry, "Compat"), err);
    return owner->unit ? 0 : -1;
}

static struct catalog_category *category_of(const struct topic *topic, const struct owner *owner)
{
    struct catalog *catalog = topic->reading->catalog;
    const char *core_set = topic->model->kind == MODEL_CORE ? topic->model->set : NULL;
    const char *set = owner->unit ? owner->unit->set : core_set;

    for (size_t i = topic->first_category; i < catalog->categories.count; i++)
        if (text_equal(catalog->categories.items[i]->counter_set, set))
            return catalog->categories.items[i];
    return reading_add_category(topic->reading, topic->name, set, !owner->unit);
}

static void read_event(const struct topic *topic, const struct json_record *entry,
                       const struct owner *owner)
{
    const struct model *model = topic->model;
    struct catalog_event *event =
        catalog_add_event(topic->reading->catalog, category_of(topic, owner));
    bool is_x86 =
        model->is_x86 || (!model->architecture && json_object_get(entry->object, "UMask"));

    event->mnemonic = json_record_text(entry, "EventName");
    event->name = event->mnemonic;
    event->title = topic->name;
    event->description = take_description(entry);
    /* The common events are perf's own, and their numbers mean nothing to a PMU. */
    if (model->kind != MODEL_COMMON)
        encoding_apply(entry, is_x86, owner->unit_name, event);
    json_record_rest(entry, &event->attributes);
}

/* ScaleUnit is a factor and a unit in one: "100%", "6.1e-5MiB". */
static void take_scale(const struct json_record *entry, struct catalog_metric *metric)
{
    const char *text = json_record_text(entry, "ScaleUnit");
    char *end;

    if (!text)
        return;

    double scale = strtod(text, &end);

    if (end > text && isfinite(scale)) {
        metric->scale = scale;
        metric->unit = *end ? text_skip_spaces(end) : NULL;
        return;
    }
    reading_warn(entry->reading, 0, "%.80s: ScaleUnit \"%.80s\" does not start with a number",
                 entry->label, text);
    attributes_set(&entry->reading->catalog->arena, &metric->attributes, "ScaleUnit", text);
    metric->unsupported = "its scale cannot be read";
}

/*
 * These formulas multiply an energy counter by the processor's own unit, such as 61 µJ. The kernel
 * has already converted it, so neither its raw count nor its joules would give watts.
 */
static bool reads_energy(const char *text)
{
    struct error unparsed;
    struct formula *formula = formula_parse(text, &unparsed);
    bool found = false;

    for (size_t i = 0; formula && i < formula_input_count(formula); i++)
        found |= strstr(formula_input(formula, i), "/energy-") != NULL;
    formula_free(formula);
    return found;
}

static void read_metric(const struct topic *topic, const struct json_record *entry,
                        const struct owner *owner)
{
    const char *name = json_record_text(entry, "MetricName");
    const char *formula = json_record_text(entry, "MetricExpr");
    struct catalog_metric *metric = reading_add_metric(topic->reading, name, formula);

    if (!formula)
        reading_warn(topic->reading, 0, "%.80s has no MetricExpr", entry->label);
    /* Only the common metrics are for every machine; a template's set is one that no PMU has. */
    if (topic->model->kind != MODEL_COMMON)
        metric->counter_set = owner->unit ? owner->unit->set : topic->model->set;
    metric->description = take_description(entry);
    metric->groups = json_record_text(entry, "MetricGroup");
    if (reads_energy(metric->formula))
        metric->unsupported =
            "it needs an energy count in the processor's own unit, which the kernel does not give";
    take_scale(entry, metric);
    json_record_rest(entry, &metric->attributes);
}

static void read_counters(const struct topic *topic, const struct json_record *entry,
                          const struct owner *owner)
{
    struct catalog_pmu *pmu = owner->unit ? owner->unit->pmu : NULL;
    struct attributes *attributes = pmu ? &pmu->attributes : &topic->model->attributes;
    uint64_t count;

    json_object_del(entry->object, "Unit");
    if (json_record_number(entry, "CountersNumGeneric", MAX_COUNTERS, &count))
        *(pmu ? &pmu->counters : &topic->model->counters) = (int)count;
    if (attributes->count < READING_MAX_ATTRIBUTES)
        json_record_rest(entry, attributes);
}

static int read_entry(const struct topic *topic, json_t *object, size_t index, struct error *err)
{
    const char *key = name_key(object);
    struct json_record entry = {topic->reading, object,
                                json_record_label(topic->reading, object, key ? key : "", index)};
    int opened = json_record_open(&entry, err);
    struct owner owner;

    if (opened <= 0)
        return opened;
    if (inherit(topic, &entry, err) < 0 || find_owner(topic, &entry, &owner, err) < 0)
        return -1;

    bool is_metric = json_object_get(object, "MetricName") || json_object_get(object, "MetricExpr");

    if (json_object_get(object, "CountersNumGeneric")) {
        read_counters(topic, &entry, &owner);
        return 0;
    }
    /* In older trees one entry can be both. */
    if (is_metric) {
        struct json_record copy = {entry.reading, json_copy(object), entry.label};

        read_metric(topic, &copy, &owner);
        json_decref(copy.object);
    }
    if (!is_metric && !json_object_get(object, "EventName"))
        reading_warn(topic->reading, 0, "%s has no EventName", entry.label);
    if (!is_metric || json_object_get(object, "EventName"))
        read_event(topic, &entry, &owner);
    return 0;
}

static int read_groups(const struct topic *topic, json_t *groups, struct error *err)
{
    struct reading *reading = topic->reading;
    const char *name;
    json_t *description;

    if (reading_charge(reading, 0, json_object_size(groups), err) < 0)
        return -1;
    json_object_foreach(groups, name, description) {
        struct catalog_metric_group *group = catalog_add_metric_group(reading->catalog, NULL);

        group->name = reading_text(reading, name);
        group->description = reading_text(reading, json_string_value(description));
        group->counter_set = topic->model->set;
    }
    return 0;
}

static int read_file(struct reading *reading, const struct document *document, void *state,
                     struct error *err)
{
    struct topic topic = {reading, tree_model(state, reading, document, err),
                          json_record_file_name(reading), reading->catalog->categories.count};
    struct model *model = topic.model;
    json_t *entry;
    size_t i;

    if (!model)
        return -1;
    if (text_equal(document_name(document), TREE_MAP_FILE)) {
        if (model->architecture)
            model->architecture->is_whole = true;
        return 0;
    }
    if (!model->set && model->kind == MODEL_STRAY)
        reading_warn(reading, 0,
                     "no " TREE_MAP_FILE " names this folder, so its events belong to no CPU");
    if (!model->set)
        model->set = reading_add_set(reading, model->stem, -1);
    if (json_is_object(document->json))
        return read_groups(&topic, document->json, err);
    json_array_foreach(document->json, i, entry) {
        if (read_entry(&topic, entry, i, err) < 0)
            return -1;
    }
    return 0;
}

static void finish(struct reading *reading, void *state)
{
    const struct tree *tree = state;

    for (size_t i = 0; i < tree->architectures.count; i++)
        map_add_cores(reading, tree->architectures.items[i]);
}

const struct catalog_format pmu_events_format = {
    .name = "linux-pmu-events",
    .recognises = recognises,
    .json_keys = {"\"EventName\"", "\"ArchStdEvent\"", "\"MetricName\"", "\"BriefDescription\""},
    .state_size = sizeof(struct tree),
    .read = read_file,
    .finish = finish};
