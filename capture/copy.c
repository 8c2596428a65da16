#include "capture/copy.h"

#include "capture/cursor.h"
#include "capture/maintain.h"
#include "capture/storage/rows.h"
#include "capture/writer.h"
#include "common/reporter.h"
#include "common/text.h"
#include "schema/statement.h"

/*
 * Two copies of one capture differ only in how much was dropped from the front and how far they
 * go. The new one takes `early`, and then what `late` has beyond it. They may be the same.
 */
struct splice {
    const struct copy_source *early, *late;
    struct capture_writer *writer;
    const struct reporter *reporter;
};

struct marks {
    struct mark *items;
    size_t count;
};

static int read_marks(const struct copy_source *source, struct marks *marks, struct error *err)
{
    return capture_read_marks(source->store, source->capture->id, &marks->items, &marks->count,
                              err);
}

static bool has_mark(const struct marks *marks, const struct mark *mark)
{
    for (size_t i = 0; i < marks->count; i++)
        if (marks->items[i].t_ns == mark->t_ns && text_equal(marks->items[i].text, mark->text))
            return true;
    return false;
}

static int copy_series(const struct splice *splice, struct error *err)
{
    const struct capture *early = splice->early->capture;
    const struct capture *late = splice->late->capture;

    for (size_t i = 0; i < late->series_count; i++) {
        struct series series = late->series[i];
        series.dropped = i < early->series_count ? early->series[i].dropped : value_null();
        if (capture_writer_add_series(splice->writer, &series, err) < 0)
            return -1;
    }
    return 0;
}

static int copy_ticks(const struct splice *splice, const struct copy_source *source,
                      int64_t after_ns, struct error *err)
{
    const struct capture *capture = source->capture;
    struct cursor *cursor = cursor_over(source->store, capture, after_ns);
    int rc = 0;

    for (int64_t done = 0; rc == 0 && (rc = cursor_next(cursor, err)) > 0; done++) {
        rc = capture_writer_append(splice->writer, cursor->t_ns, cursor->dt_ns, cursor->samples,
                                   cursor->count, err);
        if (done % SPAN_MAX_TICKS == 0)
            reporter_progress(splice->reporter, "copying", done, capture->ticks);
    }
    cursor_free(cursor);
    return rc;
}

static int copy_marks(const struct splice *splice, const struct copy_source *source,
                      struct error *err)
{
    struct marks marks = {0};
    int rc = read_marks(source, &marks, err);

    for (size_t i = 0; rc == 0 && i < marks.count; i++)
        rc = capture_writer_mark(splice->writer, marks.items[i].t_ns, marks.items[i].text, err);
    marks_free(marks.items, marks.count);
    return rc;
}

/* Gives the new capture's id. It has the marks of `marked`. */
static int64_t write_splice(struct store *store, struct splice *splice, struct capture_info info,
                            const struct copy_source *marked, struct error *err)
{
    const struct capture *early = splice->early->capture;
    int64_t id = -1;

    info.kept_from_ns = early->info.kept_from_ns;
    splice->writer = capture_writer_open(store, &info, WRITER_BULK, err);
    if (splice->writer && copy_series(splice, err) == 0 &&
        copy_ticks(splice, splice->early, -1, err) == 0 &&
        copy_ticks(splice, splice->late, early->ticks > 0 ? early->duration_ns : -1, err) == 0 &&
        copy_marks(splice, marked, err) == 0 &&
        capture_writer_finish(splice->writer, splice->late->capture->state, NULL, err) == 0)
        id = capture_writer_id(splice->writer);
    capture_writer_close(splice->writer);
    return id;
}

int64_t capture_copy(struct store *store, const struct copy_source *source, const char *name,
                     const struct reporter *reporter, struct error *err)
{
    struct splice splice = {.early = source, .late = source, .reporter = reporter};
    struct capture_info info = source->capture->info;

    info.name = name;
    return write_splice(store, &splice, info, source, err);
}

/* Hands a capture's identity to its successor, and removes it. */
static int succeed(struct store *store, const struct capture *old, int64_t id, struct error *err)
{
    if (store_begin(store, err) < 0)
        return -1;
    int rc = store_run(store, err,
                       "UPDATE stored_capture SET state = 'removing', uid = NULL WHERE id = ?", "l",
                       old->id);
    if (rc == 0)
        rc = store_run(store, err, "UPDATE stored_capture SET uid = ? WHERE id = ?", "sl",
                       old->info.uid, id);
    return rows_commit(store, rc, err) < 0 ? -1 : capture_recover(store, err);
}

static int update_ticks(const struct copy_source *own, const struct copy_source *other, int64_t *id,
                        const struct reporter *reporter, struct error *err)
{
    const struct capture *ours = own->capture;
    const struct capture *theirs = other->capture;
    bool starts_sooner = theirs->info.kept_from_ns < ours->info.kept_from_ns;
    bool ends_later = theirs->duration_ns > ours->duration_ns ||
                      (theirs->state == CAPTURE_COMPLETE && ours->state != CAPTURE_COMPLETE);

    if (ours->state == CAPTURE_RECORDING || (!starts_sooner && !ends_later))
        return 0;
    struct splice splice = {.early = starts_sooner ? other : own,
                            .late = ends_later ? other : own,
                            .reporter = reporter};
    struct capture_info info = splice.late->capture->info;
    info.name = ours->info.name;
    info.uid = NULL;
    *id = write_splice(own->store, &splice, info, own, err);
    return *id < 0 || succeed(own->store, ours, *id, err) < 0 ? -1 : 1;
}

static int update_marks(struct store *store, int64_t id, const struct copy_source *other,
                        struct error *err)
{
    struct marks ours = {0};
    struct marks theirs = {0};
    int rc = capture_read_marks(store, id, &ours.items, &ours.count, err);

    if (rc == 0)
        rc = read_marks(other, &theirs, err);
    for (size_t i = 0; rc >= 0 && i < theirs.count; i++) {
        const struct mark *mark = &theirs.items[i];
        if (!has_mark(&ours, mark))
            rc = capture_add_mark(store, id, mark->t_ns, mark->text, err) < 0 ? -1 : 1;
    }
    marks_free(ours.items, ours.count);
    marks_free(theirs.items, theirs.count);
    return rc;
}

int capture_update(struct store *store, int64_t *id, const struct copy_source *other,
                   const struct reporter *reporter, struct error *err)
{
    struct capture *capture = capture_load_now(store, *id, err);
    if (!capture)
        return -1;
    struct copy_source own = {.store = store, .capture = capture};
    int ticks = update_ticks(&own, other, id, reporter, err);
    capture_free(capture);
    int marks = ticks < 0 ? -1 : update_marks(store, *id, other, err);
    return marks < 0 ? -1 : ticks || marks;
}
