/* Chapters and their digests: the summaries of many spans in one row for each slot. */
#ifndef PMUDB_CAPTURE_STORAGE_CHAPTER_H
#define PMUDB_CAPTURE_STORAGE_CHAPTER_H

#include "capture/storage/rows.h"

#define CHAPTER_MAX_SPANS 32

/* Consecutive spans. */
struct chapter {
    int64_t id; /* 0 for spans that no stored chapter lists, and that have no digests */
    size_t count;
    struct span_entry spans[CHAPTER_MAX_SPANS];
};

/* Stores a chapter of at least one span, and sets its id. */
int chapter_insert(struct store *store, int64_t capture, struct chapter *chapter,
                   struct error *err);

/* `entries` is a pack_digest_entry for each span of the chapter. */
int digest_insert(struct store *store, const struct chapter *chapter, size_t slot, size_t parts,
                  const struct buffer *entries, struct error *err);

/*
 * The next spans that have ticks in (after_ns, to_ns], and perhaps others on either side. Returns
 * 1, 0 if there are none, or -1.
 */
int chapter_next(struct store *store, int64_t capture, int64_t after_ns, int64_t to_ns,
                 struct chapter *chapter, struct error *err);

/* Reads an entry for each span. Returns 1, 0 if there is no such digest, or -1. */
int digest_read(struct store *store, const struct chapter *chapter, size_t slot, size_t *parts,
                struct digest_entry *entries, struct error *err);

#endif
