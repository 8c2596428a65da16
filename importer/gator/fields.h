/* Taking an element's attributes one by one, so that what is left can be kept as it is. */
#ifndef PMUDB_IMPORTER_GATOR_FIELDS_H
#define PMUDB_IMPORTER_GATOR_FIELDS_H

#include "importer/catalog/reading.h"
#include "importer/gator/xml.h"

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
/* The same for every child. */
void fields_keep_all(const struct fields *fields, struct elements *elements);
/*
 * fields_rest() for a record with no list of elements. Its children, but for those named `known`
 * (may be NULL), are kept as JSON in "#children".
 */
void fields_finish(const struct fields *fields, const char *known, struct attributes *attributes);

#endif
