/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_GATOR_INTERNAL_H
#define PMUDB_IMPORTER_GATOR_INTERNAL_H

#include "importer/gator/gator.h"

/* XML documents and rootless fragments, parsed into a small tree of our own. */

struct xml_node {
    const char *name;
    const char *text;             /* trimmed character data; NULL if there is none */
    struct attributes attributes; /* trimmed, but for `regex`; a name is NULL once it is taken */
    struct xml_node *parent, *children, *next;
    int line;
};

/* The end of the comment or instruction that starts at text, or NULL. */
const char *xml_skip_remark(const char *text);
/* Where the content starts: after white space, the declaration, comments and instructions. */
const char *xml_skip_prolog(const char *text);

/*
 * Gives a node whose children are the file's top-level elements, and their number with
 * all descendants in *count. It lives in arena. NULL on failure, with "file:line: cause".
 */
struct xml_node *xml_parse(const struct document *document, struct arena *arena, size_t *count,
                           struct error *err);

/* Taking an element's attributes one by one, so that what is left can be kept as it is. */

struct fields {
    struct reading *reading;
    struct arena *arena; /* where copies go */
    struct xml_node *node;
};

/* For an element whose record goes in the catalogue. */
struct fields fields_of(struct reading *reading, struct xml_node *node);

/* The value, left in place; NULL if it is absent or taken. It lives as long as the node. */
const char *fields_peek(const struct fields *fields, const char *name);
/* The same, taken. */
const char *fields_take(const struct fields *fields, const char *name);
/* A copy in the arena, taken. */
const char *fields_text(const struct fields *fields, const char *name);
/* The same, with a warning if it is absent. */
const char *fields_required(const struct fields *fields, const char *name);

/* In all of these, a value that cannot be read stays in place and gets a warning. */
bool fields_number(const struct fields *fields, const char *name, int base, uint64_t max,
                   uint64_t *value);
/* From 0 to max by C's rules, else fallback. */
int fields_int(const struct fields *fields, const char *name, int max, int fallback);
bool fields_flag(const struct fields *fields, const char *name, bool fallback);
const char *fields_pattern(const struct fields *fields, const char *name);
void fields_warn_value(const struct fields *fields, const char *name, const char *wanted);

/* Keeps the attributes that were not taken. Any text is kept as "#text", with a warning. */
void fields_rest(const struct fields *fields, struct attributes *attributes);
/*
 * Keeps a child that has no record of its own, with all below it. It gets a warning unless it is
 * one that gator or our export writes.
 */
void fields_keep(const struct fields *fields, struct xml_node *child, struct elements *elements);
/*
 * fields_rest() for a record with no list of elements. Its children, but for those named `known`
 * (may be NULL), are kept as JSON in "#children".
 */
void fields_finish(const struct fields *fields, const char *known, struct attributes *attributes);

/* The readers of gator's elements. Each adds what it finds to the catalogue. */

enum {
    GATOR_MAX_COUNTERS = 65535,  /* of a PMU or a set */
    GATOR_MAX_OPTION_SETS = 256, /* of a category */
    GATOR_MAX_OPTIONS = 1024,    /* of a set */
};

/* Gives false, having done nothing, if the node is no kind of PMU. */
bool gator_read_pmu(struct reading *reading, struct xml_node *node, int version);

/* category is the one that the set is nested in, or NULL. */
void gator_read_set(struct reading *reading, struct xml_node *node,
                    struct catalog_category *category);
int gator_read_category(struct reading *reading, struct xml_node *node, struct error *err);
void gator_read_metric(struct reading *reading, struct xml_node *node);
void gator_read_metric_group(struct reading *reading, struct xml_node *node);

/* This one adds nothing: the caller owns the result. */
struct configuration *gator_read_configurations(struct reading *reading, struct xml_node *node);

/* Warns of what is irregular between records, once all are read. */
void gator_check(struct reading *reading, void *state);

#endif
