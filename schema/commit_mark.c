/*
 * A mark is the header of the write-ahead log's index, which is also what SQLite compares to notice
 * other connections' commits: https://www.sqlite.org/walformat.html. A commit ends by changing it.
 */
#include <stdatomic.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "schema/internal.h"

enum {
    WAL_INDEX_REGION_BYTES = 32768
};

/* While this connection is open the file stays in WAL mode, and the index stays mapped. */
static const volatile uint32_t *find_wal_index(struct store *store)
{
    struct error ignored;
    sqlite3_stmt *mode = store_statement(store, "PRAGMA journal_mode", &ignored);
    bool is_wal = store_step(store, mode, &ignored) > 0 && text_equal(column_text(mode, 0), "wal");
    sqlite3_file *file = NULL;
    volatile void *region = NULL;

    sqlite3_reset(mode);
    if (!is_wal || sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file) ||
        file->pMethods->xShmMap(file, 0, WAL_INDEX_REGION_BYTES, 0, &region) != SQLITE_OK)
        return NULL;
    return region;
}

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
