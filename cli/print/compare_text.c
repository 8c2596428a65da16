/* A comparison as text or Markdown, for `compare` and `bench`. */
#include <math.h>

#include "capture/report/report.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/text/text.h"

enum {
    EXIT_WORSE = 3,
    MARKDOWN_ROWS = 40, /* so that it fits a comment on a pull request */
};

static size_t count_runs(const json_t *body, const char *side)
{
    return json_array_size(json_object_get(json_object_get(body, side), "captures"));
}

/* Prints a line after `prefix`, which is for Markdown and is NULL otherwise. */
static void print_line(const char *prefix, const char *format, ...) PRINTF_LIKE(2, 3);
static void print_line(const char *prefix, const char *format, ...)
{
    struct buffer line = {0};
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    if (prefix)
        markdown_add_text(&line, text);
    terminal_line(stdout, "%s%s", prefix ? prefix : "", prefix ? buffer_text(&line) : text);
    buffer_free(&line);
    free(text);
}

static void print_side(const json_t *body, const char *side, const char *label, const char *prefix)
{
    const char *name = json_get_text(json_object_get(body, side), "name");
    const json_t *ids = json_object_get(json_object_get(body, side), "captures");

    if (json_array_size(ids) == 1)
        print_line(prefix, "%s: %s, capture %lld", label, name,
                   json_integer_value(json_array_get(ids, 0)));
    else
        print_line(prefix, "%s: %s, the mean of %zu runs", label, name, json_array_size(ids));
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
    if (with_spread && json_is_number(json_object_get(row, "percent_low")))
        table_cellf(table, "%+.1f%% to %+.1f%%", json_get_number(row, "percent_low"),
                    json_get_number(row, "percent_high"));
    else if (with_spread)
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
    if (with_spread)
        table_column(table, "INTERVAL", COLUMN_RIGHT);
    table_column(table, with_spread ? "VERDICT" : "", COLUMN_ELASTIC);
    return table;
}

static bool is_significant(const json_t *row)
{
    return json_is_true(json_object_get(row, "significant"));
}

/* Adds at most `room` rows, those that changed before others, and gives how many it left out. */
static size_t add_rows(struct table *table, const json_t *body, bool with_spread, size_t room)
{
    json_t *rows = json_array(), *row;
    size_t i, changed = 0, added = 0;

    json_array_extend(rows, json_object_get(body, "counters"));
    json_array_extend(rows, json_object_get(body, "metrics"));
    json_array_foreach(rows, i, row)
        changed += is_significant(row);
    add_row(table, json_object_get(body, "duration"), with_spread);
    json_array_foreach(rows, i, row) {
        changed -= is_significant(row);
        if (added + (is_significant(row) ? 0 : changed) >= room)
            continue;
        add_row(table, row, with_spread);
        added++;
    }
    json_decref(rows);
    return i - added;
}

static void print_gate(const json_t *gate, const char *prefix)
{
    const char *result = json_get_text(gate, "result");

    if (text_equal(result, GATE_PASS))
        print_line(prefix, "Passed: B is not shown to be more than %g%% worse.",
                   json_get_number(gate, "limit"));
    else if (result)
        print_line(prefix, "%s: %s.", text_equal(result, GATE_FAIL) ? "Failed" : "Cannot judge",
                   json_get_text(gate, "reason"));
}

static void print_comparison(const json_t *body, bool markdown)
{
    bool with_spread = count_runs(body, "a") + count_runs(body, "b") > 2;
    struct table *table = start_table(with_spread);
    size_t left_out = add_rows(table, body, with_spread, markdown ? MARKDOWN_ROWS : SIZE_MAX), i;
    const char *item = markdown ? "- " : NULL;
    const json_t *note;

    print_side(body, "a", "A", item);
    print_side(body, "b", "B", item);
    putchar('\n');
    (markdown ? table_print_markdown : table_print)(table, stdout);
    putchar('\n');
    if (left_out)
        print_line(item, "%zu more rows are left out.", left_out);
    if (with_spread)
        print_line(item, "+- is the standard deviation of the runs. An interval has at least 95%% "
                         "confidence.");
    else
        print_line(item, "One run a side has no spread to judge by; see `pmudb record --repeat`.");
    json_array_foreach(json_object_get(body, "notes"), i, note)
        print_line(item, "Note: %s.", json_string_value(note));
    print_gate(json_object_get(body, "gate"), item);
}

int compare_settle_format(struct params *options, bool as_json, enum compare_format *format,
                          struct error *err)
{
    static const char *const formats[] = {"text", "markdown", "json", NULL};
    int chosen = COMPARE_TEXT;

    if (output_settle_format(options, as_json, err) < 0 ||
        params_choice(options, "format", formats, &chosen, err) < 0)
        return -1;
    *format = (enum compare_format)chosen;
    return 0;
}

void compare_print(const json_t *body, enum compare_format format)
{
    if (format == COMPARE_JSON)
        output_json(body);
    else
        print_comparison(body, format == COMPARE_MARKDOWN);
}

static void add_figure(struct table *table, const char *name, const json_t *figure, bool is_metric)
{
    static const char *const keys[] = {"mean", "stddev", "min", "max"};

    table_cell(table, name);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        table_cell_quantity(table, json_object_get(figure, keys[i]),
                            is_metric ? NULL : json_get_text(figure, "unit"));
}

void compare_print_alone(const json_t *row, const char *name, enum compare_format format)
{
    static const char *const headings[] = {"NAME", "MEAN", "+-", "MIN", "MAX"};
    bool markdown = format == COMPARE_MARKDOWN;
    struct table *table = table_new();
    const char *key;
    json_t *figure;

    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(table, headings[i], i ? COLUMN_RIGHT : COLUMN_ELASTIC);
    add_figure(table, "duration", json_object_get(row, "duration"), false);
    json_object_foreach(json_object_get(row, "counters"), key, figure)
        add_figure(table, key, figure, false);
    json_object_foreach(json_object_get(row, "metrics"), key, figure)
        add_figure(table, key, figure, true);
    print_line(markdown ? "" : NULL, "Runs of %s: %lld", name, json_get_integer(row, "runs"));
    putchar('\n');
    (markdown ? table_print_markdown : table_print)(table, stdout);
}

int compare_status(const json_t *body)
{
    const json_t *gate = json_object_get(body, "gate");
    const char *result = json_get_text(gate, "result");
    bool is_worse = text_equal(result, GATE_FAIL);

    if (!result || text_equal(result, GATE_PASS))
        return EXIT_SUCCESS;
    fflush(stdout);
    terminal_note("pmudb: %s '%s': %s", is_worse ? "a regression in" : "cannot judge",
                  json_get_text(json_object_get(body, "b"), "name"), json_get_text(gate, "reason"));
    return is_worse ? EXIT_WORSE : EXIT_FAILURE;
}
