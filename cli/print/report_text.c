/* A report as text, for `report` and for the summary that ends a recording. */
#include <math.h>

#include "capture/report/report.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

void table_cell_quantity(struct table *table, const json_t *value, const char *unit)
{
    struct buffer text = {0};

    if (json_is_number(value))
        quantity_add(&text, json_number_value(value), unit);
    table_cell(table, text.length ? text.data : "-");
    buffer_free(&text);
}

void notes_print(const json_t *notes, FILE *out)
{
    json_t *note;
    size_t i;

    json_array_foreach(notes, i, note)
        terminal_line(out, "Note: %s.", json_string_value(note));
}

static char *row_name(const json_t *row)
{
    const char *counter = json_get_text(row, "counter");
    const json_t *cpu = json_object_get(row, "cpu");
    struct buffer name = {0};

    buffer_add_text(&name, counter ? counter : json_get_text(row, "name"));
    if (json_is_integer(cpu))
        buffer_printf(&name, " cpu%lld", (long long)json_integer_value(cpu));
    if (json_get_text(row, "device"))
        buffer_printf(&name, " %s", json_get_text(row, "device"));
    if (json_get_text(row, "cpuid"))
        buffer_printf(&name, " on %s", json_get_text(row, "cpuid"));
    if (text_equal(json_get_text(row, "mode"), "user"))
        buffer_add_text(&name, " (user)");
    if (json_is_true(json_object_get(row, "estimate")))
        buffer_add_text(&name, " (estimate)");
    return buffer_take(&name);
}

void table_cell_row_name(struct table *table, const json_t *row)
{
    char *name = row_name(row);

    table_cell(table, name);
    free(name);
}

enum {
    MAX_FIGURES = 4,
    /* Widths, each with its gap, that leave the rest of a terminal's line to the trend. */
    FIGURES_WIDTH = 48,
    COVERAGE_WIDTH = 9,
    NARROWEST_TREND = 8,
};

struct report_layout {
    size_t trend_columns;
    bool with_coverage;
};

/* In a narrow terminal the trend gives way, and then a coverage that says nothing, before names are
 * cut. */
static struct report_layout fit_layout(const json_t *report, FILE *out)
{
    static const char *const lists[] = {"counters", "metrics"};
    int widest = 0;
    bool has_gaps = false;
    json_t *row;
    size_t i;

    if (!terminal_width(out))
        return (struct report_layout){.trend_columns = SIZE_MAX, .with_coverage = true};
    for (size_t k = 0; k < COUNT_OF(lists); k++) {
        json_array_foreach(json_object_get(report, lists[k]), i, row) {
            char *name = row_name(row);

            widest = terminal_text_width(name) > widest ? terminal_text_width(name) : widest;
            has_gaps |= json_get_number(row, "coverage") < 1;
            free(name);
        }
    }
    int room = terminal_width(out) - widest - FIGURES_WIDTH;
    bool with_coverage = has_gaps || room >= COVERAGE_WIDTH + NARROWEST_TREND;

    room -= with_coverage ? COVERAGE_WIDTH : 0;
    return (struct report_layout){(size_t)(room > NARROWEST_TREND ? room : NARROWEST_TREND),
                                  with_coverage};
}

/* Every table ends with these two. */
static void add_coverage_and_trend(struct table *table, const json_t *row,
                                   struct report_layout layout)
{
    double coverage = json_get_number(row, "coverage");
    struct buffer trend = {0};

    /* Rounded down, so that 100% means all of it. */
    if (layout.with_coverage)
        table_cellf(table, "%.4g%%", floor(coverage * 1000 + 1e-9) / 10);
    sparkline_add(&trend, json_object_get(row, "trend"), layout.trend_columns);
    table_cell(table, buffer_text(&trend));
    buffer_free(&trend);
}

static const struct report_section {
    const char *list;
    const char *kind; /* of the rows that it takes */
    const char *heading;
    struct {
        const char *key, *heading;
    } figures[MAX_FIGURES + 1];
} sections[] = {
    {"counters",
     "delta",
     "COUNTER",
     {{"total", "TOTAL"}, {"rate", "RATE"}, {"min", "MIN/TICK"}, {"max", "MAX/TICK"}}},
    {"counters",
     "gauge",
     "GAUGE",
     {{"mean", "MEAN"}, {"min", "MIN"}, {"max", "MAX"}, {"last", "LAST"}}},
    {"metrics", NULL, "METRIC", {{"value", "VALUE"}}},
};

