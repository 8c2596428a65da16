/* What the readers of one import share: the catalogue so far, the warnings and the limits. */
#ifndef PMUDB_IMPORTER_CATALOG_READING_H
#define PMUDB_IMPORTER_CATALOG_READING_H

#include <jansson.h>

#include "catalog/model.h"
#include "common/reporter.h"

enum {
    READING_MAX_FILE_BYTES = 16 << 20,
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
    struct arena scratch;            /* lives until reading_end() */
    json_t *held;                    /* likewise */
    json_t *warnings;
    size_t warning_count, file_count, bytes, records;
};

void reading_begin(struct reading *reading, const char *name, const struct reporter *reporter);
/* Frees the catalogue too. */
void reading_end(struct reading *reading);

/* Names the file that warnings and new records come from. */
void reading_enter(struct reading *reading, const char *path);
/* Warns as "file:line: text". line is 0 if unknown. */
void reading_warn(struct reading *reading, int line, const char *format, ...) PRINTF_LIKE(3, 4);
/* Counts input against the limits of a whole import; ERROR_LIMIT past them. */
int reading_charge(struct reading *reading, size_t bytes, size_t records, struct error *err);
/* Takes the reference, and gives value back for use until reading_end(). */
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

#endif
