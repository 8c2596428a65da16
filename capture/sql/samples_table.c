/* A virtual table with the rows of the `samples` view. It decodes each block once, where the view
 * must find and cut the block again for every sample. */
#include <string.h>

#include "capture/sql/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

struct samples_table {
    sqlite3_vtab base;
    struct store *store;
    struct span_cache *cache;
    struct samples_cursor *idle; /* closed ones: a subquery that opens one finds its series ready */
    struct error error;
};

struct found_series {
    int64_t capture, id;
    const char *counter, *device;
    int cpu;
    size_t slot;
};

struct samples_cursor {
    sqlite3_vtab_cursor base;
    struct samples_table *table;
    struct samples_cursor *next_idle;

    /* The series that match, and the question that they answer, which a join mostly repeats. */
    struct buffer question, new_question;
    struct arena texts;
    struct found_series *series;
    size_t series_count;

    struct samples_plan plan;
    size_t current; /* series_count at the end */
    const struct span_list *spans;
    struct tick_place first, end, at;
};

static int fail(struct samples_table *table)
{
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg = sqlite3_mprintf("%s", table->error.message);
    if (sqlite3_errcode(store_db(table->store)) == SQLITE_NOMEM)
        return SQLITE_NOMEM;
    /* Damage is no fault of the statement. */
    return table->error.kind == ERROR_FAILED ? SQLITE_INTERNAL : SQLITE_ERROR;
}

static int connect_table(sqlite3 *db, void *store, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    (void)argc;
    (void)argv;
    (void)message;
    int rc = sqlite3_declare_vtab(
        db, "CREATE TABLE samples (capture INTEGER, series INTEGER, counter TEXT, cpu INTEGER,"
            " device TEXT, t_ns INTEGER, dt_ns INTEGER, value NUMERIC, coverage)");
    if (rc != SQLITE_OK)
        return rc;

    struct samples_table *table = xcalloc(1, sizeof *table);
    table->store = store;
    table->cache = span_cache_new(store);
    *out = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    struct samples_table *table = (struct samples_table *)base;

    while (table->idle) {
        struct samples_cursor *cursor = table->idle;

        table->idle = cursor->next_idle;
        buffer_free(&cursor->question);
        buffer_free(&cursor->new_question);
        arena_free(&cursor->texts);
        free(cursor->series);
        free(cursor);
    }
    span_cache_free(table->cache);
    free(table);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    struct samples_table *table = (struct samples_table *)base;
    struct samples_cursor *cursor = table->idle ? table->idle : xcalloc(1, sizeof *cursor);

    table->idle = cursor->next_idle;
    cursor->table = table;
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct samples_cursor *cursor = (struct samples_cursor *)base;

    cursor->next_idle = cursor->table->idle;
    cursor->table->idle = cursor;
    return SQLITE_OK;
}

static void add_argument(struct buffer *question, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    union {
        int64_t integer;
        double real;
    } number = {0};

    buffer_add_char(question, (char)type);
    if (type == SQLITE_FLOAT)
        number.real = sqlite3_value_double(value);
    else
        number.integer =
            type == SQLITE_INTEGER ? sqlite3_value_int64(value) : sqlite3_value_bytes(value);
    buffer_add(question, &number, sizeof number);
    if ((type == SQLITE_TEXT || type == SQLITE_BLOB) && number.integer > 0)
        buffer_add(question,
                   type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value),
                   (size_t)number.integer);
}

static bool is_same_question(struct samples_cursor *cursor, sqlite3_value **argv)
{
    struct buffer asked = cursor->new_question;

    buffer_truncate(&asked, 0);
    buffer_add_text(&asked, cursor->plan.series_sql);
    for (int i = 0; i < cursor->plan.series_arguments; i++)
        add_argument(&asked, argv[i]);
    bool same = asked.length == cursor->question.length &&
                memcmp(asked.data, cursor->question.data, asked.length) == 0;

    cursor->new_question = cursor->question;
    cursor->question = asked;
    return same;
}

static int find_series(struct samples_cursor *cursor, sqlite3_value **argv)
{
    struct samples_table *table = cursor->table;
    sqlite3_stmt *rows = store_statement(table->store, cursor->plan.series_sql, &table->error);
    int rc;

    for (int i = 0; rows && i < sqlite3_bind_parameter_count(rows); i++)
        sqlite3_bind_value(rows, i + 1, argv[i]);
    arena_free(&cursor->texts);
    cursor->series_count = 0;
    while ((rc = store_step(table->store, rows, &table->error)) > 0)
        *ARRAY_PUSH(cursor->series, cursor->series_count) = (struct found_series){
            .capture = sqlite3_column_int64(rows, SAMPLES_CAPTURE),
            .id = sqlite3_column_int64(rows, SAMPLES_SERIES),
            .counter = arena_strdup(&cursor->texts, column_text(rows, SAMPLES_COUNTER)),
            .device = arena_strdup(&cursor->texts, column_text(rows, SAMPLES_DEVICE)),
            .cpu = column_is_null(rows, SAMPLES_CPU) ? SERIES_NO_CPU
                                                     : sqlite3_column_int(rows, SAMPLES_CPU),
            .slot = (size_t)sqlite3_column_int(rows, SAMPLES_DEVICE + 1)};
    return rc;
}

static bool is_before(struct tick_place a, struct tick_place b)
{
    return a.span < b.span || (a.span == b.span && a.position < b.position);
}

static bool step_forward(struct samples_cursor *cursor)
{
    if (++cursor->at.position == cursor->spans->items[cursor->at.span].count)
        cursor->at = (struct tick_place){.span = cursor->at.span + 1};
    return is_before(cursor->at, cursor->end);
}

