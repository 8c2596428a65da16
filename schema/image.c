/* The image of a new database, built-in catalogue and all, which the build embeds. */
#include "common/io/io.h"
#include "schema/internal.h"

/* NULL in the program that makes it. */
static const struct asset *find_image(void)
{
    return asset_find("schema/new.db");
}

/* SQLite reads it where it lies, so this costs no copy. */
static int read_image(sqlite3 *db)
{
    const struct asset *image = find_image();
    sqlite3_int64 size = (sqlite3_int64)image->size;

    return sqlite3_deserialize(db, "main", (unsigned char *)image->data, size, size,
                               SQLITE_DESERIALIZE_READONLY);
}

int image_attach(struct store *store, struct error *err)
{
    return read_image(store->db) == SQLITE_OK ? 0 : store_error(store, err);
}

static int copy_image(struct store *store, struct error *err)
{
    sqlite3 *from = NULL;
    sqlite3_backup *backup = NULL;

    if (sqlite3_open(":memory:", &from) == SQLITE_OK && read_image(from) == SQLITE_OK)
        backup = sqlite3_backup_init(store->db, "main", from, "main");

    int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;

    sqlite3_backup_finish(backup);
    sqlite3_close(from);
    return code == SQLITE_DONE ? 0 : store_error(store, err);
}

int image_fill(struct store *store, struct error *err)
{
    int64_t is_fit = 0;

    /* Another process may have filled it, or another program made it with pages of another size. */
    if (find_image() &&
        store_get_int(store, err, &is_fit,
                      "SELECT page_size = ? AND NOT EXISTS (SELECT 1 FROM sqlite_master)"
                      " FROM pragma_page_size",
                      "i", PAGE_BYTES) < 0)
        return -1;
    statements_reset(store);
    return is_fit ? copy_image(store, err) : 0;
}
