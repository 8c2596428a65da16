/* The statements of catalog/data/words: descriptions, for the events of some sets or tables. */
#include <inttypes.h>
#include <string.h>

#include "catalog/builtin/internal.h"
#include "common/text/text.h"

static int read_for(struct builtin_reader *reader, char **fields, struct error *err)
{
    (void)err;
    reader->in = (struct builtin_context){0};
    for (const char *word; (word = builtin_next_word(&fields[0]));)
        ARENA_APPEND(reader->arena, &reader->in.owners, word);
    return 0;
}

/* Where the words of one kind are, for a name in a set or table. */
static void **words_slot(struct builtin_reader *reader, enum words_kind kind, const char *owner,
                         const char *name)
{
    buffer_truncate(&reader->key, 0);
    buffer_printf(&reader->key, "%d %s %s", kind, owner, name);
    return map_slot(&reader->words_by_name, reader->key.data, reader->key.length);
}

static const char *code_name(struct builtin_reader *reader, uint64_t code)
{
    return arena_printf(reader->arena, "0x%02" PRIx64, code);
}

static int add_words(struct builtin_reader *reader, enum words_kind kind, char **fields,
                     struct error *err)
{
    if (reader->in.owners.count == 0)
        return error_set(err, ERROR_INPUT, "a for line must come first");
    for (const char *name; (name = builtin_next_word(&fields[0]));) {
        struct words *words = arena_alloc(reader->arena, sizeof(*words));
        uint64_t code;

        if (text_starts_with(name, "0x")) {
            if (builtin_parse_code(name, &code, err) < 0)
                return -1;
            name = code_name(reader, code);
        }
        *words = (struct words){name, fields[1], reader->file, reader->line, false};
        ARENA_APPEND(reader->arena, &reader->words, words);
        for (size_t i = 0; i < reader->in.owners.count; i++) {
            void **slot = words_slot(reader, kind, reader->in.owners.items[i], name);

            if (*slot)
                return error_set(err, ERROR_INPUT, "%s of %s has such a line already", name,
                                 reader->in.owners.items[i]);
            *slot = words;
        }
    }
    return 0;
}

static int read_describe(struct builtin_reader *reader, char **fields, struct error *err)
{
    return add_words(reader, WORDS_DESCRIPTION, fields, err);
}

static int read_remark(struct builtin_reader *reader, char **fields, struct error *err)
{
    return add_words(reader, WORDS_REMARK, fields, err);
}

const struct builtin_statement builtin_word_statements[] = {
    {"for", 1, 1, read_for},
    {"describe", 2, 2, read_describe},
    {"remark", 2, 2, read_remark},
    {0},
};

/* Keeps in *best the first text that it meets. Words that a nearer text hides count as used. */
static void offer_name(struct builtin_reader *reader, enum words_kind kind, const char *table,
                       const char *name, const char **best)
{
    const char *owners[] = {reader->in.stem, table};

    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        struct words *words = owners[i] ? *words_slot(reader, kind, owners[i], name) : NULL;

        if (words) {
            words->is_used = true;
            *best = *best ? *best : words->text;
        }
    }
}

/* By the event's code, else its mnemonic, else its family: the mnemonic up to a dot. */
static const char *find_words(struct builtin_reader *reader, enum words_kind kind,
                              const char *table, const struct catalog_event *event)
{
    char *name = arena_strdup(reader->arena, event->mnemonic);
    const char *best = NULL;

    if (event->has_code)
        offer_name(reader, kind, table, code_name(reader, event->code), &best);
    while (name) {
        char *dot = strrchr(name, '.');

        offer_name(reader, kind, table, name, &best);
        if (!dot)
            break;
        *dot = '\0';
    }
    return best;
}

void builtin_describe(struct builtin_reader *reader, const char *table, struct catalog_event *event)
{
    const char *description = find_words(reader, WORDS_DESCRIPTION, table, event);
    const char *remark = find_words(reader, WORDS_REMARK, table, event);

    if (description)
        event->description = description;
    if (remark && event->description)
        event->description = arena_printf(reader->arena, "%s %s", event->description, remark);
    else if (remark)
        event->description = remark;
}

int builtin_check_words(const struct builtin_reader *reader, struct error *err)
{
    for (size_t i = 0; i < reader->words.count; i++) {
        const struct words *words = reader->words.items[i];

        if (!words->is_used)
            return error_set(err, ERROR_INPUT, "%s:%d: no event there is called %s", words->file,
                             words->line, words->name);
    }
    return 0;
}
