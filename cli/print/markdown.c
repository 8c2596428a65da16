/* Text that stays text in Markdown, also where a forge looks for links and mentions in it. */
#include <string.h>

#include "cli/print/print.h"
#include "common/text/text.h"

enum {
    MOST_COLUMNS = 400 /* of one text, so that a comment cannot outgrow a forge's limit */
};

/* It has no width, and ends a mention or a reference, which are found after escapes are undone. */
#define WORD_JOINER "&#8288;"

static bool is_word(char c)
{
    return isalnum((unsigned char)c);
}

static bool needs_backslash(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !is_word(at[-1]) || !is_word(at[1]);
    if (*at == '.')
        return at - text >= 3 && text_starts_with_nocase(at - 3, "www");
    if (*at == ':')
        return at[1] && at[1] != ' ';
    return strchr("\\`*[]|~$", *at);
}

void markdown_add_text(struct buffer *out, const char *text)
{
    char *clean = terminal_clean(text);
    const char *end = clean + terminal_text_fit(clean, MOST_COLUMNS);

    for (const char *at = clean; at < end; at++) {
        if (*at == '&' || *at == '<' || *at == '>') {
            buffer_add_text(out, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "&gt;");
            continue;
        }
        if (needs_backslash(clean, at))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
        if ((*at == '@' || *at == '#') && is_word(at[1]))
            buffer_add_text(out, WORD_JOINER);
    }
    if (*end)
        buffer_add_text(out, "...");
    free(clean);
}
