/* Changes to stored captures: marking, removing, and clearing up behind writers that died. */
#include <inttypes.h>

#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "schema/schema.h"

/* A recorder's commits wait while it drops an earlier capture. */
#define EXPIRY_TURN_NS (100 * NS_PER_MS)
#define EXPIRY_LOOK_NS (2 * NS_PER_S)

/* Deletes some of what is left. Returns 1 if there may be more. */
static int delete_some(struct store *store, int64_t capture, struct error *err)
{
    int hidden = store_get_int(
        store, err, &capture,
        "SELECT id FROM stored_capture WHERE id = ? AND state IN ('importing', 'removing')", "l",
        capture);

    if (hidden <= 0)
        return hidden;

    int more = parts_remove(store, capture, err);

    if (more != 0)
        return more;
    return store_run(store, err, "DELETE FROM stored_capture WHERE id = ?", "l", capture);
}

/* Deletes a capture if it is hidden, in short transactions, and gives the space back. */
static int delete_hidden(struct store *store, int64_t capture, struct error *err)
{
    for (int more = 1; more;)
        if (STORE_TRANSACT(store, err, more = delete_some(store, capture, err)) < 0)
            return -1;
    return store_shrink(store, err);
}

/* Both steps check the state again, since the writer may have finished after the caller looked. */
int capture_settle(struct store *store, int64_t capture, struct error *err)
{
    if (store_begin(store, err) < 0)
        return -1;

    int rc = store_run(
        store, err,
        "UPDATE stored_capture SET state = 'interrupted' WHERE id = ? AND state = 'recording'", "l",
        capture);
    bool was_recording = sqlite3_changes(store_db(store)) > 0;

    if (store_finish(store, rc, err) < 0)
        return -1;
    return was_recording ? 0 : delete_hidden(store, capture, err);
}

int capture_recover(struct store *store, struct error *err)
{
    int64_t id = 0;
    int found;

    /* The condition is that of a partial index, word for word. */
    while (
        (found = store_get_int(store, err, &id,
                               "SELECT id FROM stored_capture WHERE id > ?"
                               " AND state NOT IN ('complete', 'interrupted') ORDER BY id LIMIT 1",
                               "l", id)) > 0)
        if (!store_capture_is_held(store, id) && capture_settle(store, id, err) < 0)
            return -1;
    return found;
}

/* Returns whether its stored state is `recording`, or -1. */
static int require_capture(struct store *store, int64_t id, struct error *err)
{
    int64_t recording = 0;
    int found = store_get_int(store, err, &recording,
                              "SELECT state = 'recording' FROM captures WHERE id = ?", "l", id);

    if (found == 0)
        return error_set(err, ERROR_NOT_FOUND, "no capture has the id %" PRId64, id);
    return found < 0 ? -1 : (int)recording;
}

int capture_hide(struct store *store, int64_t id, struct error *err)
{
    return store_run(store, err,
                     "UPDATE stored_capture SET state = 'removing', uid = NULL WHERE id = ?", "l",
                     id);
}

/* Takes the capture's lock too, which tells other writers to leave the deleting to us. */
static int start_removal(struct store *store, int64_t id, struct error *err)
{
    int recording = require_capture(store, id, err);
    bool held = store_capture_is_held(store, id);

    if (recording < 0)
        return -1;
    if (recording && held)
        return error_set(err, ERROR_BUSY,
                         "capture %" PRId64 " is still being recorded; stop its recorder first",
                         id);
    if (!held && store_hold_capture(store, id, err) < 0)
        return -1;
    return capture_hide(store, id, err);
}

int capture_remove(struct store *store, int64_t id, struct error *err)
{
    bool was_held = store_capture_is_held(store, id);
    int rc = STORE_TRANSACT(store, err, start_removal(store, id, err));

    if (rc == 0)
        rc = delete_hidden(store, id, err);
    if (rc == 0 || !was_held)
        store_release_capture(store, id);
    return rc;
}

/* Hides the first that has expired, and gives its id, or 0 or -1. A live one's lock is held. */
static int64_t hide_expired(struct store *store, int64_t capture, int64_t age_ns, struct error *err)
{
    int64_t id = 0;
    int found;

    do
        found = store_get_int(
            store, err, &id,
            "SELECT id FROM captures c WHERE name = (SELECT name FROM captures WHERE id = ?1)"
            " AND id > ?2 AND id < ?1 AND started_ns + duration_ns + ifnull((SELECT shift_ns"
            "  FROM stored_anchor WHERE capture = c.id ORDER BY t_ns DESC LIMIT 1), 0) < ?3"
            " ORDER BY id LIMIT 1",
            "lll", capture, id, clock_unix_ns() - age_ns);
    while (found > 0 && store_capture_is_held(store, id));
    if (found <= 0)
        return found;
    if (STORE_TRANSACT(store, err, start_removal(store, id, err)) == 0)
        return id;
    store_release_capture(store, id);
    return err->kind == ERROR_NOT_FOUND ? 0 : -1; /* another was quicker */
}

/* The recording fills the pages that this frees, so only the last time gives them back. */
int expiry_run(struct store *store, int64_t capture, struct expiry *expiry, bool is_last,
               struct error *err)
{
    int64_t began_ns = clock_monotonic_ns();

    if (!expiry->age_ns || (!is_last && began_ns < expiry->next_look_ns))
        return 0;
    while (is_last || clock_monotonic_ns() - began_ns < EXPIRY_TURN_NS) {
        int64_t id =
            expiry->removing ? expiry->removing : hide_expired(store, capture, expiry->age_ns, err);
        int more = 0;

        if (id < 0)
            return -1;
        if (id == 0) {
            expiry->next_look_ns = began_ns + EXPIRY_LOOK_NS;
            return is_last ? store_shrink(store, err) : 0;
        }
        expiry->removing = id;
        if (STORE_TRANSACT(store, err, more = delete_some(store, id, err)) < 0)
            return -1;
        if (!more) {
            store_release_capture(store, id);
            expiry->removing = 0;
        }
    }
    return 0;
}

int capture_add_mark(struct store *store, int64_t id, int64_t t_ns, const char *text,
                     struct error *err)
{
    if (capture_check_mark(t_ns, text, err) < 0 || store_begin(store, err) < 0)
        return -1;

    int rc = require_capture(store, id, err) < 0 ? -1 : mark_insert(store, id, t_ns, text, err);

    return store_finish(store, rc, err);
}

static int relabel(struct store *store, int64_t id, const struct label_changes *changes,
                   struct error *err)
{
    if (require_capture(store, id, err) < 0)
        return -1;
    for (size_t i = 0; i < changes->removed.count; i++)
        if (store_run(store, err, "DELETE FROM stored_label WHERE capture = ? AND key = ?", "ls",
                      id, changes->removed.items[i]) < 0)
            return -1;
    return labels_store(store, id, &changes->set, err);
}

int captures_relabel(struct store *store, const int64_t *ids, size_t count,
                     const struct label_changes *changes, struct error *err)
{
    int rc = 0;

    if (store_begin(store, err) < 0)
        return -1;
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = relabel(store, ids[i], changes, err);
    return store_finish(store, rc, err);
}
