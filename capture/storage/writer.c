/* Writes one capture, tick by tick. */
#include <math.h>

#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

/* Retention drops whole spans, so a span is at most this part of what is kept. */
#define SPANS_PER_KEEP 4

struct capture_writer {
    struct store *store;
    enum writer_mode mode;
    int64_t id;
    int64_t keep_ns;
    struct expiry expiry;
    struct intake *intake;
    struct intake_batch batch;
    struct tail *tail;
    bool failed; /* the tail no longer matches the database */
    bool stays_hidden;
    bool finished;
};

static int check_start(int64_t started_ns, struct error *err)
{
    if (started_ns < 0 || started_ns > INT64_MAX - CAPTURE_MAX_TIME_NS)
        return error_set(err, ERROR_INPUT, "a capture must start between the years 1970 and 2188");
    return 0;
}

/* Returns the new id. */
static int64_t capture_insert(struct store *store, const struct capture_info *info,
                              const char *state, struct error *err)
{
    int rc = store_run(
        store, err,
        "INSERT INTO stored_capture (uid, name, state, started_ns, interval_ns, keep_ns,"
        " kept_from_ns, exit_status, host, command, scope, source)"
        " VALUES (ifnull(?, lower(hex(randomblob(16)))), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "ssslrrlcuuuu", info->uid, info->name, state, info->started_ns, info->interval_ns,
        info->keep_ns, info->kept_from_ns, info->has_exit_status, (uint64_t)info->exit_status,
        info->host, info->command, info->scope, info->source);

    if (rc < 0) {
        if (sqlite3_extended_errcode(store_db(store)) == SQLITE_CONSTRAINT_UNIQUE)
            error_set(err, ERROR_INPUT, "capture '%s' is already here, or being imported",
                      info->name);
        return -1;
    }

    int64_t id = store_last_id(store);

    for (size_t i = 0; i < info->constant_count; i++)
        if (isfinite(info->constants[i].value) &&
            store_run(store, err, "INSERT OR REPLACE INTO capture_constant VALUES (?, ?, ?)", "lsd",
                      id, info->constants[i].name, info->constants[i].value) < 0)
            return -1;
    for (size_t i = 0; i < info->facts.count; i++)
        if (store_run(store, err, "INSERT INTO capture_fact VALUES (?, ?, ?)", "lss", id,
                      info->facts.items[i].key, info->facts.items[i].value) < 0)
            return -1;
    return labels_store(store, id, &info->labels, err) < 0 ? -1 : id;
}

static int drain(void *writer, struct error *err)
{
    return capture_writer_commit(writer, err);
}

struct capture_writer *capture_writer_new(struct store *store, const struct capture_info *info,
                                          enum writer_mode mode)
{
    struct capture_writer *writer = xmalloc(sizeof *writer);

    *writer = (struct capture_writer){.store = store,
                                      .mode = mode,
                                      .keep_ns = mode == WRITER_LIVE ? info->keep_ns : 0,
                                      .expiry.age_ns = mode == WRITER_LIVE ? info->expire_ns : 0};
    writer->intake = intake_new(info, mode == WRITER_BULK ? drain : NULL, writer);
    return writer;
}

int64_t capture_writer_id(const struct capture_writer *writer)
{
    return writer->id;
}

void capture_writer_set_start(struct capture_writer *writer, int64_t started_ns)
{
    intake_set_start(writer->intake, started_ns);
}

void capture_writer_anchor(struct capture_writer *writer, struct anchor anchor)
{
    intake_anchor(writer->intake, anchor);
}

int capture_writer_add_series(struct capture_writer *writer, const struct series *series,
                              struct error *err)
{
    return intake_add_series(writer->intake, series, err);
}

int capture_writer_append(struct capture_writer *writer, int64_t t_ns, int64_t dt_ns,
                          const struct sample *samples, size_t count, struct error *err)
{
    struct queued_tick tick = {.t_ns = t_ns, .dt_ns = dt_ns, .count = count};

    return intake_append(writer->intake, &tick, samples, err);
}

int capture_writer_mark(struct capture_writer *writer, int64_t t_ns, const char *text,
                        struct error *err)
{
    return intake_mark(writer->intake, t_ns, text, err);
}

void capture_writer_set_task_counters(struct capture_writer *writer,
                                      const struct task_counters *counters)
{
    intake_set_task_counters(writer->intake, counters);
}

void capture_writer_put_task(struct capture_writer *writer, const struct task *task)
{
    intake_put_task(writer->intake, task);
}

int capture_writer_add_task_step(struct capture_writer *writer, const struct task_step *step,
                                 struct error *err)
{
    return intake_add_task_step(writer->intake, step, err);
}

int capture_writer_add_sampled_event(struct capture_writer *writer,
                                     const struct sampled_event *event, struct error *err)
{
    return intake_add_sampled_event(writer->intake, event, err);
}

int capture_writer_add_hit(struct capture_writer *writer, const struct hit *hit, struct error *err)
{
    return intake_add_hit(writer->intake, hit, err) < 0 ? -1 : intake_settle(writer->intake, err);
}

int capture_writer_add_hit_loss(struct capture_writer *writer, const struct hit_loss *loss,
                                struct error *err)
{
    return intake_add_hit_loss(writer->intake, loss, err);
}

