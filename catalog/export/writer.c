/* XML text that xml_parse() reads back to the same names and values. */
#include <assert.h>
#include <libxml/tree.h>
#include <string.h>

#include "catalog/export/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/gator/gator.h"

static void add_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            buffer_add_text(out, "&amp;");
        else if (*text == '<')
            buffer_add_text(out, "&lt;");
        else if (*text == '>')
            buffer_add_text(out, "&gt;");
        else if (*text == '"')
            buffer_add_text(out, "&quot;");
        else if (strchr("\t\n\r", *text))
            buffer_printf(out, "&#%d;", *text);
        else if ((unsigned char)*text < ' ') /* JSON can hold these, and XML cannot */
            buffer_add_char(out, ' ');
        else if (text_starts_with(text, "\xef\xbf\xbe") || text_starts_with(text, "\xef\xbf\xbf"))
            buffer_add_char(out, ' '), text += 2;
        else
            buffer_add_char(out, *text);
    }
}

void xml_open(struct xml_writer *writer, const char *tag)
{
    buffer_printf(&writer->text, "%s%*s<%s", writer->in_tag ? ">\n" : "", 2 * writer->depth, "",
                  tag);
    writer->depth++;
    writer->in_tag = true;
    writer->field_count = 0;
}

void xml_close(struct xml_writer *writer, const char *tag)
{
    writer->depth--;
    if (writer->in_tag)
        buffer_add_text(&writer->text, "/>\n");
    else
        buffer_printf(&writer->text, "%*s</%s>\n", 2 * writer->depth, "", tag);
    writer->in_tag = false;
}

static void add_value(struct buffer *out, const char *value)
{
    buffer_add_text(out, "=\"");
    add_escaped(out, value);
    buffer_add_char(out, '"');
}

void xml_text(struct xml_writer *writer, const char *name, const char *value)
{
    assert(writer->field_count < XML_WRITER_MAX_FIELDS);
    writer->fields[writer->field_count++] = name;
    if (value) {
        buffer_printf(&writer->text, " %s", name);
        add_value(&writer->text, value);
    }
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
           text_starts_with(name, XML_ESCAPED_NAME);
}

void xml_attributes(struct xml_writer *writer, const struct attributes *attributes)
{
    for (size_t i = 0; i < attributes->count; i++) {
        const char *name = attributes->items[i].name;

        if (needs_escape(writer, name)) {
            buffer_add_text(&writer->text, " " XML_ESCAPED_NAME);
            for (; *name; name++)
                buffer_printf(&writer->text, "%02x", (unsigned char)*name);
        } else {
            buffer_printf(&writer->text, " %s", name);
        }
        add_value(&writer->text, attributes->items[i].value);
    }
}

void xml_elements(struct xml_writer *writer, const struct elements *elements)
{
    for (size_t i = 0; i < elements->count; i++) {
        const struct element *element = elements->items[i];

        xml_open(writer, element->name);
        xml_attributes(writer, &element->attributes);
        if (element->text) {
            buffer_add_char(&writer->text, '>');
            add_escaped(&writer->text, element->text);
            buffer_add_char(&writer->text, '\n');
            writer->in_tag = false;
        }
        xml_elements(writer, &element->children);
        xml_close(writer, element->name);
    }
}
