/* XML text that an import reads back to the same names and values. */
#include <assert.h>
#include <libxml/chvalid.h>
#include <libxml/tree.h>

#include "catalog/export/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* Only a lack of memory can make the writer fail, and that ends the process everywhere. */
static void check(int written)
{
    if (written < 0)
        abort();
}

static int append(void *text, const char *bytes, int size)
{
    buffer_add(text, bytes, (size_t)size);
    return size;
}

void xml_begin(struct xml_writer *writer, const char *comment)
{
    *writer = (struct xml_writer){0};
    writer->xml = xmlNewTextWriter(xmlOutputBufferCreateIO(append, NULL, &writer->text, NULL));
    check(xmlTextWriterSetIndent(writer->xml, 1));
    check(xmlTextWriterSetIndentString(writer->xml, BAD_CAST "  "));
    check(xmlTextWriterStartDocument(writer->xml, NULL, "UTF-8", NULL));
    if (comment)
        check(xmlTextWriterWriteComment(writer->xml, BAD_CAST comment));
}

struct buffer xml_end(struct xml_writer *writer)
{
    check(xmlTextWriterEndDocument(writer->xml));
    xmlFreeTextWriter(writer->xml);
    writer->xml = NULL;
    return writer->text;
}

void xml_open(struct xml_writer *writer, const char *tag)
{
    check(xmlTextWriterStartElement(writer->xml, BAD_CAST tag));
    writer->field_count = 0;
}

void xml_close(struct xml_writer *writer)
{
    check(xmlTextWriterEndElement(writer->xml));
}

/* Writes an attribute, or with no name text. What JSON can hold and XML cannot becomes a space. */
static void write_value(struct xml_writer *writer, const char *name, const char *value)
{
    char *clean = xstrdup(value), *to = clean;

    for (; *value; value++) {
        if (*value == '\xef' && value[1] == '\xbf' && (value[2] == '\xbe' || value[2] == '\xbf')) {
            *to++ = ' ';
            value += 2;
        } else {
            *to++ = xmlIsChar_ch((unsigned char)*value) ? *value : ' ';
        }
    }
    *to = '\0';
    check(name ? xmlTextWriterWriteAttribute(writer->xml, BAD_CAST name, BAD_CAST clean)
               : xmlTextWriterWriteString(writer->xml, BAD_CAST clean));
    free(clean);
}

void xml_text(struct xml_writer *writer, const char *name, const char *value)
{
    assert(writer->field_count < XML_WRITER_MAX_FIELDS);
    writer->fields[writer->field_count++] = name;
    if (value)
        write_value(writer, name, value);
}

/* An absent number leaves its name free, for the text that could not be read as one. */
void xml_code(struct xml_writer *writer, const char *name, bool has, uint64_t code)
{
    char text[NUMBER_TEXT_MAX];

    if (has) {
        number_format_code(text, code);
        xml_text(writer, name, text);
    }
}

void xml_int(struct xml_writer *writer, const char *name, int64_t value)
{
    char text[NUMBER_TEXT_MAX];

    if (value >= 0) {
        number_format_int(text, value);
        xml_text(writer, name, text);
    }
}

static bool needs_escape(const struct xml_writer *writer, const char *name)
{
    for (size_t i = 0; i < writer->field_count; i++)
        if (text_equal(writer->fields[i], name))
            return true;
    return xmlValidateNCName((const xmlChar *)name, 0) != 0 || text_equal(name, "xmlns") ||
           text_starts_with(name, GATOR_ESCAPED_NAME);
}

void xml_attributes(struct xml_writer *writer, const struct attributes *attributes)
{
    for (size_t i = 0; i < attributes->count; i++) {
        const char *name = attributes->items[i].name;
        struct buffer escaped = {0};

        if (needs_escape(writer, name)) {
            buffer_add_text(&escaped, GATOR_ESCAPED_NAME);
            for (; *name; name++)
                buffer_printf(&escaped, "%02x", (unsigned char)*name);
            name = escaped.data;
        }
        write_value(writer, name, attributes->items[i].value);
        buffer_free(&escaped);
    }
}

void xml_elements(struct xml_writer *writer, const struct elements *elements)
{
    for (size_t i = 0; i < elements->count; i++) {
        const struct element *element = elements->items[i];

        xml_open(writer, element->name);
        xml_attributes(writer, &element->attributes);
        if (element->text)
            write_value(writer, NULL, element->text);
        xml_elements(writer, &element->children);
        xml_close(writer);
    }
}
