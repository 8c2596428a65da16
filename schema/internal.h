/* What the files of this folder share. */
#ifndef PMUDB_SCHEMA_INTERNAL_H
#define PMUDB_SCHEMA_INTERNAL_H

#include <stddef.h>

#include "schema/schema.h"

enum {
    BUSY_TIMEOUT_MS = 30000, /* for programs other than pmudb, and for recovery */
    PAGE_BYTES = 16384,      /* which waste the least space around blocks */
    LOG_INDEX_BYTES = 32768, /* the first region of DATABASE-shm */
};

struct wanted {
    wanted_fn *ask;
    void *context;
    int64_t next_ns;
    bool refused;
    struct error why;
};

struct store {
    sqlite3 *db;
    char *path;
    bool writable;
    bool frozen;
    bool writing;
    int read_depth;
    struct wanted wanted;
    int overlaid_version; /* the file's format, while an overlay hides it; else 0 */
    int lock_fd;          /* -1 until a lock is taken */
    int probe_fd; /* a second description of the lock file, which sees lock_fd's locks too */
    const volatile uint32_t *wal_index; /* NULL until a commit mark is taken */
    int wal_pages;
    int wal_pages_tried;       /* at the last checkpoint that readers kept from finishing */
    sqlite3_stmt **statements; /* the cache */
    size_t statement_count;
    struct map statement_by_sql;
};

void statements_reset(struct store *store);
void statements_free(struct store *store);

/* The binder: takes the arguments of a letter of store_query's, binds one value, or does both. */
struct sql_value sql_value_take(char letter, va_list *args);
int statement_bind(sqlite3_stmt *statement, int at, const struct sql_value *value,
                   struct error *err);
sqlite3_stmt *statement_bound(struct store *store, struct error *err, const char *sql,
                              const char *types, va_list *args);

int lock_writers(struct store *store, struct error *err);
void unlock_writers(struct store *store);
void locks_close(struct store *store);

/* Starts counting the pages of the write-ahead log, in place of SQLite's own checkpoints. */
void checkpoint_watch(struct store *store);
/* Both need the writers' lock. */
void checkpoint_if_due(struct store *store);
void checkpoint_before_close(struct store *store);

/* Makes the embedded image of a new database the content of a connection to memory. */
int image_attach(struct store *store, struct error *err);
/* Copies it into the file if that is empty. The caller holds the writers' lock. */
int image_fill(struct store *store, struct error *err);

/* The file's format version, 0 if it is empty, or -1 if this binary must not touch it. */
int migrate_inspect(struct store *store, struct error *err);
/* Readies a file of that version for writing: an empty or older one is brought up to date. */
int migrate_apply(struct store *store, int version, struct error *err);

/* Gives a reader of a file of that older version what only `model`, a new database, has. */
int overlay_install(struct store *store, int version, struct store *model, struct error *err);
/* Once a writer has migrated the file, the overlay would hide its new rows. Outside a snapshot. */
int overlay_remove_if_migrated(struct store *store, struct error *err);

#endif
