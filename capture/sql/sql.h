/* Users' own SQL: one statement that only reads. docs/sql.md has the views and the limits. */
#ifndef PMUDB_CAPTURE_SQL_SQL_H
#define PMUDB_CAPTURE_SQL_SQL_H

#include <sqlite3.h>
#include <stdbool.h>

#include "common/io/io.h"
#include "common/number/number.h"

#define SQL_MAX_LENGTH 65536 /* bytes in a statement */

/* Limits of the sandbox. */
#define SQL_DEFAULT_TIMEOUT_NS (2 * NS_PER_S)
#define SQL_DEFAULT_ROWS 10000
#define SQL_MAX_ROWS 1000000
#define SQL_MAX_BYTES (8 << 20)    /* of an answer, and of one value */
#define SQL_MAX_MEMORY (256 << 20) /* of one statement */
#define SQL_MAX_RUNNING 4          /* statements at once; others wait their turn */
#define SQL_MAX_WAIT_S 20

/* The hidden command that the sandbox starts, which calls sql_worker_run. */
#define SQL_WORKER_COMMAND "sql-worker"

struct params;
struct store;

/* Runs untrusted statements, each in a process of its own. Any thread may use it. */
struct sql_sandbox;
struct sql_sandbox *sql_sandbox_new(int64_t timeout_ns);
void sql_sandbox_free(struct sql_sandbox *sandbox); /* accepts NULL */

/*
 * GET or POST /sql. Parameters: q (the statement), format (json, csv), limit (rows).
 * json: columns[], rows[][], truncated. CSV has no way to say that it was cut short, so it fails
 * instead, unless `limit` asked for it.
 *
 * `path` is the database's. The statement has ended when this returns. NULL on failure:
 * ERROR_INPUT for a wrong or refused statement, ERROR_LIMIT past a limit, ERROR_BUSY with no turn.
 */
struct stream *sql_sandbox_run(struct sql_sandbox *sandbox, const char *path,
                               const struct params *params, struct error *err);

/* The other end: reads a request from stdin and writes the reply to stdout. */
int sql_worker_run(const char *path, struct error *err);

/* A statement running in this process, in one snapshot. */
struct sql_query;

/* A limit of 0 is none. */
struct sql_limits {
    int64_t rows;
    size_t bytes; /* of the output of sql_query_stream, and of one value */
    int64_t timeout_ns;
};

/* The store must serve nothing else, now or afterwards. NULL on failure. */
struct sql_query *sql_query_open(struct store *store, const char *text,
                                 const struct sql_limits *limits, struct error *err);
void sql_query_close(struct sql_query *query); /* accepts NULL */

/* For its columns and its current row. */
sqlite3_stmt *sql_query_statement(const struct sql_query *query);
/* Gives 1 for a row, 0 at the end or at the limit of rows, or -1. */
int sql_query_step(struct sql_query *query, struct error *err);
/* Whether rows were left out. */
bool sql_query_truncated(const struct sql_query *query);

enum sql_format {
    SQL_JSON,
    SQL_CSV,
};

/* The rows as text. The query must outlive the stream. */
struct stream *sql_query_stream(struct sql_query *query, enum sql_format format);

/* Appends a value of the current row as plain text: nothing for NULL, and a blob in hex. */
void sql_add_value(struct buffer *out, sqlite3_stmt *statement, int column);

#endif
