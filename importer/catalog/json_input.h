/* What the JSON formats share: parsing, and taking an object apart into a record. */
#ifndef PMUDB_IMPORTER_CATALOG_JSON_INPUT_H
#define PMUDB_IMPORTER_CATALOG_JSON_INPUT_H

#include "importer/catalog/document.h"
#include "importer/catalog/reading.h"

/* Sets document->json. *duplicate_line gets the line of the first repeated key, if any. */
int json_input_parse(struct document *document, int *duplicate_line, struct error *err);

/* An object whose fields are taken out one by one, so that what is left can be kept as it is. */
struct json_record {
    struct reading *reading;
    json_t *object;
    const char *label; /* names the record in warnings, as JSON values have no lines */
};

/* A label for an array's element: the text at key, else its position. */
const char *json_record_label(struct reading *reading, const json_t *object, const char *key,
                              size_t index);
/* The current file's name without folder or extension, owned by the catalogue. */
const char *json_record_file_name(struct reading *reading);

/* Counts the record against the limits. Gives 1, or 0 with a warning if it is no object, or -1. */
int json_record_open(const struct json_record *record, struct error *err);
/* Trimmed, and owned by the catalogue. NULL if absent or empty; any other type stays, with a
 * warning. */
const char *json_record_text(const struct json_record *record, const char *key);
/*
 * A whole number up to max, or text that holds one by C's rules; of a list such as "0xB7, 0xBB",
 * the first. Gives 1, 0 if it is absent, or -1 with a warning. The field stays in the object.
 */
int json_record_peek(const struct json_record *record, const char *key, uint64_t max,
                     uint64_t *value);
/* The same, but a number that is read is taken out. */
bool json_record_number(const struct json_record *record, const char *key, uint64_t max,
                        uint64_t *value);
/* Takes a field out and keeps it as an element that holds its JSON text. */
void json_record_stow(const struct json_record *record, const char *key, struct elements *elements);
/* Keeps the remaining fields: text as it is, and other values as JSON. */
void json_record_rest(const struct json_record *record, struct attributes *attributes);

#endif
