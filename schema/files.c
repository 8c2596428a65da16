/*
 * Keeps a database with its own side files. SQLite finds them by name alone, so a file that is
 * moved over another would get that one's log, and the index of it that other processes share.
 *
 * Each connection claims what it uses, with shared locks: on the log, at the byte that is its
 * database's inode number; and on the folder, at the index's. SQLite locks neither of those.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "schema/internal.h"

enum {
    FOLDER_WAIT_MS = 2000,
    CONNECTED_BYTE = 128, /* of DATABASE-shm: SQLite's connections each hold a shared lock on it */
    EXIT_WAIT_MS = 1000,
};

const char *const store_file_suffixes[] = {"", "-wal", "-shm", "-lock", "-journal"};
const struct reporter *store_reporter;

int folder_open(const char *path)
{
    struct file_name copy = file_name_with(path, "");

    return open(dirname(copy.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool folder_lock(const struct store *store)
{
    for (int waited_ms = 0; flock(store->folder_fd, LOCK_EX | LOCK_NB) < 0; waited_ms++) {
        if (errno != EWOULDBLOCK || waited_ms == FOLDER_WAIT_MS)
            return false;
        clock_sleep_ns(NS_PER_MS);
    }
    return true;
}

void folder_unlock(const struct store *store)
{
    flock(store->folder_fd, LOCK_UN);
}

int side_file_open(const struct store *store, const char *suffix, int flags)
{
    return open(file_name_with(store->path, suffix).text,
                flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

/* 0 if there is none. */
static ino_t side_file_inode(const struct store *store, const char *suffix)
{
    struct stat status;

    return lstat(file_name_with(store->path, suffix).text, &status) == 0 ? status.st_ino : 0;
}

static bool side_file_remove(const struct store *store, const char *suffix)
{
    return unlink(file_name_with(store->path, suffix).text) == 0 || errno == ENOENT;
}

static int64_t byte_for(ino_t inode)
{
    return (int64_t)(inode % (INT64_MAX / 2)) + 1;
}

static bool has_moved(const struct store *store)
{
    int moved = 0;

    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

enum log_owner files_log_owner(const struct store *store)
{
    int log = side_file_open(store, "-wal", O_RDONLY);
    enum log_owner owner = stamp_find_owner(store, log);

    descriptor_close(&log);
    return owner;
}

enum leftovers {
    LEFT_NOTHING,
    LEFT_INDEX,     /* in use with another log */
    LEFT_EMPTY_LOG, /* in use with another database, and so are the index and the lock */
    LEFT_LOG,       /* the same, or not in use; it holds data */
};

static enum leftovers find_leftovers(const struct store *store)
{
    int64_t ours = byte_for(store->file.st_ino), index = byte_for(side_file_inode(store, "-shm"));
    bool index_was_used = bytes_find_lock(store->folder_fd, index, 1) >= 0;
    int log = side_file_open(store, "-wal", O_RDONLY);

    if (log < 0 && errno != ENOENT)
        return LEFT_NOTHING;
    bool used = bytes_find_lock(log, 0, 0) >= 0;
    bool used_with_another =
        bytes_find_lock(log, 0, ours) >= 0 || bytes_find_lock(log, ours + 1, 0) >= 0;
    enum log_owner owner = stamp_find_owner(store, log);

    descriptor_close(&log);
    if (owner == LOG_FOREIGN)
        return LEFT_LOG;
    if (owner != LOG_OURS && (used_with_another || (used && !stamp_logged_page_size(store))))
        return owner == LOG_EMPTY ? LEFT_EMPTY_LOG : LEFT_LOG;
    return !used && index_was_used && bytes_find_lock(store->folder_fd, index, 1) >= 0
               ? LEFT_INDEX
               : LEFT_NOTHING;
}

/* The log goes last: until then, whoever else opens the database waits for the folder's lock. */
static bool clear(const struct store *store, enum leftovers leftovers)
{
    if (leftovers == LEFT_NOTHING)
        return true;
    if (!side_file_remove(store, "-shm"))
        return false;
    if (leftovers == LEFT_INDEX)
        return true;
    side_file_remove(store, "-lock");
    if (leftovers == LEFT_EMPTY_LOG)
        return side_file_remove(store, "-wal");

    struct file_name log = file_name_with(store->path, "-wal");
    char *aside = xasprintf("%s.stale-%ju", log.text, (uintmax_t)side_file_inode(store, "-wal"));
    bool is_aside = rename(log.text, aside) == 0;

    if (is_aside)
        reporter_warn(
            store_reporter,
            "%s was replaced: the log of the earlier file is not applied, and is kept as %s",
            store->path, aside);
    free(aside);
    return is_aside;
}

static int clear_leftovers(struct store *store, struct error *err)
{
    static atomic_bool has_warned;
    enum leftovers leftovers = find_leftovers(store);

    if (leftovers == LEFT_NOTHING)
        return 0;
    /* Looks again: the side files may be new by now, or our own file may be the old one. */
    bool is_clear = folder_lock(store) && (leftovers = find_leftovers(store), !has_moved(store)) &&
                    clear(store, leftovers);
    int rc = is_clear ? 0
                      : error_errno(err,
                                    "%s: its -wal or -shm file is left from another database, "
                                    "and cannot be moved away",
                                    store->path);

    folder_unlock(store);
    if (is_clear || store->writable || leftovers == LEFT_INDEX)
        return rc;
    if (!atomic_exchange(&has_warned, true))
        reporter_warn(store_reporter, "%s; reading the file alone", err->message);
    return 1;
}

/*
 * Gives a connection that has the file to itself until it is closed, or NULL if the file is in use:
 * every connection with a log holds a shared lock on it. It reads nothing, so it opens no log.
 */
static sqlite3 *hold_idle_file(const struct store *store)
{
    sqlite3_file *file = NULL;
    sqlite3 *db = NULL;

    if (sqlite3_open_v2(store->path, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
        sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file) == SQLITE_OK &&
        file->pMethods->xLock(file, SQLITE_LOCK_SHARED) == SQLITE_OK &&
        file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE) == SQLITE_OK)
        return db;
    sqlite3_close(db);
    return NULL;
}

bool store_is_in_use(const char *path)
{
    int fd = open(file_name_with(path, "-shm").text, O_RDONLY | O_CLOEXEC);
    bool in_use = bytes_find_lock(fd, CONNECTED_BYTE, 1) >= 0;

    descriptor_close(&fd);
    return in_use;
}

/* The file must be idle first: closing the index would drop this process's own locks on it. */
static bool index_serves_another(const struct store *store)
{
    sqlite3 *holder = hold_idle_file(store);
    bool is_used = holder && store_is_in_use(store->path);

    sqlite3_close(holder);
    return is_used;
}

/*
 * Other programs neither stamp nor claim a log, but one that uses the index and not this file has
 * the earlier file open. That is too weak a sign to move a log on: a dying process shows it for a
 * moment, and so does one that has dropped its lock by mistake.
 */
static int check_other_programs(const struct store *store, struct error *err)
{
    ino_t index = side_file_inode(store, "-shm");

    if (!index || bytes_find_lock(store->folder_fd, byte_for(index), 1) >= 0)
        return 0;
    enum log_owner owner = files_log_owner(store);
    if (owner == LOG_OURS || (owner == LOG_EMPTY && !store->writable))
        return 0;
    for (int waited_ms = 0; index_serves_another(store); waited_ms += 10) {
        if (waited_ms >= EXIT_WAIT_MS)
            return error_set(err, ERROR_BUSY,
                             "%s: another program seems to use its log for an earlier file of that "
                             "name; stop the program and, if the file was replaced, remove %s-wal "
                             "and -shm",
                             store->path, store->path);
        clock_sleep_ns(10 * NS_PER_MS);
    }
    return 0;
}

static bool remove_idle_log(const struct store *store)
{
    sqlite3 *holder = hold_idle_file(store);
    bool is_removed = holder && side_file_remove(store, "-shm");
    struct stat log;

    /* The index can be made again, and so can a log that holds nothing. */
    if (is_removed && lstat(file_name_with(store->path, "-wal").text, &log) == 0 && !log.st_size)
        side_file_remove(store, "-wal");
    sqlite3_close(holder);
    return is_removed;
}

/* A reader leaves side files of its own, with the mode that the database had then. */
static int make_writable(const struct store *store, const char *suffix, struct error *err)
{
    struct file_name name = file_name_with(store->path, suffix);

    if (eaccess(name.text, W_OK) == 0 || errno != EACCES ||
        fchmodat(AT_FDCWD, name.text, store->file.st_mode & 0666, AT_SYMLINK_NOFOLLOW) == 0 ||
        (remove_idle_log(store) && !side_file_inode(store, suffix)))
        return 0;
    return error_set(err, ERROR_FAILED,
                     "%s: cannot write: %s is another user's, and read-only; " CHOWN_REMEDY,
                     store->path, name.text, store->path);
}

int files_settle(struct store *store, struct error *err)
{
    store->folder_fd = folder_open(store->path);
    store->file_fd = open(store->path, O_PATH | O_CLOEXEC);
    if (store->file_fd < 0 || fstat(store->file_fd, &store->file) < 0)
        return error_errno(err, "%s", store->path);
    int rc = clear_leftovers(store, err);

    if (has_moved(store))
        return error_set(err, ERROR_BUSY, "%s was replaced while it was being opened", store->path);
    if (rc == 0)
        rc = check_other_programs(store, err);
    if (rc != 0 || !store->writable)
        return rc;
    return make_writable(store, "-wal", err) < 0 ? -1 : make_writable(store, "-shm", err);
}

void files_claim(struct store *store)
{
    sqlite3_file *log = NULL;

    if (store->log_fd >= 0 || !store->path || store->frozen ||
        sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log) != SQLITE_OK ||
        !log || !log->pMethods)
        return;
    store->log_fd = side_file_open(store, "-wal", O_RDONLY);
    store->index_inode = side_file_inode(store, "-shm");
    /* Then those two may be the new file's already. */
    if (has_moved(store))
        descriptor_close(&store->log_fd);
    if (bytes_lock(store->log_fd, F_RDLCK, byte_for(store->file.st_ino), 1) && store->index_inode)
        bytes_lock(store->folder_fd, F_RDLCK, byte_for(store->index_inode), 1);
}

void files_close(struct store *store)
{
    descriptor_close(&store->folder_fd);
    descriptor_close(&store->log_fd);
    descriptor_close(&store->file_fd);
}

char *files_current_name(const struct store *store)
{
    char link[32];

    snprintf(link, sizeof link, "/proc/self/fd/%d", store->file_fd);
    char *name = realpath(link, NULL);
    if (name && file_is_same(name, link))
        return name;
    free(name);
    return NULL;
}

static int lose(struct store *store, const char *suffix, const char *fate, struct error *err)
{
    error_format(err, ERROR_FAILED, "%s%s was %s while in use", store->path, suffix, fate);
    return store_halt(store, HALT_FILES_LOST, err);
}

/* inode is 0 for a file that is not in use yet. */
static int check_name(struct store *store, const char *suffix, ino_t inode, struct error *err)
{
    struct stat status;

    if (!inode)
        return 0;
    if (stat(file_name_with(store->path, suffix).text, &status) == 0)
        return status.st_ino == inode && (*suffix || status.st_dev == store->file.st_dev)
                   ? 0
                   : lose(store, suffix, "replaced", err);
    return errno == ENOENT || errno == ENOTDIR ? lose(store, suffix, "removed or moved", err) : 0;
}

static ino_t inode_of(int fd)
{
    struct stat status;

    return fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : 0;
}

int store_check_files(struct store *store, struct error *err)
{
    if (store->halt != HALT_NONE) {
        *err = store->halt_error;
        return -1;
    }
    if (!store->path)
        return 0;
    if (check_name(store, "", store->file.st_ino, err) < 0 ||
        check_name(store, "-wal", inode_of(store->log_fd), err) < 0 ||
        check_name(store, "-shm", store->index_inode, err) < 0 ||
        check_name(store, "-lock", inode_of(store->lock_fd), err) < 0)
        return -1;
    if (store->log_fd < 0)
        return 0;
    enum log_owner owner = stamp_find_owner(store, store->log_fd);
    if (owner == LOG_FOREIGN || !stamp_logged_page_size(store))
        return lose(store, "", "overwritten", err);
    /* Only the lock's holder can be sure that no writer is emptying it. */
    if (owner == LOG_EMPTY && store->has_turn && store->wal_index &&
        store->wal_index[INDEX_FRAMES] > store->wal_index[INDEX_FRAMES_COPIED])
        return lose(store, "-wal", "overwritten", err);
    return 0;
}

uint64_t store_files_signature(const char *path)
{
    struct stat file = {0}, index = {0};

    stat(path, &file);
    stat(file_name_with(path, "-shm").text, &index);
    uint64_t facts[] = {file.st_dev, file.st_ino, (uint64_t)file.st_mtim.tv_sec,
                        (uint64_t)file.st_mtim.tv_nsec, index.st_ino};
    return hash_bytes(0, facts, sizeof facts);
}

/* Through descriptors, and only for a file that this call makes, so no link can mislead it. */
void files_create_for_folder_owner(const char *path)
{
    struct file_name copy = file_name_with(path, "");
    int folder = geteuid() == 0 ? folder_open(path) : -1, file = -1;
    struct stat status;

    if (folder >= 0 && fstat(folder, &status) == 0 && status.st_uid != 0)
        file = openat(folder, basename(copy.text), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file >= 0 && fchown(file, status.st_uid, (gid_t)-1) < 0)
        reporter_warn(store_reporter, "%s stays root's: it cannot be given to its folder's owner",
                      path);
    descriptor_close(&file);
    descriptor_close(&folder);
}

struct store_litter store_litter_add(const char *path)
{
    struct store_litter litter;

    for (size_t i = 0; i < STORE_FILE_COUNT; i++)
        litter.paths[i] = litter_add(file_name_with(path, store_file_suffixes[i]).text);
    return litter;
}

void store_litter_remove(const struct store_litter *litter)
{
    for (size_t i = 0; i < STORE_FILE_COUNT; i++)
        litter_remove(litter->paths[i]);
}
