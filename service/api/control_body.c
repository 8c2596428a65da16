/* The JSON body of a request for control, held to its route's fields. */
#include <string.h>

#include "common/text/text.h"
#include "service/api/internal.h"

static int wrong_type(const struct field *field, struct error *err)
{
    static const char *const wanted[] = {
        [FIELD_TEXT] = "a string",
        [FIELD_TIME] = "a string or a number",
        [FIELD_FLAG] = "true or false",
        [FIELD_TEXTS] = "an array of strings",
        [FIELD_NUMBERS] = "a whole number, an array of them, or a string such as \"0,2\"",
        [FIELD_PAIRS] = "an object whose values are strings",
    };

    return error_set(err, ERROR_USAGE, "%s must be %s", field->name, wanted[field->type]);
}

static bool add_numbers(const json_t *value, struct buffer *text)
{
    const json_t *item;
    size_t i;

    if (json_is_integer(value))
        buffer_add_int(text, json_integer_value(value));
    json_array_foreach(value, i, item) {
        if (!json_is_integer(item))
            return false;
        buffer_printf(text, "%s%lld", i ? "," : "", json_integer_value(item));
    }
    return text->length > 0;
}

static bool add_scalar(const struct field *field, const json_t *value, struct params *params)
{
    struct buffer text = {0};
    bool fits = true;

    if (json_is_string(value))
        buffer_add_text(&text, json_string_value(value));
    else if (field->type == FIELD_TIME && json_is_number(value))
        json_write(&text, value, false);
    else
        fits = field->type == FIELD_NUMBERS && add_numbers(value, &text);
    params_add(params, field->parameter, buffer_text(&text));
    buffer_free(&text);
    return fits;
}

static bool add_texts(const struct field *field, const json_t *value, struct params *params)
{
    const json_t *item;
    size_t i;

    json_array_foreach(value, i, item) {
        if (!json_is_string(item))
            return false;
        params_add(params, field->parameter, json_string_value(item));
    }
    return json_is_array(value);
}

static int add_pairs(const struct field *field, json_t *value, struct params *params,
                     struct error *err)
{
    const char *key;
    json_t *item;

    json_object_foreach(value, key, item) {
        if (!json_is_string(item))
            return wrong_type(field, err);
        if (strchr(key, '='))
            return error_set(err, ERROR_USAGE, "%s: the key '%.100s' holds a =", field->name, key);

        char *pair = xasprintf("%s=%s", key, json_string_value(item));

        params_add(params, field->parameter, pair);
        free(pair);
    }
    return json_is_object(value) ? 0 : wrong_type(field, err);
}

static int add_field(const struct field *field, json_t *value, struct params *params,
                     struct error *err)
{
    bool fits;

    if (json_array_size(value) + json_object_size(value) > LIMIT_FIELD_ITEMS)
        return error_set(err, ERROR_LIMIT, "%s has more than %d items", field->name,
                         LIMIT_FIELD_ITEMS);
    if (field->type == FIELD_PAIRS)
        return add_pairs(field, value, params, err);
    if (field->type == FIELD_FLAG) {
        fits = json_is_boolean(value);
        params_set(params, field->parameter, json_is_true(value) ? "true" : NULL);
    } else {
        fits = (field->type == FIELD_TEXTS ? add_texts : add_scalar)(field, value, params);
    }
    return fits ? 0 : wrong_type(field, err);
}

static int unknown_field(const struct field *fields, const char *name, struct error *err)
{
    struct buffer known = {0};

    for (; fields && fields->name; fields++)
        buffer_printf(&known, "%s%s", known.length ? ", " : "", fields->name);
    error_set(err, ERROR_USAGE, "unknown key '%.200s'; the body takes %s", name,
              known.length ? known.data : "none");
    buffer_free(&known);
    return -1;
}

static int add_fields(const struct field *fields, json_t *body, struct params *params,
                      struct error *err)
{
    const char *name;
    json_t *value;

    if (!json_is_object(body))
        return error_set(err, ERROR_INPUT, "the body must be a JSON object");
    json_object_foreach(body, name, value) {
        const struct field *field = fields;

        while (field && field->name && !text_equal(field->name, name))
            field++;
        if (!field || !field->name)
            return unknown_field(fields, name, err);
        if (!json_is_null(value) && add_field(field, value, params, err) < 0)
            return -1;
    }
    return 0;
}

int control_body_parse(const struct field *fields, const struct buffer *content,
                       struct params *params, struct error *err)
{
    json_error_t problem;

    if (!fields && content->length == 0)
        return 0;

    json_t *body =
        json_loadb(buffer_text(content), content->length, JSON_REJECT_DUPLICATES, &problem);
    int rc = body ? add_fields(fields, body, params, err)
                  : error_set(err, ERROR_INPUT, "the body is not valid JSON: %s", problem.text);

    json_decref(body);
    return rc;
}
