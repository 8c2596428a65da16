/* `pmudb metrics`: a core's derived metrics. */
#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

static void add_formula(struct table *table, const json_t *metric)
{
    if (json_get_text(metric, "reason"))
        table_cellf(table, "unsupported: %s", json_get_text(metric, "reason"));
    else
        table_cell(table, json_get_text(metric, "expanded"));
}

static void print_metrics(const json_t *body)
{
    static const struct list_column columns[] = {
        {"METRIC", COLUMN_LEFT, .key = "name"},
        {"UNIT", COLUMN_ELASTIC, .key = "unit"},
        {"GROUPS", COLUMN_ELASTIC, .key = "groups"},
        {"CATALOG", COLUMN_LEFT, .key = "catalog"},
        {"FORMULA", COLUMN_ELASTIC, .cell = add_formula},
        {0},
    };

    catalog_print_reading(body);
    table_print_list(json_object_get(body, "metrics"), columns, stdout);
    catalog_print_notes(body, "metrics");
}

static int run(struct invocation *call, struct error *err)
{
    if (host_cpuid_option(call, "cpuid", call->args[0], err) < 0)
        return -1;
    return output_answer(call->json,
                         database_answer(call, DATABASE_LOOK_UP, catalog_core_metrics, err),
                         print_metrics);
}

static const struct option_spec options[] = {
    CATALOG_OPTION,
    SYSROOT_OPTION,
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
