/* The part of a capture that is its labels. Those that it starts with are stored with its row. */
#include <inttypes.h>

#include "capture/storage/internal.h"
#include "schema/schema.h"

int labels_store(struct store *store, int64_t capture, const struct labels *labels,
                 struct error *err)
{
    int64_t count = 0;

    if (labels->count == 0)
        return 0;
    for (size_t i = 0; i < labels->count; i++)
        if (store_run(store, err, "INSERT OR REPLACE INTO stored_label VALUES (?, ?, ?)", "luu",
                      capture, labels->items[i].key, labels->items[i].value) < 0)
            return -1;
    if (store_get_int(store, err, &count, "SELECT count(*) FROM stored_label WHERE capture = ?",
                      "l", capture) < 0)
        return -1;
    if (count > CAPTURE_MAX_LABELS)
        return error_set(err, ERROR_LIMIT, "a capture cannot have more than %d labels",
                         CAPTURE_MAX_LABELS);
    return 0;
}

static int labels_write(const struct destination *to, const struct intake_batch *batch,
                        struct error *err)
{
    return labels_store(to->store, to->capture, &batch->labels, err);
}

int labels_queue(const struct labels *labels, const struct labels *known, struct intake *into)
{
    int any = 0;

    for (size_t i = 0; i < labels->count; i++) {
        if (labels_get(known, labels->items[i].key))
            continue;
        intake_label(into, &labels->items[i]);
        any = 1;
    }
    return any;
}

static int labels_copy(const struct splice *from, struct intake *into, struct error *err)
{
    (void)err;
    return labels_queue(&from->own->capture->info.labels, &(struct labels){0}, into);
}

/* Where two copies give a key different values, ours stays. */
static int labels_merge(const struct copy_source *own, const struct copy_source *other,
                        struct intake *into, struct error *err)
{
    (void)err;
    return labels_queue(&other->capture->info.labels, &own->capture->info.labels, into);
}

static int labels_remove(struct store *store, int64_t capture, struct error *err)
{
    return store_run(store, err, "DELETE FROM stored_label WHERE capture = ?", "l", capture);
}

const struct capture_part labels_part = {
    .write = labels_write, .copy = labels_copy, .merge = labels_merge, .remove = labels_remove};
