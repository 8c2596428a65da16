/* CSV text that a spreadsheet shows as text, and that reads back the same. */
#include <stdbool.h>
#include <string.h>

#include "common/text/text.h"

static bool needs_guard(const char *text)
{
    /* Some spreadsheets trim a cell before they look for a formula. */
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}

void csv_add_text(struct buffer *out, const char *text)
{
    if (!text || !*text)
        return;
    /* Semicolons and tabs too, since a spreadsheet may split at those. */
    bool quoted = strpbrk(text, ",;\"\t\r\n") || *text == ' ' || text[strlen(text) - 1] == ' ';

    if (quoted)
        buffer_add_char(out, '"');
    if (needs_guard(text))
        buffer_add_char(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            buffer_add_char(out, '"');
        buffer_add_char(out, *text);
    }
    if (quoted)
        buffer_add_char(out, '"');
}

const char *csv_unguard(const char *cell)
{
    return cell + (*cell == '\'' && needs_guard(cell));
}
