/* A statement's rows as JSON or CSV. */
#include <math.h>

#include "capture/sql/internal.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

enum {
    PIECE_BYTES = 65536
};

struct row_stream {
    struct stream stream;
    struct sql_query *query;
    enum sql_format format;
    bool started;
    size_t written;
    struct buffer cell;
};

static void add_hex(struct buffer *out, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < size; i++) {
        buffer_add_char(out, digits[bytes[i] >> 4]);
        buffer_add_char(out, digits[bytes[i] & 0xf]);
    }
}

void sql_add_value(struct buffer *out, sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);

    if (type == SQLITE_INTEGER) {
        buffer_add_int(out, sqlite3_column_int64(statement, column));
    } else if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(statement, column))) {
        buffer_add_real(out, sqlite3_column_double(statement, column));
    } else if (type == SQLITE_BLOB) {
        const unsigned char *bytes = sqlite3_column_blob(statement, column);

        add_hex(out, bytes, (size_t)sqlite3_column_bytes(statement, column));
    } else if (type != SQLITE_NULL) {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        char *repaired = text_repair(text, (size_t)sqlite3_column_bytes(statement, column));

        buffer_add_text(out, repaired);
        free(repaired);
    }
}

static void add_text(const struct row_stream *rows, struct buffer *out, const char *text)
{
    if (rows->format == SQL_JSON)
        json_write_text(out, text);
    else
        csv_add_text(out, text);
}

static void add_cell(struct row_stream *rows, struct buffer *out, int column)
{
    sqlite3_stmt *statement = rows->query->statement;
    int type = sqlite3_column_type(statement, column);

    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        buffer_truncate(&rows->cell, 0);
        sql_add_value(&rows->cell, statement, column);
        add_text(rows, out, buffer_text(&rows->cell));
    } else if (rows->format == SQL_JSON &&
               (type == SQLITE_NULL || !isfinite(sqlite3_column_double(statement, column)))) {
        buffer_add_text(out, "null");
    } else {
        sql_add_value(out, statement, column);
    }
}

static void add_heading(const struct row_stream *rows, struct buffer *out)
{
    sqlite3_stmt *statement = rows->query->statement;

    buffer_add_text(out, rows->format == SQL_JSON ? "{\"columns\":[" : "");
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        buffer_add_text(out, i ? "," : "");
        add_text(rows, out, sqlite3_column_name(statement, i));
    }
    buffer_add_text(out, rows->format == SQL_JSON ? "],\"rows\":[" : "\n");
}

/* Adds the current row whole, or not at all if `out` would then be longer than `most`. */
static bool add_row(struct row_stream *rows, struct buffer *out, size_t most)
{
    struct sql_query *query = rows->query;
    int columns = sqlite3_column_count(query->statement);
    size_t start = out->length;

    if (rows->format == SQL_JSON)
        buffer_add_text(out, query->rows > 1 ? ",\n[" : "\n[");
    for (int i = 0; i < columns && out->length <= most; i++) {
        if (i)
            buffer_add_char(out, ',');
        add_cell(rows, out, i);
    }
    /* Readers pass over an empty line, and would lose the row. */
    if (out->length == start)
        buffer_add_text(out, "\"\"");
    buffer_add_char(out, rows->format == SQL_JSON ? ']' : '\n');
    if (out->length <= most)
        return true;
    buffer_truncate(out, start);
    query->rows--;
    query->truncated = true;
    return false;
}

static int next_rows(struct stream *stream, struct buffer *out, struct error *err)
{
    struct row_stream *rows = (struct row_stream *)stream;
    struct sql_query *query = rows->query;
    size_t start = out->length;
    size_t most = query->limits.bytes ? start + query->limits.bytes - rows->written : SIZE_MAX;
    int more;

    if (!rows->started)
        add_heading(rows, out);
    rows->started = true;
    do {
        more = sql_query_step(query, err);
        if (more > 0 && !add_row(rows, out, most))
            more = 0;
    } while (more > 0 && out->length - start < PIECE_BYTES);
    if (more == 0 && rows->format == SQL_JSON)
        buffer_printf(out, "],\"truncated\":%s}\n", query->truncated ? "true" : "false");
    rows->written += out->length - start;
    return more;
}

static void close_rows(struct stream *stream)
{
    struct row_stream *rows = (struct row_stream *)stream;

    buffer_free(&rows->cell);
    free(rows);
}

struct stream *sql_query_stream(struct sql_query *query, enum sql_format format)
{
    struct row_stream *rows = xcalloc(1, sizeof *rows);

    rows->stream = (struct stream){.next = next_rows, .close = close_rows};
    rows->query = query;
    rows->format = format;
    return &rows->stream;
}
