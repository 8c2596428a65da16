/* What the files of this folder share. */
#ifndef PMUDB_SCHEMA_INTERNAL_H
#define PMUDB_SCHEMA_INTERNAL_H

#include <stddef.h>
#include <sys/stat.h>

#include "schema/schema.h"

enum {
    BUSY_TIMEOUT_MS = 30000, /* for programs other than pmudb, and for recovery */
    PAGE_BYTES = 16384,      /* which waste the least space around blocks */
    LOG_INDEX_BYTES = 32768, /* the first region of DATABASE-shm */
    HEADER_MODE_AT = 18,     /* two bytes of the database: 2 if it keeps a log, else 1 */
};

/* Words of DATABASE-shm: https://www.sqlite.org/walformat.html */
enum {
    INDEX_FRAMES = 4,
    INDEX_FRAMES_COPIED = 24,
    INDEX_READ_MARKS = 25,
};

/* Bytes of DATABASE-lock. */
enum {
    TURNSTILE_BYTE,
    WRITER_BYTE,
    FIRST_CAPTURE_BYTE,
    RESTORE_BYTE = FIRST_CAPTURE_BYTE /* no capture has the id 0 */
};

/* Takes the database's path. */
#define CHOWN_REMEDY "if the database should be yours, run `sudo chown $USER '%s'*`"

/* Why a store takes no more writes. */
enum halt {
    HALT_NONE,
    HALT_STOPPED, /* a signal ended a wait */
    HALT_FILES_LOST,
};

struct wait {
    int64_t began_ns;
    int64_t busy_ns; /* when the lock was last seen held */
    int64_t stop_ns; /* when a signal to stop was first seen, or 0 */
    bool has_warned;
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
    int64_t holder_byte;
    bool has_turn;
    struct wait busy; /* for a lock of SQLite's */
    enum halt halt;
    struct error halt_error;
    struct stat file; /* as it was on opening */
    int file_fd;      /* O_PATH, the one kind whose closing keeps SQLite's locks */
    int folder_fd;
    int log_fd; /* -1 until SQLite has opened a log */
    ino_t index_inode;
    bool stamps_log;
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

/* Keeps err as the answer to every later write, and gives -1. */
static inline int store_halt(struct store *store, enum halt halt, const struct error *err)
{
    store->halt = halt;
    store->halt_error = *err;
    return -1;
}

static inline sqlite3_file *store_main_file(const struct store *store)
{
    sqlite3_file *file = NULL;

    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file;
}

enum log_owner {
    LOG_EMPTY,
    LOG_OURS,
    LOG_UNSTAMPED, /* begun by release one, a migration or another program; it is trusted */
    LOG_FOREIGN,
};

/* Whether the log at that descriptor, which may be -1, goes with the store's file. */
enum log_owner stamp_find_owner(const struct store *store, int log);
/* The page size in the file's own header, or 0 unless that says that it keeps a log. */
uint32_t stamp_logged_page_size(const struct store *store);
/* In a transaction of its own. */
int stamp_renew(struct store *store, struct error *err);

/* The folder that holds path, or -1. */
int folder_open(const char *path);
/* Taken to remove a side file. It waits only briefly. */
bool folder_lock(const struct store *store);
void folder_unlock(const struct store *store);
int side_file_open(const struct store *store, const char *suffix, int flags);

/* If root creates a database in a user's folder, it is that user's, and so are its side files. */
void files_create_for_folder_owner(const char *path);
/*
 * Between connecting and the first read: moves another database's side files out of the way.
 * Gives 0, -1, or 1 if a reader cannot, and must ignore the log.
 */
int files_settle(struct store *store, struct error *err);
/* After a read: tells others which log and index the connection has opened, if any. */
void files_claim(struct store *store);
/* Of the log that has the database's name at this moment. */
enum log_owner files_log_owner(const struct store *store);
/* Where the file is, even after a move, to be freed; NULL if it was removed. */
char *files_current_name(const struct store *store);
void files_close(struct store *store);

int locks_open(struct store *store, struct error *err);
bool lock_writer_byte(struct store *store);
void unlock_writer_byte(struct store *store);
/* A capture that another store holds, or 0. */
int64_t locks_find_held_capture(const struct store *store);
void locks_close(struct store *store);

/* Waits for the writers' lock, and checks the files. */
int lock_writers(struct store *store, struct error *err);
/* Waits a second at most, in silence, and checks nothing. */
bool lock_writers_if_soon(struct store *store);
void unlock_writers(struct store *store);
/* Makes a wait for a lock of SQLite's behave as a wait for the turn does. */
void waiting_cover_sqlite(struct store *store);

/* Starts counting the pages of the write-ahead log, in place of SQLite's own checkpoints. */
void checkpoint_watch(struct store *store);
/* The rest need the writers' lock. */
void checkpoint_if_due(struct store *store);
void checkpoint_all(struct store *store);
/* The same, but only if no reader would stop it half way, which leaves a file that needs its log.
 */
void checkpoint_all_or_nothing(struct store *store);
/* Before each write: stamps the log if it is about to begin. */
int log_prepare(struct store *store, struct error *err);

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
