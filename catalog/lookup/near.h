/* Collects the names nearest to one that was not found. */
#ifndef PMUDB_CATALOG_LOOKUP_NEAR_H
#define PMUDB_CATALOG_LOOKUP_NEAR_H

#include <stddef.h>

#include "common/error.h"

enum {
    NEAR_COUNT = 5,
    NEAR_TEXT_SIZE = 96
};

/* Set `wanted` and zero the rest. */
struct near {
    const char *wanted;
    struct near_name {
        size_t distance;
        char text[NEAR_TEXT_SIZE];
    } names[NEAR_COUNT];
    size_t count;
};

/* Keeps the name if it is near enough. detail goes after it, in brackets. Both may be NULL. */
void near_offer(struct near *near, const char *name, const char *detail);
/* The same, for a caller with its own idea of distance. */
void near_add(struct near *near, size_t distance, const char *name, const char *detail);
/* Adds the names to an error that is already set. */
void near_report(const struct near *near, struct error *err);

#endif
