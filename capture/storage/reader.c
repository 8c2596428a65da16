/* Reads a capture, live or not. */
#include <inttypes.h>
#include <string.h>

#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

int64_t capture_find_uid(struct store *store, const char *uid, struct error *err)
{
    int64_t id = 0;

    if (store_get_int(store, err, &id, "SELECT id FROM captures WHERE uid = ?", "s", uid) < 0)
        return -1;
    return id;
}

static bool recorder_is_alive(struct store *store, int64_t id)
{
    return !store_is_frozen(store) && store_capture_is_held(store, id);
}

static int list_ids(struct scan row, bool only_live, int64_t **ids, size_t *count)
{
    *ids = NULL;
    *count = 0;
    while (scan_next(&row)) {
        int64_t id = scan_id(&row);

        if (!only_live || recorder_is_alive(row.store, id))
            *ARRAY_PUSH(*ids, *count) = id;
    }
    if (row.status < 0) {
        free(*ids);
        *ids = NULL;
        *count = 0;
    }
    return row.status;
}

int capture_list(struct store *store, const char *name, int64_t **ids, size_t *count,
                 struct error *err)
{
    const char *sql = name ? "SELECT id FROM captures WHERE name = ? ORDER BY id"
                           : "SELECT id FROM captures WHERE ? IS NULL ORDER BY id";

    return list_ids(SCAN(store, NULL, err, sql, "s", name), false, ids, count);
}

int capture_list_live(struct store *store, int64_t **ids, size_t *count, struct error *err)
{
    const char *sql = "SELECT id FROM stored_capture WHERE state NOT IN ('complete', 'interrupted')"
                      " AND state = 'recording' ORDER BY id";

    return list_ids(SCAN(store, NULL, err, sql, ""), true, ids, count);
}

/*
 * A recorder that finished after our snapshot began has let go of its lock just like a dead one.
 * Only a newer snapshot, and so another connection, can tell them apart.
 */
static bool finished_since_snapshot(const struct store *store, int64_t id)
{
    struct error ignored;
    int64_t complete = 0;

    if (!store_path(store) || store_is_frozen(store))
        return false;

    struct store *now = store_open(store_path(store), STORE_READ, &ignored);

    if (now)
        store_get_int(now, &ignored, &complete,
                      "SELECT state = 'complete' FROM stored_capture WHERE id = ?", "l", id);
    store_close(now);
    return complete;
}

enum capture_state capture_probe_state(struct store *store, int64_t id, const char *stored_state)
{
    if (text_equal(stored_state, "complete"))
        return CAPTURE_COMPLETE;
    if (text_equal(stored_state, "recording") &&
        (recorder_is_alive(store, id) || finished_since_snapshot(store, id)))
        return CAPTURE_RECORDING;
    return CAPTURE_INTERRUPTED;
}

/* Arithmetic on times relies on this range, and the file may not be of our making. */
static int64_t scan_time(struct scan *row, int64_t max)
{
    int64_t ns = scan_id(row);

    return ns < 0 ? 0 : ns > max ? max : ns;
}

static struct value scan_value(struct scan *row)
{
    if (sqlite3_column_type(row->statement, row->column) == SQLITE_INTEGER)
        return value_integer(scan_id(row));
    return value_real(scan_real(row));
}

static int load_header(struct store *store, struct capture *capture, struct error *err)
{
    struct capture_info *info = &capture->info;
    struct scan row =
        SCAN(store, &capture->arena, err,
             "SELECT name, uid, host, command, scope, source, started_ns, interval_ns, keep_ns,"
             " kept_from_ns, exit_status IS NOT NULL, exit_status, duration_ns, ticks, state"
             " FROM captures WHERE id = ?",
             "l", capture->id);

    if (!scan_next(&row))
        return row.status < 0
                   ? -1
                   : error_set(err, ERROR_NOT_FOUND, "no capture has the id %" PRId64, capture->id);
    info->name = scan_text(&row);
    info->uid = scan_text(&row);
    info->host = scan_text(&row);
    info->command = scan_text(&row);
    info->scope = scan_text(&row);
    info->scope_kind = capture_scope_parse(info->scope);
    info->source = scan_text(&row);
    info->started_ns = scan_time(&row, INT64_MAX - CAPTURE_MAX_TIME_NS);
    info->interval_ns = scan_time(&row, CAPTURE_MAX_TIME_NS);
    info->keep_ns = scan_time(&row, INT64_MAX);
    info->kept_from_ns = scan_time(&row, CAPTURE_MAX_TIME_NS);
    info->has_exit_status = scan_int(&row);
    info->exit_status = scan_int(&row);
    capture->duration_ns = scan_time(&row, CAPTURE_MAX_TIME_NS);
    capture->ticks = scan_id(&row);
    capture->state = capture_probe_state(store, capture->id, scan_text(&row));
    sqlite3_reset(row.statement);
    return 0;
}

