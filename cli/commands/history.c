/* `pmudb history`: one benchmark over the values of a label. */
#include <math.h>

#include "capture/report/report.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"

enum {
    MOST_COLUMNS = 2 /* of counters and metrics */
};

static const char *const lists[] = {"counters", "metrics"};

static void add_figure(struct table *table, const json_t *figure, bool with_unit)
{
    const json_t *mean = json_object_get(figure, "mean");

    table_cell_quantity(table, mean, with_unit ? json_get_text(figure, "unit") : NULL);
    if (json_is_number(json_object_get(figure, "stddev")) && json_number_value(mean) != 0)
        table_cellf(table, "%.1f%%",
                    100 * json_get_number(figure, "stddev") / fabs(json_number_value(mean)));
    else
        table_cell(table, NULL);
}

static void add_step(struct buffer *text, const char *name, const json_t *figure)
{
    if (!json_is_true(json_object_get(figure, "changed")))
        return;
    buffer_printf(text, "%s%s", text->length ? ", " : "", name);
    if (json_is_number(json_object_get(figure, "percent")))
        buffer_printf(text, " %+.1f%%", json_get_number(figure, "percent"));
    else
        buffer_add_text(text, " from 0");
}

/* shown has, for each list, the names that have a column. */
static void add_row(struct table *table, const json_t *row, const json_t *shown)
{
    struct buffer steps = {0};
    const char *name;
    json_t *value;

    table_cell(table, json_get_text(row, "label"));
    table_cell_json(table, json_object_get(row, "runs"));
    add_figure(table, json_object_get(row, "duration"), true);
    add_step(&steps, "duration", json_object_get(row, "duration"));
    for (size_t k = 0; k < COUNT_OF(lists); k++) {
        json_t *figures = json_object_get(row, lists[k]);

        json_object_foreach(json_object_get(shown, lists[k]), name, value)
            add_figure(table, json_object_get(figures, name), k == 0);
        json_object_foreach(figures, name, value)
            add_step(&steps, name, value);
    }
    table_cell(table, buffer_text(&steps));
    buffer_free(&steps);
}

/* The newest row's first few have columns. Gives how many have none. */
static size_t add_columns(struct table *table, const json_t *newest, size_t room, json_t *shown)
{
    size_t count = 0;
    const char *name;
    json_t *value;

    for (size_t k = 0; k < COUNT_OF(lists); k++)
        json_object_foreach(json_object_get(newest, lists[k]), name, value) {
            if (count++ >= room)
                continue;
            json_object_set(json_object_get(shown, lists[k]), name, value);
            table_column(table, name, COLUMN_RIGHT);
            table_column(table, "+-", COLUMN_RIGHT);
        }
    return count > room ? count - room : 0;
}

static void print_history(const json_t *body, size_t room)
{
    const json_t *rows = json_object_get(body, "rows"), *row;
    json_t *shown = json_pack("{s{} s{}}", lists[0], lists[1]);
    struct table *table = table_new();
    size_t i;

    table_column(table, json_get_text(body, "by_label"), COLUMN_ELASTIC);
    table_column(table, "RUNS", COLUMN_RIGHT);
    table_column(table, "duration", COLUMN_RIGHT);
    table_column(table, "+-", COLUMN_RIGHT);

    size_t hidden =
        add_columns(table, json_array_get(rows, json_array_size(rows) - 1), room, shown);

    table_column(table, "CHANGED", COLUMN_ELASTIC);
    json_array_foreach(rows, i, row)
        add_row(table, row, shown);
    table_print(table, stdout);
    printf("\n+- is the standard deviation of the runs.\n");
    if (hidden)
        printf("%zu more counters and metrics were judged; -e and -M show them.\n", hidden);
    notes_print(json_object_get(body, "notes"), stdout);
    json_decref(shown);
}

static void print_all(const json_t *body)
{
    print_history(body, SIZE_MAX);
}

static void print_some(const json_t *body)
{
    print_history(body, MOST_COLUMNS);
}

static int run(struct invocation *call, struct error *err)
{
    bool are_named = params_get(&call->options, "counter") || params_get(&call->options, "metric");

    params_set(&call->options, "name", call->args[0]);
    return output_answer(call->json,
                         database_answer(call, DATABASE_READ, capture_answer_history, err),
                         are_named ? print_all : print_some);
}

static const struct option_spec options[] = {
    {"by-label", 0, "KEY", "a row for each value of this label (default: commit)"},
    {"counter", 'e', "NAME", "only this counter; repeatable"},
    {"metric", 'M', "LIST", "only these metrics"},
    {"limit", 0, "N", "at most this many rows, the newest (default 100)"},
    {0},
};

const struct command cmd_history = {
    .name = "history",
    .group = GROUP_CAPTURES,
    .summary = "Follow a benchmark over commits, and show where it changed",
    .usage = "NAME [--by-label KEY]",
    .details = "Rows are in the order of their first runs. A row is marked where a figure steps to "
               "a new level, by more than the rows scatter. Failed runs are left out.",
    .examples = "pmudb history build --by-label commit\n"
                "pmudb history build@branch=main -e page-faults -M ipc",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
