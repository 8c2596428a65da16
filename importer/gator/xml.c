/*
 * Every file is parsed inside a root of ours. That makes fragments well-formed, and puts any
 * DOCTYPE where it is a syntax error, so no entity can ever be declared or fetched.
 */
#include <ctype.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <libxml/xmlerror.h>
#include <string.h>
#include <sys/param.h>

#include "common/text/text.h"
#include "importer/gator/internal.h"
#include "importer/reading/reading.h"

#define ROOT "pmudb-file"

#if LIBXML_VERSION >= 21200
typedef const xmlError xml_fault;
#else
typedef xmlError xml_fault;
#endif

/* The fields of one attribute in libxml2's flat array. */
enum {
    SAX_NAME,
    SAX_PREFIX,
    SAX_URI,
    SAX_VALUE,
    SAX_END,
    SAX_FIELDS
};

struct builder {
    const struct document *document;
    struct buffer source; /* the document in our root, as UTF-8 */
    struct arena *arena;
    xmlParserCtxt *parser;
    struct xml_node *root, *open;
    struct xml_node **link;                       /* where the next node goes */
    struct buffer texts[READING_MAX_NESTING + 2]; /* of the open nodes, by depth */
    int depth;
    size_t elements, items;
    bool failed, has_stray_text;
    struct error *err;
};

/* Keeps the first fault; later ones are its consequences. */
static void PRINTF_LIKE(4, 5)
    fail(struct builder *builder, enum error_kind kind, int line, const char *format, ...)
{
    va_list args;

    if (builder->failed)
        return;
    builder->failed = true;
    va_start(args, format);
    char *cause = xvasprintf(format, args);
    va_end(args);
    error_format(builder->err, kind, "%s:%d: %s", builder->document->path, line, cause);
    free(cause);
}

static const char *copy_name(struct arena *arena, const xmlChar *prefix, const xmlChar *name)
{
    return prefix ? arena_printf(arena, "%s:%s", prefix, name)
                  : arena_strdup(arena, (const char *)name);
}

static const char *copy_value(struct arena *arena, const char *name, const xmlChar *start,
                              const xmlChar *end)
{
    char *value = arena_strndup(arena, (const char *)start, (size_t)(end - start));
    char *to = strchr(value, '&');

    /* With entity substitution off, libxml2 hands over each ampersand as "&#38;". */
    if (to) {
        for (const char *from = to; *from; from += text_starts_with(from, "&#38;") ? 5 : 1)
            *to++ = *from;
        *to = '\0';
    }
    return strcmp(name, "regex") == 0 ? value : text_trim(value);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int n_namespaces, const xmlChar **namespaces, int count, int n_defaulted,
                     const xmlChar **fields)
{
    struct builder *builder = context;
    struct arena *arena = builder->arena;
    int line = xmlSAX2GetLineNumber(builder->parser);

    (void)uri, (void)n_namespaces, (void)namespaces, (void)n_defaulted;
    builder->items += 1 + (size_t)count;
    if (builder->depth > READING_MAX_NESTING)
        fail(builder, ERROR_LIMIT, line, "elements nest deeper than the limit of %d",
             READING_MAX_NESTING);
    if (builder->items > READING_MAX_FILE_ITEMS)
        fail(builder, ERROR_LIMIT, line, "more than the limit of %d elements and attributes",
             READING_MAX_FILE_ITEMS);
    if (builder->failed) {
        xmlStopParser(builder->parser);
        return;
    }

    struct xml_node *node = arena_alloc(arena, sizeof(*node));
    struct attribute *items = arena_alloc(arena, (size_t)count * sizeof(*items));

    for (int i = 0; i < count; i++, fields += SAX_FIELDS) {
        items[i].name = copy_name(arena, fields[SAX_PREFIX], fields[SAX_NAME]);
        items[i].value = copy_value(arena, items[i].name, fields[SAX_VALUE], fields[SAX_END]);
    }
    *node = (struct xml_node){.name = copy_name(arena, prefix, name),
                              .attributes = {items, (size_t)count},
                              .parent = builder->open,
                              .line = line};
    *builder->link = builder->open = node;
    builder->link = &node->children;
    builder->depth++;
    builder->elements++;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct builder *builder = context;

    (void)name, (void)prefix, (void)uri;
    if (builder->failed)
        return;

    struct buffer *text = &builder->texts[builder->depth--];

    if (text->length > 0) {
        builder->open->text = arena_strdup(builder->arena, text_trim(text->data));
        buffer_truncate(text, 0);
    }
    builder->link = &builder->open->next;
    builder->open = builder->open->parent;
}

