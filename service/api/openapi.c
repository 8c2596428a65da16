/* The OpenAPI 3.1 document: the route table, with the bodies' schemas from schemas.json. */
#include <string.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "service/api/internal.h"

static json_t *split_words(const char *text)
{
    json_t *words = json_array();

    while (text && *text) {
        size_t length = strcspn(text, " ");

        json_array_append_new(words, json_text_n(text, length));
        text = text_skip_spaces(text + length);
    }
    return words;
}

static json_t *parameter_schema(const struct parameter *parameter)
{
    json_t *schema = json_pack("{s:s}", "type", parameter->type);

    if (parameter->choices)
        json_object_set_new(schema, "enum", split_words(parameter->choices));
    return parameter->repeats ? json_pack("{s:s,s:o}", "type", "array", "items", schema) : schema;
}

static json_t *parameters_json(const struct route *route)
{
    json_t *list = json_array();

    for (const struct parameter *const *p = route->parameters; p && *p; p++) {
        bool in_path = url_has_placeholder(route->path, (*p)->name);

        json_array_append_new(list, json_pack("{s:s,s:s,s:b,s:s,s:o}", "name", (*p)->name, "in",
                                              in_path ? "path" : "query", "required", in_path,
                                              "description", (*p)->description, "schema",
                                              parameter_schema(*p)));
    }
    return list;
}

static json_t *content_json(const char *schema)
{
    return json_pack("{s:{s:{s:s+}}}", JSON_TYPE, "schema", "$ref", "#/components/schemas/",
                     schema);
}

static json_t *responses_json(unsigned status, const char *schema, const char *other_types)
{
    json_t *content = schema ? content_json(schema) : json_object();
    json_t *others = split_words(other_types), *type;
    char code[NUMBER_TEXT_MAX];
    size_t i;

    number_format_int(code, status);
    json_array_foreach(others, i, type)
        json_object_set_new(content, json_string_value(type), json_object());
    json_decref(others);
    return json_pack("{s:{s:s,s:o},s:{s:s,s:o}}", code, "description", "The answer", "content",
                     content, "default", "description", "A failure", "content",
                     content_json("Error"));
}

static json_t *body_json(const struct route *route)
{
    json_t *properties = json_object();

    for (const struct parameter *const *p = route->parameters; p && *p; p++)
        json_object_set_new(properties, (*p)->name, parameter_schema(*p));
    json_t *fields =
        json_pack("{s:{s:s,s:o}}", "schema", "type", "object", "properties", properties);
    return json_pack("{s:{s:{s:{s:s}},s:O,s:o}}", "content", "text/plain", "schema", "type",
                     "string", JSON_TYPE, fields, "application/x-www-form-urlencoded", fields);
}

static json_t *operation_json(const struct route *route, const char *suffix)
{
    json_t *operation =
        json_pack("{s:s+,s:[s],s:s,s:s,s:o,s:o}", "operationId", route->operation, suffix, "tags",
                  route->group, "summary", route->summary, "x-example", route->example,
                  "parameters", parameters_json(route), "responses",
                  responses_json(MHD_HTTP_OK, route->schema, route->other_types));

    if (route->is_public)
        json_object_set_new(operation, "security", json_array());
    return operation;
}

static json_t *paths_json(const struct route *table)
{
    json_t *paths = json_object();

    for (const struct route *route = table; route->path; route++) {
        json_t *item = json_pack("{s:o}", "get", operation_json(route, ""));

        if (route->takes_post) {
            json_t *post = operation_json(route, "ByPost");

            json_object_set_new(post, "requestBody", body_json(route));
            json_object_set_new(item, "post", post);
        }
        json_object_set_new(paths, route->path, item);
    }
    return paths;
}

static json_t *fields_json(const struct field *fields)
{
    static const char *const schemas[] = {
        [FIELD_TEXT] = "{\"type\":\"string\"}",
        [FIELD_TIME] = "{\"type\":[\"string\",\"number\"]}",
        [FIELD_FLAG] = "{\"type\":\"boolean\"}",
        [FIELD_TEXTS] = "{\"type\":\"array\",\"items\":{\"type\":\"string\"}}",
        [FIELD_NUMBERS] =
            "{\"type\":[\"string\",\"integer\",\"array\"],\"items\":{\"type\":\"integer\"}}",
        [FIELD_PAIRS] = "{\"type\":\"object\",\"additionalProperties\":{\"type\":\"string\"}}",
    };
    json_t *properties = json_object();

    for (const struct field *field = fields; field && field->name; field++) {
        json_t *schema = json_loads(schemas[field->type], 0, NULL);

        json_object_set_new(schema, "description", json_string(field->description));
        json_object_set_new(properties, field->name, schema);
    }
    return json_pack("{sb s{s{s{ss so sb}}}}", "required", fields != NULL, "content", JSON_TYPE,
                     "schema", "type", "object", "properties", properties, "additionalProperties",
                     false);
}

static void add_control(json_t *paths, const struct control_route *route)
{
    json_t *parameters =
        url_has_placeholder(route->path, "capture")
            ? json_pack("[{ss ss sb ss s{ss}}]", "name", "capture", "in", "path", "required", true,
                        "description", A_CAPTURE, "schema", "type", "string")
            : json_array();
    json_t *operation =
        json_pack("{ss s[s] ss so so s[{s[]}]}", "operationId", route->operation, "tags", "Control",
                  "summary", route->summary, "parameters", parameters, "responses",
                  responses_json(route->status, route->schema, NULL), "security", "token");
    char *method = text_lower(xstrdup(route->method));

    if (text_equal(method, "post"))
        json_object_set_new(operation, "requestBody", fields_json(route->fields));
    if (!json_object_get(paths, route->path))
        json_object_set_new(paths, route->path, json_object());
    json_object_set_new(json_object_get(paths, route->path), method, operation);
    free(method);
}

json_t *openapi_json(const struct route *table, const struct control_route *control,
                     bool needs_token, struct error *err)
{
    json_error_t problem;
    json_t *schemas = json_loads(asset_find("service/api/schemas.json")->data, 0, &problem);

    if (!schemas) {
        error_format(err, ERROR_FAILED, "schemas.json:%d: %s", problem.line, problem.text);
        return NULL;
    }
    json_t *info =
        json_pack("{s:s,s:s,s:s,s:{s:s,s:s}}", "title", "pmudb", "version", PMUDB_VERSION,
                  "description", "What a CPU can count, and what it did count.", "license", "name",
                  "MIT", "identifier", "MIT");
    json_t *components = json_pack("{s:o,s:{s:{s:s,s:s}}}", "schemas", schemas, "securitySchemes",
                                   "token", "type", "http", "scheme", "bearer");
    json_t *security = needs_token ? json_pack("[{s:[]}]", "token") : json_array();
    json_t *paths = paths_json(table);

    for (; control && control->path; control++)
        add_control(paths, control);
    return json_pack("{s:s,s:o,s:o,s:o,s:o}", "openapi", "3.1.0", "info", info, "security",
                     security, "paths", paths, "components", components);
}
