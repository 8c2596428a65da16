#include "catalog/storage/writer.h"

#include <stdarg.h>

#include "schema/statement.h"

static int bind_optional(sqlite3_stmt *statement, int at, bool present, int64_t value)
{
    return present ? sqlite3_bind_int64(statement, at, value) : SQLITE_OK;
}

static int bind(struct writer *writer, sqlite3_stmt *statement, int at, char type, va_list *args)
{
    const char *text;
    int64_t number;
    bool present;

    switch (type) {
    case 's':
        return sqlite3_bind_text(statement, at, va_arg(*args, const char *), -1, SQLITE_STATIC);
    case 'a':
        text = attributes_encode(&writer->arena, va_arg(*args, const struct attributes *));
        return sqlite3_bind_text(statement, at, text, -1, SQLITE_STATIC);
    case 'i':
        return sqlite3_bind_int(statement, at, va_arg(*args, int));
    case 'd':
        return sqlite3_bind_double(statement, at, va_arg(*args, double));
    case 'c':
        present = va_arg(*args, int);
        return bind_optional(statement, at, present, (int64_t)va_arg(*args, uint64_t));
    default:
        number = va_arg(*args, int64_t);
        present = type == 'l' || number > 0 || (type == 'o' && number == 0);
        return bind_optional(statement, at, present, number);
    }
}

int64_t writer_run(struct writer *writer, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement =
        writer->failed ? NULL : store_statement(writer->store, sql, writer->err);
    int status = SQLITE_OK;
    va_list args;

    writer->failed = true;
    if (!statement)
        return 0;
    va_start(args, types);
    for (int i = 0; types[i] && status == SQLITE_OK; i++)
        status = bind(writer, statement, i + 1, types[i], &args);
    va_end(args);
    if (status != SQLITE_OK)
        store_describe_error(writer->store, writer->err);
    else
        writer->failed = store_step(writer->store, statement, writer->err) < 0;
    return sqlite3_last_insert_rowid(store_db(writer->store));
}
