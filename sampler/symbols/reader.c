/* The recorder's side of the process that parses ELF files. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "sampler/symbols/internal.h"

#define DEBUG_FOLDER "/usr/lib/debug"
/* Past the budget, a file is dropped once it has not been asked about for this long. */
#define IDLE_NS (5 * NS_PER_S)

enum {
    PATIENCE_S = 20,
    FILE_BUDGET_BYTES = 256 << 20,
    MAX_ANSWER_BYTES = REQUEST_MAX_OFFSETS * SITE_MAX_NAMES * 3 * NAME_MAX_BYTES,
};

struct slot {
    uint64_t serial; /* 0 if it is free */
    int64_t used_ns, bytes;
};

struct reader {
    pid_t pid;
    int socket; /* -1 without a worker */
    int failure;
    struct slot slots[WORKER_SLOTS];
    struct buffer answer;
};

struct reader *reader_new(void)
{
    struct reader *reader = xcalloc(1, sizeof(*reader));

    reader->socket = -1;
    return reader;
}

static void stop_worker(struct reader *reader)
{
    if (reader->socket < 0)
        return;
    descriptor_close(&reader->socket);
    kill(reader->pid, SIGKILL);
    UNINTERRUPTED(waitpid(reader->pid, NULL, 0));
    memset(reader->slots, 0, sizeof(reader->slots));
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    stop_worker(reader);
    buffer_free(&reader->answer);
    free(reader);
}

int reader_failure(const struct reader *reader)
{
    return reader->failure;
}

