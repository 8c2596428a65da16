/* A report as text, for `report` and for the summary that ends a recording. */
#ifndef PMUDB_CLI_REPORT_TEXT_H
#define PMUDB_CLI_REPORT_TEXT_H

#include <stdint.h>

#include "cli/table.h"

struct store;

/* The body of capture_answer_report, with a heading. */
void report_print(const json_t *report, FILE *out);

/* The tables of a whole capture's report, with no heading. Returns -1 on failure. */
int report_print_summary(struct store *store, int64_t capture, FILE *out, struct error *err);

/* A cell with a quantity, or "-" if `value` is no number. */
void table_cell_quantity(struct table *table, const json_t *value, const char *unit);
/* A cell that names a row of a report or comparison, with its CPU, device or cluster. */
void table_cell_row_name(struct table *table, const json_t *row);
/* Prints a line of text that may come from users. */
void report_print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
