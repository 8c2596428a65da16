/* Users' own SQL: one statement that only reads. docs/sql.md has the views and the limits. */
#ifndef PMUDB_CAPTURE_SQL_SQL_H
#define PMUDB_CAPTURE_SQL_SQL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/io/io.h"

#define SQL_MAX_LENGTH 65536 /* bytes in a statement */

struct store;

/* A statement running in this process, in one snapshot. */
struct sql_query;

/* A limit of 0 is none. */
struct sql_limits {
    int64_t rows;
    size_t bytes;    /* of the output of sql_query_stream */
    int value_bytes; /* of one value */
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
/* How many rows it has given, and whether any were left out. */
int64_t sql_query_rows(const struct sql_query *query);
bool sql_query_truncated(const struct sql_query *query);

/* The failure of a statement that passed its time limit. */
int sql_refuse_timeout(int64_t timeout_ns, struct error *err);

enum sql_format {
    SQL_JSON,
    SQL_CSV,
};

/* The rows as text. The query must outlive the stream. */
struct stream *sql_query_stream(struct sql_query *query, enum sql_format format);

/* Appends a value of the current row as plain text: nothing for NULL, and a blob in hex. */
void sql_add_value(struct buffer *out, sqlite3_stmt *statement, int column);

#endif
