/* Text: comparing, decoding, quoting and suggesting. */
#ifndef PMUDB_COMMON_TEXT_TEXT_H
#define PMUDB_COMMON_TEXT_TEXT_H

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "common/base/base.h"

/* Small operations on NUL-terminated text. Letter case is ASCII's. */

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
/* Whether it is valid UTF-8, without ASCII's control characters. */
bool text_is_printable(const char *text);
/* A copy, to be freed, with U+FFFD for each invalid byte and each NUL. */
char *text_repair(const char *text, size_t size);

/* For keys that must ignore letter case. Changes text in place, and gives it back. */
static inline char *text_lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

/* Bytes become UTF-8 here and nowhere else. Encodings have iconv's names, and none is guessed. */

/* The encoding to convert from, if a byte order mark at the start names one; else NULL. */
const char *text_encoding_marked(const char *bytes);

/* The length of the byte order mark that starts UTF-8 text, or 0. Inline: each row is tested. */
static inline size_t text_mark_length(const char *text)
{
    return text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0;
}

/*
 * Converts a stream of any size in fixed memory. On failure `to` has what came before the fault,
 * and the message names no file. An unknown encoding is ERROR_USAGE.
 */
int text_convert(FILE *from, const char *encoding, FILE *to, struct error *err);

/*
 * The same in place, and drops a byte order mark. A NULL encoding is the one that the mark names.
 * Gives 1, 0 if there is neither and the bytes stay as they are, or -1.
 */
int text_decode(struct buffer *text, const char *encoding, struct error *err);

/* CSV text that a spreadsheet shows as text, and that reads back the same. */

/*
 * Appends a cell, in quotes if it needs them. Text that would be a formula gets an apostrophe
 * first, and so does text that looks as if it had been given one. NULL is empty.
 */
void csv_add_text(struct buffer *out, const char *text);

/* The text of an unquoted cell, less the apostrophe that csv_add_text put before it. */
const char *csv_unguard(const char *cell);

/* Collects the names nearest to one that was not found. */

enum {
    NEAR_COUNT = 5
};

/* Set `wanted` and zero the rest. */
struct near {
    const char *wanted;
    struct near_name {
        size_t distance;
        char text[ERROR_NEAR_SIZE];
    } names[NEAR_COUNT];
    size_t count;
};

/* Keeps the name if it is near enough. detail goes after it, in brackets. Both may be NULL. */
void near_offer(struct near *near, const char *name, const char *detail);
/* The same, for a caller with its own idea of distance. */
void near_add(struct near *near, size_t distance, const char *name, const char *detail);
/* Adds the names to an error that is already set. */
void near_report(const struct near *near, struct error *err);

#endif
