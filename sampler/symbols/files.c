/* Opens files whose names come from other users' processes. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/io/io.h"
#include "sampler/symbols/symbols.h"

enum {
    PROC_PATH_SIZE = 64,
    HEAD_BYTES = 4096,
};

/* Opening a pipe would wait, and opening a device may act, so the kind is learnt first. */
static int reopen_if_regular(int handle, struct stat *info)
{
    char path[PROC_PATH_SIZE];
    int fd = -1;

    snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
    if (handle >= 0 && fstat(handle, info) == 0 && S_ISREG(info->st_mode))
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    descriptor_close(&handle);
    return fd;
}

int file_open_regular(const char *path, struct stat *info)
{
    return reopen_if_regular(open(path, O_PATH | O_CLOEXEC), info);
}

int file_open_in_root(pid_t pid, const char *path, struct stat *info)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    char root_path[PROC_PATH_SIZE];

    snprintf(root_path, sizeof(root_path), "/proc/%d/root", (int)pid);

    int root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int handle = root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

    /* Before Linux 5.6. Whoever asks still checks that it is the file that was meant. */
    if (root >= 0 && handle < 0 && errno == ENOSYS)
        handle = openat(root, path + 1, O_PATH | O_CLOEXEC | O_NOFOLLOW);
    descriptor_close(&root);
    return reopen_if_regular(handle, info);
}

static uint64_t hash_head(int fd)
{
    char bytes[HEAD_BYTES];
    ssize_t size = pread(fd, bytes, sizeof(bytes), 0);

    return size > 0 ? hash_bytes(0, bytes, (size_t)size) : 0;
}

void binary_note_head(struct binary *binary)
{
    binary->head = hash_head(binary->fd);
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool binary_is_unchanged(const struct binary *binary)
{
    const struct stat *then = &binary->info;
    struct stat now;

    return fstat(binary->fd, &now) == 0 && now.st_size == then->st_size &&
           is_same_time(now.st_mtim, then->st_mtim) &&
           (is_same_time(now.st_ctim, then->st_ctim) || hash_head(binary->fd) == binary->head);
}

bool binary_was_touched(const struct binary *binary)
{
    struct stat now;

    return fstat(binary->fd, &now) == 0 && now.st_nlink > 0 &&
           !is_same_time(now.st_ctim, binary->info.st_ctim);
}
