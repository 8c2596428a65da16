/* Small operations on NUL-terminated text. Letter case is ASCII's. */
#ifndef PMUDB_COMMON_TEXT_H
#define PMUDB_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* These two accept NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);

bool text_starts_with(const char *text, const char *prefix);
bool text_starts_with_nocase(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Whether name fits one of the shell patterns, which end with NULL, in any letter case. */
bool text_matches_any(const char *name, const char *const *patterns);

/* Inline, and not isdigit, since importing a capture calls it for most bytes. */
static inline bool text_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

const char *text_skip_spaces(const char *text);
/* Cuts trailing white space in place, and gives the first character that is none. */
char *text_trim(char *text);

/* The length of the UTF-8 character that starts the size bytes at text, or 0 if it is invalid. */
size_t text_utf8_length(const char *text, size_t size);
/* A copy, to be freed, with U+FFFD for each invalid byte and each NUL. */
char *text_repair(const char *text, size_t size);

/* The edit distance, ignoring letter case, between the first 64 bytes of each. */
size_t text_distance(const char *a, const char *b);

#endif
