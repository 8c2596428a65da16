/* Reading a request's target and body. */
#include <string.h>

#include "common/json/json.h"
#include "common/text/text.h"
#include "service/http/http.h"

/* NULL if the text holds %00. A % that starts no escape stays, as in SQL's LIKE 'a%'. */
static char *decode(const char *text, size_t length, bool plus_is_space)
{
    char *decoded = xstrndup(text, length);

    for (char *plus = decoded; plus_is_space && (plus = strchr(plus, '+'));)
        *plus = ' ';
    length = MHD_http_unescape(decoded);
    if (strlen(decoded) == length)
        return decoded;
    free(decoded);
    return NULL;
}

static int add(struct params *params, const char *name, const char *value, struct error *err)
{
    if (!name || !value)
        return error_set(err, ERROR_USAGE, "a parameter holds a NUL byte");
    if (params->count >= LIMIT_PARAMETERS)
        return error_set(err, ERROR_LIMIT, "more than %d parameters", LIMIT_PARAMETERS);
    params_add(params, name, value);
    return 0;
}

int url_parse_query(const char *query, struct params *params, struct error *err)
{
    int rc = 0;

    while (rc == 0 && *(query += strspn(query, "&"))) {
        size_t length = strcspn(query, "&"), name_length = strcspn(query, "=&");
        size_t value_at = name_length + (name_length < length);
        char *name = decode(query, name_length, true);
        char *value = decode(query + value_at, length - value_at, true);

        rc = add(params, name, value, err);
        free(name);
        free(value);
        query += length;
    }
    return rc;
}

static bool add_placeholder(const char *pattern, const char *segment, size_t length,
                            struct params *params)
{
    char *value = decode(segment, length, false);
    char *name = xstrndup(pattern + 1, strcspn(pattern + 1, "}"));
    bool valid = value != NULL;

    if (valid)
        params_add(params, name, value);
    free(name);
    free(value);
    return valid;
}

/* With NULL params it only compares. */
static bool walk(const char *pattern, const char *path, struct params *params)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t length = strcspn(path, "/?");
        if (length == 0 || (params && !add_placeholder(pattern, path, length, params)))
            return false;
        pattern += strcspn(pattern, "/");
        path += length;
    }
    path += *path == '/';
    return *path == '\0' || *path == '?';
}

bool url_match_path(const char *pattern, const char *path, struct params *params)
{
    return walk(pattern, path, NULL) && walk(pattern, path, params);
}

bool url_has_placeholder(const char *pattern, const char *name)
{
    for (const char *at = pattern; (at = strchr(at, '{')); at++)
        if (text_starts_with(at + 1, name) && at[1 + strlen(name)] == '}')
            return true;
    return false;
}

static int parse_json_body(const char *body, struct params *params, struct error *err)
{
    json_error_t problem;
    json_t *object = json_loads(body, 0, &problem), *value;
    const char *name;
    int rc = 0;

    if (!object)
        return error_set(err, ERROR_INPUT, "the body is not valid JSON: %s", problem.text);
    json_object_foreach(object, name, value) {
        struct buffer text = {0};

        json_write(&text, value, false);
        if (rc == 0 && !json_is_null(value))
            rc = add(params, name, json_is_string(value) ? json_string_value(value) : text.data,
                     err);
        buffer_free(&text);
    }
    json_decref(object);
    return rc;
}

/* By content, since `curl -d` calls everything a form. No statement starts with { or name=. */
int url_parse_body(const char *body, size_t size, struct params *params, struct error *err)
{
    size_t name_length = strspn(body, "abcdefghijklmnopqrstuvwxyz_");

    if (size == 0)
        return 0;
    if (strlen(body) != size)
        return error_set(err, ERROR_INPUT, "the body holds a NUL byte");
    if (*text_skip_spaces(body) == '{')
        return parse_json_body(body, params, err);
    if (name_length && body[name_length] == '=')
        return url_parse_query(body, params, err);
    return add(params, "q", body, err);
}
