/* The parameters that narrow a list of events: q, title, counter and code. */
#include <ctype.h>
#include <strings.h>

#include "catalog/answers/internal.h"
#include "common/text/text.h"

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

/* Moves *text to its next word, and gives that one's length; 0 at the end. */
static size_t next_word(const char **text)
{
    size_t length = 0;

    while (**text && !is_word_byte(**text))
        ++*text;
    while (is_word_byte((*text)[length]))
        length++;
    return length;
}

/* Only letters and digits reach FTS5, in quotes, so no text can be taken for its syntax. */
static size_t build_query(const char *text, const char *conjunction, struct buffer *query)
{
    size_t words = 0;

    for (size_t length; words < SEARCH_MAX_WORDS && (length = next_word(&text)); text += length)
        buffer_printf(query, "%s\"%.*s\"*", words++ ? conjunction : "", (int)length, text);
    return words;
}

static bool starts_a_word(const char *word, size_t length, const char *text)
{
    for (size_t own; text && (own = next_word(&text)); text += own)
        if (strncasecmp(text, word, length) == 0)
            return true;
    return false;
}

bool filter_has_words(const struct filter *filter, const char *const *texts, size_t count)
{
    const char *word = filter->search;
    size_t words = 0;

    for (size_t length; words < SEARCH_MAX_WORDS && (length = next_word(&word)); word += length) {
        size_t i = 0;

        while (i < count && !starts_a_word(word, length, texts[i]))
            i++;
        if (i == count)
            return false;
        words++;
    }
    return words > 0;
}

/* The last of the texts is an option's name. Whether it is what makes the event a hit. */
static bool is_option_hit(const struct filter *filter, const char *const *texts, size_t count)
{
    return filter_has_words(filter, texts, count) && !filter_has_words(filter, texts, count - 1);
}

/* Options are not in the index, and few events have any. */
static int find_option_hits(struct lookup *lookup, struct filter *filter, struct error *err)
{
    struct buffer hits = {0};
    struct scan scan = LOOKUP_SCAN(
        lookup, err,
        "SELECT mnemonic, counter, title, t.name, t.description, o.name, t.id FROM option_set s"
        " CROSS JOIN event e ON e.category = s.category AND e.option_set = s.name"
        " CROSS JOIN event_text t ON t.id = e.text CROSS JOIN event_option o ON o.option_set = "
        "s.id",
        "");

    while (scan_next(&scan)) {
        const char *texts[6];

        for (size_t i = 0; i < COUNT_OF(texts); i++)
            texts[i] = column_text(scan.statement, (int)i);
        if (is_option_hit(filter, texts, COUNT_OF(texts)))
            buffer_printf(&hits, "%s%s", hits.length ? "," : "",
                          column_text(scan.statement, COUNT_OF(texts)));
    }
    filter->option_hits = arena_printf(lookup_arena(lookup), "[%s]", buffer_text(&hits));
    buffer_free(&hits);
    return scan.status;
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

int filter_read(struct lookup *lookup, const struct params *params, struct filter *filter,
                struct error *err)
{
    struct arena *arena = lookup_arena(lookup);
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
    /* CSV has no place for the note that the events have only some of the words. */
    if (filter->query_count > 1 && (params_get(params, EVERY_WORD_PARAMETER) ||
                                    text_equal_nocase(params_get(params, "format"), "csv")))
        filter->query_count = 1;
    return filter->search ? find_option_hits(lookup, filter, err) : 0;
}

bool filter_is_search(const struct filter *filter)
{
    return filter->search && !filter->title && !filter->counter && !filter->has_code;
}

const struct lookup_option *filter_option(const struct filter *filter,
                                          const struct lookup_event *event)
{
    const struct lookup_option *found = NULL;

    if (filter->has_code)
        return event_option_of_code(event, filter->code);
    for (size_t i = 0; filter->search && i < event->options.count; i++) {
        const char *texts[] = {event->mnemonic, event->counter,     event->title,
                               event->name,     event->description, event->options.items[i]->name};

        if (!is_option_hit(filter, texts, COUNT_OF(texts)))
            continue;
        if (found)
            return NULL;
        found = event->options.items[i];
    }
    return found;
}
