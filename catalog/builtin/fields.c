/* The words, codes and attributes within a statement's fields. */
#include <string.h>

#include "catalog/builtin/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"

char *builtin_next_word(char **text)
{
    char *word = strsep(text, " \t");

    while (word && !*word)
        word = strsep(text, " \t");
    return word;
}

int builtin_parse_code(const char *text, uint64_t *code, struct error *err)
{
    if (!text_starts_with(text, "0x") || !number_parse_u64(text, 16, code))
        return error_set(err, ERROR_INPUT, "'%s' is not a code such as 0x1b", text);
    return 0;
}

int builtin_parse_attribute(struct builtin_reader *reader, char *text,
                            struct attributes *attributes, struct error *err)
{
    const char *name = strsep(&text, "=");

    if (!*name || !text)
        return error_set(err, ERROR_INPUT, "'%s' is not NAME=VALUE", name);
    attributes_set(reader->arena, attributes, name, text);
    return 0;
}

int builtin_parse_attributes(struct builtin_reader *reader, char *text,
                             struct attributes *attributes, struct error *err)
{
    for (char *word; (word = builtin_next_word(&text));)
        if (builtin_parse_attribute(reader, word, attributes, err) < 0)
            return -1;
    return 0;
}
