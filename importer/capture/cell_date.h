/* Dates and times as people and spreadsheets write them in a table. */
#ifndef PMUDB_IMPORTER_CAPTURE_CELL_DATE_H
#define PMUDB_IMPORTER_CAPTURE_CELL_DATE_H

#include <stdbool.h>
#include <stdint.h>

enum date_order {
    DATE_UNKNOWN,
    DATE_DAY_FIRST,
    DATE_MONTH_FIRST,
};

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

#endif
