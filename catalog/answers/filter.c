/* The parameters that narrow a list of events: q, title, counter and code. */
#include <ctype.h>

#include "catalog/answers/internal.h"
#include "common/text/text.h"

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

/* Only letters and digits reach FTS5, in quotes, so no text can be taken for its syntax. */
static size_t build_query(const char *text, const char *conjunction, struct buffer *query)
{
    size_t words = 0;

    while (*text && words < SEARCH_MAX_WORDS) {
        size_t length = 0;

        while (is_word_byte(text[length]))
            length++;
        if (length > 0)
            buffer_printf(query, "%s\"%.*s\"*", words++ ? conjunction : "", (int)length, text);
        text += length ? length : 1;
    }
    return words;
}

static void read_search(struct arena *arena, const char *text, struct filter *filter)
{
    static const char *const conjunctions[] = {" AND ", " OR "};

    filter->search = text;
    filter->query_count = 0;
    for (size_t i = 0; i < COUNT_OF(conjunctions); i++) {
        struct buffer query = {0};

        /* With one word, "any" is the same as "every". */
        if (build_query(text, conjunctions[i], &query) > i)
            filter->queries[filter->query_count++] = arena_strdup(arena, query.data);
        buffer_free(&query);
    }
}

static const char *read_trimmed(struct arena *arena, const struct params *params, const char *name)
{
    char *text = arena_strdup(arena, params_get(params, name));

    return text ? text_trim(text) : NULL;
}

int filter_read(struct arena *arena, const struct params *params, struct filter *filter,
                struct error *err)
{
    const char *code = params_get(params, "code");
    const char *search = read_trimmed(arena, params, "q");

    *filter = (struct filter){.title = read_trimmed(arena, params, "title"),
                              .counter = read_trimmed(arena, params, "counter"),
                              .has_code = code != NULL,
                              .query_count = 1};
    if (code && !code_parse(code, &filter->code))
        return error_set(err, ERROR_USAGE, "code must be like 0x61, r61 or 97, not '%s'", code);
    if (search && !code && text_starts_with_nocase(search, "0x") &&
        code_parse(search, &filter->code))
        filter->has_code = true;
    else if (search)
        read_search(arena, search, filter);
    return 0;
}

const struct lookup_option *filter_option(const struct filter *filter,
                                          const struct lookup_event *event)
{
    return filter->has_code ? event_option_of_code(event, filter->code) : NULL;
}
