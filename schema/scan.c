/* Reading the rows of a query. */
#include "common/base/base.h"
#include "common/json/json.h"
#include "schema/schema.h"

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

bool scan_next(struct scan *scan)
{
    scan->column = 0;
    scan->status = store_step(scan->store, scan->statement, scan->err);
    return scan->status > 0;
}

const char *scan_text(struct scan *scan)
{
    return arena_strdup(scan->arena, column_text(scan->statement, scan->column++));
}

int64_t scan_id(struct scan *scan)
{
    return sqlite3_column_int64(scan->statement, scan->column++);
}

int scan_int(struct scan *scan)
{
    return sqlite3_column_int(scan->statement, scan->column++);
}

int64_t scan_optional(struct scan *scan)
{
    uint64_t value;

    return scan_code(scan, &value) ? (int64_t)value : -1;
}

double scan_real(struct scan *scan)
{
    return sqlite3_column_double(scan->statement, scan->column++);
}

bool scan_code(struct scan *scan, uint64_t *code)
{
    bool present = !column_is_null(scan->statement, scan->column);

    *code = (uint64_t)scan_id(scan);
    return present;
}
