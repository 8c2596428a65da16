/* Many writes in a row, singly or in batches. */
#include <stdarg.h>
#include <string.h>

#include "common/base/base.h"
#include "schema/internal.h"

enum {
    BATCH_ROWS = 32
};

int64_t sql_write(struct sql_writer *writer, const char *sql, const char *types, ...)
{
    va_list args;

    if (writer->failed)
        return 0;
    va_start(args, types);
    sqlite3_stmt *statement = statement_bound(writer->store, writer->err, sql, types, &args);
    va_end(args);
    writer->failed = store_step(writer->store, statement, writer->err) < 0;
    return store_last_id(writer->store);
}

int64_t sql_writer_get(struct sql_writer *writer, const char *sql, int64_t parameter)
{
    int64_t value = 0;

    if (!writer->failed)
        writer->failed = store_get_int(writer->store, writer->err, &value, sql,
                                       strchr(sql, '?') ? "l" : "", parameter) < 0;
    return value;
}

static const char *insert_sql(struct sql_writer *writer, const char *table, size_t columns,
                              size_t rows)
{
    struct buffer sql = {0};

    /* A failure undoes the whole transaction, so no journal need be kept to undo one statement. */
    buffer_printf(&sql, "INSERT OR FAIL INTO %s VALUES ", table);
    for (size_t row = 0; row < rows; row++) {
        buffer_add_text(&sql, row ? ",(?" : "(?");
        for (size_t column = 1; column < columns; column++)
            buffer_add_text(&sql, ",?");
        buffer_add_char(&sql, ')');
    }

    const char *copy = arena_strdup(&writer->arena, sql.data);

    buffer_free(&sql);
    return copy;
}

struct sql_batch sql_batch_start(struct sql_writer *writer, const char *table, const char *types)
{
    size_t columns = strlen(types);

    return (struct sql_batch){
        .writer = writer,
        .types = types,
        .columns = columns,
        .one_row = insert_sql(writer, table, columns, 1),
        .all_rows = insert_sql(writer, table, columns, BATCH_ROWS),
        .values = arena_alloc(&writer->arena, BATCH_ROWS * columns * sizeof(struct sql_value)),
    };
}

static void run(struct sql_writer *writer, const char *sql, const struct sql_value *values,
                size_t count)
{
    if (writer->failed)
        return;

    sqlite3_stmt *statement = store_statement(writer->store, sql, writer->err);

    for (size_t i = 0; statement && i < count; i++)
        if (statement_bind(statement, (int)i + 1, &values[i], writer->err) < 0)
            statement = NULL;
    writer->failed = store_step(writer->store, statement, writer->err) < 0;
}

void sql_batch_add(struct sql_batch *batch, ...)
{
    struct sql_value *row = batch->values + batch->rows * batch->columns;
    va_list args;

    va_start(args, batch);
    for (size_t i = 0; i < batch->columns; i++)
        row[i] = sql_value_take(batch->types[i], &args);
    va_end(args);
    if (++batch->rows < BATCH_ROWS)
        return;
    run(batch->writer, batch->all_rows, batch->values, BATCH_ROWS * batch->columns);
    batch->rows = 0;
}

void sql_batch_finish(struct sql_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++)
        run(batch->writer, batch->one_row, batch->values + i * batch->columns, batch->columns);
    batch->rows = 0;
}
