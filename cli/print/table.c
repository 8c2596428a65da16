/* Aligned text. */
#include <string.h>

#include "cli/print/print.h"
#include "common/base/base.h"
#include "common/json/json.h"

enum {
    GAP = 2,
    NARROWEST = 8
};

struct table_column {
    enum column_style style;
    int width;
};

struct table {
    struct table_column *columns;
    size_t n_columns;
    char **cells; /* the headings, then the rows */
    size_t n_cells;
    bool has_headings;
};

struct table *table_new(void)
{
    return xcalloc(1, sizeof(struct table));
}

void table_column(struct table *table, const char *heading, enum column_style style)
{
    ARRAY_PUSH(table->columns, table->n_columns)->style = style;
    table->has_headings |= heading && *heading;
    table_cell(table, heading);
}

void table_cell(struct table *table, const char *text)
{
    struct table_column *column = &table->columns[table->n_cells % table->n_columns];
    char *clean = terminal_clean(text);
    int width = terminal_text_width(clean);

    *ARRAY_PUSH(table->cells, table->n_cells) = clean;
    if (width > column->width)
        column->width = width;
}

void table_cellf(struct table *table, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    table_cell(table, text);
    free(text);
}

static void add_value(struct buffer *out, const json_t *value)
{
    if (json_is_string(value))
        buffer_add_text(out, json_string_value(value));
    else if (value && !json_is_null(value))
        json_write(out, value, false);
}

void table_cell_json(struct table *table, const json_t *value)
{
    struct buffer text = {0};

    if (!json_is_array(value))
        add_value(&text, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_add_text(&text, i ? ", " : "");
        add_value(&text, json_array_get(value, i));
    }
    table_cell(table, buffer_text(&text));
    buffer_free(&text);
}

static void fit_width(struct table *table, int width)
{
    int64_t excess = -GAP - width;

    for (size_t i = 0; i < table->n_columns; i++)
        excess += table->columns[i].width + GAP;
    for (; excess > 0; excess--) {
        struct table_column *widest = NULL;

        for (size_t i = 0; i < table->n_columns; i++) {
            struct table_column *column = &table->columns[i];

            if (column->style == COLUMN_ELASTIC &&
                column->width > (widest ? widest->width : NARROWEST))
                widest = column;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* With printf, padding was a seventh of what listing a large core's events cost. */
static void add_spaces(struct buffer *line, int count)
{
    static const char spaces[] = "                                ";

    for (int most = (int)strlen(spaces); count > 0; count -= most)
        buffer_add(line, spaces, (size_t)(count < most ? count : most));
}

/* Gives the columns that it leaves unfilled on its right. */
static int add_cell(struct buffer *line, const struct table_column *column, const char *text)
{
    size_t start = line->length;
    int spare = column->width - terminal_text_width(text);

    if (spare < 0) {
        buffer_add(line, text, terminal_text_fit(text, column->width - 1));
        buffer_add_text(line, terminal_is_utf8() ? "\xe2\x80\xa6" : "~");
        return column->width - terminal_text_width(line->data + start);
    }
    add_spaces(line, column->style == COLUMN_RIGHT ? spare : 0);
    buffer_add_text(line, text);
    return column->style == COLUMN_RIGHT ? 0 : spare;
}

static void table_free(struct table *table)
{
    for (size_t i = 0; i < table->n_cells; i++)
        free(table->cells[i]);
    free(table->columns);
    free(table->cells);
    free(table);
}

void table_print(struct table *table, FILE *out)
{
    size_t n = table->n_columns;
    struct buffer line = {0};
    int width = terminal_width(out);

    if (width)
        fit_width(table, width);
    for (size_t row = table->has_headings ? 0 : n; row < table->n_cells && !ferror(out); row += n) {
        bool bold = row == 0 && terminal_is_styled(out);

        buffer_truncate(&line, 0);
        for (size_t i = 0; i < n && row + i < table->n_cells; i++) {
            int spare = add_cell(&line, &table->columns[i], table->cells[row + i]);

            add_spaces(&line, i + 1 < n ? spare + GAP : 0);
        }
        while (line.length && line.data[line.length - 1] == ' ')
            buffer_truncate(&line, line.length - 1);
        fprintf(out, bold ? "\033[1m%s\033[0m\n" : "%s\n", buffer_text(&line));
    }
    buffer_free(&line);
    table_free(table);
}

void table_print_markdown(struct table *table, FILE *out)
{
    size_t n = table->n_columns;
    struct buffer text = {0};

    for (size_t i = 0; i < table->n_cells; i++) {
        buffer_add_text(&text, "| ");
        markdown_add_text(&text, table->cells[i]);
        buffer_add_text(&text, (i + 1) % n ? " " : " |\n");
        for (size_t k = 0; i + 1 == n && k < n; k++)
            buffer_printf(&text, "|--%c%s", table->columns[k].style == COLUMN_RIGHT ? ':' : '-',
                          k + 1 == n ? "|\n" : "");
    }
    fputs(buffer_text(&text), out);
    buffer_free(&text);
    table_free(table);
}

static void add_list_cell(struct table *table, const struct list_column *column, const json_t *item)
{
    const json_t *value = column->key ? json_object_get(item, column->key) : item;

    if (column->subkey)
        value = json_object_get(value, column->subkey);
    (column->cell ? column->cell : table_cell_json)(table, value);
}

void table_print_list(const json_t *list, const struct list_column *columns, FILE *out)
{
    struct table *table = table_new();

    for (const struct list_column *column = columns; column->heading; column++)
        if (!column->hidden)
            table_column(table, column->heading, column->style);
    for (size_t i = 0; i < json_array_size(list); i++)
        for (const struct list_column *column = columns; column->heading; column++)
            if (!column->hidden)
                add_list_cell(table, column, json_array_get(list, i));
    table_print(table, out);
}

void table_print_section(const json_t *list, const struct list_column *columns, FILE *out)
{
    if (json_array_size(list) == 0)
        return;
    fputc('\n', out);
    table_print_list(list, columns, out);
}
