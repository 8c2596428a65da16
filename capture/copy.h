/*
 * Copies captures from one database to another. The copies stay hidden until they are published
 * together, so an import is all or nothing even if it is killed. Call these outside any
 * transaction.
 */
#ifndef PMUDB_CAPTURE_COPY_H
#define PMUDB_CAPTURE_COPY_H

#include "capture/reader.h"

struct copier;
struct reporter;

struct copy_source {
    struct store *store;
    const struct capture *capture; /* with all its series */
};

/* Copies into `store`. reporter may be NULL. */
struct copier *copier_new(struct store *store, const struct reporter *reporter);

/*
 * Copies a capture, as far as it went when it was loaded, and gives its new id or -1. The copy of a
 * live one is `interrupted`.
 */
int64_t copier_add(struct copier *copier, const struct copy_source *source, const char *name,
                   struct error *err);

/*
 * Gives capture *id the ticks and marks that only another copy of it has. New ticks give it a new
 * id. Returns 1, 0 if there was nothing to add, or -1.
 */
int copier_update(struct copier *copier, int64_t *id, const struct copy_source *other,
                  struct error *err);

/* Makes every change visible, in one transaction. Returns 0 or -1. */
int copier_publish(struct copier *copier, struct error *err);

/* Deletes the copies that were not published, or else the captures that they replaced. */
void copier_free(struct copier *copier);

#endif
