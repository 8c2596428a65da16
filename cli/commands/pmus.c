#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

static void print_pmus(const json_t *body)
{
    static const char *const keys[] = {"id", "kind", "counters", "catalog", NULL};
    struct table *table = table_new();
    json_t *pmu;
    size_t i;

    table_column(table, "ID", COLUMN_ELASTIC);
    table_column(table, "KIND", COLUMN_LEFT);
    table_column(table, "COUNTERS", COLUMN_RIGHT);
    table_column(table, "CATALOG", COLUMN_ELASTIC);
    table_column(table, "CORE", COLUMN_ELASTIC);
    table_column(table, "CPUIDS", COLUMN_ELASTIC);
    json_array_foreach(json_object_get(body, "pmus"), i, pmu) {
        const json_t *cpuids = json_object_get(pmu, "cpuids");

        catalog_cells(table, pmu, keys);
        if (json_array_size(cpuids) > 0)
            catalog_cell_each(table, cpuids, "core");
        else
            table_cell(table, json_get_text(pmu, "core"));
        catalog_cell_each(table, cpuids, "cpuid");
    }
    table_print(table, stdout);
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
            catalog_cell_each(table, value, "cpuid");
        else
            table_cell_json(table, value);
    }
    table_print(table, stdout);
}

static int run(struct invocation *call, struct error *err)
{
    if (call->n_args == 0)
        return output_answer(call, database_answer(call, DATABASE_LOOK_UP, catalog_pmus, err),
                             print_pmus);
    params_set(&call->options, "id", call->args[0]);
    return output_answer(call, database_answer(call, DATABASE_LOOK_UP, catalog_pmu_detail, err),
                         print_pmu);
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
