/* The part of a capture that is its marks. Retention leaves them. */
#include "capture/storage/internal.h"
#include "common/text/text.h"
#include "schema/schema.h"

int mark_insert(struct store *store, int64_t capture, int64_t t_ns, const char *text,
                struct error *err)
{
    return store_run(store, err, "INSERT INTO stored_mark (capture, t_ns, text) VALUES (?, ?, ?)",
                     "llu", capture, t_ns, text);
}

static int marks_write(const struct destination *to, const struct intake_batch *batch,
                       struct error *err)
{
    for (size_t i = 0; i < batch->mark_count; i++)
        if (mark_insert(to->store, to->capture, batch->marks[i].t_ns, batch->marks[i].text, err) <
            0)
            return -1;
    return 0;
}

/* Marks are in time order, so *first moves on to those that can match this mark and later ones. */
static bool has_mark(const struct mark *marks, size_t count, size_t *first, const struct mark *mark)
{
    while (*first < count && marks[*first].t_ns < mark->t_ns)
        ++*first;
    for (size_t i = *first; i < count && marks[i].t_ns == mark->t_ns; i++)
        if (text_equal(marks[i].text, mark->text))
            return true;
    return false;
}

/* Queues the source's marks but for those known. Returns 1 if there were any, 0, or -1. */
static int queue_marks(const struct copy_source *source, const struct mark *known,
                       size_t known_count, struct intake *into, struct error *err)
{
    struct mark *marks;
    size_t count;
    int rc = capture_read_marks(source->store, source->capture->id, &marks, &count, err);

    for (size_t i = 0, first = 0; rc >= 0 && i < count; i++)
        if (!has_mark(known, known_count, &first, &marks[i]))
            rc = intake_mark(into, marks[i].t_ns, marks[i].text, err) < 0 ? -1 : 1;
    marks_free(marks, count);
    return rc;
}

static int marks_copy(const struct splice *from, struct intake *into, struct error *err)
{
    return queue_marks(from->own, NULL, 0, into, err);
}

static int marks_merge(const struct copy_source *own, const struct copy_source *other,
                       struct intake *into, struct error *err)
{
    struct mark *ours;
    size_t count;
    int rc = capture_read_marks(own->store, own->capture->id, &ours, &count, err);

    if (rc == 0)
        rc = queue_marks(other, ours, count, into, err);
    marks_free(ours, count);
    return rc;
}

static int marks_remove(struct store *store, int64_t capture, struct error *err)
{
    return store_run(store, err, "DELETE FROM stored_mark WHERE capture = ?", "l", capture);
}

const struct capture_part marks_part = {
    .write = marks_write, .copy = marks_copy, .merge = marks_merge, .remove = marks_remove};
