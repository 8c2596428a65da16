/* CSV text that a spreadsheet shows as text, and that reads back the same. */
#ifndef PMUDB_COMMON_CSV_H
#define PMUDB_COMMON_CSV_H

#include "common/buffer.h"

/*
 * Appends a cell, in quotes if it needs them. Text that would be a formula gets an apostrophe
 * first, and so does text that looks as if it had been given one. NULL is empty.
 */
void csv_add_text(struct buffer *out, const char *text);

/* The text of an unquoted cell, less the apostrophe that csv_add_text put before it. */
const char *csv_unguard(const char *cell);

#endif
