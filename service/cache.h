/* Catalogue answers by URL, each valid for one state of the catalogues. Captures are never cached.
 */
#ifndef PMUDB_SERVICE_CACHE_H
#define PMUDB_SERVICE_CACHE_H

#include "schema/store.h"
#include "service/body.h"

struct cache;

struct cache_stamp {
    uint64_t epoch;     /* which file */
    int64_t generation; /* which state of its catalogues */
};

struct cache *cache_new(void);
void cache_free(struct cache *cache); /* accepts NULL */

/*
 * Saves asking the database for the generation: cache_note_generation keeps the one that was read
 * after taking a mark, and cache_known_generation gives it back for that mark, or else -1.
 */
void cache_note_generation(struct cache *cache, const struct commit_mark *mark,
                           struct cache_stamp stamp);
int64_t cache_known_generation(struct cache *cache, const struct commit_mark *mark, uint64_t epoch);

/* A reference for the caller to release, or NULL. */
struct body *cache_find(struct cache *cache, const char *url, struct cache_stamp stamp);
/* Takes a reference of its own. */
void cache_put(struct cache *cache, const char *url, struct cache_stamp stamp, struct body *body);

#endif
