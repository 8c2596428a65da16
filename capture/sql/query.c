/* Readying a connection for a user's statement, and running it. */
#include <inttypes.h>
#include <string.h>

#include "capture/sql/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

enum {
    STEPS_BETWEEN_CLOCK_CHECKS = 20000
};

/* A name in `temp` hides the same name in `main`; an older file already has its views there. */
static int shadow_captures(struct store *store, const char *abandoned, struct error *err)
{
    struct buffer view = {0};
    struct scan column =
        SCAN(store, NULL, err,
             "SELECT name, (SELECT substr(sql, instr(sql, 'SELECT')) FROM (SELECT * FROM"
             " temp.sqlite_schema UNION ALL SELECT * FROM main.sqlite_schema) WHERE name = ?1)"
             " FROM pragma_table_info(?1)",
             "s", "captures");
    char *select = NULL;

    buffer_add_text(&view, "DROP VIEW IF EXISTS temp.captures; CREATE TEMP VIEW captures AS");
    while (scan_next(&column)) {
        const char *name = column_text(column.statement, 0);

        buffer_add_text(&view, select ? ", " : " SELECT ");
        if (text_equal(name, "state"))
            buffer_printf(&view,
                          "iif(state = 'recording' AND id IN (%s), 'interrupted', state) AS ",
                          abandoned);
        buffer_add_text(&view, name);
        select = select ? select : xstrdup(column_text(column.statement, 1));
    }
    buffer_printf(&view, " FROM (%s)", select ? select : "");

    int rc = column.status < 0 ? -1 : store_exec(store, view.data, err);

    free(select);
    buffer_free(&view);
    return rc;
}

/* The locks are probed before the statement's snapshot is taken, so a recorder that ends cleanly
 * in between is seen as complete. */
static int show_interruptions(struct store *store, struct error *err)
{
    struct buffer abandoned = {0};
    struct scan row =
        SCAN(store, NULL, err, "SELECT id FROM main.captures WHERE state = 'recording'", "");

    while (scan_next(&row)) {
        int64_t id = scan_id(&row);

        if (!store_capture_is_held(store, id))
            buffer_printf(&abandoned, "%s%" PRId64, abandoned.length ? ", " : "", id);
    }

    int rc = row.status;

    if (rc == 0 && abandoned.length)
        rc = shadow_captures(store, abandoned.data, err);
    buffer_free(&abandoned);
    return rc;
}

static int is_late(void *context)
{
    const struct sql_query *query = context;

    return clock_monotonic_ns() > query->deadline_ns;
}

static int ready_connection(struct sql_query *query, struct error *err)
{
    struct store *store = query->store;
    sqlite3 *db = store_db(store);
    int64_t unused;

    /* A scan goes series by series, so it visits each page several times: mapped, no visit copies
     * it. BEGIN takes no snapshot until something is read. */
    if (store_exec(store, "PRAGMA main.mmap_size = 1073741824", err) < 0 ||
        show_interruptions(store, err) < 0 || samples_table_install(store, err) < 0 ||
        store_begin_read(store, err) < 0 ||
        store_get_int(store, err, &unused, "PRAGMA main.schema_version", "") < 0)
        return -1;
    guard_install(db, &query->refusal);
    if (query->limits.value_bytes)
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, query->limits.value_bytes);
    if (query->limits.timeout_ns) {
        query->deadline_ns = clock_monotonic_ns() + query->limits.timeout_ns;
        sqlite3_progress_handler(db, STEPS_BETWEEN_CLOCK_CHECKS, is_late, query);
    }
    return 0;
}

int sql_refuse_timeout(int64_t timeout_ns, struct error *err)
{
    char limit[TIMESTAMP_TEXT_MAX];

    duration_format(limit, timeout_ns);
    return error_set(err, ERROR_LIMIT,
                     "the statement passed the time limit of %s; narrow it, or use the totals or "
                     "summaries view",
                     limit);
}

