/* Running SQL on a store: its errors, the cache of statements, and the binder. */
#include <stdarg.h>
#include <string.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "schema/internal.h"

void store_describe_error(const struct store *store, struct error *err)
{
    const char *path = store->path ? store->path : "the database in memory";
    const char *cause = sqlite3_errmsg(store->db);
    int system_error = sqlite3_system_errno(store->db);

    if (store->wanted.refused) {
        *err = store->wanted.why;
        return;
    }
    switch (sqlite3_errcode(store->db) & 0xff) {
    case SQLITE_FULL:
        error_set(err, ERROR_FAILED, "%s: the disk is full", path);
        break;
    case SQLITE_READONLY:
        error_set(err, ERROR_FAILED, "%s: cannot write: the file or its folder is read-only", path);
        break;
    case SQLITE_NOTADB:
        error_set(err, ERROR_FAILED, "%s: not a pmudb database (nor any SQLite file)", path);
        break;
    case SQLITE_CORRUPT:
        error_set(err, ERROR_FAILED, "%s: the database is damaged or truncated (%s)", path, cause);
        break;
    case SQLITE_BUSY:
        if (store->halt != HALT_NONE)
            *err = store->halt_error;
        else
            error_set(err, ERROR_BUSY, "%s: locked by another program", path);
        break;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        error_set(err, ERROR_FAILED, "%s: %s%s%s", path, cause, system_error ? ": " : "",
                  system_error ? strerror(system_error) : "");
        break;
    default:
        error_set(err, ERROR_FAILED, "%s: %s", path, cause);
    }
}

sqlite3_stmt *store_statement(struct store *store, const char *sql, struct error *err)
{
    size_t length = strlen(sql);
    sqlite3_stmt *statement = map_get(&store->statement_by_sql, sql, length);

    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
        return statement;
    }
    if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)) {
        store_error(store, err);
        return NULL;
    }
    *map_slot(&store->statement_by_sql, sql, length) = statement;
    *ARRAY_PUSH(store->statements, store->statement_count) = statement;
    return statement;
}

void statements_reset(struct store *store)
{
    for (size_t i = 0; i < store->statement_count; i++)
        if (sqlite3_stmt_busy(store->statements[i]))
            sqlite3_reset(store->statements[i]);
}

void statements_free(struct store *store)
{
    for (size_t i = 0; i < store->statement_count; i++)
        sqlite3_finalize(store->statements[i]);
    free(store->statements);
    store->statements = NULL;
    store->statement_count = 0;
    map_free(&store->statement_by_sql);
}

static struct sql_value optional(bool present, int64_t integer)
{
    return present ? sql_integer(integer) : (struct sql_value){.type = SQL_NULL};
}

static struct sql_value bytes_value(enum sql_type type, const void *bytes, int size)
{
    return (struct sql_value){.type = bytes ? type : SQL_NULL, .size = size, .bytes = bytes};
}

struct sql_value sql_value_take(char letter, va_list *args)
{
    const char *text;
    int64_t number;
    bool present;

    switch (letter) {
    case 'i':
        return sql_integer(va_arg(*args, int));
    case 'l':
    case 'o':
    case 'r':
        number = va_arg(*args, int64_t);
        return optional(letter == 'l' || (letter == 'o' ? number >= 0 : number != 0), number);
    case 'c':
        present = va_arg(*args, int);
        return optional(present, (int64_t)va_arg(*args, uint64_t));
    case 'd':
        return sql_real(va_arg(*args, double));
    case 's':
    case 't':
        return bytes_value(letter == 's' ? SQL_COPIED_TEXT : SQL_TEXT, va_arg(*args, const char *),
                           -1);
    case 'u':
        text = va_arg(*args, const char *);
        return bytes_value(SQL_REPAIRED_TEXT, text && *text ? text : NULL, -1);
    case 'x':
    case 'b':
        text = va_arg(*args, const char *);
        return bytes_value(letter == 'x' ? SQL_TEXT : SQL_BLOB, text, (int)va_arg(*args, size_t));
    case 'v':
        return va_arg(*args, struct sql_value);
    default:
        abort(); /* the letters are constants of the program */
    }
}

static int bind_value(sqlite3_stmt *statement, int at, const struct sql_value *value)
{
    switch (value->type) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, at, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, at, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text(statement, at, value->bytes, value->size, SQLITE_STATIC);
    case SQL_COPIED_TEXT:
        return sqlite3_bind_text(statement, at, value->bytes, -1, SQLITE_TRANSIENT);
    case SQL_REPAIRED_TEXT:
        return sqlite3_bind_text(statement, at, text_repair(value->bytes, strlen(value->bytes)), -1,
                                 free);
    case SQL_BLOB:
        return sqlite3_bind_blob(statement, at, value->bytes, value->size, SQLITE_STATIC);
    default:
        return SQLITE_OK; /* a statement starts with NULLs */
    }
}

int statement_bind(sqlite3_stmt *statement, int at, const struct sql_value *value,
                   struct error *err)
{
    int rc = bind_value(statement, at, value);

    if (rc != SQLITE_OK)
        return error_set(err, ERROR_FAILED, "cannot bind value %d: %s", at, sqlite3_errstr(rc));
    return 0;
}

sqlite3_stmt *statement_bound(struct store *store, struct error *err, const char *sql,
                              const char *types, va_list *args)
{
    sqlite3_stmt *statement = store_statement(store, sql, err);

    for (int i = 0; statement && types[i]; i++) {
        struct sql_value value = sql_value_take(types[i], args);

        if (statement_bind(statement, i + 1, &value, err) < 0)
            return NULL;
    }
    return statement;
}

sqlite3_stmt *store_query(struct store *store, struct error *err, const char *sql,
                          const char *types, ...)
{
    va_list args;

    va_start(args, types);
    sqlite3_stmt *statement = statement_bound(store, err, sql, types, &args);
    va_end(args);
    return statement;
}

int store_step(struct store *store, sqlite3_stmt *statement, struct error *err)
{
    if (!statement)
        return -1;
    int rc = sqlite3_step(statement);
    if (rc == SQLITE_ROW)
        return 1;
    rc = rc == SQLITE_DONE ? 0 : store_error(store, err);
    sqlite3_reset(statement);
    return rc;
}

int store_run(struct store *store, struct error *err, const char *sql, const char *types, ...)
{
    va_list args;
    int rc;

    va_start(args, types);
    sqlite3_stmt *statement = statement_bound(store, err, sql, types, &args);
    va_end(args);
    do
        rc = store_step(store, statement, err);
    while (rc > 0);
    return rc;
}

int store_get_int(struct store *store, struct error *err, int64_t *value, const char *sql,
                  const char *types, ...)
{
    va_list args;

    va_start(args, types);
    sqlite3_stmt *statement = statement_bound(store, err, sql, types, &args);
    va_end(args);
    int rc = store_step(store, statement, err);
    if (rc <= 0)
        return rc;
    rc = sqlite3_column_type(statement, 0) != SQLITE_NULL;
    if (rc)
        *value = sqlite3_column_int64(statement, 0);
    return sqlite3_reset(statement) == SQLITE_OK ? rc : store_error(store, err);
}

int64_t store_last_id(const struct store *store)
{
    return sqlite3_last_insert_rowid(store->db);
}

int store_exec(struct store *store, const char *sql, struct error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) ? store_error(store, err) : 0;
}
