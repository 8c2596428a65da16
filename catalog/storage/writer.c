/* Writing a catalogue's rows. */
#include <stdarg.h>
#include <string.h>

#include "catalog/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

struct sql_value {
    int type; /* SQLITE_NULL, SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

static struct sql_value text_value(const char *text)
{
    return (struct sql_value){.type = text ? SQLITE_TEXT : SQLITE_NULL, .text = text};
}

static struct sql_value integer_value(bool present, int64_t integer)
{
    return (struct sql_value){.type = present ? SQLITE_INTEGER : SQLITE_NULL, .integer = integer};
}

static struct sql_value read_value(struct writer *writer, char type, va_list *args)
{
    int64_t number;
    bool present;

    switch (type) {
    case 's':
        return text_value(va_arg(*args, const char *));
    case 'a':
        return text_value(
            attributes_encode(&writer->arena, va_arg(*args, const struct attributes *)));
    case 'i':
        return integer_value(true, va_arg(*args, int));
    case 'd':
        return (struct sql_value){.type = SQLITE_FLOAT, .real = va_arg(*args, double)};
    case 'c':
        present = va_arg(*args, int);
        return integer_value(present, (int64_t)va_arg(*args, uint64_t));
    default:
        number = va_arg(*args, int64_t);
        return integer_value(type == 'l' || number > 0 || (type == 'o' && number == 0), number);
    }
}

static int bind_value(sqlite3_stmt *statement, int at, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, at, value->text, -1, SQLITE_STATIC);
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, at, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, at, value->real);
    default:
        return SQLITE_OK; /* a statement starts with NULLs */
    }
}

static void run(struct writer *writer, const char *sql, const struct sql_value *values,
                size_t count)
{
    sqlite3_stmt *statement =
        writer->failed ? NULL : store_statement(writer->store, sql, writer->err);

    writer->failed = true;
    if (!statement)
        return;
    for (size_t i = 0; i < count; i++) {
        if (bind_value(statement, (int)i + 1, &values[i]) != SQLITE_OK) {
            store_describe_error(writer->store, writer->err);
            return;
        }
    }
    writer->failed = store_step(writer->store, statement, writer->err) < 0;
}

int64_t writer_run(struct writer *writer, const char *sql, const char *types, ...)
{
    struct sql_value values[WRITER_MAX_VALUES];
    size_t count = 0;
    va_list args;

    va_start(args, types);
    for (; types[count]; count++)
        values[count] = read_value(writer, types[count], &args);
    va_end(args);
    run(writer, sql, values, count);
    return sqlite3_last_insert_rowid(store_db(writer->store));
}

int64_t writer_get(struct writer *writer, const char *sql, int64_t parameter)
{
    int64_t value = 0;

    if (!writer->failed)
        writer->failed = store_get_int(writer->store, writer->err, &value, sql,
                                       strchr(sql, '?') ? "l" : "", parameter) < 0;
    return value;
}

static const char *insert_sql(struct writer *writer, const char *table, size_t columns, size_t rows)
{
    struct buffer sql = {0};

    buffer_printf(&sql, "INSERT INTO %s VALUES ", table);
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

struct batch batch_start(struct writer *writer, const char *table, const char *types)
{
    size_t columns = strlen(types);

    return (struct batch){
        .writer = writer,
        .types = types,
        .columns = columns,
        .one_row = insert_sql(writer, table, columns, 1),
        .all_rows = insert_sql(writer, table, columns, BATCH_ROWS),
        .values = arena_alloc(&writer->arena, BATCH_ROWS * columns * sizeof(struct sql_value)),
    };
}

void batch_add(struct batch *batch, ...)
{
    struct sql_value *row = batch->values + batch->rows * batch->columns;
    va_list args;

    va_start(args, batch);
    for (size_t i = 0; i < batch->columns; i++)
        row[i] = read_value(batch->writer, batch->types[i], &args);
    va_end(args);
    if (++batch->rows < BATCH_ROWS)
        return;
    run(batch->writer, batch->all_rows, batch->values, BATCH_ROWS * batch->columns);
    batch->rows = 0;
}

void batch_finish(struct batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++)
        run(batch->writer, batch->one_row, batch->values + i * batch->columns, batch->columns);
    batch->rows = 0;
}
