/* The answer of `profile` as text. */
#include <math.h>
#include <string.h>

#include "capture/profile/profile.h"
#include "cli/print/print.h"
#include "common/io/io.h"
#include "common/text/text.h"

static bool has_base(const json_t *profile)
{
    return json_is_object(json_object_get(profile, "base"));
}

static void print_side(const char *label, const json_t *side, FILE *out)
{
    static const char *const gaps[] = {"cut", "lost", "throttled"};
    struct buffer line = {0};

    buffer_printf(&line, "%s%s: ", label, json_get_text(side, "event"));
    quantity_add(&line, json_get_number(side, "weight"), json_get_text(side, "unit"));
    if (json_is_integer(json_object_get(side, "hits")) &&
        !text_equal(json_get_text(side, "unit"), "hits"))
        buffer_printf(&line, " in %lld hits", json_get_integer(side, "hits"));
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (json_get_integer(side, gaps[i]))
            buffer_printf(&line, ", %lld %s", json_get_integer(side, gaps[i]), gaps[i]);
    terminal_line(out, "%s", line.data);
    buffer_free(&line);
}

static void add_share(struct table *table, const json_t *profile, const json_t *row,
                      const char *key)
{
    table_cellf(table, "%.1f%%",
                100 * json_get_number(row, key) / fmax(json_get_number(profile, "weight"), 1));
}

static void add_weight(struct table *table, const json_t *profile, double weight, bool is_change)
{
    struct buffer text = {0};

    buffer_add_text(&text, is_change && weight > 0 ? "+" : "");
    quantity_add(&text, weight, json_get_text(profile, "unit"));
    table_cell(table, text.data);
    buffer_free(&text);
}

static struct table *start_table(const json_t *profile)
{
    static const char *const headings[][4] = {{"SELF", "TOTAL", "WEIGHT"},
                                              {"SELF", "CHANGE", "TOTAL", "CHANGE"}};
    const char *by = json_get_text(profile, "by");
    struct table *table = table_new();
    const json_t *metric;
    size_t i;

    for (i = 0; i < 4 && headings[has_base(profile)][i]; i++)
        table_column(table, headings[has_base(profile)][i], COLUMN_RIGHT);
    json_array_foreach(json_object_get(profile, "metrics"), i, metric)
        table_column(table, json_get_text(metric, "name"), COLUMN_RIGHT);
    if (text_equal(by, "line"))
        table_column(table, "LINE", COLUMN_ELASTIC);
    if (!text_equal(by, "module"))
        table_column(table, "MODULE", COLUMN_ELASTIC);
    table_column(table, text_equal(by, "module") ? "MODULE" : "FUNCTION", COLUMN_ELASTIC);
    return table;
}

static void add_figures(struct table *table, const json_t *profile, const json_t *row)
{
    double self = json_get_number(row, "self"), total = json_get_number(row, "total");
    bool is_by_total = json_get_text(profile, "callers") || json_get_text(profile, "callees") ||
                       json_object_get(profile, "tree");
    const json_t *metric;
    size_t i;

    if (has_base(profile)) {
        add_weight(table, profile, self, false);
        add_weight(table, profile, self - json_get_number(row, "base_self"), true);
        add_weight(table, profile, total, false);
        add_weight(table, profile, total - json_get_number(row, "base_total"), true);
    } else {
        add_share(table, profile, row, "self");
        add_share(table, profile, row, "total");
        add_weight(table, profile, is_by_total ? total : self, false);
    }
    json_array_foreach(json_object_get(profile, "metrics"), i, metric)
        table_cell_quantity(
            table, json_object_get(json_object_get(row, "metrics"), json_get_text(metric, "name")),
            NULL);
}

// NOLINTNEXTLINE(misc-no-recursion): the answer's depth is bounded
static void add_row(struct table *table, const json_t *profile, const json_t *row, int level)
{
    const char *by = json_get_text(profile, "by"), *file = json_get_text(row, "file");
    const char *name = json_get_text(row, text_equal(by, "module") ? "module" : "function");
    const json_t *child;
    size_t i;

    add_figures(table, profile, row);
    if (file && json_get_integer(row, "line"))
        table_cellf(table, "%s:%lld", path_base(file), json_get_integer(row, "line"));
    else if (text_equal(by, "line"))
        table_cell(table, file ? path_base(file) : "-");
    if (!text_equal(by, "module"))
        table_cell(table, json_get_text(row, "module"));
    if (!name)
        name = row == json_object_get(profile, "tree") ? "(all)" : FRAME_UNKNOWN;
    table_cellf(table, "%*s%s", level, "", name);
    json_array_foreach(json_object_get(row, "children"), i, child)
        add_row(table, profile, child, level + 1);
}

static void print_table(const json_t *profile, FILE *out)
{
    struct table *table = start_table(profile);
    const json_t *row = json_object_get(profile, "tree");
    size_t i;

    if (row)
        add_row(table, profile, row, 0);
    json_array_foreach(json_object_get(profile, "rows"), i, row)
        add_row(table, profile, row, 0);
    table_print(table, out);
    notes_print(json_object_get(profile, "notes"), out);
}

void profile_print(const json_t *profile)
{
    report_print_heading(profile);
    print_side("", profile, stdout);
    if (has_base(profile))
        print_side("In the base, ", json_object_get(profile, "base"), stdout);
    if (json_get_text(profile, "callers"))
        terminal_line(stdout, "Callers of %s, each with what it spent there",
                      json_get_text(profile, "callers"));
    if (json_get_text(profile, "callees"))
        terminal_line(stdout, "Called by %s", json_get_text(profile, "callees"));
    fputc('\n', stdout);
    print_table(profile, stdout);
    if (json_is_integer(json_object_get(profile, "next")))
        terminal_note("%zu of %lld rows; --limit gives more",
                      json_array_size(json_object_get(profile, "rows")),
                      json_get_integer(profile, "total"));
}

int profile_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err)
{
    json_t *profile = summary_answer(capture_answer_profile, store, capture, SUMMARY_ROWS, err);

    if (!profile)
        return -1;
    fputc('\n', out);
    print_side("", profile, out);
    print_table(profile, out);
    json_decref(profile);
    return 0;
}
