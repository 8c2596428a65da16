/* github.com/ARM-software/data: each core's events in a file, and cpus.json, which names cores. */
#include "catalog/spelling/spelling.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/arm/arm.h"
#include "importer/reading/reading.h"

enum {
    MAX_COUNTERS = 64
};

/* An entry of cpus.json, which waits to see whether a file of events describes the same core. */
struct listed_core {
    const char *name, *file;
    uint32_t cpuid;
    struct attributes attributes;
};

struct arm_data {
    ARENA_LIST(struct listed_core) listed;
};

static bool has_list(const json_t *root, const char *key)
{
    return json_is_array(json_object_get(root, key));
}

static bool recognises(const struct document *document)
{
    const json_t *root = document->json;
    const char *type = json_get_text(root, "_type");

    if (text_equal(type, "CPUs"))
        return has_list(root, "cpus");
    return has_list(root, "events") &&
           (text_equal(type, "Events") ||
            (json_get_text(root, "cpu") && json_object_get(root, "cpuid") &&
             !json_object_get(root, "pmu")));
}

/* Events have no titles here, so they are grouped by component, or else by type. */
static const char *title_of(const json_t *event)
{
    static const char *const types[][2] = {{"INS", "Instruction"},
                                           {"EXC", "Exception"},
                                           {"CYCLE", "Cycles"},
                                           {"UEVT", "Microarchitecture"},
                                           {"ETM", "Trace"}};
    const char *component = json_get_text(event, "component");

    for (size_t i = 0; !component && i < COUNT_OF(types); i++)
        if (text_equal(json_get_text(event, "type"), types[i][0]))
            return types[i][1];
    return component;
}

static void read_event(const struct json_record *record, struct catalog_category *category)
{
    struct catalog_event *event = catalog_add_event(record->reading->catalog, category);

    /* An event with no code is only wired to the event bus, which is nothing irregular. */
    event->has_code = json_record_number(record, "code", UINT64_MAX, &event->code);
    event->mnemonic = json_record_text(record, "name");
    event->name = event->mnemonic;
    event->title = reading_text(record->reading, title_of(record->object));
    event->description = json_record_text(record, "description");
    json_record_rest(record, &event->attributes);
}

static uint32_t take_cpuid(const struct json_record *record)
{
    uint64_t cpuid = 0;

    json_record_number(record, "cpuid", CPUID_MAX, &cpuid);
    return (uint32_t)cpuid;
}

static void add_core(const struct json_record *file, const char *name,
                     struct catalog_category *category)
{
    struct reading *reading = file->reading;
    const char *stem = arena_printf(&reading->scratch, "arm-data:%s", name);
    struct catalog_pmu *pmu = reading_add_core(reading, name, stem);
    uint32_t cpuid = take_cpuid(file);
    uint64_t counters;

    if (cpuid)
        catalog_add_cpuid(reading->catalog, pmu, cpuid, NULL);
    if (json_record_number(file, "counters", MAX_COUNTERS, &counters))
        pmu->counters = (int)counters;
    category->counter_set = reading_add_set(reading, stem, pmu->counters);
    json_record_rest(file, &pmu->attributes);
}

static int read_events(const struct json_record *file, const char *file_name, struct error *err)
{
    struct reading *reading = file->reading;
    const char *cpu = json_record_text(file, "cpu");
    const char *name = cpu ? cpu : file_name;
    struct catalog_category *category = reading_add_category(reading, name, NULL, true);
    json_t *event;
    size_t i;

    json_array_foreach(json_object_get(file->object, "events"), i, event) {
        struct json_record record = {reading, event, json_record_label(reading, event, "name", i)};
        int opened = json_record_open(&record, err);

        if (opened < 0)
            return -1;
        if (opened)
            read_event(&record, category);
    }
    json_object_del(file->object, "events");
    json_record_stow(file, "refs", &category->elements);
    /* The architecture's common events belong to no core. */
    if (json_object_get(file->object, "cpuid"))
        add_core(file, name, category);
    else
        json_record_rest(file, &category->attributes);
    return 0;
}

static int read_cpus(struct reading *reading, const json_t *cpus, struct arm_data *data,
                     struct error *err)
{
    json_t *cpu;
    size_t i;

    json_array_foreach(cpus, i, cpu) {
        struct json_record record = {reading, cpu, json_record_label(reading, cpu, "name", i)};
        int opened = json_record_open(&record, err);

        if (opened < 0)
            return -1;
        if (!opened)
            continue;

        struct listed_core *core = arena_alloc(&reading->scratch, sizeof(*core));

        core->name = json_record_text(&record, "name");
        core->cpuid = take_cpuid(&record);
        core->file = reading->file;
        json_record_rest(&record, &core->attributes);
        if (core->name)
            ARENA_APPEND(&reading->scratch, &data->listed, core);
        else
            reading_warn(reading, 0, "%s has no name, and is left out", record.label);
    }
    return 0;
}

static int read_file(struct reading *reading, const struct document *document, void *state,
                     struct error *err)
{
    struct json_record file = {reading, document->json, "the file"};

    if (json_record_open(&file, err) < 0)
        return -1;
    json_object_del(file.object, "_type");
    if (has_list(file.object, "events"))
        return read_events(&file, json_record_file_name(reading), err);
    return read_cpus(reading, json_object_get(file.object, "cpus"), state, err);
}

static void finish(struct reading *reading, void *state)
{
    struct catalog *catalog = reading->catalog;
    struct arm_data *data = state;
    struct catalog_pmu **by_cpuid = (struct catalog_pmu **)xcalloc(CPUID_MAX + 1, sizeof(void *));

    for (size_t i = 0; i < catalog->pmus.count; i++) {
        struct catalog_pmu *pmu = catalog->pmus.items[i];

        for (size_t j = 0; !pmu->unstated && j < pmu->cpuids.count; j++)
            by_cpuid[pmu->cpuids.items[j]->value] = pmu;
    }
    for (size_t i = 0; i < data->listed.count; i++) {
        const struct listed_core *core = data->listed.items[i];
        struct catalog_pmu *pmu = core->cpuid ? by_cpuid[core->cpuid] : NULL;

        if (!pmu) {
            reading->file = core->file;
            pmu = reading_add_core(reading, core->name,
                                   arena_printf(&reading->scratch, "arm-data:%s", core->name));
            if (core->cpuid)
                catalog_add_cpuid(catalog, pmu, core->cpuid, NULL);
            by_cpuid[core->cpuid] = pmu;
        }
        if (!text_equal(pmu->core, core->name))
            attributes_set(&catalog->arena, &pmu->attributes, "listed_name", core->name);
        for (size_t j = 0; j < core->attributes.count; j++) {
            const struct attribute *attribute = &core->attributes.items[j];

            if (!attributes_get(&pmu->attributes, attribute->name) &&
                pmu->attributes.count < READING_MAX_ATTRIBUTES)
                attributes_set(&catalog->arena, &pmu->attributes, attribute->name,
                               attribute->value);
        }
    }
    free((void *)by_cpuid);
}

const struct catalog_format arm_data_format = {
    .name = "arm-data",
    .recognises = recognises,
    .json_keys = {"\"_type\": \"Events\"", "\"_type\": \"CPUs\"", "\"pmu_architecture\""},
    .state_size = sizeof(struct arm_data),
    .read = read_file,
    .finish = finish};
