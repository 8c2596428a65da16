/* One input file as text. */
#include <stdio.h>
#include <string.h>

#include "catalog/export/export.h"
#include "common/io/io.h"
#include "common/text/text.h"
#include "importer/reading/reading.h"

/* XML may be UTF-16 with no mark, if it starts with its declaration. */
static const char *xml_encoding(const struct buffer *text)
{
    if (text->length < 4)
        return NULL;
    if (memcmp(text->data, "<\0?\0", 4) == 0)
        return "UTF-16LE";
    return memcmp(text->data, "\0<\0?", 4) == 0 ? "UTF-16BE" : NULL;
}

int document_decode(struct document *document, struct error *err)
{
    struct buffer *text = &document->text;
    int rc = text_decode(text, xml_encoding(text), err);

    if (rc < 0)
        return error_prefix(err, "%s:%d", document->path,
                            document_line(document, text->data + text->length));
    document->is_unicode = rc > 0;
    if (strlen(text->data) < text->length)
        return error_set(err, ERROR_INPUT,
                         "%s:%d: a NUL byte: the file is binary or damaged, or is not UTF-8 or "
                         "UTF-16 with a byte order mark",
                         document->path, document_line(document, strchr(text->data, '\0')));
    return 0;
}

int document_load(struct document *document, struct error *err)
{
    document_free(document);
    if (file_read(document->path, CATALOG_MAX_FILE_BYTES, &document->text, err) < 0)
        return -1;
    return document_decode(document, err);
}

bool document_peek(struct document *document, size_t size)
{
    FILE *file = fopen(document->path, "rbe");
    struct error ignored;

    if (!file)
        return false;
    buffer_advance(&document->text, fread(buffer_reserve(&document->text, size), 1, size, file));
    fclose(file);
    /* The start of a damaged file still tells what it is. */
    document_decode(document, &ignored);
    return document->text.data[0] != '\0';
}

void document_free(struct document *document)
{
    buffer_free(&document->text);
    json_decref(document->json);
    document->json = NULL;
    document->is_unicode = false;
}

const char *document_name(const struct document *document)
{
    return path_base(document->path);
}

int document_line(const struct document *document, const char *at)
{
    int line = 1;

    for (const char *c = document->text.data; c < at; c++)
        line += *c == '\n';
    return line;
}

char *document_next_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");

    *rest = *end ? end + (text_starts_with(end, "\r\n") ? 2 : 1) : NULL;
    *end = '\0';
    return line;
}

static bool is_diff_line(const char *line)
{
    if (text_starts_with(line, "diff --git ") || text_starts_with(line, "@@ -") ||
        text_starts_with(line, "+++ ") || text_starts_with(line, "<<<<<<< "))
        return true;
    if (*line == '+' || *line == '-' || text_starts_with(line, "< ") ||
        text_starts_with(line, "> ")) {
        line += 1 + strspn(line + 1, " \t");
        return *line == '<' || *line == '"' || *line == '{';
    }
    return false;
}

static bool is_web_line(const char *line)
{
    static const char *const starts[] = {"<!DOCTYPE html", "<html", "<head>", "<body",
                                         "<div",           "<pre",  "&lt;",   "Skip to content",
                                         "This XML file "};

    line += strspn(line, " \t");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with_nocase(line, starts[i]))
            return true;
    return false;
}

bool document_is_pasted(const struct document *document, struct error *err)
{
    int number = 1;

    for (const char *line = buffer_text(&document->text); *line; number++) {
        const char *cause = NULL;

        if (is_diff_line(line))
            cause = "this is a diff, not the file itself: apply it with patch, or save the file "
                    "that it describes";
        else if (is_web_line(line))
            cause = "this is a web page (HTML), not the file itself: download the raw file";
        if (cause) {
            error_format(err, ERROR_INPUT, "%s:%d: %s", document->path, number, cause);
            return true;
        }
        line = strchrnul(line, '\n');
        line += *line != '\0';
    }
    return false;
}
