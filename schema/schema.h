/* The database file, and running SQL on it. */
#ifndef PMUDB_SCHEMA_SCHEMA_H
#define PMUDB_SCHEMA_SCHEMA_H

#include <jansson.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/base.h"
#include "common/json/json.h"

/*
 * An open database. One thread at a time may use a store, and none may cross a fork.
 *
 * Every writer holds a lock in the file DATABASE-lock from its BEGIN to the end of its checkpoint.
 * That serves writers in turn, and avoids a race between a commit and another connection's
 * checkpoint that can corrupt the file before SQLite 3.51.3.
 */

struct store;

enum store_mode {
    STORE_READ,       /* writes nothing, and shows an older file as if it were migrated */
    STORE_READ_AS_IS, /* the same, but shows it as it is */
    STORE_WRITE,      /* migrates an older file */
    STORE_CREATE,     /* the same, and creates a missing one */
};

/*
 * A missing or empty file is ERROR_NOT_FOUND, unless it is to be created. A file that is not
 * pmudb's, or is from a newer version, is refused untouched. Gives NULL on failure.
 */
struct store *store_open(const char *path, enum store_mode mode, struct error *err);
/* A new, writable database that lives in memory, without the built-in catalogue. */
struct store *store_open_memory(struct error *err);
/* What a new file holds, read from the binary. It cannot be written. */
struct store *store_open_image(struct error *err);
/* Rolls back an open transaction and releases the locks. Accepts NULL. */
void store_close(struct store *store);

/* Where every store says that it is waiting, or has set a log aside. NULL at first. */
extern const struct reporter *store_reporter;

/* What ends the name of each file of a database, its own ("") first. */
enum {
    STORE_FILE_COUNT = 5
};
extern const char *const store_file_suffixes[STORE_FILE_COUNT];

/* litter_add and litter_remove, for all the files of a temporary database. */
struct store_litter {
    const char *paths[STORE_FILE_COUNT];
};
struct store_litter store_litter_add(const char *path);
void store_litter_remove(const struct store_litter *litter);

/*
 * Fails, then and from then on, if one of its files was removed, moved or replaced. Every write
 * checks this; a writer that spends long between writes calls it several times a second.
 */
int store_check_files(struct store *store, struct error *err);
/* Changes whenever a reader that is kept open should be opened again. */
uint64_t store_files_signature(const char *path);

/* Both refuse a damaged source, and leave what they would replace alone if they fail. */
int store_backup(const char *database, const char *path, struct error *err);
/* ERROR_BUSY while a capture is being written. */
int store_restore(const char *database, const char *path, struct error *err);

sqlite3 *store_db(const struct store *store);
/* The absolute path, or NULL for a database in memory. */
const char *store_path(const struct store *store);
/* Whether it was opened on read-only or full media, and so cannot notice a later change. */
bool store_is_frozen(const struct store *store);
/* Whether it is a reader of a file in an older format. */
bool store_is_outdated(const struct store *store);
/* Whether another process has the file open. This one must not: it would lose SQLite's locks. */
bool store_is_in_use(const char *path);
/* Equal marks of one file mean that nothing was committed between taking them. */
struct commit_mark {
    uint32_t words[12];
};
/* Costs no lock and no system call. False if the file offers no marks. */
bool store_commit_mark(struct store *store, struct commit_mark *mark);
/* The format that this binary writes: the number of its last migration. */
int store_format_version(void);

/* Fills err from the connection's last failure, in words for users. */
void store_describe_error(const struct store *store, struct error *err);
/* The same, giving -1. */
static inline int store_error(const struct store *store, struct error *err)
{
    store_describe_error(store, err);
    return -1;
}

struct lock_holder {
    int pid;          /* 0 if it is in another namespace, or does not say */
    char command[96]; /* as it was typed, cut short; it may hold secrets */
    bool is_stopped;
};

/* Whether some store holds the writers' lock, and if so whose it is. It never waits. */
bool store_lock_holder(struct store *store, struct lock_holder *holder);
/* For a program that takes a signal to stop from a signalfd, after which no wait could see it. */
void store_note_stop(void);

/*
 * Write transactions do not nest. store_begin waits for its turn however long that takes, but only
 * a few seconds once SIGINT, SIGTERM or SIGHUP is pending. Ctrl-Z takes effect after the turn.
 */
int store_begin(struct store *store, struct error *err);
/* Commits if result, the outcome of the work, is not negative. Any failure rolls back: -1. */
int store_finish(struct store *store, int64_t result, struct error *err);
/* Evaluates work in a transaction of its own, and keeps it unless it gives a negative number. */
#define STORE_TRANSACT(store, err, work) \
    (store_begin(store, err) < 0 ? -1 : store_finish(store, work, err))
/* Does nothing outside a write transaction. */
void store_rollback(struct store *store);
/* Hands free pages back to the file system, in short transactions of its own. */
int store_shrink(struct store *store, struct error *err);

/*
 * A consistent snapshot. These nest, also inside a write transaction. The outermost end resets
 * every cached statement, as commit and rollback do. Never hold one while waiting for a client.
 */
int store_begin_read(struct store *store, struct error *err);
void store_end_read(struct store *store);

/* Gives 0 while somebody waits for the work, else -1 with the reason. */
typedef int wanted_fn(void *context, struct error *err);
/* Once `ask` has refused, SQL in a snapshot fails with its error, until this is called again. */
void store_set_wanted(struct store *store, wanted_fn *ask, void *context); /* NULL: always */
/* The same check, for a long loop that runs no SQL. It costs a look at the clock. */
int store_check_wanted(struct store *store, struct error *err);

