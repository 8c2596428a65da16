/* Time in a capture that no tick covers. The view `holes` is the one definition of it. */
#include "capture/storage/internal.h"
#include "schema/schema.h"

int capture_read_holes(struct store *store, const struct capture *capture, struct hole **holes,
                       size_t *count, struct error *err)
{
    struct scan row = SCAN(store, NULL, err,
                           "SELECT from_ns, to_ns FROM holes"
                           " WHERE capture = ? AND from_ns >= 0 AND to_ns <= ? ORDER BY from_ns",
                           "ll", capture->id, capture->duration_ns);

    *holes = NULL;
    *count = 0;
    while (scan_next(&row)) {
        struct hole *hole = ARRAY_PUSH(*holes, *count);

        hole->from_ns = scan_id(&row);
        hole->to_ns = scan_id(&row);
    }
    return row.status;
}

int copy_fills_a_hole(const struct copy_source *own, const struct copy_source *other,
                      struct error *err)
{
    struct hole *holes;
    size_t count;
    int rc = capture_read_holes(own->store, own->capture, &holes, &count, err);

    for (size_t i = 0; rc == 0 && i < count; i++) {
        int64_t begins_ns = INT64_MAX;

        rc = store_get_int(other->store, err, &begins_ns,
                           "SELECT t_ns - dt_ns FROM tick WHERE capture = ? AND t_ns > ?"
                           " ORDER BY t_ns LIMIT 1",
                           "ll", other->capture->id, holes[i].from_ns);
        rc = rc > 0 ? begins_ns < holes[i].to_ns : rc;
    }
    free(holes);
    return rc;
}
