/* The part of a capture that is its series, with their ticks and samples. */
#include "capture/storage/internal.h"
#include "catalog/change/change.h"
#include "catalog/model/model.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "schema/schema.h"

/* About how many rows one transaction deletes: some milliseconds of the writers' lock. */
#define ROWS_PER_STEP 4096

static int series_insert(struct store *store, int64_t capture, const struct series *series,
                         struct error *err)
{
    return store_run(
        store, err,
        "INSERT INTO stored_series (capture, slot, counter, event, cpu, device, kind, unit, title,"
        " name, cpuid, midr, mode, agg, average_cores, code, dropped)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "lissossssssrssicv", capture, (int)series->slot, series->counter, series->event,
        (int64_t)series->cpu, series->device, series_kind_name(series->kind), series->unit,
        series->title, series->name, series->cpuid, (int64_t)series->midr,
        series->user_only ? "user" : "all", agg_name(series->agg), (int)series->average_cores,
        series->has_code, series->code, rows_parameter(series->dropped));
}

/* Nearly all of a capture's series are of one core, which need not be noted again for each. */
static int note_cores(struct store *store, const struct intake_batch *batch, struct error *err)
{
    const char *noted = NULL;

    for (size_t i = 0; i < batch->series_count; i++) {
        const char *cpuid = batch->series[i].series.cpuid;

        if (!cpuid || text_equal(cpuid, noted))
            continue;
        if (catalog_note_cpuid(store, cpuid, err) < 0)
            return -1;
        noted = cpuid;
    }
    return 0;
}

static int series_write(const struct destination *to, const struct intake_batch *batch,
                        struct error *err)
{
    const struct sample *samples = (const void *)batch->samples.data;

    if (note_cores(to->store, batch, err) < 0)
        return -1;
    for (size_t i = 0; i < batch->series_count; i++) {
        const struct queued_series *queued = &batch->series[i];

        if (series_insert(to->store, to->capture, &queued->series, err) < 0 ||
            tail_add_series(to->tail, &queued->series, queued->first_slot, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < batch->tick_count; i++) {
        const struct queued_tick *tick = &batch->ticks[i];

        if (tail_append(to->tail, tick->t_ns, tick->dt_ns, samples, tick->count, err) < 0)
            return -1;
        samples += tick->count;
    }
    return 0;
}

/* What is dropped is still counted, so that totals since the start never fall. */
static int drop_span(struct store *store, int64_t capture, int64_t span, struct error *err)
{
    if (store_run(store, err,
                  "UPDATE stored_series SET dropped = dropped"
                  " + ifnull((SELECT sum FROM block WHERE id = ?2 * 65536 + slot), 0)"
                  " WHERE capture = ?1 AND kind = 'delta'",
                  "ll", capture, span) < 0 ||
        store_run(store, err,
                  "UPDATE stored_capture SET (kept_from_ns, ticks) ="
                  " (SELECT to_ns, ticks - n FROM span WHERE id = ?2) WHERE id = ?1",
                  "ll", capture, span) < 0)
        return -1;
    return span_delete(store, span, err);
}

/* Drops the sealed spans that end by until_ns. */
static int series_prune(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    int64_t span;
    int found;

    while ((found = store_get_int(store, err, &span,
                                  "SELECT id FROM span WHERE capture = ? AND to_ns <= ? AND sealed"
                                  " ORDER BY to_ns LIMIT 1",
                                  "ll", capture, until_ns)) > 0)
        if (drop_span(store, capture, span, err) < 0)
            return -1;
    if (found < 0)
        return -1;
    return store_run(store, err, "DELETE FROM chapter WHERE capture = ? AND to_ns <= ?", "ll",
                     capture, until_ns);
}

/* One of the copies that are being merged, at its next tick. */
struct strand {
    struct cursor *cursor; /* NULL if there is no such copy */
    int status;            /* as cursor_next gave it */
};

static struct strand strand_start(const struct copy_source *source, struct error *err)
{
    struct cursor *cursor = source ? cursor_over(source->store, source->capture, -1) : NULL;

    return (struct strand){.cursor = cursor, .status = cursor ? cursor_next(cursor, err) : 0};
}

static int64_t strand_time(const struct strand *strand)
{
    return strand->cursor && strand->status > 0 ? strand->cursor->t_ns : INT64_MAX;
}

static void strand_pass(struct strand *strand, int64_t t_ns, struct error *err)
{
    if (strand->status > 0 && strand_time(strand) == t_ns)
        strand->status = cursor_next(strand->cursor, err);
}

/* Each tick keeps its interval, so time that neither copy has stays a hole. */
static int copy_ticks(const struct splice *from, struct intake *into, struct error *err)
{
    struct strand own = strand_start(from->own, err), other = strand_start(from->other, err);
    int rc = 0;

    for (int64_t done = 0; rc == 0 && own.status >= 0 && other.status >= 0; done++) {
        const struct strand *next = strand_time(&own) <= strand_time(&other) ? &own : &other;

        if (!next->cursor || next->status == 0)
            break;

        struct queued_tick tick = {
            .t_ns = next->cursor->t_ns, .dt_ns = next->cursor->dt_ns, .count = next->cursor->count};

        rc = intake_append(into, &tick, next->cursor->samples, err);
        strand_pass(&own, tick.t_ns, err);
        strand_pass(&other, tick.t_ns, err);
        if (done % SPAN_MAX_TICKS == 0)
            reporter_progress(from->reporter, "copying", tick.t_ns - from->early->info.kept_from_ns,
                              from->late->duration_ns - from->early->info.kept_from_ns);
    }
    cursor_free(own.cursor);
    cursor_free(other.cursor);
    return own.status < 0 || other.status < 0 ? -1 : rc;
}

static int series_copy(const struct splice *from, struct intake *into, struct error *err)
{
    const struct capture *early = from->early, *late = from->late;

    for (size_t i = 0; i < late->series_count; i++) {
        struct series series = late->series[i];

        series.dropped = i < early->series_count ? early->series[i].dropped : value_null();
        if (intake_add_series(into, &series, err) < 0)
            return -1;
    }
    return copy_ticks(from, into, err);
}

static int series_remove(struct store *store, int64_t capture, struct error *err)
{
    static const char *const deletions[] = {
        "DELETE FROM chapter WHERE id IN (SELECT id FROM chapter WHERE capture = ? LIMIT ?)",
        "DELETE FROM span WHERE id IN (SELECT id FROM span WHERE capture = ? LIMIT ?)",
    };
    int64_t series = 0;

    if (store_get_int(store, err, &series, "SELECT max(slot) FROM stored_series WHERE capture = ?",
                      "l", capture) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(deletions); i++) {
        if (store_run(store, err, deletions[i], "ll", capture,
                      1 + ROWS_PER_STEP / (series + SPAN_MAX_TICKS)) < 0)
            return -1;
        if (sqlite3_changes(store_db(store)) > 0)
            return 1;
    }
    return store_run(store, err, "DELETE FROM stored_series WHERE capture = ?", "l", capture);
}

const struct capture_part series_part = {
    .write = series_write, .prune = series_prune, .copy = series_copy, .remove = series_remove};
