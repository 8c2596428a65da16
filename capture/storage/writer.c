/* Writes one capture, tick by tick. */
#include "capture/storage/internal.h"

/* A bulk writer commits when this much is queued: about 10 ms of the writers' lock. */
#define BULK_STEP_BYTES (2 << 20)
#define BULK_STEP_TICKS 4096
/* Retention drops whole spans, so a span is at most this part of what is kept. */
#define SPANS_PER_KEEP 4

struct capture_writer {
    struct store *store;
    enum writer_mode mode;
    int64_t id;
    int64_t keep_ns;
    struct intake *intake;
    struct batch batch;
    struct tail *tail;
    size_t bulk_ticks; /* since the last commit */
    bool failed;       /* the tail no longer matches the database */
    bool stays_hidden;
    bool finished;
};

static int check_start(int64_t started_ns, struct error *err)
{
    if (started_ns < 0 || started_ns > INT64_MAX - CAPTURE_MAX_TIME_NS)
        return error_set(err, ERROR_INPUT, "a capture must start between the years 1970 and 2188");
    return 0;
}

static int create(struct capture_writer *writer, const struct capture_info *info, struct error *err)
{
    const char *state = writer->mode == WRITER_LIVE ? "recording" : "importing";

    if (store_begin(writer->store, err) < 0)
        return -1;
    writer->id = describe_capture(writer->store, info, state, err);
    if (writer->id < 0 || store_hold_capture(writer->store, writer->id, err) < 0) {
        store_rollback(writer->store);
        return -1;
    }
    if (store_commit(writer->store, err) == 0)
        return 0;
    store_release_capture(writer->store, writer->id);
    return -1;
}

struct capture_writer *capture_writer_open(struct store *store, const struct capture_info *info,
                                           enum writer_mode mode, struct error *err)
{
    struct capture_writer opened = {
        .store = store, .mode = mode, .keep_ns = mode == WRITER_LIVE ? info->keep_ns : 0};

    if (capture_check_name(info->name, err) < 0 || check_start(info->started_ns, err) < 0 ||
        capture_recover(store, err) < 0 || create(&opened, info, err) < 0)
        return NULL;

    struct capture_writer *writer = xmalloc(sizeof *writer);

    *writer = opened;
    writer->intake = intake_new(info);
    writer->tail = tail_new(store, writer->id, info->interval_ns, writer->keep_ns / SPANS_PER_KEEP);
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

int capture_writer_add_series(struct capture_writer *writer, const struct series *series,
                              struct error *err)
{
    return intake_add_series(writer->intake, series, err);
}

int capture_writer_append(struct capture_writer *writer, int64_t t_ns, int64_t dt_ns,
                          const struct sample *samples, size_t count, struct error *err)
{
    struct queued_tick tick = {.t_ns = t_ns, .dt_ns = dt_ns, .count = count};
    int queued = intake_append(writer->intake, &tick, samples, err);

    if (queued < 0 || writer->mode == WRITER_LIVE)
        return queued < 0 ? -1 : 0;
    if (++writer->bulk_ticks < BULK_STEP_TICKS && queued < BULK_STEP_BYTES)
        return 0;
    writer->bulk_ticks = 0;
    return capture_writer_commit(writer, err);
}

int capture_writer_mark(struct capture_writer *writer, int64_t t_ns, const char *text,
                        struct error *err)
{
    return intake_mark(writer->intake, t_ns, text, err);
}

static int write_batch(struct capture_writer *writer, struct error *err)
{
    const struct batch *batch = &writer->batch;
    const struct sample *samples = (const void *)batch->samples.data;

    for (size_t i = 0; i < batch->series_count; i++) {
        const struct queued_series *queued = &batch->series[i];

        if (describe_series(writer->store, writer->id, &queued->series, err) < 0 ||
            tail_add_series(writer->tail, &queued->series, queued->first_slot, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < batch->mark_count; i++) {
        const struct mark *mark = &batch->marks[i];

        if (describe_mark(writer->store, writer->id, mark->t_ns, mark->text, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < batch->tick_count; i++) {
        const struct queued_tick *tick = &batch->ticks[i];

        if (tail_append(writer->tail, tick->t_ns, tick->dt_ns, samples, tick->count, err) < 0)
            return -1;
        samples += tick->count;
    }
    return 0;
}

static int write_progress(struct capture_writer *writer, struct error *err)
{
    const struct batch *batch = &writer->batch;
    int64_t last_ns = batch->tick_count > 0 ? batch->ticks[batch->tick_count - 1].t_ns : 0;

    if (check_start(batch->started_ns, err) < 0 ||
        store_run(writer->store, err,
                  "UPDATE stored_capture SET started_ns = ?, duration_ns = max(duration_ns, ?),"
                  " ticks = ticks + ?, interval_ns = nullif(?, 0) WHERE id = ?",
                  "lllll", batch->started_ns, last_ns, (int64_t)batch->tick_count,
                  tail_interval(writer->tail), writer->id) < 0)
        return -1;
    if (writer->keep_ns > 0 && last_ns > writer->keep_ns)
        return prune_until(writer->store, writer->id, last_ns - writer->keep_ns, err);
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
    if (write_batch(writer, err) < 0)
        return -1;
    if (state != CAPTURE_RECORDING) {
        if (tail_finish(writer->tail, err) < 0 || write_ending(writer, state, exit_status, err) < 0)
            return -1;
    } else if (writer->mode == WRITER_LIVE && tail_flush(writer->tail, err) < 0) {
        return -1;
    }
    return write_progress(writer, err);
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
        rows_commit(writer->store, write_all(writer, state, exit_status, err), err) < 0;
    return writer->failed ? -1 : 0;
}

int capture_writer_commit(struct capture_writer *writer, struct error *err)
{
    return commit(writer, CAPTURE_RECORDING, NULL, err);
}

int capture_writer_finish(struct capture_writer *writer, enum capture_state state,
                          const int *exit_status, struct error *err)
{
    if (commit(writer, state == CAPTURE_COMPLETE ? state : CAPTURE_INTERRUPTED, exit_status, err) <
        0)
        return -1;
    writer->finished = true;
    store_release_capture(writer->store, writer->id);
    return 0;
}

int capture_writer_finish_hidden(struct capture_writer *writer, struct error *err)
{
    writer->stays_hidden = true;
    writer->finished = commit(writer, CAPTURE_COMPLETE, NULL, err) == 0;
    return writer->finished ? 0 : -1;
}

void capture_writer_close(struct capture_writer *writer)
{
    struct error ignored;

    if (!writer)
        return;
    if (!writer->finished) {
        /* If this fails, as on a full disk, the next writer does it. */
        prune_abandoned(writer->store, writer->id, &ignored);
        store_release_capture(writer->store, writer->id);
    }
    tail_free(writer->tail);
    batch_free(&writer->batch);
    intake_free(writer->intake);
    free(writer);
}
