/* What the readers of captures share. */
#ifndef PMUDB_IMPORTER_STAGING_STAGING_H
#define PMUDB_IMPORTER_STAGING_STAGING_H

#include <jansson.h>
#include <stdio.h>

#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "schema/schema.h"

/* Numbers as people and spreadsheets write them in a table. */

enum decimal_mark {
    DECIMAL_UNKNOWN,
    DECIMAL_POINT,
    DECIMAL_COMMA,
};

#define CELL_MAX_DIGITS 64

/* digits * 10^exponent */
struct cell_number {
    bool negative;
    char digits[CELL_MAX_DIGITS + 1];
    int exponent;
    enum decimal_mark mark; /* the convention under which it was read, if it needed one */
    bool is_grouped;
    bool ambiguous; /* like 1.234, it is another number under the other convention */
};

/*
 * Reads a sign, digits grouped in threes or as in India, a fraction and an exponent. An ambiguous
 * number follows `mark`, or if that is unknown has a fraction. Returns false if `text` is no
 * number.
 */
bool cell_number_parse(const char *text, enum decimal_mark mark, struct cell_number *number);

/*
 * Reads what printf wrote in any locale, where a fraction never has three or four digits. Then
 * those are a group, and nothing is ambiguous.
 */
bool cell_number_parse_printed(const char *text, struct cell_number *number);

/* The number times 10^shift: an integer if it is one and fits. NULL if it is too large to store. */
struct value cell_number_value(const struct cell_number *number, int shift);

/* Whether the number was written out in full, and is too large for `value` to hold exactly. */
bool cell_number_is_rounded(const struct cell_number *number, struct value value);
#define CELL_ROUNDED_WARNING "integers from 2^63 up are rounded to about 16 digits"

/* The number of seconds as nanoseconds, to the nearest. False if that does not fit. */
bool cell_number_ns(const struct cell_number *number, int64_t *ns);

/* One import: what every reader is given, and how it reports back. */

struct import_job {
    struct store *store;
    const char *path;     /* as messages name it */
    const char *name;     /* of the new capture; NULL keeps the names in a database */
    struct labels labels; /* for every capture that it brings */
    bool strict;
    enum decimal_mark decimal;
    enum date_order date_order;
    const struct reporter *reporter;
    int warnings;
    json_t *captures; /* the summary's list */
};

/* An ERROR_INPUT as `path:line: cause`; line 0 is the whole file. */
void job_format_error(const struct import_job *job, int64_t line, struct error *err,
                      const char *format, ...) PRINTF_LIKE(4, 5);
#define job_error(job, line, err, ...) \
    (job_format_error(job, line, err, __VA_ARGS__), error_result())

/* Puts `path:line: ` before an error that is already set, and gives -1. */
int job_locate(const struct import_job *job, int64_t line, struct error *err);

/* Makes a warning of an error that is already set. In a strict import it stays one, and gives -1.
 */
int job_tolerate(struct import_job *job, const struct error *err);
#define job_warn(job, line, err, ...) \
    (job_format_error(job, line, err, __VA_ARGS__), job_tolerate(job, err))

/* Adds a stored capture to the summary. */
int job_report(struct import_job *job, int64_t id, const char *status, struct error *err);

/* A file or pipe as lines of UTF-8, which can be read again from the start. */

enum {
    TEXT_MAX_LINE = 64 * 1024
};

struct text_input {
    char *line;         /* without its line end; the reader may change it */
    int64_t number;     /* of its first line, from 1 */
    bool unterminated;  /* the file ends without a line end here */
    int64_t written_ns; /* when the file was last written; for a pipe, when it ended */

    const struct import_job *job;
    int fd;
    int64_t size, offset; /* of the file, and of the next read */
    int64_t begin, end;   /* in the file: the line, and what follows it */
    int64_t lines;
    FILE *stream; /* of fd, in which every line ends with LF */
    char *piece;  /* getline's */
    size_t capacity;
    char line_end; /* what the line's NUL replaced */
    struct buffer joined;
};

/*
 * Takes over fd, even if it fails; call text_input_close either way. A pipe, or text to convert
 * from `encoding` (NULL: UTF-8, or as marked), is first copied to a scratch file.
 */
int text_input_open(struct text_input *input, const struct import_job *job, int fd,
                    const char *encoding, struct error *err);
void text_input_close(struct text_input *input);
void text_input_rewind(struct text_input *input);

/* Moves to the next line. Gives 1, 0 at the end, or -1. */
int text_input_next(struct text_input *input, struct error *err);
/* Adds the next line to this one, which must be unchanged. Gives 1, 0 at the end, or -1. */
int text_input_extend(struct text_input *input, struct error *err);

