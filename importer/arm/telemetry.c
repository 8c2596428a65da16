/*
 * Arm's telemetry specifications: one file for each revision of a core, with its events and
 * metrics; and mapping.json, which gives a specification to other cores built on it.
 */
#include <ctype.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/arm/arm.h"
#include "importer/reading/reading.h"

enum {
    MAX_SPECIFICATIONS = 1024 /* and as many mappings */
};

struct specification {
    const char *key; /* as mapping.json names it: "neoverse_n2_r0p3_pmu" */
    struct catalog_pmu *pmu;
    uint32_t cpuid; /* 0 if unreadable */
    int revision;
    size_t first_metric, end_metric;
};

struct mapping {
    const char *key, *file;
    uint32_t cpuid;
};

struct telemetry {
    ARENA_LIST(struct specification) specifications;
    ARENA_LIST(struct mapping) mappings;
};

static bool is_mapping(json_t *root)
{
    const char *id;
    json_t *entry;

    json_object_foreach(root, id, entry) {
        if (!text_starts_with_nocase(id, "0x") || !json_get_text(entry, "name"))
            return false;
    }
    return json_object_size(root) > 0;
}

static bool recognises(const struct document *document)
{
    return json_is_object(json_object_get(document->json, "product_configuration")) ||
           is_mapping(document->json);
}

/* Turns {group: {list: [member]}} into {member: [group]}. */
static json_t *invert_groups(struct reading *reading, json_t *groups, const char *list)
{
    json_t *by_member = reading_hold(reading, json_object()), *group, *member;
    const char *name;
    size_t i;

    json_object_foreach(groups, name, group) {
        json_t *shared_name = reading_hold(reading, json_string(name));

        json_array_foreach(json_object_get(group, list), i, member) {
            const char *key = json_string_value(member);

            if (key && !json_object_get(by_member, key))
                json_object_set_new(by_member, key, json_array());
            if (key)
                json_array_append(json_object_get(by_member, key), shared_name);
        }
    }
    return by_member;
}

/* Sets *joined to the names with ";" between them, or to NULL if there are none. */
static int join_groups(struct reading *reading, const json_t *names, const char **joined,
                       struct error *err)
{
    struct buffer text = {0};
    const json_t *name;
    int result = 0;

    for (size_t i = 0; result == 0 && (name = json_array_get(names, i)); i++) {
        buffer_printf(&text, "%s%s", i ? ";" : "", json_string_value(name));
        result = reading_charge(reading, json_string_length(name), 0, err);
    }
    *joined = reading_text(reading, text.data);
    buffer_free(&text);
    return result;
}

static int read_event(const struct json_record *record, struct catalog_category *category,
                      const json_t *groups, struct error *err)
{
    struct reading *reading = record->reading;
    struct catalog_event *event = catalog_add_event(reading->catalog, category);
    const char *joined;

    event->mnemonic = reading_text(reading, record->label);
    event->has_code = json_record_number(record, "code", UINT64_MAX, &event->code);
    event->title = reading_text(reading, json_string_value(json_array_get(groups, 0)));
    event->name = json_record_text(record, "title");
    event->description = json_record_text(record, "description");
    json_record_rest(record, &event->attributes);
    if (join_groups(reading, groups, &joined, err) < 0)
        return -1;
    attributes_set(&reading->catalog->arena, &event->attributes, "groups", joined);
    return 0;
}

static int read_metric(const struct json_record *record, struct catalog_category *category,
                       const json_t *groups, struct error *err)
{
    const char *formula = json_record_text(record, "formula");
    struct catalog_metric *metric = reading_add_metric(record->reading, record->label, formula);

    if (!formula)
        reading_warn(record->reading, 0, "%.80s has no formula", record->label);
    metric->title = json_record_text(record, "title");
    metric->description = json_record_text(record, "description");
    metric->unit = json_record_text(record, "units");
    metric->counter_set = category->counter_set;
    json_record_rest(record, &metric->attributes);
    return join_groups(record->reading, groups, &metric->groups, err);
}

