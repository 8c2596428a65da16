/* `pmudb host`: this machine's description, as tables. */
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "sampler/describe/describe.h"

struct host_column {
    const char *key;
    const char *heading;
    enum column_style style;
};

static const struct host_column identity_fields[] = {
    {"name", "Host", COLUMN_LEFT},          {"board", "Board", COLUMN_LEFT},
    {"kernel", "Kernel", COLUMN_LEFT},      {"arch", "Architecture", COLUMN_LEFT},
    {"online", "Online CPUs", COLUMN_LEFT},
};

static const struct host_column cluster_fields[] = {
    {"cpus", "CPUS", COLUMN_LEFT},           {"cpuid", "CPUID", COLUMN_LEFT},
    {"core", "CORE", COLUMN_ELASTIC},        {"midr", "MIDR", COLUMN_LEFT},
    {"device", "DEVICE", COLUMN_LEFT},       {"counters", "COUNTERS", COLUMN_RIGHT},
    {"event_count", "EVENTS", COLUMN_RIGHT},
};

static const struct host_column device_fields[] = {
    {"name", "DEVICE", COLUMN_LEFT},   {"type", "TYPE", COLUMN_RIGHT},
    {"kind", "KIND", COLUMN_LEFT},     {"cpus", "CPUS", COLUMN_LEFT},
    {"pmu", "CATALOGUE", COLUMN_LEFT}, {"events", "SYSFS EVENTS", COLUMN_RIGHT},
};

static void print_identity(const json_t *body)
{
    struct table *table = table_new();

    table_column(table, "", COLUMN_LEFT);
    table_column(table, "", COLUMN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(identity_fields); i++) {
        const char *value = json_get_text(body, identity_fields[i].key);

        if (value) {
            table_cell(table, identity_fields[i].heading);
            table_cell(table, value);
        }
    }
    table_print(table, stdout);
}

/* A cell that holds a list shows its length. */
static void print_rows(const json_t *rows, const struct host_column *fields, size_t count)
{
    const json_t *row;
    size_t i;

    if (json_array_size(rows) == 0)
        return;
    struct table *table = table_new();
    for (size_t column = 0; column < count; column++)
        table_column(table, fields[column].heading, fields[column].style);
    json_array_foreach(rows, i, row) {
        for (size_t column = 0; column < count; column++) {
            const json_t *value = json_object_get(row, fields[column].key);

            if (json_is_array(value))
                table_cellf(table, "%zu", json_array_size(value));
            else
                table_cell_json(table, value);
        }
    }
    putchar('\n');
    table_print(table, stdout);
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
    const json_t *note;
    size_t i;

    print_identity(body);
    print_rows(json_object_get(body, "clusters"), cluster_fields, COUNT_OF(cluster_fields));
    print_rows(json_object_get(body, "devices"), device_fields, COUNT_OF(device_fields));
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
