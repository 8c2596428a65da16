/* Reads a line as a header, and splits rows into cells. */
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
    return CSV_TOO_WIDE;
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

/* Where no column is called time, the first may have another usual name for it. */
static bool is_other_time(const char *name)
{
    static const char *const names[] = {"timestamp", "time (s)", "time [[]s]",
                                        "time_s",    "seconds",  NULL};

    return text_matches_any(name, names);
}

static void read_with(const char *line, char separator, struct csv_layout *layout)
{
    char *cells[CSV_MAX_CELLS];
    char *copy = xstrdup(line + (*line == '#')); /* as NumPy writes a header */
    int count = csv_split(copy, separator, cells);
    bool has_time = false;

    *layout = (struct csv_layout){.separator = separator, .is_too_wide = count == CSV_TOO_WIDE};
    count -= layout->is_too_wide;
    for (int column = 0; column < CSV_COLUMNS; column++)
        layout->position[column] = -1;
    for (int i = 0; i < count; i++) {
        cells[i] = text_trim(cells[i]);
        has_time |= text_equal_nocase(cells[i], csv_column_names[CSV_TIME]);
    }
    for (int i = 0; i < count; i++) {
        bool is_time = i == 0 && !has_time && is_other_time(cells[i]);

        if (*cells[i])
            place_name(layout, is_time ? csv_column_names[CSV_TIME] : cells[i], i);
    }
    free(copy);
}

void csv_layout_read(const char *line, struct csv_layout *layout)
{
    read_with(line, ',', layout);
    for (const char *separator = ";\t|"; *separator; separator++) {
        struct csv_layout other;

        if (!strchr(line, *separator))
            continue;
        read_with(line, *separator, &other);
        if (other.known > layout->known)
            *layout = other;
    }
}

bool csv_layout_is_wide(const struct csv_layout *layout)
{
    return layout->position[CSV_TIME] >= 0 && *layout->unknown &&
           layout->position[CSV_COUNTER] < 0 && layout->position[CSV_VALUE] < 0 &&
           layout->position[CSV_EVENT] < 0;
}

const char *csv_layout_missing(const struct csv_layout *layout)
{
    for (int column = 0; column < CSV_CPU; column++)
        if (layout->position[column] < 0)
            return csv_column_names[column];
    return NULL;
}
