/*
 * Locks on single bytes of DATABASE-lock. They belong to the open file description, so they work
 * between threads as well as processes, and the kernel drops them when their holder dies.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io/io.h"
#include "schema/internal.h"

enum {
    TURNSTILE_BYTE,
    WRITER_BYTE,
    FIRST_CAPTURE_BYTE
};

static int open_lock_file(const struct store *store, int flags)
{
    return open(file_name_with(store->path, "-lock").text, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* Whoever may use the database may use its lock, even if root came first. Best effort. */
static bool copy_ownership(const struct store *store, int fd)
{
    struct stat database;

    return stat(store->path, &database) == 0 && fchmod(fd, database.st_mode & 0666) == 0 &&
           fchown(fd, geteuid() == 0 ? database.st_uid : (uid_t)-1, database.st_gid) == 0;
}

static int open_for_locking(struct store *store, struct error *err)
{
    if (store->lock_fd >= 0)
        return 0;
    store->lock_fd = open_lock_file(store, O_RDWR | O_CREAT | O_EXCL);
    if (store->lock_fd >= 0)
        copy_ownership(store, store->lock_fd);
    else if (errno == EEXIST)
        store->lock_fd = open_lock_file(store, O_RDWR);
    return store->lock_fd < 0 ? error_errno(err, "cannot write %s-lock", store->path) : 0;
}

static int set_lock(int fd, int command, short type, int64_t byte)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    int rc;

    do
        rc = fcntl(fd, command, &lock);
    while (rc < 0 && errno == EINTR);
    return rc;
}

int lock_writers(struct store *store, struct error *err)
{
    if (!store->path)
        return 0;
    if (open_for_locking(store, err) < 0)
        return -1;
    /* The next writer waits holding the turnstile, so a busy one cannot take the lock back. */
    int rc = set_lock(store->lock_fd, F_OFD_SETLKW, F_WRLCK, TURNSTILE_BYTE);
    if (rc == 0)
        rc = set_lock(store->lock_fd, F_OFD_SETLKW, F_WRLCK, WRITER_BYTE);
    if (rc < 0)
        error_errno(err, "cannot lock %s-lock", store->path);
    set_lock(store->lock_fd, F_OFD_SETLK, F_UNLCK, TURNSTILE_BYTE);
    return rc;
}

void unlock_writers(struct store *store)
{
    if (store->lock_fd >= 0)
        set_lock(store->lock_fd, F_OFD_SETLK, F_UNLCK, WRITER_BYTE);
}

int store_hold_capture(struct store *store, int64_t capture, struct error *err)
{
    if (!store->path)
        return 0;
    if (open_for_locking(store, err) < 0)
        return -1;
    if (set_lock(store->lock_fd, F_OFD_SETLK, F_WRLCK, FIRST_CAPTURE_BYTE + capture) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return error_set(err, ERROR_BUSY, "capture %lld is being written by another process",
                         (long long)capture);
    return error_errno(err, "cannot lock %s-lock", store->path);
}

void store_release_capture(struct store *store, int64_t capture)
{
    if (store->lock_fd >= 0)
        set_lock(store->lock_fd, F_OFD_SETLK, F_UNLCK, FIRST_CAPTURE_BYTE + capture);
}

bool store_capture_is_held(struct store *store, int64_t capture)
{
    struct flock lock = {.l_type = F_WRLCK,
                         .l_whence = SEEK_SET,
                         .l_start = FIRST_CAPTURE_BYTE + capture,
                         .l_len = 1};

    if (!store->path)
        return true;
    if (store->probe_fd < 0)
        store->probe_fd = open_lock_file(store, O_RDONLY);
    if (store->probe_fd < 0)
        return errno != ENOENT;
    return fcntl(store->probe_fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

void locks_close(struct store *store)
{
    /* Unlock first: a child between fork and exec shares the description and would keep them. */
    struct flock all = {.l_type = F_UNLCK, .l_whence = SEEK_SET};

    if (store->lock_fd >= 0) {
        fcntl(store->lock_fd, F_OFD_SETLK, &all);
        close(store->lock_fd);
    }
    if (store->probe_fd >= 0)
        close(store->probe_fd);
}
