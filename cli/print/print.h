/* What commands show: tables, quantities, notes and output files. */
#ifndef PMUDB_CLI_PRINT_PRINT_H
#define PMUDB_CLI_PRINT_PRINT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "sampler/record/record.h"

/* What a person sees on stderr, and facts about the terminal. */

/* The columns of the terminal at stream, or 0 if it is no terminal. */
int terminal_width(FILE *stream);
/* Whether to use bold and colour: a terminal, not a dumb one, and no NO_COLOR. */
bool terminal_is_styled(FILE *stream);
/* Whether the user's locale can show characters beyond ASCII. */
bool terminal_is_utf8(void);

/* A copy, to be freed, with spaces for control characters. NULL gives an empty one. */
char *terminal_clean(const char *text);
/* The columns that UTF-8 text fills. */
int terminal_text_width(const char *text);
/* The bytes of its longest start that fits in columns. */
size_t terminal_text_fit(const char *text, int columns);

/* Continues a line that has reached column indent, breaking text at spaces to keep it in width. */
void terminal_wrap(FILE *out, const char *text, int indent, int width);

/* Prints cleaned text and a newline. A message keeps its line breaks, and erases the status. */
void terminal_print(FILE *out, bool is_message, const char *format, ...) PRINTF_LIKE(3, 4);
#define terminal_line(out, ...) terminal_print(out, false, __VA_ARGS__)
#define terminal_note(...) terminal_print(stderr, true, __VA_ARGS__)
#define terminal_warn(...) terminal_note("pmudb: warning: " __VA_ARGS__)
void terminal_error(const struct error *err);
/* Shows a line that the next one replaces, if stderr is a terminal. NULL erases it. */
void terminal_status(const char *text);

/* Prints warnings, and progress as a status line once work has taken a noticeable time. */
extern const struct reporter terminal_reporter;

/* Aligned text. On a terminal it fits the width; piped, it is plain and nothing is cut. */

enum column_style {
    COLUMN_LEFT,
    COLUMN_RIGHT,
    COLUMN_ELASTIC, /* left, and cut short, the widest first, when the terminal is too narrow */
};

struct table;

struct table *table_new(void);
/* Add every column before any cell. If all headings are empty, no heading line is printed. */
void table_column(struct table *table, const char *heading, enum column_style style);