static int read_group(const struct json_record *record, struct catalog_category *category,
                      const json_t *groups, struct error *err)
{
    struct catalog_metric_group *group = catalog_add_metric_group(record->reading->catalog, NULL);

    (void)groups, (void)err;
    group->name = reading_text(record->reading, record->label);
    group->title = json_record_text(record, "title");
    group->description = json_record_text(record, "description");
    group->counter_set = category->counter_set;
    json_record_rest(record, &group->attributes);
    return 0;
}

/* Reads the object of named records at key, and takes it out. */
static int read_section(struct reading *reading, json_t *parent, const char *key,
                        int (*read)(const struct json_record *, struct catalog_category *,
                                    const json_t *, struct error *),
                        const json_t *groups, struct error *err)
{
    const struct catalog *catalog = reading->catalog;
    struct catalog_category *category = catalog->categories.items[catalog->categories.count - 1];
    json_t *section = json_object_get(parent, key), *object;
    const char *name;

    if (section && !json_is_object(section))
        return error_set(err, ERROR_INPUT, "%s:1: \"%s\" is not an object of named entries",
                         reading->file, key);
    json_object_foreach(section, name, object) {
        struct json_record record = {reading, object, name};
        int opened = json_record_open(&record, err);

        if (opened < 0 ||
            (opened && read(&record, category, json_object_get(groups, name), err) < 0))
            return -1;
    }
    json_object_del(parent, key);
    return 0;
}

static void read_product(const struct json_record *product, struct specification *spec)
{
    struct reading *reading = product->reading;
    const char *name = json_record_text(product, "product_name");
    uint64_t implementer = 0, part = 0, major = 0, minor = 0;
    bool has_implementer = json_record_number(product, "implementer", 0xff, &implementer);
    bool has_part = json_record_number(product, "part_num", 0xfff, &part);

    json_record_peek(product, "major_revision", 0xf, &major);
    json_record_peek(product, "minor_revision", 0xf, &minor);
    spec->revision = CPUID_REVISION(major, minor);
    spec->pmu = reading_add_core(reading, name ? name : json_record_file_name(reading), NULL);
    spec->pmu->counter_set = arena_printf(&reading->catalog->arena, "telemetry:%s_r%dp%d",
                                          spec->pmu->id, (int)major, (int)minor);
    spec->key =
        arena_printf(&reading->scratch, "%s_r%dp%d_pmu", spec->pmu->id, (int)major, (int)minor);
    spec->cpuid = has_implementer && has_part ? (uint32_t)(implementer << 12 | part) : 0;
    if (spec->cpuid)
        catalog_add_cpuid(reading->catalog, spec->pmu, spec->cpuid, NULL)->min_revision =
            spec->revision;
    else
        reading_warn(reading, 0, "without implementer and part_num, its events belong to no cpuid");
    json_record_rest(product, &spec->pmu->attributes);
}

static int read_specification(struct reading *reading, json_t *root, struct specification *spec,
                              struct error *err)
{
    struct catalog *catalog = reading->catalog;
    struct json_record file = {reading, root, "the file"};
    struct json_record product = {reading, json_object_get(root, "product_configuration"),
                                  "product_configuration"};
    json_t *groups = json_object_get(root, "groups");
    json_t *of_events = invert_groups(reading, json_object_get(groups, "function"), "events");
    json_t *of_metrics = invert_groups(reading, json_object_get(groups, "metrics"), "metrics");

    if (json_record_open(&file, err) < 0 || json_record_open(&product, err) < 0)
        return -1;
    read_product(&product, spec);
    json_object_del(root, "product_configuration");

    struct catalog_category *category = reading_add_category(
        reading, spec->pmu->core, reading_add_set(reading, spec->pmu->counter_set, -1), true);

    spec->first_metric = catalog->metrics.count;
    if (read_section(reading, root, "events", read_event, of_events, err) < 0 ||
        read_section(reading, root, "metrics", read_metric, of_metrics, err) < 0 ||
        read_section(reading, groups, "metrics", read_group, NULL, err) < 0)
        return -1;
    spec->end_metric = catalog->metrics.count;
    json_record_stow(&file, "document", &category->elements);
    json_record_stow(&file, "groups", &category->elements);
    json_record_stow(&file, "methodologies", &category->elements);
    json_record_rest(&file, &category->attributes);
    return 0;
}

