/* Whole files, their names and locks, and scratch files. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/io/io.h"

enum {
    FIRST_READ = 4096
};

static int read_to_end(int fd, const char *path, size_t limit, struct buffer *out,
                       struct error *err)
{
    for (;;) {
        size_t room = out->length > FIRST_READ ? out->length : FIRST_READ;

        if (room > limit - out->length)
            room = limit - out->length + 1;
        ssize_t got = read(fd, buffer_reserve(out, room), room);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return error_errno(err, "%s", path);
        if (got > 0)
            buffer_advance(out, (size_t)got);
        if (out->length > limit)
            return error_set(err, ERROR_LIMIT, "%s: larger than the limit of %zu bytes", path,
                             limit);
    }
}

int file_read(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    buffer_truncate(out, 0);
    if (fd < 0)
        return error_errno(err, "%s", path);
    int rc = read_to_end(fd, path, limit, out, err);
    int cause = errno;
    close(fd);
    errno = cause;
    return rc;
}

int file_write_all(int fd, const void *bytes, size_t size)
{
    const char *rest = bytes;

    while (size) {
        ssize_t written = write(fd, rest, size);

        if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0) {
            rest += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

int file_write(const char *path, const void *bytes, size_t size, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    if (fd < 0)
        return error_errno(err, "cannot write %s", path);
    int rc = file_write_all(fd, bytes, size) < 0 ? error_errno(err, "cannot write %s", path) : 0;
    if (close(fd) < 0 && rc == 0)
        rc = error_errno(err, "cannot write %s", path);
    return rc;
}

int folder_make(const char *folder, struct error *err)
{
    char *path = xasprintf("%s/", folder);
    int result = 0;

    for (char *slash = path; result == 0 && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) < 0 && errno != EEXIST)
            result = error_errno(err, "cannot create %s", path);
        *slash = '/';
    }
    free(path);
    return result;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');

    return (char *)(slash ? slash + 1 : path);
}

void descriptor_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool bytes_lock(int fd, short type, int64_t first, int64_t count)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};

    return fd >= 0 && fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

int64_t bytes_find_lock(int fd, int64_t first, int64_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = count};

    if (fd < 0 || fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return -1;
    return lock.l_start > first ? lock.l_start : first;
}

struct file_name file_name_with(const char *path, const char *suffix)
{
    struct file_name name;

    snprintf(name.text, sizeof name.text, "%s%s", path, suffix);
    return name;
}

const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : P_tmpdir;
}

int scratch_open(const char *beside, struct error *err)
{
    struct file_name name = beside ? file_name_with(beside, "-scratch-XXXXXX")
                                   : file_name_with(scratch_folder(), "/pmudb-scratch-XXXXXX");
    int fd = mkostemp(name.text, O_CLOEXEC);

    if (fd < 0)
        return error_errno(err, "cannot create the temporary file %s", name.text);
    unlink(name.text);
    return fd;
}

static bool has_room(int fd, size_t size)
{
    const uint64_t most_spared = 64 << 20; /* or a quarter of a small disk */
    struct statvfs disk;

    if (fstatvfs(fd, &disk) < 0 || disk.f_blocks == 0)
        return true;
    uint64_t quarter = (uint64_t)disk.f_blocks * disk.f_frsize / 4;
    uint64_t spared = quarter < most_spared ? quarter : most_spared;
    return (uint64_t)disk.f_bavail * disk.f_frsize >= spared + size;
}

int scratch_append(int *fd, const struct buffer *bytes, struct error *err)
{
    if (*fd < 0 && (*fd = scratch_open(NULL, err)) < 0)
        return -1;
    if (!has_room(*fd, bytes->length))
        return error_set(err, ERROR_BUSY, "%s is too full for a temporary file; set TMPDIR",
                         scratch_folder());
    if (file_write_all(*fd, bytes->data, bytes->length) < 0)
        return error_errno(err, "cannot write a temporary file in %s", scratch_folder());
    return 0;
}