static int write_progress(struct capture_writer *writer, struct error *err)
{
    const struct intake_batch *batch = &writer->batch;
    int64_t last_ns = batch->tick_count > 0 ? batch->ticks[batch->tick_count - 1].t_ns : 0;

    if (check_start(batch->started_ns, err) < 0 ||
        store_run(writer->store, err,
                  "UPDATE stored_capture SET started_ns = ?, duration_ns = max(duration_ns, ?),"
                  " ticks = ticks + ?, interval_ns = nullif(?, 0) WHERE id = ?",
                  "lllll", batch->started_ns, last_ns, (int64_t)batch->tick_count,
                  tail_interval(writer->tail), writer->id) < 0)
        return -1;
    if (writer->keep_ns > 0 && last_ns > writer->keep_ns)
        return parts_prune(writer->store, writer->id, last_ns - writer->keep_ns, err);
    return 0;
}

static int write_ending(struct capture_writer *writer, enum capture_state state,
                        const int *exit_status, struct error *err)
{
    if (writer->stays_hidden)
        return 0;
    return store_run(writer->store, err,
                     "UPDATE stored_capture SET state = ?, exit_status = iif(?, ?, exit_status)"
                     " WHERE id = ?",
                     "siil", capture_state_name(state), exit_status != NULL,
                     exit_status ? *exit_status : 0, writer->id);
}

static int write_all(struct capture_writer *writer, enum capture_state state,
                     const int *exit_status, struct error *err)
{
    struct destination to = {.store = writer->store, .capture = writer->id, .tail = writer->tail};

    if (parts_write(&to, &writer->batch, err) < 0)
        return -1;
    if (state != CAPTURE_RECORDING) {
        if (tail_finish(writer->tail, err) < 0 || write_ending(writer, state, exit_status, err) < 0)
            return -1;
    } else if (writer->mode == WRITER_LIVE && tail_flush(writer->tail, err) < 0) {
        return -1;
    }
    return write_progress(writer, err);
}

static int write_beginning(struct capture_writer *writer, const struct capture_info *info,
                           struct error *err)
{
    int64_t id = capture_insert(writer->store, info,
                                writer->mode == WRITER_LIVE ? "recording" : "importing", err);

    if (id < 0 || store_hold_capture(writer->store, id, err) < 0)
        return -1;
    writer->id = id;
    writer->tail = tail_new(writer->store, id, info->interval_ns, writer->keep_ns / SPANS_PER_KEEP);
    intake_take(writer->intake, &writer->batch);
    return write_all(writer, CAPTURE_RECORDING, NULL, err);
}

int capture_writer_create(struct capture_writer *writer, const struct capture_info *info,
                          struct error *err)
{
    if (capture_check_name(info->name, err) < 0 || check_start(info->started_ns, err) < 0)
        return -1;
    if (STORE_TRANSACT(writer->store, err, write_beginning(writer, info, err)) == 0)
        return 0;
    if (writer->id)
        store_release_capture(writer->store, writer->id);
    writer->id = 0;
    return -1;
}

struct capture_writer *capture_writer_open(struct store *store, const struct capture_info *info,
                                           enum writer_mode mode, struct error *err)
{
    struct capture_writer *writer = capture_writer_new(store, info, mode);

    if (capture_writer_create(writer, info, err) == 0)
        return writer;
    capture_writer_close(writer);
    return NULL;
}

/* Stores what is queued, and ends the capture unless `state` is CAPTURE_RECORDING. */
static int commit(struct capture_writer *writer, enum capture_state state, const int *exit_status,
                  struct error *err)
{
    if (writer->failed || writer->finished)
        return error_set(err, ERROR_FAILED, "the capture can no longer be written");
    if (store_begin(writer->store, err) < 0)
        return -1;
    intake_take(writer->intake, &writer->batch);
    writer->failed =
        store_finish(writer->store, write_all(writer, state, exit_status, err), err) < 0;
    return writer->failed ? -1 : 0;
}

int capture_writer_commit(struct capture_writer *writer, struct error *err)
{
    if (commit(writer, CAPTURE_RECORDING, NULL, err) < 0)
        return -1;
    return expiry_run(writer->store, writer->id, &writer->expiry, false, err);
}

int capture_writer_finish(struct capture_writer *writer, enum capture_state state,
                          const int *exit_status, struct error *err)
{
    if (commit(writer, state == CAPTURE_COMPLETE ? state : CAPTURE_INTERRUPTED, exit_status, err) <
        0)
        return -1;
    writer->finished = true;
    store_release_capture(writer->store, writer->id);
    if (expiry_run(writer->store, writer->id, &writer->expiry, true, err) < 0)
        return error_prefix(err, "the capture is saved, but earlier ones were not all dropped");
    return 0;
}

int capture_writer_finish_hidden(struct capture_writer *writer, struct error *err)
{
    writer->stays_hidden = true;
    writer->finished = commit(writer, CAPTURE_COMPLETE, NULL, err) == 0;
    return writer->finished ? 0 : -1;
}

int64_t capture_write_copy(struct store *store, const struct capture_info *info,
                           const struct splice *from, struct error *err)
{
    struct capture_writer *writer = capture_writer_open(store, info, WRITER_BULK, err);

    if (!writer)
        return -1;

    bool written = parts_copy(from, writer->intake, err) == 0 &&
                   capture_writer_finish_hidden(writer, err) == 0;
    int64_t id = written ? writer->id : -1;

    capture_writer_close(writer);
    return id;
}

void capture_writer_close(struct capture_writer *writer)
{
    struct error ignored;

    if (!writer)
        return;
    if (writer->id && !writer->finished) {
        /* If this fails, as on a full disk, the next writer does it. */
        capture_settle(writer->store, writer->id, &ignored);
        store_release_capture(writer->store, writer->id);
    }
    tail_free(writer->tail);
    batch_free(&writer->batch);
    intake_free(writer->intake);
    free(writer);
}
