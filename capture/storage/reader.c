/* Reads a capture, live or not. */
#include <inttypes.h>
#include <string.h>

#include "capture/storage/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define NEAR_DISTANCE 2

static void suggest_names(struct store *store, const char *name, struct error *err)
{
    struct error ignored;
    sqlite3_stmt *select = store_statement(store, "SELECT DISTINCT name FROM captures", &ignored);

    while (store_step(store, select, &ignored) > 0)
        if (text_distance(name, column_text(select, 0)) <= NEAR_DISTANCE)
            error_add_near(err, "%s", column_text(select, 0));
}

int64_t capture_resolve(struct store *store, const char *reference, struct error *err)
{
    int64_t id = 0;
    int found;

    if (!reference || text_equal_nocase(reference, "latest")) {
        found = store_get_int(store, err, &id, "SELECT max(id) FROM captures", "");
        if (found == 0)
            error_set(err, ERROR_NOT_FOUND, "there is no capture yet; `pmudb record` makes one");
    } else if (capture_is_id(reference)) {
        found =
            number_parse_int(reference, &id)
                ? store_get_int(store, err, &id, "SELECT id FROM captures WHERE id = ?", "l", id)
                : 0;
        if (found == 0)
            error_set(err, ERROR_NOT_FOUND, "no capture has the id %s", reference);
    } else {
        found = store_get_int(store, err, &id, "SELECT max(id) FROM captures WHERE name = ?", "s",
                              reference);
        if (found == 0) {
            error_set(err, ERROR_NOT_FOUND, "no capture is named '%s'", reference);
            suggest_names(store, reference, err);
        }
    }
    return found > 0 ? id : -1;
}

int64_t capture_find_uid(struct store *store, const char *uid, struct error *err)
{
    int64_t id = 0;

    if (store_get_int(store, err, &id, "SELECT id FROM captures WHERE uid = ?", "s", uid) < 0)
        return -1;
    return id;
}

static int collect_ids(struct store *store, sqlite3_stmt *select, int64_t **ids, size_t *count,
                       struct error *err)
{
    int rc;

    *ids = NULL;
    *count = 0;
    while ((rc = store_step(store, select, err)) > 0)
        *ARRAY_PUSH(*ids, *count) = sqlite3_column_int64(select, 0);
    if (rc < 0) {
        free(*ids);
        *ids = NULL;
        *count = 0;
    }
    return rc;
}

int capture_list(struct store *store, const char *name, int64_t **ids, size_t *count,
                 struct error *err)
{
    sqlite3_stmt *select = store_query(
        store, err, "SELECT id FROM captures WHERE ?1 IS NULL OR name = ?1 ORDER BY id", "s", name);

    return collect_ids(store, select, ids, count, err);
}

static bool recorder_is_alive(struct store *store, int64_t id)
{
    return !store_is_frozen(store) && store_capture_is_held(store, id);
}

