/* The process that parses ELF files, with nothing to lose and no right to do anything else. */
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/io/io.h"
#include "sampler/host/host.h"
#include "sampler/symbols/internal.h"

enum {
    NOBODY = 65534
};
#define MEMORY_BYTES (UINT64_C(4) << 30)

static void set_limit(int resource, rlim_t value)
{
    setrlimit(resource, &(struct rlimit){value, value});
}

static void drop_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    char *status = sysroot_read("/proc/self/status");
    const char *used = status ? strstr(status, "VmData:") : NULL;

    /* Over what it has now, which under a sanitizer is terabytes. */
    if (used)
        set_limit(RLIMIT_DATA, strtoull(used + strlen("VmData:"), NULL, 10) * 1024 + MEMORY_BYTES);
    free(status);
    /* A container may have no other user, and then only the capabilities can go. */
    if (geteuid() == 0 && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0)
        (void)!setuid(NOBODY);
    if (syscall(SYS_capset, &header, none) < 0)
        _exit(EXIT_FAILURE);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "pmudb-symbols");
    set_limit(RLIMIT_FSIZE, 0);
    set_limit(RLIMIT_NPROC, 0);
}

/* *fd is the file that came with it, or -1. */
static bool receive(struct request *request, uint64_t *offsets, int *fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec part = {request, sizeof(*request)};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};

    if (recvmsg(STDIN_FILENO, &message, MSG_WAITALL) != sizeof(*request) ||
        request->slot >= WORKER_SLOTS || request->count > REQUEST_MAX_OFFSETS)
        return false;

    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    size_t size = request->count * sizeof(*offsets);

    *fd = -1;
    if (rights)
        memcpy(fd, CMSG_DATA(rights), sizeof(*fd));
    return !size || recv(STDIN_FILENO, offsets, size, MSG_WAITALL) == (ssize_t)size;
}

static void describe(struct image *image, const uint64_t *offsets, size_t count, struct buffer *out)
{
    struct site_name names[SITE_MAX_NAMES];
    struct site site = {.names = names};
    struct arena arena = {0};

    for (size_t i = 0; i < count; i++) {
        image_describe(image, offsets[i], &arena, &site);
        site_encode(&site, out);
    }
    arena_free(&arena);
}

static void answer(struct image **image, const struct request *request, const uint64_t *offsets,
                   int fd, struct buffer *out)
{
    struct debug_hints hints;

    if (request->kind == REQUEST_OPEN || request->kind == REQUEST_CLOSE) {
        image_close(*image);
        *image = request->kind == REQUEST_OPEN ? image_open(fd, &hints) : NULL;
        if (*image)
            buffer_add(out, &hints, sizeof(hints));
    } else if (!*image) {
        _exit(EXIT_FAILURE);
    } else if (request->kind == REQUEST_DEBUG) {
        buffer_add_text(out, image_offer_debug(*image, fd) ? "y" : "");
    } else if (request->kind == REQUEST_DESCRIBE) {
        describe(*image, offsets, request->count, out);
    } else {
        image_load(*image, request->kind == REQUEST_LOAD);
    }
}

_Noreturn void symbol_worker_run(void)
{
    struct image *images[WORKER_SLOTS] = {0};
    uint64_t offsets[REQUEST_MAX_OFFSETS] = {0};
    struct buffer out = {0};
    struct request request;
    uint32_t size = 0;
    int fd;

    drop_privileges();
    while (receive(&request, offsets, &fd)) {
        buffer_truncate(&out, 0);
        buffer_add(&out, &size, sizeof(size));
        answer(&images[request.slot], &request, offsets, fd, &out);
        size = (uint32_t)(out.length - sizeof(size));
        memcpy(out.data, &size, sizeof(size));
        if (file_write_all(STDIN_FILENO, out.data, out.length) < 0)
            break;
    }
    _exit(EXIT_SUCCESS);
}