static struct table *start_table(const struct report_section *section, struct report_layout layout)
{
    struct table *table = table_new();

    table_column(table, section->heading, COLUMN_ELASTIC);
    for (size_t k = 0; section->figures[k].key; k++)
        table_column(table, section->figures[k].heading, COLUMN_RIGHT);
    if (!section->kind)
        table_column(table, "UNIT", COLUMN_ELASTIC);
    if (layout.with_coverage)
        table_column(table, "COVERED", COLUMN_RIGHT);
    table_column(table, "TREND", COLUMN_ELASTIC);
    return table;
}

static void add_row(struct table *table, const struct report_section *section, const json_t *row,
                    struct report_layout layout)
{
    const char *unit = json_get_text(row, "unit");
    char *per_second = xasprintf("%s/s", unit ? unit : "");

    table_cell_row_name(table, row);
    for (size_t k = 0; section->figures[k].key; k++) {
        const char *key = section->figures[k].key;

        table_cell_quantity(table, json_object_get(row, key),
                            !section->kind            ? NULL
                            : text_equal(key, "rate") ? per_second
                                                      : unit);
    }
    if (!section->kind)
        table_cell(table, unit);
    add_coverage_and_trend(table, row, layout);
    free(per_second);
}

static void print_tables(const json_t *report, FILE *out)
{
    struct report_layout layout = fit_layout(report, out);

    for (size_t k = 0; k < COUNT_OF(sections); k++) {
        struct table *table = NULL;
        json_t *row;
        size_t i;

        json_array_foreach(json_object_get(report, sections[k].list), i, row) {
            if (!text_equal(json_get_text(row, "kind"), sections[k].kind))
                continue;
            table = table ? table : start_table(&sections[k], layout);
            add_row(table, &sections[k], row, layout);
        }
        if (table) {
            fputc('\n', out);
            table_print(table, out);
        }
    }
    if (json_array_size(json_object_get(report, "notes")) > 0)
        fputc('\n', out);
    notes_print(json_object_get(report, "notes"), out);
}

static void add_seconds(struct table *table, const json_t *t)
{
    table_cellf(table, "%.3f s", json_number_value(t));
}

static const struct list_column mark_columns[] = {
    {"TIME", COLUMN_RIGHT, .key = "t", .cell = add_seconds},
    {"MARK", COLUMN_ELASTIC, .key = "text"},
    {0},
};

void report_print_heading(const json_t *report)
{
    const json_t *capture = json_object_get(report, "capture");
    const char *host = json_get_text(capture, "host"), *command = json_get_text(capture, "command");
    const char *scope = json_get_text(capture, "scope");
    double from = json_get_number(report, "from");
    double to = json_get_number(report, "to");
    char duration[TIMESTAMP_TEXT_MAX];

    duration_format(duration, json_get_integer(capture, "duration_ns"));
    bool untimed =
        json_get_integer(capture, "ticks") > 0 && json_get_integer(capture, "duration_ns") == 0;

    terminal_line(stdout, "Capture %lld, %s: %s, %s from %s%s%s", json_get_integer(capture, "id"),
                  json_get_text(capture, "name"), json_get_text(capture, "state"),
                  untimed ? "totals" : duration, json_get_text(capture, "started_at"),
                  host ? " on " : "", host ? host : "");
    if (command)
        terminal_line(stdout, "Command: %s", command);
    if (scope && !text_equal(scope, "command"))
        terminal_line(stdout, "Scope: %s", scope);
    if (from > 0 || to < json_get_number(capture, "duration"))
        terminal_line(stdout, "Range: %.3f s to %.3f s", from, to);
}

void report_print(const json_t *report)
{
    report_print_heading(report);
    print_tables(report, stdout);
    table_print_section(json_object_get(report, "marks"), mark_columns, stdout);
}

json_t *summary_answer(answer_fn *answer, struct store *store, int64_t capture, const char *limit,
                       struct error *err)
{
    struct params params = {0};
    char id[NUMBER_TEXT_MAX];

    number_format_int(id, capture);
    params_set(&params, "capture", id);
    params_set(&params, "limit", limit);

    json_t *body = answer_run(answer, store, &params, err);

    params_free(&params);
    return body;
}

int report_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err)
{
    json_t *report = summary_answer(capture_answer_report, store, capture, NULL, err);

    if (!report)
        return -1;
    print_tables(report, out);
    json_decref(report);
    return 0;
}
