/* ASCII letter case, for keys that must ignore it. */
#ifndef PMUDB_COMMON_LETTER_CASE_H
#define PMUDB_COMMON_LETTER_CASE_H

#include <ctype.h>

/* Changes text in place, and gives it back. */
static inline char *text_lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

#endif
