/* JSON values that cannot fail to build, and JSON text. */
#ifndef PMUDB_COMMON_JSON_H
#define PMUDB_COMMON_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"

/* NULL gives null; invalid UTF-8 is repaired. Use it for all text that is not a literal. */
json_t *json_text(const char *text);
json_t *json_text_n(const char *text, size_t size);
/* NaN and infinity give null. */
json_t *json_finite(double value);
/* An event code: "0x08". */
json_t *json_code(uint64_t code);

/* The string at key, or NULL. object may be NULL. */
const char *json_get_text(const json_t *object, const char *key);

/* Appends value, compact or indented. Reals print in their shortest exact form. */
void json_write(struct buffer *out, const json_t *value, bool indented);
/* Appends a JSON string, repairing invalid UTF-8. NULL gives null. */
void json_write_text(struct buffer *out, const char *text);

#endif