/* Cells fill the rows from left to right. NULL, and JSON's null, give an empty cell. */
void table_cell(struct table *table, const char *text);
void table_cellf(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A scalar as it reads; an array joined by commas. */
void table_cell_json(struct table *table, const json_t *value);

/* Prints the table and releases it. */
void table_print(struct table *table, FILE *out);
void table_print_markdown(struct table *table, FILE *out);
/* Appends text, cut short if it is long, so that Markdown shows it as it is within a line. */
void markdown_add_text(struct buffer *out, const char *text);

/* A column of a table that has a row for each object of a JSON list. */
struct list_column {
    const char *heading;
    enum column_style style;
    bool hidden;
    const char *key, *subkey; /* where its value is; with no key, the value is the whole object */
    void (*cell)(struct table *table, const json_t *value); /* if NULL, table_cell_json */
};

/* columns ends with a zeroed row. */
void table_print_list(const json_t *list, const struct list_column *columns, FILE *out);
/* The same after an empty line, but nothing at all for an empty list. */
void table_print_section(const json_t *list, const struct list_column *columns, FILE *out);

/* Numbers for people: four significant digits, in the unit that keeps them short. */

/* Appends "12.35 ms", "1.5 GiB", "2.4 GHz" or "7.1 M". `unit` may be NULL, and may end in "/s". */
void quantity_add(struct buffer *out, double value, const char *unit);

/* Appends a bar for each value of the array, from 0 to the greatest, and a blank for each null.
 * With more values than `columns`, a bar is the greatest of its neighbours, so that a spike
 * survives. */
void sparkline_add(struct buffer *out, const json_t *values, size_t columns);

/* A command's data, on stdout. */

void output_json(const json_t *body);
/* Prints body as JSON, or else through print_text, and releases it. NULL gives -1. */
int output_answer(bool as_json, json_t *body, void (*print_text)(const json_t *body));
/* Turns --json and --csv into the option `format`. Fails if they name different formats. */
int output_settle_format(struct params *options, bool as_json, struct error *err);
/* Refuses a file to write that is, or belongs to, a database. Accepts NULL. */
int output_check_path(const char *database, const char *path, struct error *err);
/* Copies stream to path, or to stdout if that is NULL or "-", and closes it. NULL gives -1. */
int output_stream(struct stream *stream, const char *path, struct error *err);

/* Pieces of text that the catalogue's commands share. */

/* Rows for a table of options. */
// clang-format off
#define CATALOG_OPTION {"catalog", 0, "NAME", "look in this catalogue alone"}
#define SYSROOT_OPTION {"sysroot", 0, "DIR", "take host to be the proc/ and sys/ under DIR"}
#define PAGE_OPTIONS \
    {"limit", 0, "N", "list at most N (default 1000)"}, {"offset", 0, "N", "skip the first N"}
// clang-format on

/* A cell with an event's "title: name". event may be null. */
void catalog_cell_label(struct table *table, const json_t *event);
/* A cell with the `key` of each object of list, joined by commas, and each text only once. */
void catalog_cell_each(struct table *table, const json_t *list, const char *key);

/* Says on stderr how a CPUID was read, if it was not an id. */
void catalog_print_reading(const json_t *body);
/* Says on stderr which PMU an answer is about, and which other cpuids the name fits. */
void catalog_print_subject(const json_t *body);
/* Prints on stderr the answer's note, and how to get the rest of the paged list at key. */
void catalog_print_notes(const json_t *body, const char *key);

/* The parts of a machine's description that `host` and `doctor` print alike. */

/* Prints the abilities[] of an answer: what can be counted, and the cause where it cannot. */
void findings_print_abilities(const json_t *abilities);

/* Prints text after a label, wrapped to the terminal below the label's end. */
void findings_print_wrapped(const char *label, const char *text);

/* What `record` says about its plan. */

/* The body of plan_json, as tables on stdout. */
void record_print_plan(const json_t *body);
/* At most two lines on stderr: what is for other hardware, and what else was left out and why. */
void record_note_omissions(const struct plan *plan);
/* A line on stderr, with what `time` gives. */
void record_print_usage(const struct command_usage *usage);

/* A report as text, for `report` and for the summary that ends a recording. */

struct store;

/* Which capture and range an answer is about, on stdout. */
void report_print_heading(const json_t *report);
/* The body of capture_answer_report, with a heading, on stdout. */
void report_print(const json_t *report);

#define SUMMARY_ROWS "5"

/* An answer about a whole capture, in at most `limit` rows unless that is NULL. */
json_t *summary_answer(answer_fn *answer, struct store *store, int64_t capture, const char *limit,
                       struct error *err);

/* The tables of a whole capture's report, with no heading. Returns -1 on failure. */
int report_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err);

/* A line for each sentence of an answer's notes[]. */
void notes_print(const json_t *notes, FILE *out);

/* A cell with a quantity, or "-" if `value` is no number. */
void table_cell_quantity(struct table *table, const json_t *value, const char *unit);
/* A cell that names a row of a report or comparison, with its CPU, device or cluster. */
void table_cell_row_name(struct table *table, const json_t *row);

/* The same two for capture_answer_top. A summary has the first few rows. */
void top_print(const json_t *top);
int top_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err);
/* And for capture_answer_profile. */
void profile_print(const json_t *profile);
int profile_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err);

/* Comparisons, on stdout. */

enum compare_format {
    COMPARE_TEXT,
    COMPARE_MARKDOWN,
    COMPARE_JSON,
};

// clang-format off
#define GATE_OPTIONS \
    {"fail-over", 0, "PERCENT", "exit with 3 if B's duration, or a counter of -e, is this much higher"}, \
    {"format", 0, "FORMAT", "text, markdown or json"}
// clang-format on

int compare_settle_format(struct params *options, bool as_json, enum compare_format *format,
                          struct error *err);
/* The body of capture_answer_compare. */
void compare_print(const json_t *body, enum compare_format format);
/* A row of a history, as the summary of a benchmark with one command. Not for JSON. */
void compare_print_alone(const json_t *row, const char *name, enum compare_format format);
/* The exit status that its gate calls for. Unless that is 0, it says why on stderr. */
int compare_status(const json_t *body);

#endif
