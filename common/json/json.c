/* JSON values that cannot fail to build, and JSON text. */
#include <math.h>
#include <string.h>

#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

json_t *json_text_n(const char *text, size_t size)
{
    if (!text)
        return json_null();
    json_t *value = memchr(text, '\0', size) ? NULL : json_stringn(text, size);
    if (!value) {
        char *repaired = text_repair(text, size);

        value = json_string(repaired);
        free(repaired);
    }
    return value;
}

json_t *json_text(const char *text)
{
    return json_text_n(text, text ? strlen(text) : 0);
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_code(uint64_t code)
{
    char text[NUMBER_TEXT_MAX];

    number_format_code(text, code);
    return json_string(text);
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_int_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

void json_write_text(struct buffer *out, const char *text)
{
    if (!text) {
        buffer_add_text(out, "null");
        return;
    }
    buffer_add_char(out, '"');
    while (*text) {
        size_t plain = 0;

        while (text[plain] != '"' && text[plain] != '\\' && (signed char)text[plain] >= ' ')
            plain++;
        buffer_add(out, text, plain);
        text += plain;
        if (!*text)
            break;
        size_t length = text_utf8_length(text, strnlen(text, 4));
        if (length == 0)
            buffer_add_text(out, "\\ufffd");
        else if (length > 1)
            buffer_add(out, text, length);
        else if (*text == '\n')
            buffer_add_text(out, "\\n");
        else if (*text < ' ')
            buffer_printf(out, "\\u%04x", *text);
        else
            buffer_printf(out, "\\%c", *text);
        text += length ? length : 1;
    }
    buffer_add_char(out, '"');
}

/* A negative depth means compact. */
static void write_break(struct buffer *out, int depth)
{
    if (depth >= 0)
        buffer_printf(out, "\n%*s", depth * 2, "");
}

/* Not json_dumps, which prints 0.1 as 0.10000000000000001 or else loses digits. */
static void write_value(struct buffer *out, json_t *value, int depth)
{
    int inner = depth < 0 ? depth : depth + 1;
    const char *key;
    json_t *item;
    size_t n = 0;

    if (json_is_object(value)) {
        buffer_add_char(out, '{');
        json_object_foreach(value, key, item) {
            buffer_add(out, ",", n++ > 0);
            write_break(out, inner);
            json_write_text(out, key);
            buffer_add_text(out, depth < 0 ? ":" : ": ");
            write_value(out, item, inner);
        }
        write_break(out, n ? depth : -1);
        buffer_add_char(out, '}');
    } else if (json_is_array(value)) {
        buffer_add_char(out, '[');
        json_array_foreach(value, n, item) {
            buffer_add(out, ",", n > 0);
            write_break(out, inner);
            write_value(out, item, inner);
        }
        write_break(out, n ? depth : -1);
        buffer_add_char(out, ']');
    } else if (json_is_integer(value)) {
        buffer_add_int(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        buffer_add_real(out, json_real_value(value));
    } else if (json_is_boolean(value)) {
        buffer_add_text(out, json_is_true(value) ? "true" : "false");
    } else {
        json_write_text(out, json_string_value(value));
    }
}

void json_write(struct buffer *out, const json_t *value, bool indented)
{
    /* jansson's iterators take no const. */
    write_value(out, (json_t *)value, indented ? 0 : -1);
}
