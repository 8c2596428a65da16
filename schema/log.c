/* The write-ahead log: keeping it small, stamping it, and noticing commits to it. */
#include <stdatomic.h>

#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/internal.h"

enum {
    CHECKPOINT_PAGES = 256, /* 4 MB */
    READER_WAIT_MS = 200,   /* well below the second that a recorder may lose */
    READER_SLOTS = 5,
    FIRST_READER_LOCK = 3,
};

static int note_log_size(void *context, sqlite3 *db, const char *name, int pages)
{
    struct store *store = context;

    (void)db;
    (void)name;
    if (pages < store->wal_pages)
        store->wal_pages_tried = 0;
    store->wal_pages = pages;
    return SQLITE_OK;
}

void checkpoint_watch(struct store *store)
{
    sqlite3_wal_hook(store->db, note_log_size, store);
}

/*
 * SQLite's own checkpoints never wait, so readers that overlap keep the log from ever starting
 * again. This waits a moment for the older readers; newer ones see the end of the log. It polls,
 * since SQLite's own wait stays on one reader slot even after newer readers take it over.
 */
static bool checkpoint(struct store *store, int mode)
{
    int64_t deadline = clock_monotonic_ns() + READER_WAIT_MS * NS_PER_MS;
    int rc;

    sqlite3_busy_timeout(store->db, 0);
    while ((rc = sqlite3_wal_checkpoint_v2(store->db, NULL, mode, NULL, NULL)) == SQLITE_BUSY &&
           clock_monotonic_ns() < deadline)
        clock_sleep_ns(2 * NS_PER_MS);
    waiting_cover_sqlite(store);
    return rc == SQLITE_OK;
}

void checkpoint_if_due(struct store *store)
{
    /* Behind a long reader, wait again only after the log has grown by another quarter. */
    if (store->wal_pages < CHECKPOINT_PAGES ||
        store->wal_pages < store->wal_pages_tried + store->wal_pages_tried / 4)
        return;
    if (checkpoint(store, SQLITE_CHECKPOINT_RESTART))
        store->wal_pages = 0;
    store->wal_pages_tried = store->wal_pages;
}

void checkpoint_all(struct store *store)
{
    statements_reset(store);
    checkpoint(store, SQLITE_CHECKPOINT_TRUNCATE);
}

static bool has_older_reader(const struct store *store, int slot)
{
    sqlite3_file *file = store_main_file(store);
    int lock = FIRST_READER_LOCK + slot;

    if (store->wal_index[INDEX_READ_MARKS + slot] >= store->wal_index[INDEX_FRAMES])
        return false;
    if (file->pMethods->xShmLock(file, lock, 1, SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE) !=
        SQLITE_OK)
        return true;
    file->pMethods->xShmLock(file, lock, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    return false;
}

void checkpoint_all_or_nothing(struct store *store)
{
    int64_t deadline = clock_monotonic_ns() + READER_WAIT_MS * NS_PER_MS;

    statements_reset(store);
    for (int slot = 0; store->wal_index && slot < READER_SLOTS; slot++)
        while (has_older_reader(store, slot)) {
            if (clock_monotonic_ns() >= deadline)
                return;
            clock_sleep_ns(NS_PER_MS);
        }
    checkpoint_all(store);
}

/* While this connection is open the file stays in WAL mode, and the index stays mapped. */
static const volatile uint32_t *find_wal_index(struct store *store)
{
    struct error ignored;
    sqlite3_stmt *mode = store_statement(store, "PRAGMA journal_mode", &ignored);
    bool is_wal = store_step(store, mode, &ignored) > 0 && text_equal(column_text(mode, 0), "wal");
    sqlite3_file *file = store_main_file(store);
    volatile void *region = NULL;

    sqlite3_reset(mode);
    if (!is_wal || file->pMethods->xShmMap(file, 0, LOG_INDEX_BYTES, 0, &region) != SQLITE_OK)
        return NULL;
    return region;
}

int log_prepare(struct store *store, struct error *err)
{
    if (!store->stamps_log)
        return 0;
    if (!store->wal_index) {
        store->wal_index = find_wal_index(store);
        /* While we waited, a writer that had lost its log may have saved it behind our back. */
        sqlite3_db_release_memory(store->db);
    }
    if (!store->wal_index ||
        store->wal_index[INDEX_FRAMES] != store->wal_index[INDEX_FRAMES_COPIED])
        return 0;
    return stamp_renew(store, err);
}

/* The index's header, which every commit changes. */
bool store_commit_mark(struct store *store, struct commit_mark *mark)
{
    if (!store->wal_index && !store->frozen)
        store->wal_index = find_wal_index(store);
    if (!store->wal_index)
        return false;
    for (size_t i = 0; i < COUNT_OF(mark->words); i++)
        mark->words[i] = store->wal_index[i];
    atomic_thread_fence(memory_order_acquire);
    return true;
}
