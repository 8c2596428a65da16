/* Changes to stored captures. */
#include <inttypes.h>

#include "capture/storage/internal.h"

int capture_recover(struct store *store, struct error *err)
{
    int64_t id = 0;
    int found;

    while ((found = store_get_int(store, err, &id,
                                  "SELECT min(id) FROM stored_capture WHERE id > ?"
                                  " AND state IN ('recording', 'importing', 'removing')",
                                  "l", id)) > 0)
        if (!store_capture_is_held(store, id) && prune_abandoned(store, id, err) < 0)
            return -1;
    return found;
}

static int require_capture(struct store *store, int64_t id, struct error *err)
{
    int64_t found_id;
    int found =
        store_get_int(store, err, &found_id, "SELECT id FROM captures WHERE id = ?", "l", id);

    return found == 0 ? error_set(err, ERROR_NOT_FOUND, "no capture has the id %" PRId64, id)
                      : found;
}

/* Takes the capture's lock too, which tells other writers to leave the deleting to us. */
static int hide(struct store *store, int64_t id, struct error *err)
{
    int64_t recording = 0;

    if (require_capture(store, id, err) < 0 ||
        store_get_int(store, err, &recording,
                      "SELECT state = 'recording' FROM stored_capture WHERE id = ?", "l", id) < 0)
        return -1;

    bool held = store_capture_is_held(store, id);

    if (recording && held)
        return error_set(err, ERROR_BUSY,
                         "capture %" PRId64 " is still being recorded; stop its recorder first",
                         id);
    if (!held && store_hold_capture(store, id, err) < 0)
        return -1;
    return store_run(store, err,
                     "UPDATE stored_capture SET state = 'removing', uid = NULL WHERE id = ?", "l",
                     id);
}

int capture_remove(struct store *store, int64_t id, struct error *err)
{
    bool was_held = store_capture_is_held(store, id);

    if (store_begin(store, err) < 0)
        return -1;

    int rc = rows_commit(store, hide(store, id, err), err);

    if (rc == 0)
        rc = prune_hidden(store, id, err);
    if (rc == 0 || !was_held)
        store_release_capture(store, id);
    return rc;
}

int capture_add_mark(struct store *store, int64_t id, int64_t t_ns, const char *text,
                     struct error *err)
{
    if (capture_check_mark(t_ns, text, err) < 0 || store_begin(store, err) < 0)
        return -1;

    int rc = require_capture(store, id, err) < 0 ? -1 : describe_mark(store, id, t_ns, text, err);

    return rows_commit(store, rc, err);
}
