/* The locks in DATABASE-lock: whose turn it is to write, and which captures have a live writer. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "schema/internal.h"

/* The kernel names no holder for these locks, so the writer also locks a byte that spells it. */
#define FIRST_HOLDER_BYTE (INT64_C(1) << 62)

enum {
    PID_BITS = 22, /* above them is the inode number of the pid's namespace */
    PROC_FILE_BYTES = 1 << 22,
};

/* Whoever may use the database may use its lock, even if root came first. Best effort. */
static bool copy_ownership(const struct store *store, int fd)
{
    const struct stat *database = &store->file;

    return fchmod(fd, database->st_mode & 0666) == 0 &&
           fchown(fd, geteuid() == 0 ? database->st_uid : (uid_t)-1, database->st_gid) == 0;
}

static int open_or_create(const struct store *store)
{
    int fd = side_file_open(store, "-lock", O_RDWR | O_CREAT | O_EXCL);

    if (fd >= 0)
        copy_ownership(store, fd);
    else if (errno == EEXIST)
        fd = side_file_open(store, "-lock", O_RDWR);
    return fd;
}

/* The file holds nothing, so another user's may go if it is idle, or if the database is new. */
static int replace_other_users(const struct store *store)
{
    int fd = folder_lock(store) ? open_or_create(store) : -1;
    int theirs = fd < 0 && errno == EACCES ? side_file_open(store, "-lock", O_RDONLY) : -1;

    if (fd < 0 && (theirs >= 0 ? bytes_lock(theirs, F_RDLCK, 0, 0) : store->file.st_size == 0) &&
        unlink(file_name_with(store->path, "-lock").text) == 0)
        fd = open_or_create(store);
    descriptor_close(&theirs);
    folder_unlock(store);
    return fd;
}

int locks_open(struct store *store, struct error *err)
{
    if (store->lock_fd < 0)
        store->lock_fd = open_or_create(store);
    if (store->lock_fd >= 0)
        return 0;
    if (errno != EACCES || access(file_name_with(store->path, "-lock").text, F_OK) < 0)
        return error_errno(err, "cannot write %s-lock", store->path);
    store->lock_fd = replace_other_users(store);
    if (store->lock_fd >= 0)
        return 0;
    return error_set(err, ERROR_FAILED,
                     "cannot write %s-lock: it is read-only for this user, and cannot be "
                     "replaced; " CHOWN_REMEDY,
                     store->path, store->path);
}

static int64_t pid_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/pid", &status) == 0 ? (uint32_t)status.st_ino : 0;
}

bool lock_writer_byte(struct store *store)
{
    if (!store->holder_byte)
        store->holder_byte = FIRST_HOLDER_BYTE + (pid_namespace() << PID_BITS | getpid());
    if (!bytes_lock(store->lock_fd, F_WRLCK, WRITER_BYTE, 1))
        return false;
    bytes_lock(store->lock_fd, F_WRLCK, store->holder_byte, 1);
    return true;
}

void unlock_writer_byte(struct store *store)
{
    bytes_lock(store->lock_fd, F_UNLCK, store->holder_byte, 1);
    bytes_lock(store->lock_fd, F_UNLCK, WRITER_BYTE, 1);
}

static bool read_proc(int pid, const char *name, struct buffer *text)
{
    struct error ignored;
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return file_read(path, PROC_FILE_BYTES, text, &ignored) == 0 && text->length > 0;
}

static void describe_process(struct lock_holder *holder)
{
    struct buffer text = {0};

    if (read_proc(holder->pid, "cmdline", &text)) {
        const char *program = path_base(text.data);

        for (size_t i = 0; i + 1 < text.length; i++)
            text.data[i] = (char)(text.data[i] ? text.data[i] : ' ');
        snprintf(holder->command, sizeof holder->command, "%s", program);
    }
    const char *state = read_proc(holder->pid, "stat", &text) ? strrchr(text.data, ')') : NULL;
    holder->is_stopped = state && text_starts_with_nocase(state, ") T");
    buffer_free(&text);
}

static bool open_probe(struct store *store)
{
    if (store->probe_fd < 0)
        store->probe_fd = side_file_open(store, "-lock", O_RDONLY);
    return store->probe_fd >= 0;
}

bool store_lock_holder(struct store *store, struct lock_holder *holder)
{
    *holder = (struct lock_holder){0};
    if (!store->path || !open_probe(store) || bytes_find_lock(store->probe_fd, WRITER_BYTE, 1) < 0)
        return false;
    int64_t name = bytes_find_lock(store->probe_fd, FIRST_HOLDER_BYTE, 0) - FIRST_HOLDER_BYTE;
    if (name > 0 && name >> PID_BITS == pid_namespace()) {
        holder->pid = (int)(name & ((1 << PID_BITS) - 1));
        describe_process(holder);
    }
    return true;
}

int store_hold_capture(struct store *store, int64_t capture, struct error *err)
{
    if (!store->path)
        return 0;
    if (locks_open(store, err) < 0)
        return -1;
    if (bytes_lock(store->lock_fd, F_WRLCK, FIRST_CAPTURE_BYTE + capture, 1))
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return error_set(err, ERROR_BUSY, "capture %lld is being written by another process",
                         (long long)capture);
    return error_errno(err, "cannot lock %s-lock", store->path);
}

void store_release_capture(struct store *store, int64_t capture)
{
    bytes_lock(store->lock_fd, F_UNLCK, FIRST_CAPTURE_BYTE + capture, 1);
}

bool store_capture_is_held(struct store *store, int64_t capture)
{
    if (!store->path)
        return true;
    if (!open_probe(store))
        return errno != ENOENT;
    return bytes_find_lock(store->probe_fd, FIRST_CAPTURE_BYTE + capture, 1) >= 0;
}

int64_t locks_find_held_capture(const struct store *store)
{
    int64_t byte =
        bytes_find_lock(store->lock_fd, FIRST_CAPTURE_BYTE, FIRST_HOLDER_BYTE - FIRST_CAPTURE_BYTE);

    return byte < 0 ? 0 : byte - FIRST_CAPTURE_BYTE;
}

void locks_close(struct store *store)
{
    /* Unlock first: a child between fork and exec shares the description and would keep them. */
    bytes_lock(store->lock_fd, F_UNLCK, 0, 0);
    descriptor_close(&store->lock_fd);
    descriptor_close(&store->probe_fd);
}