static int explain_failure(struct sql_query *query, struct error *err)
{
    sqlite3 *db = store_db(query->store);

    if (query->refusal.refused) {
        *err = query->refusal.why;
        return -1;
    }
    if (query->limits.timeout_ns && is_late(query))
        return sql_refuse_timeout(query->limits.timeout_ns, err);
    switch (sqlite3_errcode(db) & 0xff) {
    case SQLITE_NOMEM:
        return error_set(err, ERROR_LIMIT, "the statement passed the memory limit");
    case SQLITE_TOOBIG:
        return error_set(err, ERROR_LIMIT, "a value passed the size limit of %d bytes",
                         sqlite3_limit(db, SQLITE_LIMIT_LENGTH, -1));
    case SQLITE_ERROR:
    case SQLITE_MISMATCH:
    case SQLITE_RANGE:
    case SQLITE_AUTH:
        return error_set(err, ERROR_INPUT, "%s", sqlite3_errmsg(db));
    case SQLITE_INTERNAL: /* from the samples table, which has worded it */
        return error_set(err, ERROR_FAILED, "%s", sqlite3_errmsg(db));
    default:
        return store_error(query->store, err);
    }
}

/* Whether anything but spaces, comments and semicolons is left. */
static bool has_statement(sqlite3 *db, const char *text)
{
    sqlite3_stmt *statement = NULL;
    bool found = sqlite3_prepare_v2(db, text, -1, &statement, NULL) != SQLITE_OK || statement;

    sqlite3_finalize(statement);
    return found;
}

/* SQLite rejects a write to a view or an unknown table before it asks the guard. */
static bool is_failed_write(sqlite3 *db, const char *text)
{
    static const char *const verbs[] = {"INSERT", "REPLACE", "UPDATE", "DELETE",
                                        "CREATE", "ALTER",   "DROP",   "TRUNCATE"};

    for (const char *end = text; end;) {
        text = end + strspn(end, " \t\r\n;");
        end = text_starts_with(text, "--")   ? strchr(text, '\n')
              : text_starts_with(text, "/*") ? strstr(text + 2, "*/")
                                             : NULL;
        if (end && *end == '*')
            end += 2;
    }
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (text_starts_with_nocase(text, verbs[i]))
            return true;
    return text_starts_with(sqlite3_errmsg(db), "cannot modify ") ||
           text_ends_with(sqlite3_errmsg(db), " may not be modified");
}

static int prepare(struct sql_query *query, const char *text, struct error *err)
{
    sqlite3 *db = store_db(query->store);
    const char *rest;

    if (strlen(text) > SQL_MAX_LENGTH)
        return error_set(err, ERROR_LIMIT, "the statement is longer than %d bytes", SQL_MAX_LENGTH);
    if (sqlite3_prepare_v2(db, text, -1, &query->statement, &rest) != SQLITE_OK)
        return is_failed_write(db, text) ? refuse_change(err) : explain_failure(query, err);
    if (!query->statement)
        return error_set(err, ERROR_INPUT, "the statement is empty");
    if (!sqlite3_stmt_readonly(query->statement) || sqlite3_column_count(query->statement) == 0)
        return refuse_change(err);
    if (has_statement(db, rest))
        return error_set(err, ERROR_INPUT, "give only one statement");
    if (sqlite3_bind_parameter_count(query->statement) > 0)
        return error_set(err, ERROR_INPUT, "the statement has a parameter, which nothing fills");
    return 0;
}

struct sql_query *sql_query_open(struct store *store, const char *text,
                                 const struct sql_limits *limits, struct error *err)
{
    struct sql_query *query = xcalloc(1, sizeof *query);

    query->store = store;
    query->limits = *limits;
    if (ready_connection(query, err) == 0 && prepare(query, text, err) == 0)
        return query;
    sql_query_close(query);
    return NULL;
}

void sql_query_close(struct sql_query *query)
{
    if (!query)
        return;
    sqlite3_finalize(query->statement);
    sqlite3_progress_handler(store_db(query->store), 0, NULL, NULL);
    sqlite3_set_authorizer(store_db(query->store), NULL, NULL);
    store_end_read(query->store);
    free(query);
}

sqlite3_stmt *sql_query_statement(const struct sql_query *query)
{
    return query->statement;
}

int sql_query_step(struct sql_query *query, struct error *err)
{
    int rc = sqlite3_step(query->statement);

    if (rc != SQLITE_ROW)
        return rc == SQLITE_DONE ? 0 : explain_failure(query, err);
    if (query->limits.rows && query->rows == query->limits.rows) {
        query->truncated = true;
        return 0;
    }
    query->rows++;
    return 1;
}

int64_t sql_query_rows(const struct sql_query *query)
{
    return query->rows;
}

bool sql_query_truncated(const struct sql_query *query)
{
    return query->truncated;
}
