/* JSON, and the named parameters that an answer takes. */
#ifndef PMUDB_COMMON_JSON_JSON_H
#define PMUDB_COMMON_JSON_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/base.h"

/* JSON values that cannot fail to build, and JSON text. */

/* NULL gives null; invalid UTF-8 is repaired. Use it for all text that is not a literal. */
json_t *json_text(const char *text);
json_t *json_text_n(const char *text, size_t size);
/* NaN and infinity give null. */
json_t *json_finite(double value);
/* An event code: "0x08". */
json_t *json_code(uint64_t code);

/* The value at key; NULL or 0 if it is absent or of another type. object may be NULL. */
const char *json_get_text(const json_t *object, const char *key);
json_int_t json_get_integer(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);

/* Appends value, compact or indented. Reals print in their shortest exact form. */
void json_write(struct buffer *out, const json_t *value, bool indented);
/* Appends a JSON string, repairing invalid UTF-8. NULL gives null. */
void json_write_text(struct buffer *out, const char *text);

/* Named text values: a route's parameters or a command's options. A zeroed set is empty. */

struct param {
    char *name, *value;
};

/* In the order given. A name may repeat. */
struct params {
    struct param *items;
    size_t count;
};

/* Both copy. params_set first removes the name's other values; a NULL value only removes. */
void params_add(struct params *params, const char *name, const char *value);
void params_set(struct params *params, const char *name, const char *value);
void params_free(struct params *params);

/* The last value of name, or NULL. */
const char *params_get(const struct params *params, const char *name);
size_t params_count(const struct params *params, const char *name);
/* The first value of name at or after *at, which then moves past it; NULL at the end. */
const char *params_next(const struct params *params, const char *name, size_t *at);

/* Loops over each value of name, in the caller's `const char *value`. */
#define params_foreach(params, name, value) \
    for (size_t value##_at = 0; ((value) = params_next(params, name, &value##_at)) != NULL;)

/* Typed values. An absent name leaves *value alone; a bad one is an ERROR_USAGE that names it. */
int params_int(const struct params *params, const char *name, int64_t min, int64_t max,
               int64_t *value, struct error *err);
/* An empty value, as in `?strict`, is true. */
int params_bool(const struct params *params, const char *name, bool *value, struct error *err);
/* Above zero. */
int params_duration(const struct params *params, const char *name, int64_t *ns, struct error *err);
/* The index in choices, which ends with NULL. */
int params_choice(const struct params *params, const char *name, const char *const *choices,
                  int *value, struct error *err);

/* A part of a long list, from `limit` and `offset`. */
struct page {
    int64_t limit, offset;
};

enum {
    PAGE_DEFAULT_LIMIT = 1000,
    PAGE_MAX_LIMIT = 100000
};

int params_page(const struct params *params, struct page *page, struct error *err);
/* Adds `total`, and `next`: the offset of the next page, or null on the last. */
void page_describe(const struct page *page, int64_t total, json_t *body);

#endif
