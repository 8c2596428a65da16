/* `pmudb compare`: two captures, or two sets of runs, side by side. */
#include <math.h>

#include "capture/report/report.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/text/text.h"

/* Returns how many runs the side has. */
static size_t print_side(const json_t *body, const char *side, const char *label)
{
    const char *name = json_get_text(json_object_get(body, side), "name");
    const json_t *ids = json_object_get(json_object_get(body, side), "captures");
    size_t runs = json_array_size(ids);

    if (runs == 1)
        terminal_line(stdout, "%s: %s, capture %lld", label, name,
                      json_integer_value(json_array_get(ids, 0)));
    else
        terminal_line(stdout, "%s: %s, the mean of %zu runs", label, name, runs);
    return runs;
}

static void add_side(struct table *table, const json_t *runs, bool is_metric, bool with_spread)
{
    const json_t *value = json_object_get(runs, "value");
    const json_t *stddev = json_object_get(runs, "stddev");

    table_cell_quantity(table, value, is_metric ? NULL : json_get_text(runs, "unit"));
    if (with_spread && json_is_number(stddev) && json_number_value(value) != 0)
        table_cellf(table, "%.1f%%",
                    100 * json_number_value(stddev) / fabs(json_number_value(value)));
    else if (with_spread)
        table_cell(table, NULL);
}

static void add_verdict(struct table *table, const json_t *row)
{
    const char *verdict = json_get_text(row, "verdict");
    struct buffer text = {0};
    double coverage = fmin(json_get_number(json_object_get(row, "a"), "coverage"),
                           json_get_number(json_object_get(row, "b"), "coverage"));

    if (!text_equal(verdict, "single runs"))
        buffer_add_text(&text, verdict);
    if (json_is_true(json_object_get(row, "significant")))
        buffer_add_text(&text, ", beyond the noise");
    if (json_get_text(row, "reason"))
        buffer_printf(&text, ": %s", json_get_text(row, "reason"));
    if (json_is_true(json_object_get(json_object_get(row, "a"), "estimate")) ||
        json_is_true(json_object_get(json_object_get(row, "b"), "estimate")))
        buffer_printf(&text, "%sestimate", text.length ? ", " : "");
    if (coverage < 0.99 && json_is_number(json_object_get(row, "change")))
        buffer_printf(&text, "%s(%.0f%% covered)", text.length ? " " : "", floor(coverage * 100));
    table_cell(table, buffer_text(&text));
    buffer_free(&text);
}

static void add_row(struct table *table, const json_t *row, bool with_spread)
{
    bool is_metric = text_equal(json_get_text(row, "kind"), "metric");
    const json_t *percent = json_object_get(row, "percent");

    table_cell_row_name(table, row);
    add_side(table, json_object_get(row, "a"), is_metric, with_spread);
    add_side(table, json_object_get(row, "b"), is_metric, with_spread);
    table_cell_quantity(table, json_object_get(row, "change"),
                        is_metric ? NULL : json_get_text(row, "unit"));
    if (json_is_number(percent))
        table_cellf(table, "%+.1f%%", json_number_value(percent));
    else
        table_cell(table, "-");
    add_verdict(table, row);
}

static struct table *start_table(bool with_spread)
{
    struct table *table = table_new();

    table_column(table, "NAME", COLUMN_ELASTIC);
    table_column(table, "A", COLUMN_RIGHT);
    if (with_spread)
        table_column(table, "+-", COLUMN_RIGHT);
    table_column(table, "B", COLUMN_RIGHT);
    if (with_spread)
        table_column(table, "+-", COLUMN_RIGHT);
    table_column(table, "CHANGE", COLUMN_RIGHT);
    table_column(table, "%", COLUMN_RIGHT);
    table_column(table, with_spread ? "VERDICT" : "", COLUMN_ELASTIC);
    return table;
}

static void print_comparison(const json_t *body)
{
    size_t runs = print_side(body, "a", "A");
    json_t *item;
    size_t i;

    runs += print_side(body, "b", "B");
    bool with_spread = runs > 2;
    struct table *table = start_table(with_spread);
    add_row(table, json_object_get(body, "duration"), with_spread);
    json_array_foreach(json_object_get(body, "counters"), i, item)
        add_row(table, item, with_spread);
    json_array_foreach(json_object_get(body, "metrics"), i, item)
        add_row(table, item, with_spread);
    putchar('\n');
    table_print(table, stdout);
    putchar('\n');
    puts(with_spread ? "+- is the standard deviation of the runs."
                     : "One run a side has no spread to judge by; see `pmudb record --repeat`.");
    notes_print(json_object_get(body, "notes"), stdout);
}

static int run(struct invocation *call, struct error *err)
{
    params_set(&call->options, "a", call->args[0]);
    params_set(&call->options, "b", call->args[1]);
    report_options_expand(&call->options);
    return output_answer(call->json,
                         database_answer(call, DATABASE_READ, capture_answer_compare, err),
                         print_comparison);
}

static const struct option_spec options[] = {
    {"agg", 0, "sum|rate", "compare counts in total (the default) or by the second"},
    {0},
};

const struct command cmd_compare = {
    .name = "compare",
    .group = GROUP_CAPTURES,
    .summary = "Show what changed between two captures, or two sets of runs",
    .usage = "A B",
    .details = "An id or latest is one capture, and a name is all its runs. With several runs, a "
               "change is beyond the noise if Welch's t-test says so at 95% confidence for the "
               "table as a whole.",
    .examples = "pmudb compare before after\n"
                "pmudb compare 3 4 --agg rate --per-cpu",
    .options = options,
    .shared_options = report_options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
