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
    STORE_READ,   /* works on read-only media too */
    STORE_WRITE,  /* migrates an older file */
    STORE_CREATE, /* the same, and creates a missing one */
};

/*
 * A missing or empty file is ERROR_NOT_FOUND, unless it is to be created. A file that is not
 * pmudb's, or is from a newer version, is refused untouched. Gives NULL on failure.
 */
struct store *store_open(const char *path, enum store_mode mode, struct error *err);
/* A new, writable database that lives in memory. */
struct store *store_open_memory(struct error *err);
/* Rolls back an open transaction and releases the locks. Accepts NULL. */
void store_close(struct store *store);

sqlite3 *store_db(const struct store *store);
/* The absolute path, or NULL for a database in memory. */
const char *store_path(const struct store *store);
/* Whether it was opened on read-only or full media, and so cannot notice a later change. */
bool store_is_frozen(const struct store *store);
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

/* Write transactions do not nest. store_begin waits for its turn, however long that takes. */
int store_begin(struct store *store, struct error *err);
/* Rolls back on failure. Either way the lock is released. */
int store_commit(struct store *store, struct error *err);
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

/*
 * The same, with the parameters bound in order. types has a letter for each:
 *   i int, l int64_t, d double, s text (copied; NULL binds NULL), n NULL (takes no argument)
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
/* Runs a script, without caching it. */
int store_exec(struct store *store, const char *sql, struct error *err);

/* NULL for NULL. Valid until the next step. */
const char *column_text(sqlite3_stmt *statement, int column);
bool column_is_null(sqlite3_stmt *statement, int column);
/* A column by its storage class, a blob as repaired text. */
json_t *column_json(sqlite3_stmt *statement, int column);
/* The current row as an object keyed by the column names. */
json_t *row_json(sqlite3_stmt *statement);

#endif
