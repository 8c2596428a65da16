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
    PROC_PATH_SIZE = 64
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

bool file_is_unchanged(int fd, const struct stat *info)
{
    struct stat now;

    return fstat(fd, &now) == 0 && now.st_size == info->st_size &&
           now.st_mtim.tv_sec == info->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == info->st_mtim.tv_nsec;
}
