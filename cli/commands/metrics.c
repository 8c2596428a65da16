#include "catalog/metrics/metrics.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

static void print_metrics(const json_t *body)
{
    struct table *table = table_new();
    json_t *metric;
    size_t i;

    table_column(table, "METRIC", COLUMN_LEFT);
    table_column(table, "UNIT", COLUMN_ELASTIC);
    table_column(table, "CATALOG", COLUMN_LEFT);
    table_column(table, "FORMULA", COLUMN_ELASTIC);
    json_array_foreach(json_object_get(body, "metrics"), i, metric) {
        table_cell(table, json_get_text(metric, "name"));
        table_cell(table, json_get_text(metric, "unit"));
        table_cell(table, json_get_text(metric, "catalog"));
        if (json_get_text(metric, "reason"))
            table_cellf(table, "unsupported: %s", json_get_text(metric, "reason"));
        else
            table_cell(table, json_get_text(metric, "expanded"));
    }
    table_print(table, stdout);
    catalog_print_notes(body, "metrics");
}

static int run(struct invocation *call, struct error *err)
{
    if (host_cpuid_option(call, "cpuid", call->args[0], err) < 0)
        return -1;
    return output_answer(call, database_answer(call, DATABASE_LOOK_UP, catalog_core_metrics, err),
                         print_metrics);
}

static const struct option_spec options[] = {
    CATALOG_OPTION,
    {0},
};

const struct command cmd_metrics = {
    .name = "metrics",
    .group = GROUP_CATALOGUES,
    .summary = "List a core's derived metrics",
    .usage = "CPUID",
    .details = "A whole MIDR gives the formulas of that revision; otherwise they are the newest "
               "revision's. `pmudb record -M NAME` records a metric's events.",
    .examples = "pmudb metrics cortex-a53\n"
                "pmudb metrics 0x410fd490 --json",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
