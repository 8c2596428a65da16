/* An open database. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io/io.h"
#include "schema/internal.h"

/* secure_delete, on in Debian's build, would rewrite every page that pruning frees. */
static const char writer_settings[] = "PRAGMA foreign_keys = ON;"
                                      "PRAGMA synchronous = NORMAL;"
                                      "PRAGMA secure_delete = OFF;"
                                      "PRAGMA journal_size_limit = 8388608";

sqlite3 *store_db(const struct store *store)
{
    return store->db;
}

const char *store_path(const struct store *store)
{
    return store->path;
}

static struct store *store_new(bool writable)
{
    struct store *store = xcalloc(1, sizeof *store);

    store->writable = writable;
    store->lock_fd = store->probe_fd = -1;
    return store;
}

static int connect_to(struct store *store, const char *name, int flags, struct error *err)
{
    if (sqlite3_open_v2(name, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return store_error(store, err);
    sqlite3_extended_result_codes(store->db, 1);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    /* Until the file is known to be ours and the writers' lock is held, closing must not write. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return 0;
}

static void disconnect(struct store *store)
{
    statements_free(store);
    sqlite3_close_v2(store->db);
    store->db = NULL;
}

/* The size of DATABASE-suffix, or -1 if there is none. */
static off_t side_file_size(const char *path, const char *suffix)
{
    struct stat status;

    return stat(file_name_with(path, suffix).text, &status) == 0 ? status.st_size : -1;
}

/*
 * On read-only or full media SQLite cannot make the log's index, DATABASE-shm. With no log it can
 * be told that nothing changes. With one, an exclusive connection that takes no locks keeps the
 * index in memory; that is safe only if there is no shared one, which a live writer would have.
 */
static int reconnect_frozen(struct store *store, struct error *err)
{
    bool has_log = side_file_size(store->path, "-wal") > 0;

    if (has_log && side_file_size(store->path, "-shm") >= LOG_INDEX_BYTES)
        return error_set(err, ERROR_FAILED,
                         "%s: its newest data needs %s-wal and -shm, which cannot be read",
                         store->path, store->path);
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file://");
    for (const char *c = store->path; *c; c++)
        sqlite3_str_appendf(uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
    sqlite3_str_appendall(uri, has_log ? "?vfs=unix-none" : "?immutable=1");
    char *name = sqlite3_str_finish(uri);

    disconnect(store);
    store->frozen = true;
    int rc = connect_to(store, name, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, err);
    sqlite3_free(name);
    return rc < 0 ? -1 : store_exec(store, "PRAGMA locking_mode = EXCLUSIVE", err);
}

static bool lacks_side_files(const struct store *store)
{
    int code = sqlite3_extended_errcode(store->db);

    return (code & 0xff) == SQLITE_READONLY || (code & 0xff) == SQLITE_CANTOPEN ||
           code == SQLITE_IOERR_SHMSIZE;
}

/* A reader leaves side files with the mode that the database had then, which may be read-only. */
static int unlock_side_file(const char *path, const char *suffix, mode_t mode, struct error *err)
{
    struct file_name name = file_name_with(path, suffix);

    if (eaccess(name.text, W_OK) == 0 || errno != EACCES ||
        fchmodat(AT_FDCWD, name.text, mode & 0666, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    return error_set(err, ERROR_FAILED, "%s: cannot write: %s is another user's, and read-only",
                     path, name.text);
}

static int no_database(const char *path, struct error *err)
{
    return error_set(err, ERROR_NOT_FOUND,
                     "%s: no such database; `pmudb record` or `pmudb import` creates one", path);
}

static int check_path(const char *path, enum store_mode mode, struct error *err)
{
    struct stat status;

    if (!*path)
        return error_set(err, ERROR_USAGE, "the database's name is empty");
    if (stat(path, &status) < 0) {
        if (errno != ENOENT)
            return error_errno(err, "%s", path);
        return mode == STORE_CREATE ? 0 : no_database(path, err);
    }
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_FAILED, "%s: not a pmudb database (nor a regular file)", path);
    /* SQLite takes a file of one byte for an empty database, and would overwrite it. */
    if (status.st_size == 1)
        return error_set(err, ERROR_FAILED, "%s: not a pmudb database (nor any SQLite file)", path);
    if (mode == STORE_READ)
        return 0;
    if (eaccess(path, W_OK) < 0)
        return error_errno(err, "%s: cannot write to a read-only database", path);
    if (unlock_side_file(path, "-wal", status.st_mode, err) < 0)
        return -1;
    return unlock_side_file(path, "-shm", status.st_mode, err);
}

/* SQLite's errno is that of its last try, a read-only open, which hides the cause. */
static void explain_creation(const char *path, struct error *err)
{
    char *copy = xstrdup(path);
    const char *folder = dirname(copy);

    if (eaccess(folder, W_OK) < 0)
        error_errno(err, "%s: cannot create a database in %s", path, folder);
    free(copy);
}

/* Connects and gives the file's format version, as migrate_inspect does. */
static int open_file(struct store *store, const char *path, enum store_mode mode, struct error *err)
{
    int flags = mode == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    /* The ./ keeps SQLite from taking `:memory:` or `file:x` for anything but a file. */
    struct file_name name = file_name_with(path[0] == '/' ? "" : "./", path);

    store->path = xstrdup(path);
    int rc =
        connect_to(store, name.text, flags | (mode == STORE_CREATE ? SQLITE_OPEN_CREATE : 0), err);
    if (rc < 0 && mode == STORE_CREATE)
        explain_creation(path, err);
    if (rc < 0)
        return -1;
    free(store->path);
    store->path = xstrdup(sqlite3_db_filename(store->db, "main"));

    int version = migrate_inspect(store, err);
    if (version < 0 && mode == STORE_READ && lacks_side_files(store))
        version = reconnect_frozen(store, err) < 0 ? -1 : migrate_inspect(store, err);
    if (version == 0 && mode != STORE_CREATE)
        return no_database(path, err);
    return version;
}

static int prepare_writer(struct store *store, int version, struct error *err)
{
    checkpoint_watch(store);
    if (store_exec(store, writer_settings, err) < 0)
        return -1;
    return migrate_apply(store, version, err);
}

static int prepare_old_reader(struct store *store, int version, struct error *err)
{
    struct store *model = store_open_memory(err);
    int rc = model ? overlay_install(store, version, model, err) : -1;

    store_close(model);
    return rc;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *err)
{
    if (check_path(path, mode, err) < 0)
        return NULL;
    struct store *store = store_new(mode != STORE_READ);
    int rc = open_file(store, path, mode, err);

    if (rc >= 0 && store->writable)
        rc = prepare_writer(store, rc, err);
    else if (rc >= 0 && rc < store_format_version())
        rc = prepare_old_reader(store, rc, err);
    if (rc < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

struct store *store_open_memory(struct error *err)
{
    struct store *store = store_new(true);

    if (connect_to(store, ":memory:", SQLITE_OPEN_READWRITE, err) < 0 ||
        prepare_writer(store, 0, err) < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

struct store *store_open_image(struct error *err)
{
    struct store *store = store_new(false);

    if (connect_to(store, ":memory:", SQLITE_OPEN_READWRITE, err) < 0 ||
        image_attach(store, err) < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

bool store_is_frozen(const struct store *store)
{
    return store->frozen;
}

void store_close(struct store *store)
{
    struct error ignored;

    if (!store)
        return;
    if (store->db)
        store_rollback(store);
    /* The last connection to close checkpoints, which only the lock's holder may do. */
    if (store->db && store->lock_fd >= 0 && lock_writers(store, &ignored) == 0) {
        checkpoint_before_close(store);
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    }
    disconnect(store);
    locks_close(store);
    free(store->path);
    free(store);
}

const char *const store_file_suffixes[] = {"", "-wal", "-shm", "-lock", "-journal", NULL};
