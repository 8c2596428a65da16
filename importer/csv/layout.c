/* Finds a capture CSV's header, and splits its rows into cells. */
#include <stdio.h>
#include <string.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "importer/csv/internal.h"

const char *const csv_column_names[CSV_COLUMNS] = {
    "time", "counter", "value", "cpu", "device", "kind", "unit", "dt", "coverage", "event", "mode"};

static bool is_padding(char c, char separator)
{
    return c == ' ' || (c == '\t' && separator != '\t');
}

bool csv_is_unfinished(const char *line, char separator)
{
    if (!strchr(line, '"'))
        return false;
    for (const char *p = line;; p++) {
        while (is_padding(*p, separator))
            p++;
        /* A doubled quote is as good as one quoted text after another. */
        while (*p == '"') {
            p = strchr(p + 1, '"');
            if (!p)
                return true;
            p++;
        }
        p = strchr(p, separator);
        if (!p)
            return false;
    }
}

/* Moves a quoted cell's text over its opening quote. Gives what follows the closing one. */
static char *unquote(char *cell)
{
    char *out = cell;

    for (char *p = cell + 1; *p; *out++ = *p++) {
        if (*p == '"' && *++p != '"') {
            *out = '\0';
            return p;
        }
    }
    return NULL;
}

int csv_split(char *line, char separator, char *cells[CSV_MAX_CELLS])
{
    char *p = line;

    for (int count = 0; count < CSV_MAX_CELLS; p++) {
        while (is_padding(*p, separator))
            p++;
        char *cell = cells[count++] = p;
        char *end = NULL;
        if (*p == '"') {
            if (!(p = unquote(cell)))
                return -1;
            while (is_padding(*p, separator))
                p++;
            if (*p && *p != separator)
                return -1;
            end = p;
        } else {
            while (*p && *p != separator)
                p++;
            for (end = p; end > cell && is_padding(end[-1], separator);)
                end--;
        }
        bool last = !*p;
        *end = '\0';
        if (last)
            return count;
    }
    return -1;
}

static void place_name(struct csv_layout *layout, const char *name, int position)
{
    layout->cells = position + 1;
    for (int column = 0; column < CSV_COLUMNS; column++) {
        if (!text_equal_nocase(name, csv_column_names[column]))
            continue;
        if (layout->position[column] >= 0)
            layout->repeated = csv_column_names[column];
        else
            layout->known++;
        layout->position[column] = position;
        return;
    }
    if (!*layout->unknown)
        snprintf(layout->unknown, sizeof(layout->unknown), "%s", name);
}

static void read_with(const char *line, char separator, struct csv_layout *layout)
{
    char *cells[CSV_MAX_CELLS];
    char *copy = xstrdup(line + (*line == '#')); /* as NumPy writes a header */
    int count = csv_split(copy, separator, cells);

    *layout = (struct csv_layout){.separator = separator};
    for (int column = 0; column < CSV_COLUMNS; column++)
        layout->position[column] = -1;
    for (int i = 0; i < count; i++) {
        const char *name = text_trim(cells[i]);
        if (*name)
            place_name(layout, name, i);
    }
    free(copy);
}

void csv_layout_read(const char *line, struct csv_layout *layout)
{
    read_with(line, ',', layout);
    for (const char *separator = ";\t|"; *separator; separator++) {
        struct csv_layout other;
        read_with(line, *separator, &other);
        if (other.known > layout->known)
            *layout = other;
    }
}

const char *csv_layout_missing(const struct csv_layout *layout)
{
    for (int column = 0; column < CSV_CPU; column++)
        if (layout->position[column] < 0)
            return csv_column_names[column];
    return NULL;
}
