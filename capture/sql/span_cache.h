/* Random access to decoded samples within one snapshot, for joins that ask for one at a time. */
#ifndef PMUDB_CAPTURE_SQL_SPAN_CACHE_H
#define PMUDB_CAPTURE_SQL_SPAN_CACHE_H

#include "capture/reader.h"

struct span_key {
    int64_t id, to_ns;
    size_t count;
};

/* A capture's spans in time order. */
struct span_list {
    int64_t capture;
    struct span_key *items;
    size_t count;
};

/* A tick, by its span's index in the list and its position there. */
struct place {
    size_t span, position;
};

struct span_cache;
struct span_cache *span_cache_new(struct store *store);
void span_cache_free(struct span_cache *cache);

/* All give NULL on failure. A list lasts as long as the cache, the others until the next call. */
const struct span_list *span_cache_list(struct span_cache *cache, int64_t capture,
                                        struct error *err);
const struct span *span_cache_times(struct span_cache *cache, const struct span_list *list,
                                    size_t index, struct error *err);
const struct column *span_cache_column(struct span_cache *cache, const struct span_list *list,
                                       size_t index, size_t slot, struct error *err);

/* The first tick later than t_ns; {list->count, 0} if there is none. Gives -1 on failure. */
int span_cache_find(struct span_cache *cache, const struct span_list *list, int64_t t_ns,
                    struct place *place, struct error *err);

#endif
