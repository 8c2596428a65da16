/* The reader of the built-in catalogue's text format, which catalog/data/README.md describes. */
#ifndef PMUDB_CATALOG_BUILTIN_INTERNAL_H
#define PMUDB_CATALOG_BUILTIN_INTERNAL_H

#include "catalog/builtin/builtin.h"
#include "catalog/model/model.h"
#include "common/base/base.h"
#include "common/io/io.h"

/* Reads those of `files` (which end with a NULL path) that lie in the words/, events/, pmus/ and
 * metrics/ folders under `root`. NULL, with file and line, on the first fault. */
struct catalog *builtin_read(const struct asset *files, const char *root, struct error *err);

/* What the statements of the kinds of data file share. */

enum {
    BUILTIN_MAX_FIELDS = 8
};

/* Events that are described once, for counter sets to pick from. */
struct event_table {
    const char *name;
    ARENA_LIST(struct catalog_event) events;
};

enum words_kind {
    WORDS_DESCRIPTION, /* takes the place of the table's */
    WORDS_REMARK,      /* follows the description */
};

/* What one line says of one event, or family of events. */
struct words {
    const char *name, *text;
    const char *file;
    int line;
    bool is_used;
};

/* A counter set that the formulas after a `for` line belong to. */
struct metric_scope {
    const char *stem;
    const char *slots; /* what stands for #slots; NULL to leave it to the machine */
};

/* What the lines so far have opened. It starts afresh with each file. */
struct builtin_context {
    ARENA_LIST(const char) owners; /* the sets and tables that words are for */

    struct event_table *table;
    const char *title;
    struct attributes attributes;

    struct catalog_category *category;
    const char *stem; /* NULL in a category that has no counter set */
    int counters;     /* -1 if unknown */
    size_t first_pmu; /* the set's PMUs are the catalogue's from this one on */
    int defaults;     /* how many of the set's counters have a default event */

    const char *group;
    ARENA_LIST(struct metric_scope) scopes;
    int min_revision, max_revision;
};

struct builtin_reader {
    struct catalog *catalog;
    struct arena *arena; /* the catalogue's */
    struct configuration *defaults;
    struct map tables;  /* by name */
    struct map metrics; /* their texts, without a formula, by name */
    ARENA_LIST(struct words) words;
    struct map words_by_name;
    struct buffer key; /* scratch, for that map */
    const char *file;
    int line;
    struct builtin_context in;
};

struct builtin_statement {
    const char *keyword;   /* NULL ends a list */
    int required, allowed; /* how many fields; the first `required` may not be "-" */
    /* A field that is missing or "-" is NULL. The others live as long as the catalogue. */
    int (*run)(struct builtin_reader *reader, char **fields, struct error *err);
};

/* The keyword of a line that starts with a code. The code stays in the first field. */
#define BUILTIN_CODE_KEYWORD "0x"

extern const struct builtin_statement builtin_word_statements[];
extern const struct builtin_statement builtin_event_statements[];
extern const struct builtin_statement builtin_pmu_statements[];
extern const struct builtin_statement builtin_metric_statements[];

/* Cuts the next word off *text, which may be NULL. NULL when there is none. */
char *builtin_next_word(char **text);
/* Hexadecimal, with its 0x. */
int builtin_parse_code(const char *text, uint64_t *code, struct error *err);
/* Adds one NAME=VALUE, whose value may hold spaces. */
int builtin_parse_attribute(struct builtin_reader *reader, char *text,
                            struct attributes *attributes, struct error *err);
/* Adds the NAME=VALUE words of text, which may be NULL. */
int builtin_parse_attributes(struct builtin_reader *reader, char *text,
                             struct attributes *attributes, struct error *err);

/* Gives an event that the open set or category took from the table the words that are for it. */
void builtin_describe(struct builtin_reader *reader, const char *table,
                      struct catalog_event *event);
/* Fails, with file and line, if some words fitted no event. */
int builtin_check_words(const struct builtin_reader *reader, struct error *err);

#endif
