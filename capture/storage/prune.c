/* Deleting samples. */
#include "capture/storage/internal.h"

/* About how many rows one transaction deletes: some milliseconds of the writers' lock. */
#define ROWS_PER_STEP 4096

/* What is dropped is still counted, so that totals since the start never fall. */
static int drop_span(struct store *store, int64_t capture, int64_t span, struct error *err)
{
    if (store_run(store, err,
                  "UPDATE stored_series SET dropped = dropped"
                  " + ifnull((SELECT sum FROM block WHERE id = ?2 * 65536 + slot), 0)"
                  " WHERE capture = ?1 AND kind = 'delta'",
                  "ll", capture, span) < 0 ||
        store_run(store, err,
                  "UPDATE stored_capture SET (kept_from_ns, ticks) ="
                  " (SELECT to_ns, ticks - n FROM span WHERE id = ?2) WHERE id = ?1",
                  "ll", capture, span) < 0)
        return -1;
    return span_delete(store, span, err);
}

int prune_until(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    int64_t span;
    int found;

    while ((found = store_get_int(store, err, &span,
                                  "SELECT id FROM span WHERE capture = ? AND to_ns <= ? AND sealed"
                                  " ORDER BY to_ns LIMIT 1",
                                  "ll", capture, until_ns)) > 0)
        if (drop_span(store, capture, span, err) < 0)
            return -1;
    if (found < 0)
        return -1;
    return store_run(store, err, "DELETE FROM chapter WHERE capture = ? AND to_ns <= ?", "ll",
                     capture, until_ns);
}

/* Deletes some of what is left. Returns 1 if there may be more. */
static int delete_some(struct store *store, int64_t capture, struct error *err)
{
    static const char *const deletions[] = {
        "DELETE FROM chapter WHERE id IN (SELECT id FROM chapter WHERE capture = ? LIMIT ?)",
        "DELETE FROM span WHERE id IN (SELECT id FROM span WHERE capture = ? LIMIT ?)",
    };
    int64_t series = 0;
    int hidden =
        store_get_int(store, err, &series,
                      "SELECT (SELECT ifnull(max(slot), 0) FROM stored_series WHERE capture = c.id)"
                      " FROM stored_capture c WHERE id = ? AND state IN ('importing', 'removing')",
                      "l", capture);

    if (hidden <= 0)
        return hidden;
    for (size_t i = 0; i < COUNT_OF(deletions); i++) {
        if (store_run(store, err, deletions[i], "ll", capture,
                      1 + ROWS_PER_STEP / (series + SPAN_MAX_TICKS)) < 0)
            return -1;
        if (sqlite3_changes(store_db(store)) > 0)
            return 1;
    }
    return store_run(store, err, "DELETE FROM stored_capture WHERE id = ?", "l", capture);
}

int prune_hidden(struct store *store, int64_t capture, struct error *err)
{
    for (int more = 1; more;) {
        if (store_begin(store, err) < 0)
            return -1;
        more = delete_some(store, capture, err);
        if (rows_commit(store, more, err) < 0)
            return -1;
    }
    return store_shrink(store, err);
}

/* Both steps check the state again, since the writer may have finished after the caller looked. */
int prune_abandoned(struct store *store, int64_t capture, struct error *err)
{
    if (store_begin(store, err) < 0)
        return -1;

    int rc = store_run(
        store, err,
        "UPDATE stored_capture SET state = 'interrupted' WHERE id = ? AND state = 'recording'", "l",
        capture);
    bool was_recording = sqlite3_changes(store_db(store)) > 0;

    if (rows_commit(store, rc, err) < 0)
        return -1;
    return was_recording ? 0 : prune_hidden(store, capture, err);
}