static void on_text(void *context, const xmlChar *characters, int length)
{
    struct builder *builder = context;
    struct buffer *text = &builder->texts[builder->depth];
    int start = 0, line = xmlSAX2GetLineNumber(builder->parser);

    while (text->length == 0 && start < length && isspace(characters[start]))
        start++;
    if (start == length)
        return;
    buffer_add(text, characters + start, (size_t)(length - start));
    builder->has_stray_text = true;
    if (builder->depth > 1)
        return;
    for (int i = start; i < length; i++)
        line -= characters[i] == '\n';
    fail(builder, ERROR_INPUT, line, "text outside any element: \"%.*s\"",
         (int)MIN(strcspn(text->data, "\r\n"), 60), text->data);
}

static bool is_utf8_through_line(const struct buffer *text, int line)
{
    for (size_t at = 0, length; at < text->length && line > 0; at += length) {
        if (!(length = text_utf8_length(text->data + at, text->length - at)))
            return false;
        line -= text->data[at] == '\n';
    }
    return true;
}

static void on_fault(void *context, xml_fault *fault)
{
    struct builder *builder = context;
    const char *message = fault->message ? fault->message : "not well-formed";
    int length = (int)strcspn(message, "\n");

    if (fault->level != XML_ERR_FATAL || builder->failed)
        return;
    if (!is_utf8_through_line(&builder->source, fault->line))
        fail(builder, ERROR_INPUT, fault->line,
             "invalid UTF-8: save the file as UTF-8, or declare its encoding");
    else if (strstr(message, ROOT) && builder->depth > 1)
        fail(builder, ERROR_INPUT, fault->line, "the file ends inside the <%.80s> of line %d",
             builder->open->name, builder->open->line);
    else if (strstr(message, ROOT))
        fail(builder, ERROR_INPUT, fault->line, "an end tag has no start tag");
    else if (fault->code == XML_ERR_UNDECLARED_ENTITY)
        fail(builder, ERROR_INPUT, fault->line,
             "the entity &%.80s; is refused: write the character itself", fault->str1);
    else
        fail(builder, ERROR_INPUT, fault->line, "not well-formed XML: %.*s", length, message);
}

/* No line break is added, so line numbers hold. The declaration moves to the very front. */
static void wrap(const struct buffer *text, struct buffer *out)
{
    const char *start = text_skip_spaces(text->data), *end;

    while ((end = xml_skip_remark(start)) &&
           !(text_starts_with(start, "<?xml") && isspace((unsigned char)start[5])))
        start = text_skip_spaces(end);
    if (!end)
        end = start;
    buffer_reserve(out, text->length + 2 * sizeof("</" ROOT ">"))[0] = '\0';
    buffer_add(out, start, (size_t)(end - start));
    buffer_add_text(out, "<" ROOT ">");
    buffer_add(out, text->data, (size_t)(start - text->data));
    buffer_add_text(out, end);
    buffer_add_text(out, "</" ROOT ">");
}

