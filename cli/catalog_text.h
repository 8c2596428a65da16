/* Pieces of text that the catalogue's commands share. */
#ifndef PMUDB_CLI_CATALOG_TEXT_H
#define PMUDB_CLI_CATALOG_TEXT_H

#include "cli/command.h"
#include "cli/table.h"

/* Rows for a table of options. */
// clang-format off
#define CATALOG_OPTION {"catalog", 0, "NAME", "look in this catalogue alone"}
#define PAGE_OPTIONS \
    {"limit", 0, "N", "list at most N (default 1000)"}, {"offset", 0, "N", "skip the first N"}
// clang-format on

/* A cell for each key of object. keys ends with NULL. */
void catalog_cells(struct table *table, const json_t *object, const char *const *keys);
/* A cell with an event's "title: name". event may be null. */
void catalog_cell_label(struct table *table, const json_t *event);
/* A cell with the `key` of each object of list, joined by commas, and each text only once. */
void catalog_cell_each(struct table *table, const json_t *list, const char *key);

/* Says on stderr which PMU an answer is about, and which other cpuids the name fits. */
void catalog_print_subject(const json_t *body);
/* Prints on stderr the answer's note, and how to get the rest of the paged list at key. */
void catalog_print_notes(const json_t *body, const char *key);

#endif
