#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/base/base.h"

static void print_catalogs(const json_t *body)
{
    static const char *const headings[] = {"CPUIDS",  "UNCORE",  "EVENTS",
                                           "OPTIONS", "ENTRIES", "METRICS"};
    static const char *const counts[] = {"cpuids",  "uncore_pmus",           "events",
                                         "options", "configuration_entries", NULL};
    static const char *const rest[] = {"metrics", "format", "source", NULL};
    struct table *table = table_new();
    json_t *catalog;
    size_t i;

    table_column(table, "NAME", COLUMN_LEFT);
    for (i = 0; i < COUNT_OF(headings); i++)
        table_column(table, headings[i], COLUMN_RIGHT);
    table_column(table, "FORMAT", COLUMN_ELASTIC);
    table_column(table, "SOURCE", COLUMN_ELASTIC);
    json_array_foreach(json_object_get(body, "catalogs"), i, catalog) {
        table_cell_json(table, json_object_get(catalog, "name"));
        catalog_cells(table, json_object_get(catalog, "counts"), counts);
        catalog_cells(table, catalog, rest);
    }
    table_print(table, stdout);
    catalog_print_notes(body, "catalogs");
}

static int run(struct invocation *call, struct error *err)
{
    return output_answer(call, database_answer(call, DATABASE_LOOK_UP, catalog_list, err),
                         print_catalogs);
}

static const struct option_spec options[] = {PAGE_OPTIONS, {0}};

const struct command cmd_catalogs = {
    .name = "catalogs",
    .group = GROUP_CATALOGUES,
    .summary = "List the catalogues",
    .usage = "",
    .details = "They come oldest first. Where several describe an event, the newest gives its "
               "text. ENTRIES are those of a catalogue's configurations.",
    .examples = "pmudb catalogs",
    .options = options,
    .prints_json = true,
    .run = run,
};
