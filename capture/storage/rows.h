/* Reads and writes the rows of spans and blocks. Functions return -1 on failure. */
#ifndef PMUDB_CAPTURE_STORAGE_ROWS_H
#define PMUDB_CAPTURE_STORAGE_ROWS_H

#include "capture/storage/pack.h"
#include "schema/statement.h"

/* Added to the slot of a counter's first series, it gives the slot of all of them combined. */
#define SLOT_COMBINED CAPTURE_MAX_SERIES

/* What a block says of itself. */
struct block_traits {
    size_t parts; /* 1 unless it is combined */
    bool whole;   /* every part has a value at every tick */
};

/* The key of a block, given its span, or of a digest, given its chapter. */
static inline int64_t slot_key(int64_t owner, size_t slot)
{
    return (int64_t)((uint64_t)owner << 16 | slot);
}

void rows_bind_value(sqlite3_stmt *statement, int index, struct value value);
struct value rows_value(sqlite3_stmt *statement, int column);
/* Valid until the next step. */
struct unpacker rows_blob(sqlite3_stmt *statement, int column);
/* Binds bytes, which must outlive the step, as the last parameter and runs the statement. */
int rows_run_with_blob(struct store *store, sqlite3_stmt *statement, const struct buffer *bytes,
                       struct error *err);
/* Ends a write transaction whose work gave `result`: commits, or rolls back if it is negative. */
int rows_commit(struct store *store, int result, struct error *err);
/* Reports a row that cannot be decoded. */
int rows_damaged(const char *table, int64_t id, struct error *err);

/* Stores ticks [begin, span->count) as a new span, and returns its id. */
int64_t span_insert(struct store *store, int64_t capture, const struct span *span, size_t begin,
                    bool sealed, struct error *err);
/* Deletes it with its ticks and blocks. */
int span_delete(struct store *store, int64_t id, struct error *err);
/* Decodes the next row of a statement that selects id, n and times. Returns 1, or 0 at the end. */
int span_step(struct store *store, sqlite3_stmt *statement, struct span *span, struct error *err);

/* Stores samples [begin, column->count), which `entry` sums up, unless all are NULL. */
int block_insert(struct store *store, int64_t key, const struct column *column, size_t begin,
                 const struct digest_entry *entry, size_t parts, struct error *err);
/* Returns 1, or 0 if there is no such block, and the column is then all NULL. */
int block_read(struct store *store, const struct span *span, size_t slot, struct column *column,
               struct block_traits *traits, struct error *err);

/*
 * Reads spans, each with one slot's block. Consecutive ones come from one run of a statement, at
 * half the cost of looking each row up. Start from all zero, and stop after a failure.
 */
struct span_walk {
    sqlite3_stmt *row;
    int64_t span;
    size_t slot;
};

/* `span` may be NULL if its times are not wanted. */
int span_walk_to(struct store *store, struct span_walk *walk, int64_t id, size_t slot,
                 struct span *span, struct error *err);
/* As block_read, but without a look-up if the walk stands on that block. */
int span_walk_read_block(struct store *store, const struct span_walk *walk, const struct span *span,
                         size_t slot, struct column *column, struct block_traits *traits,
                         struct error *err);
/*
 * The text and width of the block that the walk stands on, valid until it moves. NULL unless the
 * block has all of `parts` series fully measured at every tick.
 */
const char *span_walk_plain_text(const struct span_walk *walk, const struct span *span,
                                 size_t parts, size_t *width);
void span_walk_end(struct span_walk *walk);

#endif
