/* Migration N is every schema/migrations/NNN-*.sql, in name order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/base.h"
#include "common/io/io.h"
#include "schema/internal.h"

#define MIGRATIONS "schema/migrations/"

enum {
    APPLICATION_ID = 0x504d5544, /* "PMUD" */
};

static int version_of(const struct asset *migration)
{
    return (int)strtol(migration->path + strlen(MIGRATIONS), NULL, 10);
}

int store_format_version(void)
{
    int version = 1;

    for (const struct asset *file = NULL; (file = asset_next(MIGRATIONS, file));)
        version = version_of(file);
    return version;
}

int migrate_inspect(struct store *store, struct error *err)
{
    sqlite3_stmt *row = store_statement(store,
                                        "SELECT application_id, user_version,"
                                        " EXISTS (SELECT 1 FROM sqlite_master)"
                                        " FROM pragma_application_id, pragma_user_version",
                                        err);

    if (store_step(store, row, err) < 0)
        return -1;
    int id = sqlite3_column_int(row, 0), version = sqlite3_column_int(row, 1);
    bool has_tables = sqlite3_column_int(row, 2);
    sqlite3_reset(row);

    if (id == 0 && version == 0 && !has_tables)
        return 0;
    if (id != APPLICATION_ID || version < 1)
        return error_set(err, ERROR_FAILED, "%s: not a pmudb database, but another SQLite file",
                         store->path);
    if (version > store_format_version())
        return error_set(err, ERROR_FAILED,
                         "%s: written by a newer pmudb, in format %d; version " PMUDB_VERSION
                         " reads up to format %d",
                         store->path, version, store_format_version());
    return version;
}

static int run_migrations(struct store *store, struct error *err)
{
    char stamp[96];
    /* Again, now under the lock: another process may have got here first. */
    int version = migrate_inspect(store, err);

    if (version < 0)
        return -1;
    for (const struct asset *file = NULL; (file = asset_next(MIGRATIONS, file));)
        if (version_of(file) > version && store_exec(store, file->data, err) < 0)
            return error_prefix(err, "cannot apply %s", file->path);
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, store_format_version());
    return store_exec(store, stamp, err);
}

/* These apply only while the database is empty. */
static int set_new_layout(struct store *store, struct error *err)
{
    char settings[80];

    snprintf(settings, sizeof settings, "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL",
             PAGE_BYTES);
    return store_exec(store, settings, err);
}

/* For every writer: an exported or restored file comes with a rollback journal. */
static int prepare_file(struct store *store, int version, struct error *err)
{
    if (lock_writers(store, err) < 0)
        return -1;
    int rc = version == 0 ? set_new_layout(store, err) : 0;
    if (rc == 0 && store->path)
        rc = store_exec(store, "PRAGMA journal_mode = WAL", err);
    if (rc == 0 && store->path && version == 0)
        rc = image_fill(store, err);
    unlock_writers(store);
    return rc;
}

int migrate_apply(struct store *store, int version, struct error *err)
{
    if (prepare_file(store, version, err) < 0)
        return -1;
    if (version == store_format_version())
        return 0;
    return STORE_TRANSACT(store, err, run_migrations(store, err));
}
