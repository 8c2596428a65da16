/* Numbers to and from text. A parser takes the whole text, less outer spaces, or gives false. */
#ifndef PMUDB_COMMON_NUMBER_H
#define PMUDB_COMMON_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NUMBER_TEXT_MAX = 32
};

/* base is 10, 16 (0x optional), or 0 for C's rules (0x hex, a leading 0 octal). No sign. */
bool number_parse_u64(const char *text, int base, uint64_t *value);
bool number_parse_int(const char *text, int64_t *value);
/* Decimal and finite only. */
bool number_parse_real(const char *text, double *value);
/* yes, true, on, 1 and no, false, off, 0, in any letter case. */
bool number_parse_bool(const char *text, bool *value);

/* Each writes at most NUMBER_TEXT_MAX bytes, NUL included, and returns the length. */
size_t number_format_int(char *out, int64_t value);
/* The shortest text that reads back as value, which must be finite. */
size_t number_format_real(char *out, double value);
/* An event code: 0x08. */
size_t number_format_code(char *out, uint64_t code);

/* Writes the decimal digits so that they stop just before `end`, with no terminator. */
void number_put_digits(char *end, uint64_t number);

#endif