static void read_mappings(struct reading *reading, json_t *root, struct telemetry *telemetry)
{
    const char *id;
    json_t *entry;
    uint32_t cpuid;
    int revision;

    json_object_foreach(root, id, entry) {
        if (!cpuid_parse(id, &cpuid, &revision) || cpuid == 0) {
            reading_warn(reading, 0, "%.80s is neither a cpuid nor a MIDR, and is left out", id);
            continue;
        }

        struct mapping *mapping = arena_alloc(&reading->scratch, sizeof(*mapping));

        *mapping = (struct mapping){arena_strdup(&reading->scratch, json_get_text(entry, "name")),
                                    reading->file, cpuid};
        ARENA_APPEND(&reading->scratch, &telemetry->mappings, mapping);
    }
}

static int read_file(struct reading *reading, const struct document *document, void *state,
                     struct error *err)
{
    struct telemetry *telemetry = state;

    if (is_mapping(document->json)) {
        read_mappings(reading, document->json, telemetry);
    } else {
        struct specification *spec = arena_alloc(&reading->scratch, sizeof(*spec));

        ARENA_APPEND(&reading->scratch, &telemetry->specifications, spec);
        if (read_specification(reading, document->json, spec, err) < 0)
            return -1;
    }
    if (telemetry->specifications.count > MAX_SPECIFICATIONS ||
        telemetry->mappings.count > MAX_SPECIFICATIONS)
        return error_set(err, ERROR_LIMIT, "%s: past the limit of %d telemetry specifications",
                         reading->file, MAX_SPECIFICATIONS);
    return 0;
}

/* A specification holds until the core's next one, and the first holds for earlier silicon too. */
static void bound_revisions(struct reading *reading, const struct telemetry *telemetry,
                            const struct specification *spec)
{
    int min = 0, max = CPUID_MAX_REVISION;

    for (size_t i = 0; spec->cpuid && i < telemetry->specifications.count; i++) {
        const struct specification *other = telemetry->specifications.items[i];

        if (other->cpuid == spec->cpuid && other->revision < spec->revision)
            min = spec->revision;
        if (other->cpuid == spec->cpuid && other->revision > spec->revision &&
            other->revision <= max)
            max = other->revision - 1;
    }
    for (size_t i = spec->first_metric; i < spec->end_metric; i++) {
        reading->catalog->metrics.items[i]->min_revision = min;
        reading->catalog->metrics.items[i]->max_revision = max;
    }
}

static bool names_specification(const char *key, const struct specification *spec)
{
    const char *own = spec->key;

    if (text_starts_with_nocase(key, "arm_") && !text_starts_with_nocase(own, "arm_"))
        key += strlen("arm_");
    for (; *own; own++, key++)
        if (*key != (*own == '-' ? '_' : tolower((unsigned char)*own)))
            return false;
    return !*key;
}

static void apply_mapping(struct reading *reading, const struct telemetry *telemetry,
                          const struct mapping *mapping)
{
    const struct specification *spec = NULL;

    for (size_t i = 0; i < telemetry->specifications.count; i++) {
        const struct specification *other = telemetry->specifications.items[i];

        if (other->cpuid == mapping->cpuid)
            return;
        if (names_specification(mapping->key, other))
            spec = other;
    }
    if (!spec)
        return;
    reading->file = mapping->file;

    struct catalog_pmu *pmu = reading_add_core(reading, spec->pmu->core, spec->pmu->counter_set);

    /* The mapping lends a specification; it does not say what the core is called. */
    pmu->unstated = true;
    pmu->attributes = spec->pmu->attributes;
    catalog_add_cpuid(reading->catalog, pmu, mapping->cpuid, NULL)->min_revision = spec->revision;
}

static void finish(struct reading *reading, void *state)
{
    const struct telemetry *telemetry = state;

    for (size_t i = 0; i < telemetry->specifications.count; i++)
        bound_revisions(reading, telemetry, telemetry->specifications.items[i]);
    for (size_t i = 0; i < telemetry->mappings.count; i++)
        apply_mapping(reading, telemetry, telemetry->mappings.items[i]);
}

const struct catalog_format telemetry_format = {.name = "arm-telemetry",
                                                .recognises = recognises,
                                                .json_keys = {"\"product_configuration\""},
                                                .state_size = sizeof(struct telemetry),
                                                .read = read_file,
                                                .finish = finish};
