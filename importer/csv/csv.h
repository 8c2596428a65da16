/* A capture as CSV, and the cells of any CSV row. */
#ifndef PMUDB_IMPORTER_CSV_CSV_H
#define PMUDB_IMPORTER_CSV_CSV_H

#include "importer/staging/staging.h"

extern const struct capture_format csv_format;

enum {
    CSV_MAX_CELLS = 256,
    CSV_TOO_WIDE = CSV_MAX_CELLS + 1
};

/*
 * Splits `line` in place into trimmed, unquoted cells. Gives their number, CSV_TOO_WIDE if more
 * follow, or -1 if a quote is out of place.
 */
int csv_split(char *line, char separator, char *cells[CSV_MAX_CELLS]);

#endif
