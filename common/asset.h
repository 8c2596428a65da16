/* Files of the source tree that are embedded in the binary, by scripts/embed.sh. */
#ifndef PMUDB_COMMON_ASSET_H
#define PMUDB_COMMON_ASSET_H

#include <stddef.h>

struct asset {
    const char *path; /* from the root of the tree */
    const char *data; /* followed by a NUL */
    size_t size;
    const char *digest; /* of the content, in hex */
};

/* NULL if there is no such file. */
const struct asset *asset_find(const char *path);
/* The files whose path starts with prefix, in name order: pass NULL, then the last result. */
const struct asset *asset_next(const char *prefix, const struct asset *previous);

/* Generated; ends with a NULL path. */
extern const struct asset asset_table[];

#endif
