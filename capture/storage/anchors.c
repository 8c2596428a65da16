/* The part of a capture that keeps it on the wall clock when that jumps. */
#include "capture/storage/internal.h"
#include "schema/schema.h"

static int anchors_write(const struct destination *to, const struct intake_batch *batch,
                         struct error *err)
{
    for (size_t i = 0; i < batch->anchor_count; i++)
        if (store_run(to->store, err, "INSERT OR REPLACE INTO stored_anchor VALUES (?, ?, ?)",
                      "lll", to->capture, batch->anchors[i].t_ns, batch->anchors[i].shift_ns) < 0)
            return -1;
    return 0;
}

/* The last one before the oldest sample stays, since it places that. */
static int anchors_prune(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    (void)until_ns;
    return store_run(store, err,
                     "DELETE FROM stored_anchor WHERE capture = ?1 AND t_ns <"
                     " (SELECT max(t_ns) FROM stored_anchor WHERE capture = ?1 AND t_ns <"
                     "  (SELECT kept_from_ns FROM stored_capture WHERE id = ?1))",
                     "l", capture);
}

static void queue_anchors(const struct capture *capture, struct intake *into)
{
    for (size_t i = 0; i < capture->info.anchor_count; i++)
        intake_anchor(into, capture->info.anchors[i]);
}

static int anchors_copy(const struct splice *from, struct intake *into, struct error *err)
{
    (void)err;
    queue_anchors(from->own->capture, into);
    if (from->other)
        queue_anchors(from->other->capture, into);
    return 0;
}

static int anchors_remove(struct store *store, int64_t capture, struct error *err)
{
    return store_run(store, err, "DELETE FROM stored_anchor WHERE capture = ?", "l", capture);
}

const struct capture_part anchors_part = {
    .write = anchors_write, .prune = anchors_prune, .copy = anchors_copy, .remove = anchors_remove};