/*
 * The lock that shows a capture's writer to be alive. It lasts until it is released, the store is
 * closed or the process dies. Take it before the capture's row is committed, and release it after
 * its last state is.
 */
int store_hold_capture(struct store *store, int64_t capture, struct error *err);
void store_release_capture(struct store *store, int64_t capture);
/* Whether any store, this one included, holds the lock. True when there is no way to tell. */
bool store_capture_is_held(struct store *store, int64_t capture);

/* The shape of an answer: what is both a route's body and a command's --json output. */

/* Gives a new reference, or NULL with err filled. */
typedef json_t *answer_fn(struct store *store, const struct params *params, struct error *err);

/* Runs answer inside one read snapshot. */
json_t *answer_run(answer_fn *answer, struct store *store, const struct params *params,
                   struct error *err);

/* Running SQL on a store. */

/*
 * Gives the store's cached statement for sql, reset and without bindings, or NULL. Do not finalize
 * it. The text is the key: use fixed SQL, and finish with a statement before asking for it again.
 */
sqlite3_stmt *store_statement(struct store *store, const char *sql, struct error *err);

/* A parameter whose type is known only at run time. Zeroed, it is NULL. */
struct sql_value {
    enum sql_type {
        SQL_NULL,
        SQL_INTEGER,
        SQL_REAL,
        SQL_TEXT,
        SQL_COPIED_TEXT,
        SQL_REPAIRED_TEXT,
        SQL_BLOB,
    } type;
    int size; /* of the bytes, or -1 if a NUL ends them */
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
};

static inline struct sql_value sql_integer(int64_t integer)
{
    return (struct sql_value){.type = SQL_INTEGER, .integer = integer};
}

static inline struct sql_value sql_real(double real)
{
    return (struct sql_value){.type = SQL_REAL, .real = real};
}

/*
 * The cached statement, with its parameters bound in order. types has a letter for each:
 *   i int          l int64_t          d double          v struct sql_value
 *   o int64_t, NULL if negative       r int64_t, such as a row's id, NULL if 0
 *   c a bool and a uint64_t, NULL if the bool is false
 *   s text, copied                    u text from outside: repaired to UTF-8, NULL if empty
 * These are not copied, and must live until the statement's last step:
 *   t text         x text and its size_t length         b bytes and their size_t length
 * A NULL pointer binds NULL.
 */
sqlite3_stmt *store_query(struct store *store, struct error *err, const char *sql,
                          const char *types, ...);

/* Gives 1 for a row, 0 at the end or -1; the last two reset it. A NULL statement gives -1. */
int store_step(struct store *store, sqlite3_stmt *statement, struct error *err);

/* Runs one statement to its end. */
int store_run(struct store *store, struct error *err, const char *sql, const char *types, ...);
/* Reads the first column of the first row. Gives 1, 0 if there is no row or it is NULL, or -1. */
int store_get_int(struct store *store, struct error *err, int64_t *value, const char *sql,
                  const char *types, ...);
/* The id of the row that was inserted last. */
int64_t store_last_id(const struct store *store);
/* Runs a script, without caching it. */
int store_exec(struct store *store, const char *sql, struct error *err);

/* Many writes in a row. The first failure sticks, and later calls then do nothing. */

struct sql_writer {
    struct store *store;
    struct error *err;
    struct arena arena; /* the caller frees it */
    bool failed;
};

/* Runs a statement as store_run does, and gives the id of the row that it inserted. */
int64_t sql_write(struct sql_writer *writer, const char *sql, const char *types, ...);
/* The first column of a query with at most one parameter; 0 for NULL. */
int64_t sql_writer_get(struct sql_writer *writer, const char *sql, int64_t parameter);

/* Rows of one table, inserted many to a statement, which halves their cost. */
struct sql_batch {
    struct sql_writer *writer;
    const char *types, *one_row, *all_rows;
    size_t columns, rows;
    struct sql_value *values;
};

/* types has a letter for every column. The texts of a row must live until sql_batch_finish. */
struct sql_batch sql_batch_start(struct sql_writer *writer, const char *table, const char *types);
void sql_batch_add(struct sql_batch *batch, ...);
void sql_batch_finish(struct sql_batch *batch);

/* Reading rows, column after column. What must outlive a row is copied into an arena. */

struct scan {
    struct store *store;
    struct arena *arena;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    struct error *err;
    int column;
    int status; /* once scan_next() has given false: 0 at the end, -1 on failure */
};

/* The arguments after err are store_query()'s. Step it to its end, which resets it. */
#define SCAN(from, into, error, ...)                                   \
    ((struct scan){.store = (from),                                    \
                   .arena = (into),                                    \
                   .statement = store_query(from, error, __VA_ARGS__), \
                   .err = (error)})

bool scan_next(struct scan *scan);

/* Each takes the next column. */
const char *scan_text(struct scan *scan); /* NULL for NULL */
int64_t scan_id(struct scan *scan);       /* 0 for NULL */
int scan_int(struct scan *scan);          /* 0 for NULL */
int64_t scan_optional(struct scan *scan); /* -1 for NULL */
double scan_real(struct scan *scan);
bool scan_code(struct scan *scan, uint64_t *code); /* false for NULL */

/* Columns by number. */

/* NULL for NULL. Valid until the next step. */
const char *column_text(sqlite3_stmt *statement, int column);
bool column_is_null(sqlite3_stmt *statement, int column);
/* A column by its storage class, a blob as repaired text. */
json_t *column_json(sqlite3_stmt *statement, int column);
/* The current row as an object keyed by the column names. */
json_t *row_json(sqlite3_stmt *statement);

#endif
