/* Write transactions, and snapshots for reading. */
#include "schema/internal.h"

static void abandon(struct store *store)
{
    statements_reset(store);
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
}

int store_begin(struct store *store, struct error *err)
{
    if (!store->writable)
        return error_set(err, ERROR_FAILED, "%s: opened for reading only", store->path);
    if (store->writing || store->read_depth)
        return error_set(err, ERROR_FAILED, "internal error: a write inside a transaction");
    /* A statement left on a row would pin a snapshot that other writers have since passed. */
    statements_reset(store);
    if (lock_writers(store, err) < 0)
        return -1;
    if (log_prepare(store, err) < 0 || store_run(store, err, "BEGIN IMMEDIATE", "") < 0) {
        unlock_writers(store);
        return -1;
    }
    store->writing = true;
    return 0;
}

void store_rollback(struct store *store)
{
    if (!store->writing)
        return;
    abandon(store);
    store->writing = false;
    unlock_writers(store);
}

int store_finish(struct store *store, int64_t result, struct error *err)
{
    statements_reset(store);
    if (result < 0 || store_check_files(store, err) < 0 ||
        store_run(store, err, "COMMIT", "") < 0) {
        store_rollback(store);
        return -1;
    }
    checkpoint_if_due(store);
    store->writing = false;
    unlock_writers(store);
    return 0;
}

int store_shrink(struct store *store, struct error *err)
{
    int64_t free_pages = 0, before = INT64_MAX;

    while (store_get_int(store, err, &free_pages, "PRAGMA freelist_count", "") >= 0) {
        if (free_pages == 0 || free_pages >= before)
            return 0;
        before = free_pages;
        if (STORE_TRANSACT(store, err, store_exec(store, "PRAGMA incremental_vacuum(256)", err)) <
            0)
            return -1;
    }
    return -1;
}

int store_begin_read(struct store *store, struct error *err)
{
    if (!store->writing && store->read_depth == 0 &&
        (overlay_remove_if_migrated(store, err) < 0 || store_run(store, err, "BEGIN", "") < 0))
        return -1;
    store->read_depth++;
    return 0;
}

void store_end_read(struct store *store)
{
    struct error ignored;

    if (store->read_depth == 0 || --store->read_depth > 0 || store->writing)
        return;
    statements_reset(store);
    if (store_run(store, &ignored, "COMMIT", "") < 0)
        abandon(store);
    files_claim(store); /* a writer may have given the file its first log */
}

json_t *answer_run(answer_fn *answer, struct store *store, const struct params *params,
                   struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;
    json_t *body = answer(store, params, err);
    store_end_read(store);
    return body;
}