/* Not left to libxml2, whose releases differ in the encodings and the bytes that they take. */
static void decode_as_declared(struct builder *builder)
{
    struct buffer *text = &builder->source;
    const char *end = text_starts_with(text->data, "<?xml") ? xml_skip_remark(text->data) : NULL;
    const char *at = end ? memmem(text->data, (size_t)(end - text->data), "encoding", 8) : NULL;
    char name[64];
    struct error cause;

    if (!at || sscanf(at, "encoding = %*1[\"']%63[A-Za-z0-9._-]", name) != 1 ||
        text_equal_nocase(name, "UTF-8"))
        return;
    int rc = text_decode(text, name, &cause), line = 1;

    if (rc < 0 && cause.kind != ERROR_INPUT) {
        fail(builder, ERROR_INPUT, line, "%s", cause.message);
        return;
    }
    bool starts_well = text_starts_with(text->data, "<?xml");
    if (rc >= 0 && starts_well)
        return;
    for (at = text->data; starts_well && *at; at++)
        line += *at == '\n';
    fail(builder, ERROR_INPUT, line, "the text is not in the encoding that it declares, %s", name);
}

/* Checked before parsing, as libxml2 compares each attribute of a tag with every other. */
static bool has_crowded_tag(const char *tag)
{
    int count = 0;

    for (const char *at = tag + 1; *(at += strcspn(at, "\"'<>")) == '"' || *at == '\''; count++) {
        const char stops[] = {*at, '<', '\0'};

        at += 1 + strcspn(at + 1, stops);
        at += *at == stops[0];
    }
    return count > READING_MAX_ATTRIBUTES;
}

static void check_tags(struct builder *builder)
{
    const struct document *document = builder->document;
    const char *tag = strchrnul(document->text.data, '<');

    while (*tag && !builder->failed) {
        const char *next = tag[1] == '!' || tag[1] == '?' ? xml_skip_remark(tag) : tag + 1;

        if (text_starts_with_nocase(tag, "<!DOCTYPE") || text_starts_with(tag, "<!ENTITY"))
            fail(builder, ERROR_INPUT, document_line(document, tag),
                 "DOCTYPE and entity declarations are refused");
        else if (!next && (tag[1] == '?' || tag[2] == '-'))
            fail(builder, ERROR_INPUT, document_line(document, tag),
                 "a comment or declaration starts here and never ends");
        next = strchrnul(next ? next : tag + 1, '<');
        /* An attribute takes at least five bytes, so most tags are too short to need counting. */
        if (next - tag > 5L * READING_MAX_ATTRIBUTES && tag[1] != '!' && has_crowded_tag(tag))
            fail(builder, ERROR_LIMIT, document_line(document, tag),
                 "an element has more than the limit of %d attributes", READING_MAX_ATTRIBUTES);
        tag = next;
    }
}

static void run_parser(struct builder *builder)
{
    builder->parser = xmlCreateMemoryParserCtxt(builder->source.data, (int)builder->source.length);
    if (builder->parser) {
        xmlCtxtUseOptions(builder->parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
        *builder->parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                                .startElementNs = on_start,
                                                .endElementNs = on_end,
                                                .characters = on_text,
                                                .cdataBlock = on_text,
                                                .serror = on_fault};
        builder->parser->userData = builder;
        if (xmlParseDocument(builder->parser) < 0 || builder->depth > 0 || !builder->root)
            fail(builder, ERROR_INPUT, xmlSAX2GetLineNumber(builder->parser),
                 "not well-formed XML");
        xmlFreeParserCtxt(builder->parser);
    } else {
        fail(builder, ERROR_FAILED, 1, "the XML parser could not start");
    }
}

struct xml_node *xml_parse(const struct document *document, struct arena *arena, size_t *count,
                           struct error *err)
{
    struct builder builder = {.document = document, .arena = arena, .err = err};

    builder.link = &builder.root;
    check_tags(&builder);
    wrap(&document->text, &builder.source);
    if (!builder.failed && !document->is_unicode)
        decode_as_declared(&builder);
    if (!builder.failed)
        run_parser(&builder);
    buffer_free(&builder.source);
    for (size_t i = 0; i < COUNT_OF(builder.texts); i++)
        buffer_free(&builder.texts[i]);
    /* Part of a diff can be well-formed: its + and - are then text between the elements. */
    if ((builder.failed || builder.has_stray_text) && document_is_pasted(document, err))
        return NULL;
    *count = builder.elements;
    return builder.failed ? NULL : builder.root;
}
