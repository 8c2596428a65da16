/* Copies captures from one database to another. Call these outside any transaction. */
#ifndef PMUDB_CAPTURE_COPY_H
#define PMUDB_CAPTURE_COPY_H

#include "capture/reader.h"

struct reporter;

struct copy_source {
    struct store *store;
    const struct capture *capture; /* with all its series */
};

/*
 * Copies a capture, as far as it went when it was loaded, and gives its id in `store` or -1. The
 * copy of a live one is `interrupted`. reporter may be NULL.
 */
int64_t capture_copy(struct store *store, const struct copy_source *source, const char *name,
                     const struct reporter *reporter, struct error *err);

/*
 * Gives capture *id the ticks and marks that only another copy of it has. New ticks give it a new
 * id. Returns 1, 0 if there was nothing to add, or -1.
 */
int capture_update(struct store *store, int64_t *id, const struct copy_source *other,
                   const struct reporter *reporter, struct error *err);

#endif
