/* Numbers as people and spreadsheets write them in a table. */
#ifndef PMUDB_IMPORTER_CAPTURE_CELL_NUMBER_H
#define PMUDB_IMPORTER_CAPTURE_CELL_NUMBER_H

#include "capture/sample.h"

enum decimal_mark {
    DECIMAL_UNKNOWN,
    DECIMAL_POINT,
    DECIMAL_COMMA,
};

/* digits * 10^exponent */
struct cell_number {
    bool negative;
    uint64_t digits;
    int exponent;
    int dropped;            /* digits past the 19th, which only `text` has */
    bool inexact;           /* one of those is not 0 */
    char text[80];          /* all the digits, and nothing else */
    enum decimal_mark mark; /* the convention under which it was read, if it needed one */
    bool ambiguous;         /* like 1.234, it is another number under the other convention */
};

/*
 * Reads a sign, digits grouped in threes, a fraction and an exponent. An ambiguous number follows
 * `mark`, or if that is unknown has a fraction. Returns false if `text` is no number.
 */
bool cell_number_parse(const char *text, enum decimal_mark mark, struct cell_number *number);

/* The number times 10^shift: an integer if it is one and fits. NULL if it is too large to store. */
struct value cell_number_value(const struct cell_number *number, int shift);

/* The number of seconds as nanoseconds, to the nearest. False if that does not fit. */
bool cell_number_ns(const struct cell_number *number, int64_t *ns);

#endif