static bool step_back(struct samples_cursor *cursor)
{
    if (!is_before(cursor->first, cursor->at))
        return false;
    if (cursor->at.position == 0)
        cursor->at.position = cursor->spans->items[--cursor->at.span].count;
    cursor->at.position--;
    return true;
}

/* Moves to the first tick of the current series, or of the next one that has any in range. */
static int start_series(struct samples_cursor *cursor)
{
    struct samples_table *table = cursor->table;
    struct error *err = &table->error;

    for (; cursor->current < cursor->series_count; cursor->current++) {
        int64_t capture = cursor->series[cursor->current].capture;

        if (!cursor->spans || cursor->spans->capture != capture) {
            const struct span_list *spans = span_cache_list(table->cache, capture, err);

            if (!spans ||
                span_cache_find(table->cache, spans, cursor->plan.after_ns, &cursor->first, err) ||
                span_cache_find(table->cache, spans, cursor->plan.until_ns, &cursor->end, err))
                return fail(table);
            cursor->spans = spans;
        }
        cursor->at = cursor->first;
        if (is_before(cursor->first, cursor->end))
            break;
    }
    return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *text, int argc,
                  sqlite3_value **argv)
{
    struct samples_cursor *cursor = (struct samples_cursor *)base;

    cursor->plan = samples_plan_read(number, text, argc, argv);
    if (!is_same_question(cursor, argv) && find_series(cursor, argv) < 0)
        return fail(cursor->table);
    cursor->current = 0;
    cursor->spans = NULL;

    int rc = start_series(cursor);
    if (rc == SQLITE_OK && cursor->plan.order == SAMPLES_BY_TIME_DESCENDING &&
        cursor->current < cursor->series_count) {
        cursor->at = cursor->end;
        step_back(cursor);
    }
    return rc;
}

static int next(sqlite3_vtab_cursor *base)
{
    struct samples_cursor *cursor = (struct samples_cursor *)base;

    if (cursor->plan.order == SAMPLES_BY_SERIES) {
        if (step_forward(cursor))
            return SQLITE_OK;
        cursor->current++;
        return start_series(cursor);
    }
    if (++cursor->current == cursor->series_count &&
        (cursor->plan.order == SAMPLES_BY_TIME ? step_forward(cursor) : step_back(cursor)))
        cursor->current = 0;
    return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base)
{
    const struct samples_cursor *cursor = (const struct samples_cursor *)base;

    return cursor->current == cursor->series_count;
}

static int give_sample(const struct samples_cursor *cursor, sqlite3_context *result, int which)
{
    struct samples_table *table = cursor->table;
    const struct column *column =
        span_cache_column(table->cache, cursor->spans, cursor->at.span,
                          cursor->series[cursor->current].slot, &table->error);

    if (!column)
        return fail(table);
    struct sample sample = column_sample(column, cursor->at.position);
    if (which == SAMPLES_COVERAGE)
        sqlite3_result_double(result, sample.coverage);
    else if (sample.value.type == VALUE_INTEGER)
        sqlite3_result_int64(result, sample.value.integer);
    else if (sample.value.type == VALUE_REAL)
        sqlite3_result_double(result, sample.value.real);
    return SQLITE_OK;
}

static int give_time(const struct samples_cursor *cursor, sqlite3_context *result, int which)
{
    struct samples_table *table = cursor->table;
    const struct span *span =
        span_cache_times(table->cache, cursor->spans, cursor->at.span, &table->error);

    if (!span)
        return fail(table);
    sqlite3_result_int64(result,
                         (which == SAMPLES_T_NS ? span->t_ns : span->dt_ns)[cursor->at.position]);
    return SQLITE_OK;
}

/* A result that is not set is NULL. */
static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int which)
{
    const struct samples_cursor *cursor = (const struct samples_cursor *)base;
    const struct found_series *series = &cursor->series[cursor->current];

    if (which >= SAMPLES_VALUE)
        return give_sample(cursor, result, which);
    if (which >= SAMPLES_T_NS)
        return give_time(cursor, result, which);
    if (which == SAMPLES_COUNTER || which == SAMPLES_DEVICE)
        sqlite3_result_text(result, which == SAMPLES_COUNTER ? series->counter : series->device, -1,
                            SQLITE_TRANSIENT);
    else if (which != SAMPLES_CPU)
        sqlite3_result_int64(result, which == SAMPLES_CAPTURE ? series->capture : series->id);
    else if (series->cpu != SERIES_NO_CPU)
        sqlite3_result_int(result, series->cpu);
    return SQLITE_OK;
}

/* SQLite tells rows apart by this when it runs the sides of an OR as separate scans. */
static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const struct samples_cursor *cursor = (const struct samples_cursor *)base;
    int64_t block = cursor->spans->items[cursor->at.span].id * CAPTURE_MAX_SERIES +
                    (int64_t)cursor->series[cursor->current].slot;

    *id = block * SPAN_MAX_TICKS + (int64_t)cursor->at.position;
    return SQLITE_OK;
}

static const sqlite3_module module = {
    .xCreate = connect_table,
    .xConnect = connect_table,
    .xBestIndex = samples_plan_choose,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = at_end,
    .xColumn = give_column,
    .xRowid = give_row_id,
};

int samples_table_install(struct store *store, struct error *err)
{
    if (sqlite3_create_module(store_db(store), "pmudb_samples", &module, store) != SQLITE_OK)
        return store_error(store, err);
    /* A name in `temp` hides the same name in `main`. */
    return store_exec(store,
                      "DROP VIEW IF EXISTS temp.samples;"
                      "CREATE VIRTUAL TABLE temp.samples USING pmudb_samples",
                      err);
}
