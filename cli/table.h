/* Aligned text. On a terminal it fits the width; piped, it is plain and nothing is cut. */
#ifndef PMUDB_CLI_TABLE_H
#define PMUDB_CLI_TABLE_H

#include <jansson.h>
#include <stdio.h>

#include "common/error.h"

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

#endif