static int load_constants(struct store *store, struct capture *capture, struct error *err)
{
    struct scan row =
        SCAN(store, &capture->arena, err,
             "SELECT name, value FROM capture_constant WHERE capture = ?", "l", capture->id);
    struct capture_constant *constants = NULL;

    while (scan_next(&row)) {
        struct capture_constant *constant = ARRAY_PUSH(constants, capture->info.constant_count);

        constant->name = scan_text(&row);
        constant->value = scan_real(&row);
    }
    capture->info.constants = constants;
    return row.status;
}

static int load_labels(struct store *store, struct capture *capture, struct error *err)
{
    struct scan row = SCAN(store, &capture->arena, err,
                           "SELECT 0, key, value FROM stored_label WHERE capture = ?1 UNION ALL"
                           " SELECT 1, key, value FROM capture_fact WHERE capture = ?1",
                           "l", capture->id);

    while (scan_next(&row)) {
        struct labels *into = scan_int(&row) ? &capture->info.facts : &capture->info.labels;
        const char *key = scan_text(&row), *value = scan_text(&row);

        /* The file may not be of our making. */
        if (key && *key && value && *value && into->count < CAPTURE_MAX_LABELS)
            labels_set(into, &capture->arena, key, value);
    }
    return row.status;
}

static int64_t clamp(int64_t ns, int64_t least_ns, int64_t most_ns)
{
    return ns < least_ns ? least_ns : ns > most_ns ? most_ns : ns;
}

static int load_anchors(struct store *store, struct capture *capture, struct error *err)
{
    struct capture_info *info = &capture->info;
    struct anchor *anchors = NULL;
    struct scan row = SCAN(store, NULL, err,
                           "SELECT t_ns, shift_ns FROM stored_anchor WHERE capture = ?"
                           " AND t_ns BETWEEN 0 AND ? ORDER BY t_ns",
                           "ll", capture->id, (int64_t)CAPTURE_MAX_TIME_NS);
    /* The file may not be of our making, and no sum of these times may overflow. */
    int64_t most_ns = clamp(INT64_MAX - CAPTURE_MAX_TIME_NS - info->started_ns, 0, ANCHOR_MAX_NS);

    while (scan_next(&row)) {
        anchors = arena_grow(&capture->arena, anchors, info->anchor_count, sizeof *anchors);
        anchors[info->anchor_count].t_ns = scan_id(&row);
        anchors[info->anchor_count++].shift_ns = clamp(scan_id(&row), -ANCHOR_MAX_NS, most_ns);
    }
    info->anchors = anchors;
    return row.status;
}

struct capture *capture_load_header(struct store *store, int64_t id, struct error *err)
{
    struct capture *capture = xcalloc(1, sizeof *capture);

    capture->id = id;
    if (load_header(store, capture, err) == 0 && load_constants(store, capture, err) == 0 &&
        load_labels(store, capture, err) == 0 && load_anchors(store, capture, err) == 0)
        return capture;
    capture_free(capture);
    return NULL;
}

#define SELECT_SERIES                                                                        \
    "SELECT id, slot, counter, event, cpu, device, kind = 'gauge', unit, title, name, code," \
    " cpuid, midr, mode = 'user', agg, average_cores, dropped FROM stored_series"

static void scan_series(struct scan *row, struct series *series)
{
    series->id = scan_id(row);
    series->slot = (size_t)scan_int(row) % CAPTURE_MAX_SERIES;
    series->counter = scan_text(row);
    series->event = scan_text(row);
    series->cpu = (int)scan_optional(row);
    series->device = scan_text(row);
    series->kind = scan_int(row) ? SERIES_GAUGE : SERIES_DELTA;
    series->unit = scan_text(row);
    series->title = scan_text(row);
    series->name = scan_text(row);
    series->has_code = scan_code(row, &series->code);
    series->cpuid = scan_text(row);
    series->midr = (uint64_t)scan_id(row);
    series->user_only = scan_int(row);
    series->agg = agg_from_name(scan_text(row));
    series->average_cores = scan_int(row);
    series->dropped = scan_value(row);
}

