/* `pmudb pmus`: the list of PMUs, or one of them. */
#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

static void add_cores(struct table *table, const json_t *pmu)
{
    const json_t *cpuids = json_object_get(pmu, "cpuids");

    if (json_array_size(cpuids) > 0)
        catalog_cell_each(table, cpuids, "core");
    else
        table_cell(table, json_get_text(pmu, "core"));
}

static void add_cpuids(struct table *table, const json_t *cpuids)
{
    catalog_cell_each(table, cpuids, "cpuid");
}

static void print_pmus(const json_t *body)
{
    static const struct list_column columns[] = {
        {"ID", COLUMN_ELASTIC, .key = "id"},
        {"KIND", COLUMN_LEFT, .key = "kind"},
        {"COUNTERS", COLUMN_RIGHT, .key = "counters"},
        {"CATALOG", COLUMN_ELASTIC, .key = "catalog"},
        {"CORE", COLUMN_ELASTIC, .cell = add_cores},
        {"CPUIDS", COLUMN_ELASTIC, .key = "cpuids", .cell = add_cpuids},
        {0},
    };

    table_print_list(json_object_get(body, "pmus"), columns, stdout);
    catalog_print_notes(body, "pmus");
}

static void print_pmu(const json_t *body)
{
    struct table *table = table_new();
    const char *key;
    json_t *value;

    table_column(table, "", COLUMN_LEFT);
    table_column(table, "", COLUMN_ELASTIC);
    json_object_foreach((json_t *)body, key, value) {
        if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
            continue;
        table_cell(table, key);
        if (json_is_object(json_array_get(value, 0)))
            add_cpuids(table, value);
        else
            table_cell_json(table, value);
    }
    table_print(table, stdout);
}

static int run(struct invocation *call, struct error *err)
{
    if (call->n_args == 0)
        return output_answer(call->json, database_answer(call, DATABASE_LOOK_UP, catalog_pmus, err),
                             print_pmus);
    params_set(&call->options, "id", call->args[0]);
    return output_answer(
        call->json, database_answer(call, DATABASE_LOOK_UP, catalog_pmu_detail, err), print_pmu);
}

static const struct option_spec options[] = {
    CATALOG_OPTION,
    {"kind", 0, "KIND", "only core, uncore or smmuv3 PMUs"},
    PAGE_OPTIONS,
    {0},
};

const struct command cmd_pmus = {
    .name = "pmus",
    .group = GROUP_CATALOGUES,
    .summary = "List the known cores and uncore PMUs, or show one",
    .usage = "[ID]",
    .examples = "pmudb pmus --kind uncore\npmudb pmus ARMv8_Cortex_A53",
    .options = options,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
