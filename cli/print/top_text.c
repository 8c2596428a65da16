/* The answer of `top` as text. */
#include "capture/tasks/tasks.h"
#include "cli/print/print.h"
#include "common/text/text.h"

/* Widths, each with its gap, by which a terminal's line is shared out. */
enum {
    NAMES_WIDTH = 26,
    FIGURE_WIDTH = 11,
    NARROWEST_TREND = 8,
};

static const char *heading_of(const json_t *counter)
{
    static const char *const short_names[][2] = {
        {"cpu_time", "CPU"},
        {"user_time", "USER"},
        {"system_time", "SYSTEM"},
        {"run_delay", "WAIT"},
        {"rss", "MEMORY"},
        {"read_bytes", "READ"},
        {"write_bytes", "WRITTEN"},
        {"voluntary_switches", "SLEPT"},
        {"involuntary_switches", "PREEMPTED"},
    };
    const char *name = json_get_text(counter, "counter");

    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (text_equal(name, short_names[i][0]))
            return short_names[i][1];
    return name;
}

static bool has_figure(const json_t *rows, const json_t *counter)
{
    const json_t *row;
    size_t i;

    json_array_foreach(rows, i, row)
        if (json_get_number(json_object_get(row, "totals"), json_get_text(counter, "counter")) != 0)
            return true;
    return false;
}

struct top_layout {
    json_t *counters; /* those that get a column */
    size_t trend_columns;
    struct buffer left_out;
};

/* A counter that no row has is left out, and so on a terminal are those that do not fit. */
static struct top_layout fit_layout(const json_t *top, FILE *out)
{
    struct top_layout layout = {.counters = json_array(), .trend_columns = SIZE_MAX};
    int metrics = (int)json_array_size(json_object_get(top, "metrics"));
    int room = terminal_width(out) - NAMES_WIDTH - NARROWEST_TREND - metrics * FIGURE_WIDTH;
    json_t *counter;
    size_t i;

    json_array_foreach(json_object_get(top, "counters"), i, counter) {
        int width = terminal_text_width(heading_of(counter)) + 2;

        width = width > FIGURE_WIDTH ? width : FIGURE_WIDTH;
        if (i > 0 && !has_figure(json_object_get(top, "rows"), counter))
            continue;
        if (i > 0 && terminal_width(out) && (layout.left_out.length || width > room)) {
            buffer_printf(&layout.left_out, "%s%s", layout.left_out.length ? ", " : "",
                          json_get_text(counter, "counter"));
            continue;
        }
        json_array_append(layout.counters, counter);
        room -= width;
    }
    if (terminal_width(out))
        layout.trend_columns = NARROWEST_TREND + (size_t)(room > 0 ? room : 0);
    return layout;
}

static void add_figure(struct table *table, const json_t *row, const json_t *counter)
{
    const char *name = json_get_text(counter, "counter");
    const json_t *value = json_object_get(json_object_get(row, "totals"), name), *partial;
    struct buffer text = {0};
    size_t i;

    json_array_foreach(json_object_get(row, "partial"), i, partial)
        buffer_add_text(&text, text_equal(json_string_value(partial), name) ? ">" : "");
    if (json_is_number(value))
        quantity_add(&text, json_number_value(value), json_get_text(counter, "unit"));
    table_cell(table, text.length ? text.data : "-");
    buffer_free(&text);
}

static void add_row(struct table *table, const json_t *top, const json_t *row,
                    const struct top_layout *layout)
{
    const char *by = json_get_text(top, "by");
    struct buffer trend = {0};
    const json_t *column;
    size_t i;

    table_cell(table, json_get_text(row, "comm"));
    if (text_equal(by, "name") && json_get_integer(row, "processes") == 0)
        table_cell(table, NULL);
    else
        table_cell_json(table, json_object_get(row, text_equal(by, "name") ? "processes" : "pid"));
    if (text_equal(by, "thread"))
        table_cell_json(table, json_object_get(row, "tid"));
    json_array_foreach(layout->counters, i, column)
        add_figure(table, row, column);
    json_array_foreach(json_object_get(top, "metrics"), i, column)
        table_cell_quantity(
            table, json_object_get(json_object_get(row, "metrics"), json_get_text(column, "name")),
            NULL);
    sparkline_add(&trend, json_object_get(row, "trend"), layout->trend_columns);
    table_cell(table, buffer_text(&trend));
    if (text_equal(by, "process"))
        table_cell(table, json_get_text(row, "command"));
    buffer_free(&trend);
}

static void print_table(const json_t *top, FILE *out)
{
    const char *by = json_get_text(top, "by");
    const json_t *rows = json_object_get(top, "rows"), *item;
    struct top_layout layout = fit_layout(top, out);
    struct table *table = table_new();
    bool has_command = false;
    size_t i;

    json_array_foreach(rows, i, item)
        has_command |= json_get_text(item, "command") != NULL;
    table_column(table, "NAME", COLUMN_LEFT);
    table_column(table, text_equal(by, "name") ? "PROCS" : "PID", COLUMN_RIGHT);
    if (text_equal(by, "thread"))
        table_column(table, "TID", COLUMN_RIGHT);
    json_array_foreach(layout.counters, i, item)
        table_column(table, heading_of(item), COLUMN_RIGHT);
    json_array_foreach(json_object_get(top, "metrics"), i, item)
        table_column(table, json_get_text(item, "name"), COLUMN_RIGHT);
    table_column(table, "TREND", COLUMN_ELASTIC);
    if (text_equal(by, "process"))
        table_column(table, has_command ? "COMMAND" : "", COLUMN_ELASTIC);
    json_array_foreach(rows, i, item)
        add_row(table, top, item, &layout);
    fputc('\n', out);
    table_print(table, out);
    if (layout.left_out.length)
        terminal_line(out, "With -e: %s.", layout.left_out.data);
    notes_print(json_object_get(top, "notes"), out);
    json_decref(layout.counters);
    buffer_free(&layout.left_out);
}

static void print_timeline_heading(const json_t *top)
{
    size_t count = json_array_size(json_object_get(top, "captures"));
    char from[TIMESTAMP_TEXT_MAX], to[TIMESTAMP_TEXT_MAX];

    timestamp_format(from, (int64_t)(json_get_number(top, "from") * 1000) * NS_PER_MS);
    timestamp_format(to, (int64_t)(json_get_number(top, "to") * 1000) * NS_PER_MS);
    terminal_line(stdout, "Timeline %s: %zu capture%s, from %s to %s",
                  json_get_text(top, "timeline"), count, count == 1 ? "" : "s", from, to);
}

void top_print(const json_t *top)
{
    (json_get_text(top, "timeline") ? print_timeline_heading : report_print_heading)(top);
    print_table(top, stdout);
    if (json_is_integer(json_object_get(top, "next")))
        terminal_note("%zu of %lld rows; --limit gives more",
                      json_array_size(json_object_get(top, "rows")),
                      json_get_integer(top, "total"));
}

int top_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err)
{
    json_t *top = summary_answer(capture_answer_top, store, capture, SUMMARY_ROWS, err);

    if (!top)
        return -1;
    print_table(top, out);
    json_decref(top);
    return 0;
}
