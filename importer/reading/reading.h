/* What the readers of catalogues share. */
#ifndef PMUDB_IMPORTER_READING_READING_H
#define PMUDB_IMPORTER_READING_READING_H

#include <jansson.h>
#include <stdbool.h>

#include "catalog/model/model.h"
#include "common/base/base.h"

/* One input file as text. */

/* Set the paths, zero the rest, then load or fill it. */
struct document {
    const char *path;     /* as the user would write it */
    const char *absolute; /* for finding its neighbours; may be NULL */
    bool expected;        /* it must be a catalogue, so it is never passed over in silence */
    struct buffer text;   /* without a byte order mark */
    bool is_unicode;      /* a byte order mark settled the encoding, and text is UTF-8 */
    json_t *json;         /* set by formats_read() */
};

/* Reads and decodes the whole file. */
int document_load(struct document *document, struct error *err);
/* Decodes the bytes that are in text. NUL characters are refused. */
int document_decode(struct document *document, struct error *err);
/* Reads only the first size bytes, and gives false if they are no text. */
bool document_peek(struct document *document, size_t size);
/* Leaves the paths. */
void document_free(struct document *document);

const char *document_name(const struct document *document);
/* The line of a position in text, from 1. */
int document_line(const struct document *document, const char *at);
/* Cuts off the line that starts at *rest, which moves to the next, or to NULL after the last. */
char *document_next_line(char **rest);
/* If the text is a diff or a web page, says so in err and gives true. */
bool document_is_pasted(const struct document *document, struct error *err);

/* What the readers of one import share: the catalogue so far, the warnings and the limits. */

enum {
    READING_MAX_BYTES = 256 << 20,    /* of all files, and of all that records inherit */
    READING_MAX_FILE_ITEMS = 1000000, /* XML elements and attributes, or JSON values */
    READING_MAX_RECORDS = 500000,
    READING_MAX_ATTRIBUTES = 256, /* of one record */
    READING_MAX_NESTING = 32,     /* of XML elements, and of folders */
    READING_MAX_WARNINGS = 200,   /* shown; the rest are only counted */
};

struct reading {
    struct catalog *catalog;
    const struct reporter *reporter; /* may be NULL */
    const char *file;                /* being read; lives as long as the catalogue */
    struct arena scratch;            /* lives until reading_free() */
    json_t *held;                    /* likewise */
    json_t *warnings;
    size_t warning_count, file_count, bytes, records;
};

struct reading *reading_new(const char *name, const struct reporter *reporter);
/* Frees the catalogue too. Accepts NULL. */
void reading_free(struct reading *reading);

/* Names the file that warnings and new records come from. */
void reading_enter(struct reading *reading, const char *path);
/* Warns as "file:line: text". line is 0 if unknown. */
void reading_warn(struct reading *reading, int line, const char *format, ...) PRINTF_LIKE(3, 4);
/* Counts input against the limits of a whole import; ERROR_LIMIT past them. */
int reading_charge(struct reading *reading, size_t bytes, size_t records, struct error *err);
/* Takes the reference, and gives value back for use until reading_free(). */
json_t *reading_hold(struct reading *reading, json_t *value);

/* A copy without outer white space that lives as long as the catalogue; NULL for NULL. */
const char *reading_text(struct reading *reading, const char *text);
/* The same for text that may not be UTF-8, such as a path; it keeps its spaces. */
const char *reading_repair(struct reading *reading, const char *text);
/* A metric of the current file, marked unsupported if the formula is NULL or beyond us. */
struct catalog_metric *reading_add_metric(struct reading *reading, const char *name,
                                          const char *formula);
/* Declares the counter set of a stem, and gives the set's name. */
const char *reading_add_set(struct reading *reading, const char *stem, int count);
/* A category of the current file. set may be NULL. */
struct catalog_category *reading_add_category(struct reading *reading, const char *name,
                                              const char *set, bool per_cpu);
/* A core PMU that is named by its core and links to a stem of this catalogue alone. */
struct catalog_pmu *reading_add_core(struct reading *reading, const char *core, const char *stem);

/* A catalogue format. To add one, define its struct in a folder and list it in import/format.c. */

struct catalog_format {
    const char *name;
    /* document->json is NULL unless the file is well-formed JSON. */
    bool (*recognises)(const struct document *document);
    /* Keys by which a file that is cut short or damaged shows that it was of this format. */
    const char *json_keys[5];
    /* state is state_size zeroed bytes, shared by all of an import's files of this format. */
    size_t state_size;
    int (*read)(struct reading *reading, const struct document *document, void *state,
                struct error *err);
    /* Links and checks what spans files. Called once, if any file was read. May be NULL. */
    void (*finish)(struct reading *reading, void *state);
};

/* What the JSON formats share: parsing, and taking an object apart into a record. */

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
