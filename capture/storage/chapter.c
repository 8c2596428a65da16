/* Chapters and their digests: the summaries of many spans in one row for each slot. */
#include "capture/block/block.h"
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

int chapter_insert(struct store *store, int64_t capture, struct chapter *chapter, struct error *err)
{
    struct buffer spans = {0};

    for (size_t i = 0; i < chapter->count; i++)
        pack_span_entry(&spans, &chapter->spans[i]);

    int rc = store_run(store, err, "INSERT INTO chapter (capture, to_ns, spans) VALUES (?, ?, ?)",
                       "llb", capture, chapter->spans[chapter->count - 1].last_ns,
                       buffer_text(&spans), spans.length);

    chapter->id = store_last_id(store);
    buffer_free(&spans);
    return rc;
}

int digest_insert(struct store *store, const struct chapter *chapter, size_t slot, size_t parts,
                  const struct buffer *entries, struct error *err)
{
    return store_run(store, err, "INSERT INTO digest (id, parts, summaries) VALUES (?, ?, ?)",
                     "lib", slot_key(chapter->id, slot), (int)parts, buffer_text(entries),
                     entries->length);
}

static bool decode_chapter(struct unpacker in, int64_t after_ns, struct chapter *chapter)
{
    int64_t last_ns = -1;

    for (chapter->count = 0; in.at < in.end; chapter->count++) {
        struct span_entry *entry = &chapter->spans[chapter->count];

        if (chapter->count == CHAPTER_MAX_SPANS || !unpack_span_entry(&in, entry) ||
            entry->first_ns <= last_ns)
            return false;
        last_ns = entry->last_ns;
    }
    return chapter->count > 0 && last_ns > after_ns;
}

/* Lists the spans that come after the last chapter. */
static int list_recent_spans(struct store *store, int64_t capture, int64_t after_ns, int64_t to_ns,
                             struct chapter *chapter, struct error *err)
{
    sqlite3_stmt *select = store_query(
        store, err, "SELECT id, n, times FROM span WHERE capture = ? AND to_ns > ? ORDER BY to_ns",
        "ll", capture, after_ns);
    struct span span;
    int rc = 1;

    chapter->id = 0;
    chapter->count = 0;
    while (chapter->count < CHAPTER_MAX_SPANS && after_ns < to_ns &&
           (rc = span_step(store, select, &span, err)) > 0) {
        if (span.t_ns[span.count - 1] <= after_ns) {
            rc = rows_damaged("span", span.id, err);
            break;
        }
        chapter->spans[chapter->count++] = span_entry_of(&span);
        after_ns = span.t_ns[span.count - 1];
    }
    sqlite3_reset(select);
    return rc < 0 ? -1 : chapter->count > 0;
}

int chapter_next(struct store *store, int64_t capture, int64_t after_ns, int64_t to_ns,
                 struct chapter *chapter, struct error *err)
{
    if (after_ns >= to_ns)
        return 0;

    sqlite3_stmt *select = store_query(
        store, err,
        "SELECT id, spans FROM chapter WHERE capture = ? AND to_ns > ? ORDER BY to_ns LIMIT 1",
        "ll", capture, after_ns);
    int rc = store_step(store, select, err);

    if (rc <= 0)
        return rc < 0 ? -1 : list_recent_spans(store, capture, after_ns, to_ns, chapter, err);
    chapter->id = sqlite3_column_int64(select, 0);
    if (!decode_chapter(rows_blob(select, 1), after_ns, chapter))
        rc = rows_damaged("chapter", chapter->id, err);
    sqlite3_reset(select);
    return rc;
}

int digest_read(struct store *store, const struct chapter *chapter, size_t slot, size_t *parts,
                struct digest_entry *entries, struct error *err)
{
    if (chapter->id == 0)
        return 0;

    int64_t key = slot_key(chapter->id, slot);
    sqlite3_stmt *select =
        store_query(store, err, "SELECT parts, summaries FROM digest WHERE id = ?", "l", key);
    int rc = store_step(store, select, err);

    if (rc <= 0)
        return rc;
    *parts = (size_t)sqlite3_column_int(select, 0);

    struct unpacker in = rows_blob(select, 1);

    for (size_t i = 0; rc > 0 && i < chapter->count; i++)
        if (!unpack_digest_entry(&in, &chapter->spans[i], &entries[i]))
            rc = rows_damaged("digest", key, err);
    sqlite3_reset(select);
    return rc;
}
