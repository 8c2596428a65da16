/* Reads and writes the rows of spans and blocks. */
#include <inttypes.h>

#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

struct sql_value rows_parameter(struct value value)
{
    return value.type == VALUE_REAL ? sql_real(value.real) : sql_integer(value.integer);
}

struct unpacker rows_blob(sqlite3_stmt *statement, int column)
{
    const void *bytes = sqlite3_column_blob(statement, column);

    return unpacker_over(bytes, (size_t)sqlite3_column_bytes(statement, column));
}

int rows_damaged(const char *table, int64_t id, struct error *err)
{
    return error_set(err, ERROR_FAILED, "the database is damaged: %s %" PRId64 " cannot be read",
                     table, id);
}

static int insert_ticks(struct store *store, int64_t capture, int64_t id, const struct span *span,
                        size_t begin, struct error *err)
{
    sqlite3_stmt *insert = store_query(
        store, err, "INSERT INTO tick (capture, span, pos, t_ns, dt_ns) VALUES (?, ?, ?, ?, ?)",
        "ll", capture, id);

    if (!insert)
        return -1;
    for (size_t i = begin; i < span->count; i++) {
        sqlite3_bind_int(insert, 3, (int)(i - begin));
        sqlite3_bind_int64(insert, 4, span->t_ns[i]);
        sqlite3_bind_int64(insert, 5, span->dt_ns[i]);
        if (store_step(store, insert, err) < 0)
            return -1;
    }
    return 0;
}

int64_t span_insert(struct store *store, int64_t capture, const struct span *span, size_t begin,
                    bool sealed, struct error *err)
{
    struct buffer times = {0};
    bool unbroken = true;

    pack_times(&times, span, begin, span->count);
    for (size_t i = begin + 1; i < span->count; i++)
        unbroken = unbroken && span->t_ns[i] - span->dt_ns[i] == span->t_ns[i - 1];

    int rc = store_run(store, err,
                       "INSERT INTO span (capture, from_ns, to_ns, n, unbroken, sealed, times)"
                       " VALUES (?, ?, ?, ?, ?, ?, ?)",
                       "llliiib", capture, span->t_ns[begin] - span->dt_ns[begin],
                       span->t_ns[span->count - 1], (int)(span->count - begin), (int)unbroken,
                       (int)sealed, buffer_text(&times), times.length);
    int64_t id = store_last_id(store);

    buffer_free(&times);
    if (rc < 0 || insert_ticks(store, capture, id, span, begin, err) < 0)
        return -1;
    return id;
}

int span_delete(struct store *store, int64_t id, struct error *err)
{
    return store_run(store, err, "DELETE FROM span WHERE id = ?", "l", id);
}

int span_step(struct store *store, sqlite3_stmt *statement, struct span *span, struct error *err)
{
    int rc = store_step(store, statement, err);

    if (rc <= 0)
        return rc;
    span->id = sqlite3_column_int64(statement, 0);

    struct unpacker times = rows_blob(statement, 2);

    if (unpack_times(&times, sqlite3_column_int64(statement, 1), span))
        return 1;
    sqlite3_reset(statement);
    return rows_damaged("span", span->id, err);
}

int block_insert(struct store *store, int64_t key, const struct column *column, size_t begin,
                 const struct digest_entry *entry, size_t parts, struct error *err)
{
    const struct summary *summary = &entry->summary;
    struct array values, coverage;

    if (summary->n == 0)
        return 0;
    array_encode_values(&values, column, begin, column->count);

    bool partial = array_encode_coverage(&coverage, column, begin, column->count);

    return store_run(store, err,
                     "INSERT INTO block (id, parts, whole, n, sum, min, max, width, vals,"
                     " coverage_width, coverage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     "liilvvvixrx", key, (int)parts, (int)entry->whole, summary->n,
                     rows_parameter(sum_value(&summary->sum)), rows_parameter(summary->min),
                     rows_parameter(summary->max), (int)values.width, values.text, values.length,
                     (int64_t)(partial ? coverage.width : 0), partial ? coverage.text : NULL,
                     partial ? coverage.length : 0);
}