int capture_list_live(struct store *store, int64_t **ids, size_t *count, struct error *err)
{
    sqlite3_stmt *select = store_statement(
        store, "SELECT id FROM captures WHERE state = 'recording' ORDER BY id", err);
    size_t live = 0;

    if (collect_ids(store, select, ids, count, err) < 0)
        return -1;
    for (size_t i = 0; i < *count; i++)
        if (recorder_is_alive(store, (*ids)[i]))
            (*ids)[live++] = (*ids)[i];
    *count = live;
    return 0;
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

static const char *keep_text(struct capture *capture, sqlite3_stmt *row, int column)
{
    return arena_strdup(&capture->arena, column_text(row, column));
}

/* Arithmetic on times relies on this range, and the file may not be of our making. */
static int64_t read_time(sqlite3_stmt *row, int column, int64_t max)
{
    int64_t ns = sqlite3_column_int64(row, column);

    return ns < 0 ? 0 : ns > max ? max : ns;
}

static void read_header(struct store *store, sqlite3_stmt *row, struct capture *capture)
{
    struct capture_info *info = &capture->info;

    info->name = keep_text(capture, row, 0);
    info->uid = keep_text(capture, row, 1);
    info->host = keep_text(capture, row, 2);
    info->command = keep_text(capture, row, 3);
    info->scope = keep_text(capture, row, 4);
    info->scope_kind = capture_scope_parse(info->scope);
    info->source = keep_text(capture, row, 5);
    info->started_ns = read_time(row, 6, INT64_MAX - CAPTURE_MAX_TIME_NS);
    info->interval_ns = read_time(row, 7, CAPTURE_MAX_TIME_NS);
    info->keep_ns = read_time(row, 8, INT64_MAX);
    info->kept_from_ns = read_time(row, 9, CAPTURE_MAX_TIME_NS);
    info->has_exit_status = !column_is_null(row, 10);
    info->exit_status = sqlite3_column_int(row, 10);
    capture->duration_ns = read_time(row, 11, CAPTURE_MAX_TIME_NS);
    capture->ticks = sqlite3_column_int64(row, 12);
    capture->state = capture_probe_state(store, capture->id, column_text(row, 13));
}

static int load_constants(struct store *store, struct capture *capture, struct error *err)
{
    sqlite3_stmt *select = store_query(
        store, err, "SELECT name, value FROM capture_constant WHERE capture = ?", "l", capture->id);
    struct capture_constant *constants = NULL;
    int rc;

    while ((rc = store_step(store, select, err)) > 0)
        *ARRAY_PUSH(constants, capture->info.constant_count) = (struct capture_constant){
            .name = keep_text(capture, select, 0), .value = sqlite3_column_double(select, 1)};
    capture->info.constants = constants;
    return rc;
}

struct capture *capture_load_header(struct store *store, int64_t id, struct error *err)
{
    sqlite3_stmt *select = store_query(
        store, err,
        "SELECT name, uid, host, command, scope, source, started_ns, interval_ns, keep_ns,"
        " kept_from_ns, exit_status, duration_ns, ticks, state FROM captures WHERE id = ?",
        "l", id);
    int found = store_step(store, select, err);

    if (found == 0)
        error_set(err, ERROR_NOT_FOUND, "no capture has the id %" PRId64, id);
    if (found <= 0)
        return NULL;

    struct capture *capture = xcalloc(1, sizeof *capture);

    capture->id = id;
    read_header(store, select, capture);
    sqlite3_reset(select);
    if (load_constants(store, capture, err) == 0)
        return capture;
    capture_free(capture);
    return NULL;
}

#define SELECT_SERIES                                                                        \
    "SELECT id, slot, counter, event, cpu, device, kind = 'gauge', unit, title, name, code," \
    " cpuid, midr, mode = 'user', agg, average_cores, dropped FROM stored_series"

static void read_series(struct capture *capture, sqlite3_stmt *row, struct series *series)
{
    series->id = sqlite3_column_int64(row, 0);
    series->slot = (size_t)sqlite3_column_int(row, 1) % CAPTURE_MAX_SERIES;
    series->counter = keep_text(capture, row, 2);
    series->event = keep_text(capture, row, 3);
    series->cpu = column_is_null(row, 4) ? SERIES_NO_CPU : sqlite3_column_int(row, 4);
    series->device = keep_text(capture, row, 5);
    series->kind = sqlite3_column_int(row, 6) ? SERIES_GAUGE : SERIES_DELTA;
    series->unit = keep_text(capture, row, 7);
    series->title = keep_text(capture, row, 8);
    series->name = keep_text(capture, row, 9);
    series->has_code = !column_is_null(row, 10);
    series->code = (uint64_t)sqlite3_column_int64(row, 10);
    series->cpuid = keep_text(capture, row, 11);
    series->midr = (uint64_t)sqlite3_column_int64(row, 12);
    series->user_only = sqlite3_column_int(row, 13);
    series->agg = agg_from_name(column_text(row, 14));
    series->average_cores = sqlite3_column_int(row, 15);
    series->dropped = rows_value(row, 16);
}

static int add_series(struct store *store, sqlite3_stmt *select, struct capture *capture,
                      struct error *err)
{
    int rc;

    while ((rc = store_step(store, select, err)) > 0) {
        struct series *series = ARRAY_PUSH(capture->series, capture->series_count);

        read_series(capture, select, series);
        if (!series->counter || !series->event) {
            sqlite3_reset(select);
            return rows_damaged("series", series->id, err);
        }
    }
    return rc;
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

struct capture *capture_open(struct store *store, const char *reference, struct error *err)
{
    int64_t id = capture_resolve(store, reference, err);

    return id < 0 ? NULL : capture_load(store, id, err);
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

int capture_read_marks(struct store *store, int64_t id, struct mark **marks, size_t *count,
                       struct error *err)
{
    sqlite3_stmt *select = store_query(
        store, err, "SELECT t_ns, text FROM stored_mark WHERE capture = ? ORDER BY t_ns, id", "l",
        id);
    int rc;

    *marks = NULL;
    *count = 0;
    while ((rc = store_step(store, select, err)) > 0)
        *ARRAY_PUSH(*marks, *count) =
            (struct mark){.t_ns = read_time(select, 0, CAPTURE_MAX_TIME_NS),
                          .text = xstrdup(column_text(select, 1))};
    if (rc < 0) {
        marks_free(*marks, *count);
        *marks = NULL;
        *count = 0;
    }
    return rc;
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

int capture_read_column(struct store *store, const struct span *span, size_t slot,
                        struct column *column, struct error *err)
{
    struct block_traits traits;

    return block_read(store, span, slot, column, &traits, err) < 0 ? -1 : 0;
}
