/* Running SQL on a store. */
#include <stdarg.h>
#include <string.h>

#include "common/base/base.h"
#include "common/json/json.h"
#include "schema/internal.h"

struct cached_statement {
    struct cached_statement *next;
    sqlite3_stmt *statement;
    size_t length;
    char sql[];
};

sqlite3_stmt *store_statement(struct store *store, const char *sql, struct error *err)
{
    size_t length = strlen(sql);
    /* The length tells statements apart well enough, and costs far less than a hash. */
    struct cached_statement **bucket = &store->statements[length % STATEMENT_BUCKETS];
    struct cached_statement *entry;
    sqlite3_stmt *statement;

    for (entry = *bucket; entry; entry = entry->next) {
        if (entry->length == length && memcmp(entry->sql, sql, length) == 0) {
            sqlite3_reset(entry->statement);
            sqlite3_clear_bindings(entry->statement);
            return entry->statement;
        }
    }
    if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)) {
        store_error(store, err);
        return NULL;
    }
    entry = xmalloc(sizeof *entry + length + 1);
    entry->next = *bucket;
    entry->statement = statement;
    entry->length = length;
    memcpy(entry->sql, sql, length + 1);
    *bucket = entry;
    return statement;
}

void statements_reset(struct store *store)
{
    for (size_t i = 0; i < STATEMENT_BUCKETS; i++)
        for (struct cached_statement *entry = store->statements[i]; entry; entry = entry->next)
            if (sqlite3_stmt_busy(entry->statement))
                sqlite3_reset(entry->statement);
}

void statements_free(struct store *store)
{
    for (size_t i = 0; i < STATEMENT_BUCKETS; i++) {
        while (store->statements[i]) {
            struct cached_statement *entry = store->statements[i];

            store->statements[i] = entry->next;
            sqlite3_finalize(entry->statement);
            free(entry);
        }
    }
}

static int bind_one(sqlite3_stmt *statement, int index, char type, va_list *args)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, index, va_arg(*args, int));
    case 'l':
        return sqlite3_bind_int64(statement, index, va_arg(*args, int64_t));
    case 'd':
        return sqlite3_bind_double(statement, index, va_arg(*args, double));
    case 's':
        return sqlite3_bind_text(statement, index, va_arg(*args, const char *), -1,
                                 SQLITE_TRANSIENT);
    case 'n':
        return sqlite3_bind_null(statement, index);
    default:
        return SQLITE_MISUSE;
    }
}

static sqlite3_stmt *bound_statement(struct store *store, struct error *err, const char *sql,
                                     const char *types, va_list *args)
{
    sqlite3_stmt *statement = store_statement(store, sql, err);

    for (int i = 0; statement && types[i]; i++) {
        int rc = bind_one(statement, i + 1, types[i], args);

        if (rc != SQLITE_OK) {
            error_set(err, ERROR_FAILED, "cannot bind value %d: %s", i + 1, sqlite3_errstr(rc));
            return NULL;
        }
    }
    return statement;
}

sqlite3_stmt *store_query(struct store *store, struct error *err, const char *sql,
                          const char *types, ...)
{
    va_list args;

    va_start(args, types);
    sqlite3_stmt *statement = bound_statement(store, err, sql, types, &args);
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
    sqlite3_stmt *statement = bound_statement(store, err, sql, types, &args);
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
    sqlite3_stmt *statement = bound_statement(store, err, sql, types, &args);
    va_end(args);
    int rc = store_step(store, statement, err);
    if (rc <= 0)
        return rc;
    rc = !column_is_null(statement, 0);
    if (rc)
        *value = sqlite3_column_int64(statement, 0);
    return sqlite3_reset(statement) == SQLITE_OK ? rc : store_error(store, err);
}

int store_exec(struct store *store, const char *sql, struct error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) ? store_error(store, err) : 0;
}

const char *column_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

bool column_is_null(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL;
}

json_t *column_json(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_finite(sqlite3_column_double(statement, column));
    default: {
        const char *text = column_text(statement, column);

        return json_text_n(text ? text : "", (size_t)sqlite3_column_bytes(statement, column));
    }
    }
}

json_t *row_json(sqlite3_stmt *statement)
{
    json_t *row = json_object();

    for (int i = 0; i < sqlite3_column_count(statement); i++)
        json_object_set_new(row, sqlite3_column_name(statement, i), column_json(statement, i));
    return row;
}