/* It gets no environment, and a process group of its own that Ctrl-C does not reach. */
static int spawn(pid_t *pid, int socket)
{
    char *const argv[] = {"pmudb", SYMBOL_WORKER_COMMAND, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    const char *libraries = getenv("LD_LIBRARY_PATH"); /* but for what it may need to start */
    char *environment[] = {libraries ? xasprintf("LD_LIBRARY_PATH=%s", libraries) : NULL, NULL};
    int failure = posix_spawn(pid, "/proc/self/exe", &files, &attributes, argv, environment);

    free(environment[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool start_worker(struct reader *reader)
{
    struct timeval patience = {.tv_sec = PATIENCE_S};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        reader->failure = errno;
        return false;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));

    int failure = spawn(&reader->pid, ends[1]);

    close(ends[1]);
    if (failure) {
        reader->failure = failure;
        descriptor_close(&ends[0]);
    }
    reader->socket = ends[0];
    return !failure;
}

static bool receive(const struct reader *reader, void *out, size_t size)
{
    for (char *at = out; size > 0;) {
        ssize_t got = UNINTERRUPTED(recv(reader->socket, at, size, 0));

        if (got <= 0)
            return false;
        at += got;
        size -= (size_t)got;
    }
    return true;
}

/* Leaves the answer in the reader. A worker that gives none is ended. */
static bool ask(struct reader *reader, struct request request, const uint64_t *offsets, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = {0};
    struct iovec parts[] = {{&request, sizeof(request)},
                            {(void *)offsets, request.count * sizeof(*offsets)}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    struct cmsghdr rights = {
        .cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    uint32_t size;

    if (fd >= 0) {
        memcpy(control, &rights, sizeof(rights));
        memcpy(control + CMSG_LEN(0), &fd, sizeof(fd));
        message.msg_control = control;
        message.msg_controllen = sizeof(control);
    }
    buffer_truncate(&reader->answer, 0);
    if (UNINTERRUPTED(sendmsg(reader->socket, &message, MSG_NOSIGNAL)) > 0 &&
        receive(reader, &size, sizeof(size)) && size <= MAX_ANSWER_BYTES &&
        receive(reader, buffer_reserve(&reader->answer, size), size)) {
        buffer_advance(&reader->answer, size);
        return true;
    }
    stop_worker(reader);
    return false;
}

static void close_slot(struct reader *reader, uint32_t slot)
{
    reader->slots[slot] = (struct slot){0};
    ask(reader, (struct request){REQUEST_CLOSE, slot, 0}, NULL, -1);
}

/* Gives a free slot, having dropped what is over the budget. */
static uint32_t make_room(struct reader *reader)
{
    for (;;) {
        uint32_t oldest = WORKER_SLOTS, vacant = WORKER_SLOTS;
        int64_t bytes = 0;

        for (uint32_t i = 0; i < WORKER_SLOTS; i++) {
            bytes += reader->slots[i].bytes;
            if (!reader->slots[i].serial)
                vacant = i;
            else if (oldest == WORKER_SLOTS ||
                     reader->slots[i].used_ns < reader->slots[oldest].used_ns)
                oldest = i;
        }
        if (vacant < WORKER_SLOTS &&
            (bytes <= FILE_BUDGET_BYTES ||
             clock_monotonic_ns() - reader->slots[oldest].used_ns < IDLE_NS))
            return vacant;
        close_slot(reader, oldest);
    }
}

/* Tries the path in the process's root, and then in ours. The worker checks the content. */
static bool offer_debug(struct reader *reader, uint32_t slot, const struct binary *binary,
                        char *path)
{
    bool is_taken = false;

    for (int is_ours = 0; !is_taken && is_ours <= 1; is_ours++) {
        struct stat info;
        int fd =
            is_ours ? file_open_regular(path, &info) : file_open_in_root(binary->pid, path, &info);

        is_taken = fd >= 0 && info.st_ino != binary->info.st_ino &&
                   ask(reader, (struct request){REQUEST_DEBUG, slot, 0}, NULL, fd) &&
                   reader->answer.length;
        if (is_taken)
            reader->slots[slot].bytes += info.st_size;
        descriptor_close(&fd);
    }
    free(path);
    return is_taken;
}

/* Where gdb looks, but never on the network. */
static void find_debug(struct reader *reader, uint32_t slot, const struct binary *binary,
                       struct debug_hints *hints)
{
    const char *id = hints->build_id, *link = hints->link, *path = binary->path;
    int folder = (int)(path_base(path) - path);

    hints->build_id[sizeof(hints->build_id) - 1] = hints->link[sizeof(hints->link) - 1] = '\0';
    if (strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")] &&
        offer_debug(reader, slot, binary,
                    xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2)))
        return;
    if (*link && !strchr(link, '/') && *path == '/' &&
        !offer_debug(reader, slot, binary, xasprintf("%.*s%s", folder, path, link)) &&
        !offer_debug(reader, slot, binary, xasprintf("%.*s.debug/%s", folder, path, link)))
        offer_debug(reader, slot, binary, xasprintf(DEBUG_FOLDER "%.*s%s", folder, path, link));
}

static bool load(struct reader *reader, uint32_t slot, struct binary *binary)
{
    bool wants_all = binary->trust == TRUST_ALL;
    struct debug_hints hints;

    if (!ask(reader, (struct request){REQUEST_OPEN, slot, 0}, NULL, binary->fd))
        return false;
    if (reader->answer.length == sizeof(hints)) {
        memcpy(&hints, reader->answer.data, sizeof(hints));
        reader->slots[slot] =
            (struct slot){binary->serial, clock_monotonic_ns(), binary->info.st_size};
        find_debug(reader, slot, binary, &hints);
        if (!ask(reader, (struct request){wants_all ? REQUEST_LOAD : REQUEST_LOAD_SYMBOLS, slot, 0},
                 NULL, -1))
            return false;
        if (binary_is_unchanged(binary))
            return true;
    }
    binary->trust = TRUST_NOTHING;
    close_slot(reader, slot);
    return false;
}

static bool try_to_describe(struct reader *reader, struct binary *binary, const uint64_t *offsets,
                            size_t count, struct arena *arena, struct site *sites)
{
    uint32_t slot = 0;

    while (slot < WORKER_SLOTS && reader->slots[slot].serial != binary->serial)
        slot++;
    if (slot == WORKER_SLOTS && !load(reader, slot = make_room(reader), binary))
        return false;
    reader->slots[slot].used_ns = clock_monotonic_ns();
    if (!ask(reader, (struct request){REQUEST_DESCRIBE, slot, (uint32_t)count}, offsets, -1))
        return false;

    const char *at = buffer_text(&reader->answer), *end = at + reader->answer.length;

    for (size_t i = 0; i < count; i++) {
        if (!site_decode(&at, end, arena, &sites[i])) {
            stop_worker(reader);
            return false;
        }
    }
    return true;
}

/* A file that ends a worker is given less to do by the next one. */
static void describe_some(struct reader *reader, struct binary *binary, const uint64_t *offsets,
                          size_t count, struct arena *arena, struct site *sites)
{
    static struct site_name nameless;

    while (binary->fd >= 0 && binary->trust != TRUST_NOTHING &&
           (reader->socket >= 0 || start_worker(reader))) {
        if (try_to_describe(reader, binary, offsets, count, arena, sites))
            return;
        binary->trust = binary->trust == TRUST_ALL ? TRUST_SYMBOLS : TRUST_NOTHING;
    }
    for (size_t i = 0; i < count; i++)
        sites[i] = (struct site){.start = offsets[i], .name_count = 1, .names = &nameless};
}

void reader_describe(struct reader *reader, struct binary *binary, const uint64_t *offsets,
                     size_t count, struct arena *arena, struct site *sites)
{
    for (size_t at = 0; at < count; at += REQUEST_MAX_OFFSETS)
        describe_some(reader, binary, offsets + at,
                      count - at < REQUEST_MAX_OFFSETS ? count - at : REQUEST_MAX_OFFSETS, arena,
                      sites + at);
}
