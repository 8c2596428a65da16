/* The syntax of `record -e`. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

#define CLUSTER_PLACEHOLDER "${cluster}"

struct list_parser {
    struct event_list *list;
    const char *at;
    struct error *err;
};

/* Whether text, as typed, is modifiers. Capital U and K pass, as names do in any letter case. */
static bool read_flags(struct event_list *list, const char *text, unsigned *flags)
{
    char *letters = arena_strdup(&list->arena, text);

    for (char *c = letters; (c = strpbrk(c, "UK"));)
        *c = *c == 'U' ? 'u' : 'k';
    return event_flags_parse(letters, flags);
}

static int parse_flags(struct list_parser *parser, const char *letters, unsigned *flags)
{
    for (const char *c = letters; *c; c++)
        if (!read_flags(parser->list, (char[]){*c, '\0'}, flags) || *flags & EVENT_SAMPLING)
            return error_set(parser->err, ERROR_USAGE,
                             "'%s' is no modifier; there are " EVENT_FLAG_NAMES, c);
    return 0;
}

/* The trimmed text up to the first of stops, or to the end. */
static char *take_until(struct list_parser *parser, const char *stops)
{
    const char *start = parser->at;

    while (*parser->at && !strchr(stops, *parser->at))
        parser->at += text_starts_with_nocase(parser->at, CLUSTER_PLACEHOLDER)
                          ? strlen(CLUSTER_PLACEHOLDER)
                          : 1;
    return text_trim(arena_strndup(&parser->list->arena, start, (size_t)(parser->at - start)));
}

static bool accept_char(struct list_parser *parser, char c)
{
    parser->at = text_skip_spaces(parser->at);
    if (*parser->at != c)
        return false;
    parser->at++;
    return true;
}

/* The flags that may follow a closing slash or brace. */
static int parse_trailing_flags(struct list_parser *parser, unsigned *flags)
{
    accept_char(parser, ':');
    return parse_flags(parser, take_until(parser, ",{}"), flags);
}

static int parse_terms(struct list_parser *parser, struct event_spec *spec)
{
    struct buffer kept = {0};

    do {
        char *term = take_until(parser, ",/");

        if (text_starts_with_nocase(term, "name="))
            spec->label = text_trim(term + strlen("name="));
        else if (*term)
            buffer_printf(&kept, "%s%s", kept.length ? "," : "", term);
    } while (accept_char(parser, ','));
    spec->terms = arena_strdup(&parser->list->arena, buffer_text(&kept));
    buffer_free(&kept);
    if (!accept_char(parser, '/'))
        return error_set(parser->err, ERROR_USAGE, "the terms of '%s' lack their closing '/'",
                         spec->name);
    if (spec->label && !*spec->label)
        return error_set(parser->err, ERROR_USAGE, "name= is empty");
    return parse_trailing_flags(parser, &spec->flags);
}

static int parse_event(struct list_parser *parser, int group)
{
    struct event_list *list = parser->list;
    const char *start = parser->at;
    char *name = take_until(parser, ",{}/");
    char *colon = strrchr(name, ':');
    struct event_spec spec = {.name = name, .group = group};

    if (accept_char(parser, '/')) {
        if (parse_terms(parser, &spec) < 0)
            return -1;
    } else if (colon && read_flags(list, colon + 1, &(unsigned){0})) {
        if (parse_flags(parser, colon + 1, &spec.flags) < 0)
            return -1;
        *colon = '\0';
    }
    if (!*name)
        return error_set(parser->err, ERROR_USAGE, "an event's name is missing");
    if (parser->at - start > EVENT_LIST_MAX_TEXT)
        return error_set(parser->err, ERROR_LIMIT, "an event is longer than %d bytes",
                         EVENT_LIST_MAX_TEXT);
    if (list->count == EVENT_LIST_MAX_EVENTS)
        return error_set(parser->err, ERROR_LIMIT, "there are more than %d events",
                         EVENT_LIST_MAX_EVENTS);
    if (!spec.label)
        spec.label = text_trim(arena_strndup(&list->arena, start, (size_t)(parser->at - start)));
    *ARRAY_PUSH(list->items, list->count) = spec;
    return 0;
}

/* The label gains the flags too, so that {a}:u and {a}:k stay apart. */
static void add_flags(struct event_list *list, struct event_spec *spec, unsigned flags)
{
    char letters[sizeof(EVENT_FLAG_LETTERS)];

    event_flags_format(flags & ~spec->flags, letters);
    spec->label = spec->flags ? arena_printf(&list->arena, "%s%s", spec->label, letters)
                              : event_flags_append(&list->arena, spec->label, flags);
    spec->flags |= flags;
}

static int parse_group(struct list_parser *parser)
{
    struct event_list *list = parser->list;
    size_t first = list->count;
    int group = ++list->group_count;
    unsigned flags = 0;

    do {
        if (accept_char(parser, '{'))
            return error_set(parser->err, ERROR_USAGE, "a group cannot hold another");
        if (parse_event(parser, group) < 0)
            return -1;
    } while (accept_char(parser, ','));
    if (!accept_char(parser, '}'))
        return error_set(parser->err, ERROR_USAGE, "a group lacks its closing '}'");
    if (parse_trailing_flags(parser, &flags) < 0)
        return -1;
    for (size_t i = first; i < list->count; i++)
        add_flags(list, &list->items[i], flags);
    return 0;
}

static int parse_list(struct list_parser *parser)
{
    do {
        if ((accept_char(parser, '{') ? parse_group(parser) : parse_event(parser, 0)) < 0)
            return -1;
    } while (accept_char(parser, ','));
    if (*parser->at)
        return error_set(parser->err, ERROR_USAGE, "unexpected '%c'", *parser->at);
    return 0;
}

int event_list_parse(struct event_list *list, const char *text, struct error *err)
{
    char *repaired = text_repair(text, strlen(text));
    struct list_parser parser = {.list = list, .at = repaired, .err = err};
    int rc = parse_list(&parser);

    if (rc < 0)
        error_prefix(err, "event list '%.100s'", repaired);
    free(repaired);
    return rc;
}

void event_list_free(struct event_list *list)
{
    arena_free(&list->arena);
    free(list->items);
    *list = (struct event_list){0};
}
