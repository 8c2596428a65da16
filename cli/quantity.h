/* Numbers for people: four significant digits, in the unit that keeps them short. */
#ifndef PMUDB_CLI_QUANTITY_H
#define PMUDB_CLI_QUANTITY_H

#include <jansson.h>

#include "common/buffer.h"

/* Appends "12.35 ms", "1.5 GiB", "2.4 GHz" or "7.1 M". `unit` may be NULL, and may end in "/s". */
void quantity_add(struct buffer *out, double value, const char *unit);

/* Appends a bar for each value of the array, from 0 to the greatest, and a blank for each null.
 * With more values than `columns`, a bar is the greatest of its neighbours, so that a spike
 * survives. */
void sparkline_add(struct buffer *out, const json_t *values, size_t columns);

#endif
