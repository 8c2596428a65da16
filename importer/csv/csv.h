/* A capture as CSV. */
#ifndef PMUDB_IMPORTER_CSV_CSV_H
#define PMUDB_IMPORTER_CSV_CSV_H

#include <stdbool.h>
#include <stdint.h>

#include "common/number/number.h"

/* Dates and times as people and spreadsheets write them in a table. */

struct cell_date {
    int64_t ns; /* Unix time; for a bare clock, its length */
    bool bare_clock;
    bool has_zone;         /* without one, the time was taken as UTC */
    enum date_order order; /* the convention under which it was read, if it needed one */
    bool ambiguous;        /* like 01/02/2024, it is another day under the other convention */
};

/*
 * Reads RFC 3339, 2024/01/31, 31.01.2024, 1/31/24, 31-Jan-2024 or Jan 31, 2024, each with or
 * without a time, AM or PM and a zone; or a bare 0:01:30.5. An ambiguous date follows `order`, or
 * if that is unknown has the day first. Returns false if `text` is no date from 1970 to 2200.
 */
bool cell_date_parse(const char *text, enum date_order order, struct cell_date *date);

/* Finds a capture CSV's header, and splits its rows into cells. */

enum {
    CSV_MAX_CELLS = 256
};

enum csv_column {
    CSV_TIME,
    CSV_COUNTER,
    CSV_VALUE,
    CSV_CPU, /* this one and the rest may be absent */
    CSV_DEVICE,
    CSV_KIND,
    CSV_UNIT,
    CSV_DT,
    CSV_COVERAGE,
    CSV_EVENT,
    CSV_MODE,
    CSV_COLUMNS,
};

extern const char *const csv_column_names[CSV_COLUMNS];

struct csv_layout {
    char separator;
    int cells;                 /* up to the last that has a name */
    int position[CSV_COLUMNS]; /* or -1 */
    int known;                 /* how many columns have one */
    const char *repeated;      /* a column that the header names twice, or NULL */
    char unknown[48];          /* the first other name, or "" */
};

/* Reads `line` as a header, with whichever separator makes the most of it. */
void csv_layout_read(const char *line, struct csv_layout *layout);

/* The name of the first column that must be there and is not, or NULL. */
const char *csv_layout_missing(const struct csv_layout *layout);

/* Whether `line` ends inside a quoted cell, so that the row goes on in the next line. */
bool csv_is_unfinished(const char *line, char separator);

/*
 * Splits `line` in place into trimmed, unquoted cells. Gives their number, or -1 if there are more
 * than CSV_MAX_CELLS or a quote is out of place.
 */
int csv_split(char *line, char separator, char *cells[CSV_MAX_CELLS]);

#endif
