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
    store->lock_fd = store->probe_fd = store->file_fd = store->folder_fd = store->log_fd = -1;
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
static int reconnect_frozen(struct store *store, bool has_log, struct error *err)
{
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

static int no_database(const char *path, struct error *err)
{
    return error_set(err, ERROR_NOT_FOUND,
                     "%s: no such database; `pmudb record` or `pmudb import` creates one", path);
}

static int check_path(const char *path, bool writes, bool creates, struct error *err)
{
    struct stat status;

    if (!*path)
        return error_set(err, ERROR_USAGE, "the database's name is empty");
    if (stat(path, &status) < 0) {
        if (errno != ENOENT)
            return error_errno(err, "%s", path);
        if (!creates)
            return no_database(path, err);
        files_create_for_folder_owner(path);
        return 0;
    }
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_FAILED, "%s: not a pmudb database (nor a regular file)", path);
    /* SQLite takes a file of one byte for an empty database, and would overwrite it. */
    if (status.st_size == 1)
        return error_set(err, ERROR_FAILED, "%s: not a pmudb database (nor any SQLite file)", path);
    if (!writes || eaccess(path, W_OK) == 0)
        return 0;
    error_errno(err, "%s: cannot write to a read-only database", path);
    if (errno == EACCES && status.st_uid != geteuid())
        error_set(err, ERROR_FAILED, "%s; " CHOWN_REMEDY, err->message, path);
    return -1;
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

/* The first read, which is when SQLite opens the log. */
static int read_version(struct store *store, struct error *err)
{
    int has_foreign_log = files_settle(store, err);

    if (has_foreign_log < 0)
        return -1;
    if (!has_foreign_log) {
        int version = migrate_inspect(store, err);

        files_claim(store);
        if (version >= 0 || store->writable || !lacks_side_files(store))
            return version;
    }
    bool has_log = !has_foreign_log && side_file_size(store->path, "-wal") > 0;
    return reconnect_frozen(store, has_log, err) < 0 ? -1 : migrate_inspect(store, err);
}

/* Connects and gives the file's format version, as migrate_inspect does. */
static int open_file(struct store *store, const char *path, enum store_mode mode, struct error *err)
{
    int flags = store->writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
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

    int version = read_version(store, err);
    if (version == 0 && mode != STORE_CREATE)
        return no_database(path, err);
    return version;
}

/* A new, migrated or copied file needs a stamp of its own, and that must come first in a log. */
static int begin_stamped_log(struct store *store, struct error *err)
{
    if (migrate_inspect(store, err) < 0 || lock_writers(store, err) < 0)
        return -1;
    files_claim(store);
    checkpoint_all(store);
    int rc = log_prepare(store, err);
    unlock_writers(store);
    return rc;
}

static int prepare_writer(struct store *store, int version, struct error *err)
{
    bool is_stamped = version == store_format_version() && store->log_fd >= 0;

    checkpoint_watch(store);
    waiting_cover_sqlite(store);
    if (store_exec(store, writer_settings, err) < 0 || migrate_apply(store, version, err) < 0)
        return -1;
    store->stamps_log = store->path != NULL;
    return store->stamps_log && !is_stamped ? begin_stamped_log(store, err) : 0;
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
    bool writes = mode == STORE_WRITE || mode == STORE_CREATE;

    if (check_path(path, writes, mode == STORE_CREATE, err) < 0)
        return NULL;
    struct store *store = store_new(writes);
    int rc = open_file(store, path, mode, err);

    if (rc >= 0 && store->writable)
        rc = prepare_writer(store, rc, err);
    else if (rc >= 0 && mode == STORE_READ && rc < store_format_version())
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

static bool needs_rescue(const struct store *store)
{
    enum log_owner beside = files_log_owner(store);

    return (beside == LOG_EMPTY || beside == LOG_FOREIGN) &&
           stamp_find_owner(store, store->log_fd) == LOG_OURS;
}

/*
 * A file that was moved without its log, or whose log was removed, lacks what we committed. We
 * still have both open, so that can be put in, unless somebody has written to the file since.
 */
static void rescue_log(struct store *store)
{
    char *old_name = store->path;

    locks_close(store);
    store->path = files_current_name(store);
    if (store->path && needs_rescue(store) && lock_writers_if_soon(store) && needs_rescue(store))
        checkpoint_all_or_nothing(store);
    free(store->path);
    store->path = old_name;
}

static void finish_writing(struct store *store)
{
    struct error ignored;

    store_rollback(store);
    if (store->lock_fd < 0)
        return;
    /* If the turn is slow to come, its holder will do the same. */
    if (store->halt == HALT_NONE)
        lock_writers_if_soon(store);
    if (store_check_files(store, &ignored) == 0 && store->has_turn) {
        /* Even with a service attached, a copy of the main file alone is then complete. */
        checkpoint_all(store);
        /* The last connection to close checkpoints, which only the lock's holder may do. */
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    } else if (store->halt == HALT_FILES_LOST) {
        unlock_writers(store);
        rescue_log(store);
    }
}

void store_close(struct store *store)
{
    struct error ignored;

    if (!store)
        return;
    if (store->db)
        finish_writing(store);
    disconnect(store);
    unlock_writers(store);
    locks_close(store);
    /* Opening a file that took our place sets our log aside, before another program applies it. */
    if (store->halt == HALT_FILES_LOST)
        store_close(store_open(store->path, STORE_READ_AS_IS, &ignored));
    files_close(store);
    free(store->path);
    free(store);
}
