/* Named text values: a route's parameters or a command's options. */
#include <inttypes.h>
#include <string.h>

#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* So the flag --base-from and a route's base_from are one parameter. */
static bool is_same_name(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (*a != *b && !(strchr("-_", *a) && strchr("-_", *b)))
            return false;
    return *a == *b;
}

void params_add(struct params *params, const char *name, const char *value)
{
    *ARRAY_PUSH(params->items, params->count) = (struct param){xstrdup(name), xstrdup(value)};
}

void params_set(struct params *params, const char *name, const char *value)
{
    size_t old = params->count, kept = 0;

    /* Add first: value may be one of those removed. */
    if (value)
        params_add(params, name, value);
    for (size_t i = 0; i < params->count; i++) {
        if (i < old && is_same_name(params->items[i].name, name)) {
            free(params->items[i].name);
            free(params->items[i].value);
        } else {
            params->items[kept++] = params->items[i];
        }
    }
    params->count = kept;
}

void params_free(struct params *params)
{
    for (size_t i = 0; i < params->count; i++) {
        free(params->items[i].name);
        free(params->items[i].value);
    }
    free(params->items);
    *params = (struct params){0};
}

const char *params_next(const struct params *params, const char *name, size_t *at)
{
    while (*at < params->count) {
        const struct param *item = &params->items[(*at)++];

        if (is_same_name(item->name, name))
            return item->value;
    }
    return NULL;
}

const char *params_get(const struct params *params, const char *name)
{
    const char *value, *last = NULL;

    params_foreach(params, name, value)
        last = value;
    return last;
}

size_t params_count(const struct params *params, const char *name)
{
    size_t at = 0, count = 0;

    while (params_next(params, name, &at))
        count++;
    return count;
}

int params_int(const struct params *params, const char *name, int64_t min, int64_t max,
               int64_t *value, struct error *err)
{
    const char *text = params_get(params, name);
    int64_t parsed;

    if (!text)
        return 0;
    if (!number_parse_int(text, &parsed) || parsed < min || parsed > max)
        return error_set(err, ERROR_USAGE,
                         "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                         name, min, max, text);
    *value = parsed;
    return 0;
}

int params_bool(const struct params *params, const char *name, bool *value, struct error *err)
{
    const char *text = params_get(params, name);

    if (text && !number_parse_bool(*text ? text : "true", value))
        return error_set(err, ERROR_USAGE, "%s must be true or false, not '%s'", name, text);
    return 0;
}

int params_duration(const struct params *params, const char *name, int64_t *ns, struct error *err)
{
    const char *text = params_get(params, name);
    int64_t parsed;

    if (!text)
        return 0;
    if (!duration_parse(text, &parsed) || parsed <= 0)
        return error_set(err, ERROR_USAGE,
                         "%s must be a time above zero, such as 100ms, 5s or 2h, not '%s'", name,
                         text);
    *ns = parsed;
    return 0;
}

int params_choice(const struct params *params, const char *name, const char *const *choices,
                  int *value, struct error *err)
{
    const char *text = params_get(params, name);
    struct buffer list = {0};

    if (!text)
        return 0;
    for (int i = 0; choices[i]; i++) {
        if (text_equal_nocase(text, choices[i])) {
            *value = i;
            return 0;
        }
    }
    for (int i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    error_set(err, ERROR_USAGE, "%s must be %s, not '%s'", name, buffer_text(&list), text);
    buffer_free(&list);
    return -1;
}

int params_page(const struct params *params, struct page *page, struct error *err)
{
    *page = (struct page){.limit = PAGE_DEFAULT_LIMIT};
    if (params_int(params, "limit", 1, PAGE_MAX_LIMIT, &page->limit, err) < 0)
        return -1;
    return params_int(params, "offset", 0, INT32_MAX, &page->offset, err);
}

void page_describe(const struct page *page, int64_t total, json_t *body)
{
    int64_t next = page->offset + page->limit;

    json_object_set_new(body, "total", json_integer(total));
    json_object_set_new(body, "next", next < total ? json_integer(next) : json_null());
}