#define BLOCK_COLUMNS "parts, whole, vals, coverage"
#define WALK_BLOCK 3 /* where they begin in a walk's row */

/* The row has BLOCK_COLUMNS from column `first` on. */
static int decode_block(sqlite3_stmt *row, int first, int64_t key, size_t count,
                        struct column *column, struct block_traits *traits, struct error *err)
{
    /* Read as blobs, since asking for text would copy it to add a terminator. */
    const char *values = sqlite3_column_blob(row, first + 2);
    const char *coverage = sqlite3_column_blob(row, first + 3);

    traits->parts = (size_t)sqlite3_column_int(row, first);
    traits->whole = sqlite3_column_int(row, first + 1);
    if (!values ||
        !array_decode_values(values, (size_t)sqlite3_column_bytes(row, first + 2), count, column) ||
        (coverage &&
         !array_decode_coverage(coverage, (size_t)sqlite3_column_bytes(row, first + 3), column)))
        return rows_damaged("block", key, err);
    return 1;
}

static int no_block(const struct span *span, struct column *column, struct block_traits *traits)
{
    *traits = (struct block_traits){.parts = 1};
    column_reset(column, span->count);
    return 0;
}

static int block_read(struct store *store, const struct span *span, size_t slot,
                      struct column *column, struct block_traits *traits, struct error *err)
{
    int64_t key = slot_key(span->id, slot);
    sqlite3_stmt *select =
        store_query(store, err, "SELECT " BLOCK_COLUMNS " FROM block WHERE id = ?", "l", key);
    int rc = store_step(store, select, err);

    if (rc <= 0)
        return rc < 0 ? -1 : no_block(span, column, traits);
    rc = decode_block(select, 0, key, span->count, column, traits, err);
    sqlite3_reset(select);
    return rc;
}

int capture_read_column(struct store *store, const struct span *span, size_t slot,
                        struct column *column, struct error *err)
{
    return block_read(store, span, slot, column, &(struct block_traits){0}, err) < 0 ? -1 : 0;
}

int span_walk_to(struct store *store, struct span_walk *walk, int64_t id, size_t slot,
                 struct span *span, struct error *err)
{
    if (!walk->row || walk->slot != slot || walk->span >= id || walk->span != id - 1)
        walk->row = store_query(store, err,
                                "SELECT p.id, p.n, p.times, " BLOCK_COLUMNS " FROM span p"
                                " LEFT JOIN block b ON b.id = p.id * 65536 + ?"
                                " WHERE p.id >= ? ORDER BY p.id",
                                "il", (int)slot, id);
    walk->span = id;
    walk->slot = slot;

    int rc = span ? span_step(store, walk->row, span, err) : store_step(store, walk->row, err);

    if (rc < 0 || (rc > 0 && sqlite3_column_int64(walk->row, 0) == id))
        return rc;
    return rows_damaged("span", id, err);
}

int span_walk_read_block(struct store *store, const struct span_walk *walk, const struct span *span,
                         size_t slot, struct column *column, struct block_traits *traits,
                         struct error *err)
{
    if (!walk->row || walk->span != span->id || walk->slot != slot)
        return block_read(store, span, slot, column, traits, err);
    if (column_is_null(walk->row, WALK_BLOCK))
        return no_block(span, column, traits);
    return decode_block(walk->row, WALK_BLOCK, slot_key(span->id, slot), span->count, column,
                        traits, err);
}

const char *span_walk_plain_text(const struct span_walk *walk, const struct span *span,
                                 size_t parts, size_t *width)
{
    sqlite3_stmt *row = walk->row;

    if ((size_t)sqlite3_column_int(row, WALK_BLOCK) != parts ||
        !sqlite3_column_int(row, WALK_BLOCK + 1) || !column_is_null(row, WALK_BLOCK + 3))
        return NULL;

    const char *text = sqlite3_column_blob(row, WALK_BLOCK + 2);

    *width = array_width((size_t)sqlite3_column_bytes(row, WALK_BLOCK + 2), span->count);
    return *width ? text : NULL;
}

void span_walk_end(struct span_walk *walk)
{
    sqlite3_reset(walk->row);
    walk->row = NULL;
}
