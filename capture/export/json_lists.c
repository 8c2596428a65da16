/* The long lists of a JSON export. They go to a scratch file at once, out of retention's reach. */
#include "capture/export/internal.h"
#include "common/io/io.h"
#include "common/json/json.h"

void json_list_begin(struct json_lists *out, const char *key)
{
    buffer_printf(&out->text, "%s,\"%s\":[", out->is_open ? "\n]" : "", key);
    out->is_open = true;
    out->has_items = false;
}

int json_list_next(struct json_lists *out, struct error *err)
{
    buffer_add_text(&out->text, out->has_items ? ",\n" : "\n");
    out->has_items = true;
    if (out->text.length <= EXPORT_PIECE_SIZE)
        return 0;

    int rc = scratch_append(&out->fd, &out->text, err);

    buffer_truncate(&out->text, 0);
    return rc;
}

int json_list_add(struct json_lists *out, json_t *item, struct error *err)
{
    int rc = json_list_next(out, err);

    json_write(&out->text, item, false);
    json_decref(item);
    return rc;
}

int json_lists_finish(struct json_lists *out, int rc, struct stream **members, struct error *err)
{
    if (rc == 0 && out->is_open) {
        buffer_add_text(&out->text, "\n]");
        rc = scratch_append(&out->fd, &out->text, err);
    }
    if (rc < 0)
        descriptor_close(&out->fd);
    *members = out->fd >= 0 ? stream_from_file(out->fd, NULL) : NULL;
    buffer_free(&out->text);
    return rc;
}
