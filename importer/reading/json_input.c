/* What the JSON formats share: parsing, and taking an object apart into a record. */
#include <string.h>

#include "common/io/io.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/reading/reading.h"

/* An upper bound, taken before parsing, since a value costs some 50 times its shortest text. */
static size_t count_values(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text == ',' || *text == '[' || *text == '{';
    return count;
}

int json_input_parse(struct document *document, int *duplicate_line, struct error *err)
{
    const struct buffer *text = &document->text;
    json_error_t fault;

    if (text->length > READING_MAX_FILE_ITEMS && count_values(text->data) > READING_MAX_FILE_ITEMS)
        return error_set(err, ERROR_LIMIT, "%s:1: more than the limit of %d JSON values",
                         document->path, READING_MAX_FILE_ITEMS);
    document->json = json_loadb(text->data, text->length, JSON_REJECT_DUPLICATES, &fault);
    if (!document->json && json_error_code(&fault) == json_error_duplicate_key) {
        *duplicate_line = fault.line;
        document->json = json_loadb(text->data, text->length, 0, &fault);
    }
    if (document->json)
        return 0;
    if (document_is_pasted(document, err))
        return -1;
    return error_set(
        err, json_error_code(&fault) == json_error_stack_overflow ? ERROR_LIMIT : ERROR_INPUT,
        "%s:%d: invalid JSON: %s", document->path, fault.line, fault.text);
}

const char *json_record_label(struct reading *reading, const json_t *object, const char *key,
                              size_t index)
{
    const char *text = json_get_text(object, key);

    return text ? arena_strdup(&reading->scratch, text)
                : arena_printf(&reading->scratch, "entry %zu", index + 1);
}

const char *json_record_file_name(struct reading *reading)
{
    char *name = arena_strdup(&reading->catalog->arena, path_base(reading->file));
    char *dot = strrchr(name, '.');

    if (dot && dot > name)
        *dot = '\0';
    return text_trim(name);
}

int json_record_open(const struct json_record *record, struct error *err)
{
    if (reading_charge(record->reading, 0, 1, err) < 0)
        return -1;
    if (json_object_size(record->object) > READING_MAX_ATTRIBUTES)
        return error_set(err, ERROR_LIMIT, "%s: %.80s has more than the limit of %d fields",
                         record->reading->file, record->label, READING_MAX_ATTRIBUTES);
    if (json_is_object(record->object))
        return 1;
    reading_warn(record->reading, 0, "%.80s is not an object, and is left out", record->label);
    return 0;
}

const char *json_record_text(const struct json_record *record, const char *key)
{
    const json_t *value = json_object_get(record->object, key);
    const char *text = reading_text(record->reading, json_string_value(value));

    if (text || json_is_null(value))
        json_object_del(record->object, key);
    else if (value)
        reading_warn(record->reading, 0, "%.80s: %s is not text", record->label, key);
    return text && *text ? text : NULL;
}

static bool parse_number(const json_t *field, uint64_t *value)
{
    if (json_is_integer(field)) {
        *value = (uint64_t)json_integer_value(field);
        return json_integer_value(field) >= 0;
    }
    /* Some tools write 8 as 8.0. Past 2^53 such a number has lost digits. */
    if (json_is_real(field)) {
        double real = json_real_value(field);

        *value = real >= 0 && real < 0x1p53 ? (uint64_t)real : 0;
        return (double)*value == real;
    }
    if (!json_is_string(field))
        return false;

    const char *text = json_string_value(field);
    char *first = xstrndup(text, strcspn(text, ","));
    /* Only hex comes in lists: "1,000" is not 1. */
    bool is_list = strchr(text, ',') != NULL;
    bool parsed = number_parse_u64(first, 0, value) && (!is_list || strpbrk(first, "xX"));

    free(first);
    return parsed;
}

int json_record_peek(const struct json_record *record, const char *key, uint64_t max,
                     uint64_t *value)
{
    const json_t *field = json_object_get(record->object, key);
    struct buffer text = {0};
    uint64_t number;

    if (!field || json_is_null(field))
        return 0;
    if (parse_number(field, &number) && number <= max) {
        *value = number;
        return 1;
    }
    json_write(&text, field, false);
    reading_warn(record->reading, 0, "%.80s: %s is %.80s, which is not a valid number",
                 record->label, key, text.data);
    buffer_free(&text);
    return -1;
}

bool json_record_number(const struct json_record *record, const char *key, uint64_t max,
                        uint64_t *value)
{
    return json_record_peek(record, key, max, value) > 0 &&
           json_object_del(record->object, key) == 0;
}

void json_record_stow(const struct json_record *record, const char *key, struct elements *elements)
{
    const json_t *value = json_object_get(record->object, key);
    struct catalog *catalog = record->reading->catalog;
    struct buffer text = {0};

    if (!value)
        return;

    struct element *element = elements_add(&catalog->arena, elements, "pmudb_json");

    attributes_set(&catalog->arena, &element->attributes, "key", key);
    json_write(&text, value, false);
    element->text = catalog_text(catalog, text.data);
    buffer_free(&text);
    json_object_del(record->object, key);
}

void json_record_rest(const struct json_record *record, struct attributes *attributes)
{
    struct buffer text = {0};
    const char *key;
    json_t *value;

    json_object_foreach(record->object, key, value) {
        if (json_is_null(value))
            continue;
        buffer_truncate(&text, 0);
        if (json_is_string(value))
            buffer_add_text(&text, json_string_value(value));
        else
            json_write(&text, value, false);
        attributes_set(&record->reading->catalog->arena, attributes, key, text_trim(text.data));
    }
    buffer_free(&text);
}