/* A capture format. To add one, define its struct in a folder and list it in import/capture.c. */

/* Titles may come first, so a format has this many lines to show itself in. Past them it must be
 * sure. */
enum {
    READER_MAX_PREAMBLE = 100
};

/* How like a format's a line is. A near miss counts, so that its reader can say what is wrong. */
enum resemblance {
    RESEMBLES_NOT,
    RESEMBLES_FAINTLY,
    RESEMBLES_CLOSELY,
    RESEMBLES_SURELY, /* ends the search */
};

struct capture_format {
    const char *name;
    /* Text is recognised by its lines, of which only the ASCII characters are given. */
    enum resemblance (*recognise)(const char *line);
    /* Or else: how a binary file starts, NUL included. Its reader opens job->path, and has no
     * input. */
    const char *magic;
    /* Stores what it reads and adds it to the summary, or gives -1. */
    int (*read)(struct import_job *job, struct text_input *input, struct error *err);
};

/* The series that a file's rows have named so far, in order of first mention. */

enum {
    SERIES_TABLE_MAX_CPU = 65535
};

/* A zeroed table is empty. */
struct series_table {
    struct series *items;
    size_t count;
    struct map slots;
    struct arena texts;
};

/* A map whose values are slots. An absent key gives -1. */
int slot_map_find(const struct map *map, const void *key, size_t size);
void slot_map_add(struct map *map, const void *key, size_t size, size_t slot);

/* The slot of a series, or -1. No device is "". */
int series_table_find(const struct series_table *table, const char *counter, int cpu,
                      const char *device);

/*
 * Copies a new series and gives its slot, or -1. Its device is not NULL. Without an event it gets
 * the one, and the mode, that its counter means to perf.
 */
int series_table_add(struct series_table *table, const struct series *series, struct error *err);

/* For messages: "cycles on CPU 3". The text lasts as long as the table. */
const char *series_table_describe(struct series_table *table, size_t slot);

void series_table_free(struct series_table *table);

/*
 * Puts rows in time order with a fixed amount of memory: sorted runs go to a scratch file, a few
 * bytes a row, and are then merged. Rows that come in order make a single run.
 */

#define ROW_NO_DT (-1)

struct staged_row {
    int64_t t_ns;
    int64_t dt_ns; /* or ROW_NO_DT */
    struct sample sample;
    int64_t line;
    uint32_t slot;
};

struct sorter;

/* Holds `run_rows` rows in memory. The scratch file goes next to `beside`: see scratch_open. */
struct sorter *sorter_new(const char *beside, size_t run_rows);
void sorter_free(struct sorter *sorter); /* accepts NULL */

/* These give -1 on failure. Call sorter_finish once, between the last add and the first next. */
int sorter_add(struct sorter *sorter, const struct staged_row *row, struct error *err);
int sorter_finish(struct sorter *sorter, struct error *err);
/* The next row by time, and then in the order added. Gives 1, or 0 at the end. */
int sorter_next(struct sorter *sorter, struct staged_row *row, struct error *err);

/*
 * A file's rows on their way to a capture. They may come in any order, and nothing reaches the
 * database until all have been read.
 */

/* A series without a row at some tick gets NULL there. This many are allowed, and some per row. */
#define STAGING_MAX_ABSENT INT64_C(5000000)
#define STAGING_MAX_ABSENT_PER_ROW 100

struct staging {
    struct series_table series;
    bool unix_times;             /* rows have Unix times, rather than times since the start */
    bool one_clock;              /* the format ensures that every count covers just its own tick */
    int64_t started_ns;          /* the Unix time of the start, if the file tells it; else 0 */
    const char *command, *scope; /* may be NULL */
    struct copier *copier; /* if not NULL, it publishes the capture, and the reader reports it */
    int64_t id;            /* of the capture, once it is stored */

    struct import_job *job;
    struct sorter *sorter;
    int64_t rows;
    int64_t first_ns, second_ns, last_ns; /* of the ticks */
};

void staging_init(struct staging *staging, struct import_job *job);
void staging_free(struct staging *staging);

/* The row's times are from 0 up. Gives -1 on failure. */
int staging_add(struct staging *staging, const struct staged_row *row, struct error *err);

/*
 * Stores the capture, and adds it to the summary. If nothing tells when it began, it is taken to
 * have ended at ended_ns. Gives -1 on failure.
 */
int staging_store(struct staging *staging, const char *source, int64_t ended_ns, struct error *err);

#endif
