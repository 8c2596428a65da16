/* Copies captures from one database to another. */
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "schema/schema.h"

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

/* What publishing does for one capture. */
struct change {
    int64_t id;
    bool is_hidden;
    enum capture_state state; /* that a hidden one gets */
    int64_t replaced;         /* the capture whose place and uid it takes, or 0 */
    char *uid;
    struct marks marks; /* to add */
};

struct copier {
    struct store *store;
    const struct reporter *reporter;
    struct change *changes;
    size_t count;
};

struct copier *copier_new(struct store *store, const struct reporter *reporter)
{
    struct copier *copier = xmalloc(sizeof *copier);

    *copier = (struct copier){.store = store, .reporter = reporter};
    return copier;
}

static struct change *add_change(struct copier *copier, int64_t id)
{
    struct change *change = ARRAY_PUSH(copier->changes, copier->count);

    *change = (struct change){.id = id};
    return change;
}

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

/* Writes a hidden capture for `change`. It has the marks of `marked`. */
static int write_splice(const struct copier *copier, struct change *change, struct splice *splice,
                        struct capture_info info, const struct copy_source *marked,
                        struct error *err)
{
    const struct capture *early = splice->early->capture;
    bool is_complete = splice->late->capture->state == CAPTURE_COMPLETE;

    info.kept_from_ns = early->info.kept_from_ns;
    splice->reporter = copier->reporter;
    splice->writer = capture_writer_open(copier->store, &info, WRITER_BULK, err);
    if (splice->writer && copy_series(splice, err) == 0 &&
        copy_ticks(splice, splice->early, -1, err) == 0 &&
        copy_ticks(splice, splice->late, early->ticks > 0 ? early->duration_ns : -1, err) == 0 &&
        copy_marks(splice, marked, err) == 0 &&
        capture_writer_finish_hidden(splice->writer, err) == 0) {
        change->id = capture_writer_id(splice->writer);
        change->is_hidden = true;
        change->state = is_complete ? CAPTURE_COMPLETE : CAPTURE_INTERRUPTED;
    }
    capture_writer_close(splice->writer);
    return change->is_hidden ? 0 : -1;
}

int64_t copier_add(struct copier *copier, const struct copy_source *source, const char *name,
                   struct error *err)
{
    struct splice splice = {.early = source, .late = source};
    struct capture_info info = source->capture->info;
    struct change *change = add_change(copier, 0);

    info.name = name;
    return write_splice(copier, change, &splice, info, source, err) < 0 ? -1 : change->id;
}

static int update_ticks(const struct copier *copier, struct change *change,
                        const struct copy_source *own, const struct copy_source *other,
                        struct error *err)
{
    const struct capture *ours = own->capture;
    const struct capture *theirs = other->capture;
    bool starts_sooner = theirs->info.kept_from_ns < ours->info.kept_from_ns;
    bool ends_later = theirs->duration_ns > ours->duration_ns ||
                      (theirs->state == CAPTURE_COMPLETE && ours->state != CAPTURE_COMPLETE);

    if (ours->state == CAPTURE_RECORDING || (!starts_sooner && !ends_later))
        return 0;
    struct splice splice = {.early = starts_sooner ? other : own, .late = ends_later ? other : own};
    struct capture_info info = splice.late->capture->info;
    info.name = ours->info.name;
    info.uid = NULL;
    change->replaced = ours->id;
    change->uid = xstrdup(ours->info.uid);
    return write_splice(copier, change, &splice, info, own, err);
}

static int update_marks(struct change *change, const struct copy_source *own,
                        const struct copy_source *other, struct error *err)
{
    struct marks ours = {0};
    struct marks theirs = {0};
    int rc = read_marks(own, &ours, err);

    if (rc == 0)
        rc = read_marks(other, &theirs, err);
    for (size_t i = 0; rc == 0 && i < theirs.count; i++) {
        const struct mark *mark = &theirs.items[i];
        if (!has_mark(&ours, mark) && (rc = capture_check_mark(mark->t_ns, mark->text, err)) == 0)
            *ARRAY_PUSH(change->marks.items, change->marks.count) =
                (struct mark){.t_ns = mark->t_ns, .text = xstrdup(mark->text)};
    }
    marks_free(ours.items, ours.count);
    marks_free(theirs.items, theirs.count);
    return rc;
}

int copier_update(struct copier *copier, int64_t *id, const struct copy_source *other,
                  struct error *err)
{
    struct capture *capture = capture_load_now(copier->store, *id, err);
    if (!capture)
        return -1;
    struct copy_source own = {.store = copier->store, .capture = capture};
    struct change *change = add_change(copier, *id);
    bool failed = update_ticks(copier, change, &own, other, err) < 0 ||
                  update_marks(change, &own, other, err) < 0;
    capture_free(capture);
    *id = change->id;
    return failed ? -1 : change->is_hidden || change->marks.count > 0;
}

static int apply_change(struct store *store, const struct change *change, struct error *err)
{
    if (change->replaced &&
        store_run(store, err,
                  "UPDATE stored_capture SET state = 'removing', uid = NULL WHERE id = ?", "l",
                  change->replaced) < 0)
        return -1;
    if (change->is_hidden &&
        store_run(store, err,
                  "UPDATE stored_capture SET state = ?, uid = ifnull(?, uid) WHERE id = ?", "ssl",
                  capture_state_name(change->state), change->uid, change->id) < 0)
        return -1;
    for (size_t i = 0; i < change->marks.count; i++) {
        const struct mark *mark = &change->marks.items[i];
        if (describe_mark(store, change->id, mark->t_ns, mark->text, err) < 0)
            return -1;
    }
    return 0;
}

int copier_publish(struct copier *copier, struct error *err)
{
    int rc = store_begin(copier->store, err);

    for (size_t i = 0; rc == 0 && i < copier->count; i++)
        rc = apply_change(copier->store, &copier->changes[i], err);
    return rows_commit(copier->store, rc, err);
}

void copier_free(struct copier *copier)
{
    struct error ignored;

    for (size_t i = 0; i < copier->count; i++) {
        struct change *change = &copier->changes[i];
        if (change->is_hidden)
            store_release_capture(copier->store, change->id);
        marks_free(change->marks.items, change->marks.count);
        free(change->uid);
    }
    /* If this fails, as on a full disk, the next writer does it. */
    capture_recover(copier->store, &ignored);
    free(copier->changes);
    free(copier);
}
