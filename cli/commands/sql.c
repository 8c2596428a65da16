/* `pmudb sql`: one statement, run in this process. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "capture/sql/sql.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/text/text.h"

enum {
    FORMAT_TABLE = SQL_CSV + 1,
    /* A table is aligned in memory. JSON and CSV stream, and have no limit. */
    TABLE_MAX_CELLS = 2000000,
};

static struct table *start_table(sqlite3_stmt *statement, bool has_row)
{
    struct table *table = table_new();

    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = has_row ? sqlite3_column_type(statement, i) : SQLITE_NULL;

        table_column(table, sqlite3_column_name(statement, i),
                     type == SQLITE_INTEGER || type == SQLITE_FLOAT ? COLUMN_RIGHT
                     : type == SQLITE_TEXT                          ? COLUMN_ELASTIC
                                                                    : COLUMN_LEFT);
    }
    return table;
}

static int print_table(struct sql_query *query, struct error *err)
{
    sqlite3_stmt *statement = sql_query_statement(query);
    int more = sql_query_step(query, err);

    if (more < 0)
        return -1;
    struct table *table = start_table(statement, more);
    struct buffer cell = {0};
    for (int cells = 0; more > 0 && cells < TABLE_MAX_CELLS; more = sql_query_step(query, err)) {
        for (int i = 0; i < sqlite3_column_count(statement); i++, cells++) {
            buffer_truncate(&cell, 0);
            sql_add_value(&cell, statement, i);
            table_cell(table, buffer_text(&cell));
        }
    }
    buffer_free(&cell);
    table_print(table, stdout);
    if (more > 0)
        return error_set(err, ERROR_LIMIT, "a table holds at most %d cells; use --format csv",
                         TABLE_MAX_CELLS);
    return more;
}

static int read_options(struct invocation *call, int *format, struct sql_limits *limits,
                        struct error *err)
{
    static const char *const formats[] = {
        [SQL_JSON] = "json", [SQL_CSV] = "csv", [FORMAT_TABLE] = "table", NULL};
    const struct params *options = &call->options;

    *format = FORMAT_TABLE;
    if (output_settle_format(&call->options, call->json, err) < 0 ||
        params_choice(options, "format", formats, format, err) < 0 ||
        params_int(options, "limit", 1, INT64_MAX, &limits->rows, err) < 0)
        return -1;
    return params_duration(options, "timeout", &limits->timeout_ns, err);
}

/* Reads a byte more than a statement may have, so that a longer one is refused and not cut. */
static int read_statement(const char *argument, struct buffer *text, struct error *err)
{
    if (!text_equal(argument, "-")) {
        buffer_add_text(text, argument);
        return 0;
    }
    char *room = buffer_reserve(text, SQL_MAX_LENGTH + 1);
    buffer_advance(text, fread(room, 1, SQL_MAX_LENGTH + 1, stdin));
    if (ferror(stdin))
        return error_errno(err, "cannot read the statement");
    if (strlen(buffer_text(text)) != text->length)
        return error_set(err, ERROR_INPUT, "the statement holds a NUL byte; save it as UTF-8");
    return 0;
}

static int run_statement(struct store *store, const char *text, int format,
                         const struct sql_limits *limits, struct error *err)
{
    struct sql_query *query = sql_query_open(store, text, limits, err);

    if (!query)
        return -1;
    int rc = format == FORMAT_TABLE
                 ? print_table(query, err)
                 : output_stream(sql_query_stream(query, (enum sql_format)format), NULL, err);
    if (sql_query_truncated(query) && format != SQL_JSON)
        terminal_note("stopped after %" PRId64 " rows", limits->rows);
    sql_query_close(query);
    return rc;
}

static int run(struct invocation *call, struct error *err)
{
    struct sql_limits limits = {0};
    struct buffer text = {0};
    struct store *store = NULL;
    int format;

    if (read_options(call, &format, &limits, err) == 0 &&
        read_statement(call->args[0], &text, err) == 0)
        store = database_open(call, DATABASE_LOOK_UP, err);
    if (store && access(call->db, F_OK) < 0)
        terminal_note("%s does not exist, so this is the built-in catalogue alone", call->db);
    int rc = store ? run_statement(store, buffer_text(&text), format, &limits, err) : -1;
    store_close(store);
    buffer_free(&text);
    return rc;
}

static const struct option_spec options[] = {
    {"format", 0, "FORMAT", "table (the default), csv or json"},
    {"csv", 0, NULL, "the same as --format csv"},
    {"limit", 0, "N", "stop after N rows"},
    {"timeout", 0, "DURATION", "give up after this long"},
    {0},
};

const struct command cmd_sql = {
    .name = "sql",
    .group = GROUP_CAPTURES,
    .summary = "Run one read-only SQL statement",
    .usage = "QUERY",
    .details = "The main views are captures, series, samples, totals, marks and labels; tasks and "
               "task_totals; hits, stacks and functions; and pmus, events, cpu_events and metrics. "
               "docs/sql.md has them all. A QUERY of - is read from standard input.",
    .examples = "pmudb sql 'SELECT counter, sum(total) FROM totals WHERE capture = 1 GROUP BY 1'\n"
                "pmudb sql --csv \"SELECT * FROM cpu_events WHERE cpuid = '0x41d03'\"",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .prints_json = true,
    .run = run,
};
