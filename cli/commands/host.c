/* `pmudb host`: this machine's description, as tables. */
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "sampler/describe/describe.h"

static void print_identity(const json_t *body)
{
    static const struct {
        const char *key, *heading;
    } fields[] = {{"name", "Host"},
                  {"board", "Board"},
                  {"kernel", "Kernel"},
                  {"arch", "Architecture"},
                  {"online", "Online CPUs"}};
    struct table *table = table_new();

    table_column(table, "", COLUMN_LEFT);
    table_column(table, "", COLUMN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *value = json_get_text(body, fields[i].key);

        if (value) {
            table_cell(table, fields[i].heading);
            table_cell(table, value);
        }
    }
    table_print(table, stdout);
}

static void add_length(struct table *table, const json_t *list)
{
    table_cellf(table, "%zu", json_array_size(list));
}

static void print_countable(const json_t *body)
{
    const json_t *abilities = json_object_get(body, "abilities");
    struct buffer names = {0};
    const json_t *counter;
    size_t i;

    json_array_foreach(json_object_get(body, "counters"), i, counter)
        buffer_printf(&names, "%s%s", i ? ", " : "", json_get_text(counter, "counter"));
    if (names.length || json_array_size(abilities))
        putchar('\n');
    findings_print_abilities(abilities);
    if (names.length)
        findings_print_wrapped("can read     ", names.data);
    buffer_free(&names);
}

static void print_host(const json_t *body)
{
    static const struct list_column clusters[] = {
        {"CPUS", COLUMN_LEFT, .key = "cpus"},
        {"CPUID", COLUMN_LEFT, .key = "cpuid"},
        {"CORE", COLUMN_ELASTIC, .key = "core"},
        {"MIDR", COLUMN_LEFT, .key = "midr"},
        {"DEVICE", COLUMN_LEFT, .key = "device"},
        {"COUNTERS", COLUMN_RIGHT, .key = "counters"},
        {"EVENTS", COLUMN_RIGHT, .key = "event_count"},
        {0},
    };
    static const struct list_column devices[] = {
        {"DEVICE", COLUMN_LEFT, .key = "name"},
        {"TYPE", COLUMN_RIGHT, .key = "type"},
        {"KIND", COLUMN_LEFT, .key = "kind"},
        {"CPUS", COLUMN_LEFT, .key = "cpus"},
        {"CATALOGUE", COLUMN_LEFT, .key = "pmu"},
        {"SYSFS EVENTS", COLUMN_RIGHT, .key = "events", .cell = add_length},
        {0},
    };
    const json_t *note;
    size_t i;

    print_identity(body);
    table_print_section(json_object_get(body, "clusters"), clusters, stdout);
    table_print_section(json_object_get(body, "devices"), devices, stdout);
    print_countable(body);
    json_array_foreach(json_object_get(body, "notes"), i, note) {
        if (i == 0)
            putchar('\n');
        findings_print_wrapped("Note: ", json_string_value(note));
    }
}

static int run(struct invocation *call, struct error *err)
{
    return output_answer(call->json, database_answer(call, DATABASE_LOOK_UP, host_answer, err),
                         print_host);
}

static const struct option_spec options[] = {
    {"sysroot", 0, "DIR", "read proc/ and sys/ under DIR; proc/cpuinfo alone is enough"},
    {0},
};

const struct command cmd_host = {
    .name = "host",
    .group = GROUP_RECORDING,
    .summary = "Show this machine's cores and PMUs, and what it can count",
    .usage = "[--sysroot DIR]",
    .details = "COUNTERS is the number of programmable counters, found by trial where that is "
               "allowed and else taken from the catalogue. EVENTS is the number that the "
               "catalogues have for the core. For remedies, see \"pmudb doctor\".",
    .examples = "pmudb host\npmudb host --sysroot ./copy-of-board --json",
    .options = options,
    .prints_json = true,
    .run = run,
};
