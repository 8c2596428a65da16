/* The regular expressions by which a catalogue matches CPU ids and devices. */
#ifndef PMUDB_CATALOG_PATTERN_H
#define PMUDB_CATALOG_PATTERN_H

#include <stdbool.h>

enum {
    PATTERN_MAX_LENGTH = 256,
    PATTERN_MAX_GROWTH = 64, /* the product of its repeat counts; a + counts as 2 */
    PATTERN_MAX_WILDCARDS = 8,
};

/* Whether it is a POSIX extended expression that every later look-up can afford to compile. */
bool pattern_is_usable(const char *pattern);
/* Whether it is usable and matches all of text, in any letter case. */
bool pattern_matches(const char *pattern, const char *text);

#endif
