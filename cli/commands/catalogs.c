/* `pmudb catalogs`: the list of catalogues. */
#include "catalog/answers/answers.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/base/base.h"

static void print_catalogs(const json_t *body)
{
    static const struct list_column columns[] = {
        {"NAME", COLUMN_LEFT, .key = "name"},
        {"CPUIDS", COLUMN_RIGHT, .key = "counts", .subkey = "cpuids"},
        {"UNCORE", COLUMN_RIGHT, .key = "counts", .subkey = "uncore_pmus"},
        {"EVENTS", COLUMN_RIGHT, .key = "counts", .subkey = "events"},
        {"OPTIONS", COLUMN_RIGHT, .key = "counts", .subkey = "options"},
        {"ENTRIES", COLUMN_RIGHT, .key = "counts", .subkey = "configuration_entries"},
        {"METRICS", COLUMN_RIGHT, .key = "metrics"},
        {"FORMAT", COLUMN_ELASTIC, .key = "format"},
        {"SOURCE", COLUMN_ELASTIC, .key = "source"},
        {0},
    };

    table_print_list(json_object_get(body, "catalogs"), columns, stdout);
    catalog_print_notes(body, "catalogs");
}

static int run(struct invocation *call, struct error *err)
{
    return output_answer(call->json, database_answer(call, DATABASE_LOOK_UP, catalog_list, err),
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
