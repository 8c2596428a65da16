/* Copies captures from one database to another. */
#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

/* What publishing does for one capture. */
struct copy_change {
    int64_t id;
    bool is_new, is_hidden;
    enum capture_state state; /* that a hidden one gets */
    int64_t replaced;         /* the capture whose place and uid it takes, or 0 */
    char *uid;
    struct intake *merged; /* what only the other copy had, or NULL */
};

struct copier {
    struct store *store;
    const struct reporter *reporter;
    struct copy_change *changes;
    size_t count;
    struct labels labels;
};

struct copier *copier_new(struct store *store, const struct reporter *reporter)
{
    struct copier *copier = xmalloc(sizeof *copier);

    *copier = (struct copier){.store = store, .reporter = reporter};
    return copier;
}

void copier_label(struct copier *copier, const struct labels *labels)
{
    copier->labels = *labels;
}

/* Writes a hidden capture for `change`. */
static int write_splice(const struct copier *copier, struct copy_change *change,
                        struct splice splice, struct capture_info info, struct error *err)
{
    bool is_complete = splice.late->state == CAPTURE_COMPLETE;

    info.kept_from_ns = splice.early->info.kept_from_ns;
    splice.reporter = copier->reporter;

    int64_t id = capture_write_copy(copier->store, &info, &splice, err);

    if (id < 0)
        return -1;
    change->id = id;
    change->is_hidden = true;
    change->state = is_complete ? CAPTURE_COMPLETE : CAPTURE_INTERRUPTED;
    return 0;
}

int64_t copier_add(struct copier *copier, const struct copy_source *source, const char *name,
                   struct error *err)
{
    struct splice splice = {.own = source, .early = source->capture, .late = source->capture};
    struct capture_info info = source->capture->info;
    struct copy_change *change = ARRAY_PUSH(copier->changes, copier->count);

    info.name = name;
    change->is_new = true;
    return write_splice(copier, change, splice, info, err) < 0 ? -1 : change->id;
}

int copier_adopt(struct copier *copier, struct capture_writer *writer, struct error *err)
{
    if (capture_writer_finish_hidden(writer, err) < 0)
        return -1;
    *ARRAY_PUSH(copier->changes, copier->count) =
        (struct copy_change){.id = capture_writer_id(writer),
                             .is_new = true,
                             .is_hidden = true,
                             .state = CAPTURE_COMPLETE};
    return 0;
}

static int update_ticks(const struct copier *copier, struct copy_change *change,
                        const struct copy_source *own, const struct copy_source *other,
                        struct error *err)
{
    const struct capture *ours = own->capture;
    const struct capture *theirs = other->capture;
    bool starts_sooner = theirs->info.kept_from_ns < ours->info.kept_from_ns;
    bool ends_later = theirs->duration_ns > ours->duration_ns ||
                      (theirs->state == CAPTURE_COMPLETE && ours->state != CAPTURE_COMPLETE);

    if (ours->state == CAPTURE_RECORDING)
        return 0;
    int adds = starts_sooner || ends_later ? 1 : copy_fills_a_hole(own, other, err);
    if (adds <= 0)
        return adds;
    struct splice splice = {.own = own,
                            .other = other,
                            .early = starts_sooner ? theirs : ours,
                            .late = ends_later ? theirs : ours};
    struct capture_info info = splice.late->info;
    info.name = ours->info.name;
    info.uid = NULL;
    change->replaced = ours->id;
    change->uid = xstrdup(ours->info.uid);
    return write_splice(copier, change, splice, info, err);
}

int copier_update(struct copier *copier, int64_t *id, const struct copy_source *other,
                  struct error *err)
{
    struct capture *capture = capture_load(copier->store, *id, err);
    if (!capture)
        return -1;
    struct copy_source own = {.store = copier->store, .capture = capture};
    struct copy_change *change = ARRAY_PUSH(copier->changes, copier->count);

    change->id = *id;
    change->merged = intake_new(&capture->info, NULL, NULL);

    int merged = update_ticks(copier, change, &own, other, err) < 0
                     ? -1
                     : parts_merge(&own, other, change->merged, err);

    if (merged >= 0)
        merged |= labels_queue(&copier->labels, &capture->info.labels, change->merged);
    capture_free(capture);
    *id = change->id;
    return merged < 0 ? -1 : change->is_hidden || merged;
}

static int apply_change(struct store *store, const struct copy_change *change, struct error *err)
{
    struct destination to = {.store = store, .capture = change->id};
    struct intake_batch batch = {0};

    if (change->replaced && capture_hide(store, change->replaced, err) < 0)
        return -1;
    if (change->is_hidden &&
        store_run(store, err,
                  "UPDATE stored_capture SET state = ?, uid = ifnull(?, uid) WHERE id = ?", "ssl",
                  capture_state_name(change->state), change->uid, change->id) < 0)
        return -1;
    if (change->merged)
        intake_take(change->merged, &batch);

    int rc = parts_write(&to, &batch, err);

    batch_free(&batch);
    return rc;
}

int copier_publish(struct copier *copier, struct error *err)
{
    int rc = store_begin(copier->store, err);

    for (size_t i = 0; rc == 0 && i < copier->count; i++) {
        rc = apply_change(copier->store, &copier->changes[i], err);
        if (rc == 0 && copier->changes[i].is_new)
            rc = labels_store(copier->store, copier->changes[i].id, &copier->labels, err);
    }
    return store_finish(copier->store, rc, err);
}

void copier_free(struct copier *copier)
{
    struct error ignored;

    for (size_t i = 0; i < copier->count; i++) {
        struct copy_change *change = &copier->changes[i];
        if (change->is_hidden)
            store_release_capture(copier->store, change->id);
        intake_free(change->merged);
        free(change->uid);
    }
    /* If this fails, as on a full disk, the next writer does it. */
    capture_recover(copier->store, &ignored);
    free(copier->changes);
    free(copier);
}