static int add_series(struct store *store, sqlite3_stmt *select, struct capture *capture,
                      struct error *err)
{
    struct scan row = {.store = store, .arena = &capture->arena, .statement = select, .err = err};

    while (scan_next(&row)) {
        struct series *series = ARRAY_PUSH(capture->series, capture->series_count);

        scan_series(&row, series);
        if (!series->counter || !series->event) {
            sqlite3_reset(select);
            return rows_damaged("series", series->id, err);
        }
    }
    return row.status;
}

int capture_load_series(struct store *store, struct capture *capture, const char *counter,
                        struct error *err)
{
    sqlite3_stmt *select =
        counter ? store_query(store, err, SELECT_SERIES " WHERE capture = ? AND counter = ?", "ls",
                              capture->id, counter)
                : store_query(store, err, SELECT_SERIES " WHERE capture = ? ORDER BY slot", "l",
                              capture->id);

    return add_series(store, select, capture, err);
}

int capture_load_lone_series(struct store *store, struct capture *capture, const char *counter,
                             int64_t cpu, struct error *err)
{
    sqlite3_stmt *select =
        store_query(store, err,
                    SELECT_SERIES " WHERE id = (SELECT min(id) FROM stored_series WHERE capture = ?"
                                  " AND counter = ? AND cpu = ? GROUP BY cpu HAVING count(*) = 1)",
                    "lsl", capture->id, counter, cpu);

    return add_series(store, select, capture, err);
}

struct capture *capture_load(struct store *store, int64_t id, struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;

    struct capture *capture = capture_load_header(store, id, err);

    if (capture && capture_load_series(store, capture, NULL, err) < 0) {
        capture_free(capture);
        capture = NULL;
    }
    store_end_read(store);
    return capture;
}

void capture_free(struct capture *capture)
{
    if (!capture)
        return;
    arena_free(&capture->arena);
    free((void *)capture->info.constants);
    free(capture->series);
    free(capture);
}

int capture_read_new_marks(struct store *store, int64_t id, int64_t after_id, struct mark **marks,
                           size_t *count, struct error *err)
{
    /* The + keeps SQLite from walking all the marks in time order to save a sort. */
    struct scan row = SCAN(
        store, NULL, err,
        "SELECT id, t_ns, text FROM stored_mark WHERE capture = ? AND id > ? ORDER BY +t_ns, id",
        "ll", id, after_id);

    *marks = NULL;
    *count = 0;
    while (scan_next(&row)) {
        struct mark *mark = ARRAY_PUSH(*marks, *count);

        mark->id = scan_id(&row);
        mark->t_ns = scan_time(&row, CAPTURE_MAX_TIME_NS);
        mark->text = xstrdup(column_text(row.statement, row.column));
    }
    if (row.status < 0) {
        marks_free(*marks, *count);
        *marks = NULL;
        *count = 0;
    }
    return row.status;
}

int capture_read_marks(struct store *store, int64_t id, struct mark **marks, size_t *count,
                       struct error *err)
{
    return capture_read_new_marks(store, id, 0, marks, count, err);
}

void marks_free(struct mark *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(marks[i].text);
    free(marks);
}

int capture_next_span(struct store *store, int64_t id, int64_t after_ns, struct span *span,
                      struct error *err)
{
    /* A capture that is being removed must not pass for a shorter one. */
    sqlite3_stmt *select =
        store_query(store, err,
                    "SELECT p.id, p.n, p.times FROM captures c JOIN span p ON p.capture = c.id"
                    " WHERE c.id = ? AND p.to_ns > ? ORDER BY p.to_ns LIMIT 1",
                    "ll", id, after_ns);
    int rc = span_step(store, select, span, err);

    sqlite3_reset(select);
    if (rc > 0 && span->t_ns[span->count - 1] <= after_ns)
        return rows_damaged("span", span->id, err);
    if (rc == 0 &&
        (rc = store_get_int(store, err, &id, "SELECT id FROM captures WHERE id = ?", "l", id)) >= 0)
        return rc ? 0 : error_set(err, ERROR_NOT_FOUND, "capture %" PRId64 " was removed", id);
    return rc;
}
