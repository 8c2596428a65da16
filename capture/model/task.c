/* The text in which a step's values are stored, which stock SQLite reads as JSON. */
#include <math.h>
#include <string.h>

#include "capture/model/model.h"
#include "common/text/text.h"

enum {
    SAFE_DIGITS = 18 /* any that many fit 64 bits */
};

static bool is_zero(struct value value)
{
    return value.type == VALUE_INTEGER && value.integer == 0;
}

bool task_values_add(struct buffer *text, int64_t task, const struct value *values, size_t count)
{
    char number[VALUE_TEXT_SIZE];

    while (count > 0 && is_zero(values[count - 1]))
        count--;
    if (count == 0)
        return false;
    if (text->length)
        text->data[text->length - 1] = ',';
    buffer_add_text(text, text->length ? "[" : "[[");
    buffer_add(text, number, value_format(value_integer(task), number));
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(text, ',');
        buffer_add_text(text, value_format(values[i], number) ? number : "null");
    }
    buffer_add_text(text, "]]");
    return true;
}

/* Gives what follows the value, or NULL. Nearly all are short whole numbers. */
static const char *read_value(const char *at, struct value *value)
{
    const char *digits = at;
    int64_t whole = 0;
    char *end;

    for (; text_is_digit(*at) && at - digits < SAFE_DIGITS; at++)
        whole = whole * 10 + (*at - '0');
    *value = value_integer(whole);
    if (at > digits && (*at == ',' || *at == ']'))
        return at;
    *value = value_null();
    if (strncmp(digits, "null", 4) == 0)
        return digits + 4;

    double real = strtod(digits, &end);

    *value = value_real(real);
    return end > digits && fabs(real) <= CAPTURE_MAX_VALUE ? end : NULL;
}

int task_values_next(const char **text, int64_t *task, struct value *values, size_t count)
{
    const char *at = *text;
    struct value number;
    size_t found = 0;

    if (strcmp(at, "]") == 0 || strcmp(at, "[]") == 0)
        return 0;
    if ((at[0] != '[' && at[0] != ',') || at[1] != '[')
        return -1;
    at = read_value(at + 2, &number);
    if (!at || number.type != VALUE_INTEGER || number.integer < 0)
        return -1;
    while (at && *at == ',' && found < count)
        at = read_value(at + 1, &values[found++]);
    if (!at || *at != ']')
        return -1;
    while (found < count)
        values[found++] = value_integer(0);
    *task = number.integer;
    *text = at + 1;
    return 1;
}
