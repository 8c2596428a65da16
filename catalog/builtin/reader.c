/* Splits the data files into statements and their fields. */
#include <string.h>

#include "catalog/builtin/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

/* In this order, since each needs those before it. */
static const struct data_folder {
    const char *name;
    const struct builtin_statement *statements;
} folders[] = {
    {"words/", builtin_word_statements},
    {"events/", builtin_event_statements},
    {"pmus/", builtin_pmu_statements},
    {"metrics/", builtin_metric_statements},
};

/* Cuts the next field off *text. A pattern's bars are inside brackets, where they split nothing. */
static char *next_field(char **text)
{
    char *field = *text;
    int depth = 0;

    *text = NULL;
    for (char *at = field; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at == '|' && depth <= 0) {
            *at = '\0';
            *text = at + 1;
            break;
        }
    }
    return text_trim(field);
}

static int split_fields(const struct builtin_statement *statement, char *text, char **fields,
                        struct error *err)
{
    for (int i = 0; text; i++) {
        char *field = next_field(&text);

        if (i == statement->allowed)
            return error_set(err, ERROR_INPUT, "more than %d fields", statement->allowed);
        fields[i] = *field && strcmp(field, "-") != 0 ? field : NULL;
    }
    for (int i = 0; i < statement->required; i++)
        if (!fields[i])
            return error_set(err, ERROR_INPUT, "field %d is missing", i + 1);
    return 0;
}

static int read_statement(struct builtin_reader *reader, const struct builtin_statement *statement,
                          char *text, struct error *err)
{
    const char *keyword = text_starts_with(text, BUILTIN_CODE_KEYWORD) ? BUILTIN_CODE_KEYWORD
                                                                       : builtin_next_word(&text);
    char *fields[BUILTIN_MAX_FIELDS] = {0};

    while (statement->keyword && strcmp(statement->keyword, keyword) != 0)
        statement++;
    if (!statement->keyword)
        return error_set(err, ERROR_INPUT, "'%s' is no statement of this folder", keyword);
    if (split_fields(statement, text, fields, err) < 0)
        return -1;
    return statement->run(reader, fields, err);
}

static int read_file(struct builtin_reader *reader, const struct asset *file,
                     const struct builtin_statement *statements, struct error *err)
{
    if (strlen(file->data) != file->size)
        return error_set(err, ERROR_INPUT, "%s: not text: it holds a NUL byte", file->path);

    /* The records point into this copy, so no text is copied twice. */
    char *rest = arena_strndup(reader->arena, file->data, file->size);

    reader->file = catalog_text(reader->catalog, file->path);
    reader->in = (struct builtin_context){.max_revision = CPUID_MAX_REVISION};
    for (reader->line = 1; rest; reader->line++) {
        char *text = text_trim(strsep(&rest, "\n"));

        if (*text && *text != '#' && read_statement(reader, statements, text, err) < 0)
            return error_prefix(err, "%s:%d", reader->file, reader->line);
    }
    return 0;
}

struct catalog *builtin_read(const struct asset *files, const char *root, struct error *err)
{
    struct catalog *catalog = catalog_new(CATALOG_BUILTIN);
    struct builtin_reader reader = {
        .catalog = catalog, .arena = &catalog->arena, .defaults = configuration_new(NULL)};
    int rc = 0;

    catalog->format = "built-in";
    reader.defaults->revision = CONFIGURATION_LATEST;
    catalog_add_configuration(catalog, reader.defaults);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *prefix = arena_printf(reader.arena, "%s%s", root, folders[i].name);

        for (const struct asset *file = files; rc == 0 && file->path; file++)
            if (text_starts_with(file->path, prefix))
                rc = read_file(&reader, file, folders[i].statements, err);
    }
    rc = rc < 0 ? -1 : builtin_check_words(&reader, err);
    buffer_free(&reader.key);
    map_free(&reader.words_by_name);
    map_free(&reader.tables);
    map_free(&reader.metrics);
    if (rc == 0)
        return catalog;
    catalog_free(catalog);
    return NULL;
}
