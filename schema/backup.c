/* Whole copies of a database, out and in, through SQLite's backup API. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "schema/internal.h"

#define MOVE_REMEDY "to restore all the same, move that file away first"

enum {
    STEP_PAGES = 256
};

static int check_pages(struct store *store, struct error *err)
{
    sqlite3_stmt *check = store_statement(store, "PRAGMA integrity_check(1)", err);
    int rc = store_step(store, check, err) < 0 ? -1 : 0;

    if (rc == 0 && !text_equal(column_text(check, 0), "ok"))
        rc = error_set(err, ERROR_INPUT, "%s: the database is damaged (%s)", store->path,
                       column_text(check, 0));
    sqlite3_reset(check);
    return rc;
}

/* A sound database as it is, held at one snapshot until it is closed. */
static struct store *open_source(const char *path, struct error *err)
{
    struct store *store = store_open(path, STORE_READ_AS_IS, err);

    if (store && (store_begin_read(store, err) < 0 || check_pages(store, err) < 0)) {
        store_close(store);
        return NULL;
    }
    return store;
}

/* In one transaction of `to`, which the last step commits. */
static int copy_pages(struct store *to, struct store *from, struct error *err)
{
    sqlite3_backup *backup = sqlite3_backup_init(to->db, "main", from->db, "main");
    int step = SQLITE_OK, rc = 0;

    if (!backup)
        return store_error(to, err);
    while (step == SQLITE_OK && (rc = store_check_files(to, err)) == 0) {
        step = sqlite3_backup_step(backup, STEP_PAGES);
        int total = sqlite3_backup_pagecount(backup);
        reporter_progress(store_reporter, "copying", total - sqlite3_backup_remaining(backup),
                          total);
    }
    reporter_progress(store_reporter, NULL, 0, 0);
    sqlite3_backup_finish(backup);
    if (rc < 0 || step == SQLITE_DONE)
        return rc;
    if (step == SQLITE_READONLY)
        return error_set(err, ERROR_FAILED, "%s: its pages are of another size; " MOVE_REMEDY,
                         to->path);
    return store_error(to, err);
}

/* name is the file's in messages. The copy has no log, so it is whole and opens anywhere. */
static int write_copy(struct store *from, const char *path, const char *name, mode_t mode,
                      struct error *err)
{
    static const char without_log[] = {1, 1};
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & 0666) | 0600);
    struct store to = {.path = (char *)name, .log_fd = -1, .lock_fd = -1};

    if (fd < 0)
        return error_errno(err, "cannot write %s", name);
    int rc = sqlite3_open_v2(path, &to.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW, NULL) ==
                     SQLITE_OK
                 ? store_exec(&to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", err)
                 : store_error(&to, err);
    if (rc == 0)
        rc = copy_pages(&to, from, err);
    sqlite3_close(to.db);
    if (rc == 0 &&
        (pwrite(fd, without_log, sizeof without_log, HEADER_MODE_AT) < 0 || fsync(fd) < 0))
        rc = error_errno(err, "cannot write %s", name);
    close(fd);
    return rc;
}

static int sync_folder(const char *path)
{
    int folder = folder_open(path);
    int rc = folder < 0 || fsync(folder) == 0 || errno == EINVAL ? 0 : -1;

    descriptor_close(&folder);
    return rc;
}

/* An absolute name with no link in it. So a link stays, and its target is written. */
static char *resolve(const char *path)
{
    struct file_name copy = file_name_with(path, "");
    char *whole = realpath(path, NULL), *folder = whole ? NULL : realpath(dirname(copy.text), NULL);

    copy = file_name_with(path, "");
    if (folder)
        whole = xasprintf("%s/%s", folder, basename(copy.text));
    free(folder);
    return whole ? whole : xstrdup(path);
}

int store_backup(const char *database, const char *path, struct error *err)
{
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;

    if (exists && !S_ISREG(earlier.st_mode))
        return error_set(err, ERROR_USAGE, "%s is no regular file; name the back-up itself", path);
    struct store *from = open_source(database, err);
    if (!from)
        return -1;

    char *target = resolve(path);
    const char *partial = litter_add_partial(target);
    int rc = write_copy(from, partial, path, (exists ? earlier : from->file).st_mode, err);

    if (rc == 0 && (rename(partial, target) < 0 || sync_folder(target) < 0))
        rc = error_errno(err, "cannot write %s", path);
    litter_remove(partial);
    free(target);
    store_close(from);
    return rc;
}

/* The catalogues' generation only ever grows, since a service keeps answers by it. */
static int replace_content(struct store *to, struct store *from, struct error *err)
{
    int64_t held = locks_find_held_capture(to), generation = 0;

    if (held)
        return error_set(err, ERROR_BUSY,
                         "%s: capture %" PRId64
                         " is being written; stop its recorder or import first",
                         to->path, held);
    bytes_lock(to->lock_fd, F_WRLCK, RESTORE_BYTE, 1);
    /* This may fail, in the damaged file that a restore is for. */
    store_get_int(to, err, &generation, "SELECT generation FROM catalog_state", "");
    if (log_prepare(to, err) < 0 || copy_pages(to, from, err) < 0)
        return -1;
    return store_run(to, err, "UPDATE catalog_state SET generation = max(generation, ?) + 1", "l",
                     generation);
}

static int restore_from(const char *database, struct store *from, struct error *err)
{
    struct store *to = store_open(database, STORE_CREATE, err);

    if (!to && err->kind == ERROR_FAILED && access(database, W_OK) == 0)
        return error_set(err, ERROR_FAILED, "%s; " MOVE_REMEDY, err->message);
    int rc = to ? lock_writers(to, err) : -1;
    if (rc == 0) {
        rc = replace_content(to, from, err);
        bytes_lock(to->lock_fd, F_UNLCK, RESTORE_BYTE, 1);
        unlock_writers(to);
    }
    store_close(to);
    return rc;
}

/* By way of a copy, so that neither the back-up changes nor a reader meets the older format. */
static int restore_older(const char *database, struct store *from, struct error *err)
{
    char *target = resolve(database);
    const char *partial = litter_add_partial(target);
    struct store_litter side_files = store_litter_add(partial);
    struct store *upgraded = NULL;

    if (write_copy(from, partial, partial, 0, err) == 0)
        upgraded = store_open(partial, STORE_WRITE, err);
    int rc = upgraded ? restore_from(database, upgraded, err) : -1;
    store_close(upgraded);
    store_litter_remove(&side_files);
    litter_remove(partial);
    free(target);
    return rc;
}

int store_restore(const char *database, const char *path, struct error *err)
{
    if (access(path, R_OK) < 0)
        return error_errno(err, "%s", path);
    if (file_is_same(database, path))
        return error_set(err, ERROR_USAGE, "%s is the database itself", path);
    struct store *from = open_source(path, err);
    if (!from && err->kind == ERROR_NOT_FOUND)
        return error_set(err, ERROR_INPUT, "%s: it is empty", path);

    int version = from ? migrate_inspect(from, err) : -1, rc = -1;
    if (version == store_format_version())
        rc = restore_from(database, from, err);
    else if (version > 0)
        rc = restore_older(database, from, err);
    store_close(from);
    return rc;
}
