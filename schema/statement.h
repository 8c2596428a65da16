/* Running SQL on a store. */
#ifndef PMUDB_SCHEMA_STATEMENT_H
#define PMUDB_SCHEMA_STATEMENT_H

#include <jansson.h>

#include "schema/store.h"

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
