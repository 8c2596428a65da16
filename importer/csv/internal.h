/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_CSV_INTERNAL_H
#define PMUDB_IMPORTER_CSV_INTERNAL_H

#include "importer/csv/csv.h"
#include "importer/staging/staging.h"

/* Reads a line as a header, and splits rows into cells. */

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
    bool is_too_wide;
};

/* Reads `line` as a header, with whichever separator makes the most of it. */
void csv_layout_read(const char *line, struct csv_layout *layout);

/* Whether its other names are counters, each with a column of values. */
bool csv_layout_is_wide(const struct csv_layout *layout);

/* The name of the first column that must be there and is not, or NULL. */
const char *csv_layout_missing(const struct csv_layout *layout);

/* Whether `line` ends inside a quoted cell, so that the row goes on in the next line. */
bool csv_is_unfinished(const char *line, char separator);

/* The header among a file's first lines. */
struct csv_header {
    struct csv_layout layout;
    int64_t line;
    int cells_needed; /* in a row */
    bool is_wide;
    char *text; /* holds the names; to be freed, even after a failure */
    char *names[CSV_MAX_CELLS];
    bool is_counter[CSV_MAX_CELLS]; /* if it is wide */
};

/* Fills a zeroed header, and leaves the input just after it. Gives -1 on failure. */
int csv_header_read(struct csv_header *header, struct import_job *job, struct text_input *input,
                    struct error *err);

/*
 * Reads a CSV file's numbers and times. Some, like 1.234 and 01/02/2024, mean one thing or another
 * by the file's convention, which a later row may be the first to show. So they are read on trial,
 * and the file is read again if the trial was wrong.
 */

/* A cell that a message may have to quote. Its line is 0 if there is none. */
struct witness {
    int64_t line;
    char text[40];
};

/* A choice of two, by the values 1 and 2 of enum decimal_mark or enum date_order. */
struct convention {
    int chosen;              /* by the user or an earlier reading; else 0 */
    struct witness shown[3]; /* the first unambiguous cell that needed each */
    struct witness doubted;  /* the first ambiguous cell */
    unsigned tried;          /* a bit for each under which an ambiguous cell was read */
};

enum time_form {
    TIME_UNSEEN,
    TIME_SECONDS, /* since the start */
    TIME_UNIX,
};

struct csv_cells {
    const char *value_column; /* its name, where each counter has one */
    struct import_job *job;
    char separator;
    int64_t line; /* of the row being read */
    struct convention decimal, date;
    enum time_form time_form;
    bool doubts_points;    /* some number is like 1.234 */
    bool groups_by_points; /* some number is like 1.234.567 or 1.234,5 */
    int64_t zoneless_line; /* of the first date without a zone */
    int64_t rounded_line;
    char last_time[48]; /* most rows repeat the time of the row before */
    int64_t last_time_ns;
};

/* These give -1 for a bad cell, with its line and column. */
int csv_cells_time(struct csv_cells *cells, const char *text, int64_t *ns, struct error *err);
int csv_cells_dt(struct csv_cells *cells, const char *text, int64_t *ns, struct error *err);
int csv_cells_cpu(struct csv_cells *cells, const char *text, int *cpu, struct error *err);
int csv_cells_value(struct csv_cells *cells, const char *text, struct value *value,
                    struct error *err);
int csv_cells_coverage(struct csv_cells *cells, const char *text, double *coverage,
                       struct error *err);

/*
 * After the last row. Gives 0 if all were read rightly, 1 if they must be read again under the
 * conventions now chosen, or -1 if the file does not show which it follows or
 * contradicts the user.
 */
int csv_cells_settle(struct csv_cells *cells, struct error *err);

#endif
