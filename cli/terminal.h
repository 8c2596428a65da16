/* What a person sees on stderr, and facts about the terminal. */
#ifndef PMUDB_CLI_TERMINAL_H
#define PMUDB_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "common/buffer.h"
#include "common/reporter.h"

/* The columns of the terminal at stream, or 0 if it is no terminal. */
int terminal_width(FILE *stream);
/* Whether to use bold and colour: a terminal, not a dumb one, and no NO_COLOR. */
bool terminal_is_styled(FILE *stream);
/* Whether the user's locale can show characters beyond ASCII. */
bool terminal_is_utf8(void);

/* Appends text with spaces for control characters, so data cannot steer the terminal. */
void terminal_clean(struct buffer *out, const char *text);
/* The columns that UTF-8 text fills. */
int terminal_text_width(const char *text);
/* The bytes of its longest start that fits in columns. */
size_t terminal_text_fit(const char *text, int columns);

/* These print a cleaned message to stderr, below any status line: plain, or as a warning. */
void terminal_note(const char *format, ...) PRINTF_LIKE(1, 2);
void terminal_warn(const char *format, ...) PRINTF_LIKE(1, 2);
void terminal_error(const struct error *err);
/* Shows a line that the next one replaces, if stderr is a terminal. NULL erases it. */
void terminal_status(const char *text);

/* Prints warnings, and progress as a status line once work has taken a noticeable time. */
extern const struct reporter terminal_reporter;

#endif
