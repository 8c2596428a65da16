/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_CSV_INTERNAL_H
#define PMUDB_IMPORTER_CSV_INTERNAL_H

#include "importer/csv/csv.h"
#include "importer/staging/staging.h"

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

/*
 * Reads a CSV file's numbers and times. Some, like 1.234 and 01/02/2024, mean one thing or another
 * by the file's convention, which a later row may be the first to show. So they are read on trial,
 * and the file is read again if the trial was wrong.
 */

/* A choice of two, by the values 1 and 2 of enum decimal_mark or enum date_order. */
struct convention {
    int chosen;     /* by the user or an earlier reading; else 0 */
    unsigned shown; /* a bit for each that an unambiguous cell needed */
    unsigned tried; /* a bit for each under which an ambiguous cell was read */
    int64_t line;   /* of the first ambiguous cell */
    char text[40];
};

enum time_form {
    TIME_UNSEEN,
    TIME_SECONDS, /* since the start */
    TIME_UNIX,
};

struct csv_cells {
    struct import_job *job;
    char separator;
    int64_t line; /* of the row being read */
    struct convention decimal, date;
    enum time_form time_form;
    int64_t zoneless_line; /* of the first date without a zone */
    char last_time[48];    /* most rows repeat the time of the row before */
    int64_t last_time_ns;
};

/* These give -1 for a bad cell, with its line and column. */
int csv_cells_time(struct csv_cells *cells, const char *text, int64_t *ns, struct error *err);
int csv_cells_dt(struct csv_cells *cells, const char *text, int64_t *ns, struct error *err);
int csv_cells_cpu(struct csv_cells *cells, const char *text, int *cpu, struct error *err);
int csv_cells_value(struct csv_cells *cells, const char *text, struct value *value,
                    struct error *err);
int csv_cells_coverage(struct csv_cells *cells, char *text, double *coverage, struct error *err);

/*
 * After the last row. Gives 0 if all were read rightly, 1 if they must be read again under the
 * conventions now chosen, or -1 if the file does not show which it follows.
 */
int csv_cells_settle(struct csv_cells *cells, struct error *err);

#endif
