/*
 * Lets another process end a live capture's tick. The socket is abstract, so nothing is left
 * behind. Its name, which anyone can list, is half of the capture's uid. A request must give the
 * whole uid, which takes the right to read the database.
 */
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "sampler/record/internal.h"

enum {
    NAMED_UID_LENGTH = 16,
    ANSWER_WAIT_MS = 2000,
};

static socklen_t address_of(const char *uid, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "pmudb-%.*s",
                          NAMED_UID_LENGTH, uid);

    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static int open_bound(const struct sockaddr_un *address, socklen_t size)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || bind(fd, (const struct sockaddr *)address, size) == 0)
        return fd;
    close(fd);
    return -1;
}

int tick_requests_open(const char *uid)
{
    struct sockaddr_un address;
    socklen_t size = address_of(uid, &address);

    return open_bound(&address, size);
}

bool tick_request_take(int fd, const char *uid, struct tick_request *request)
{
    char given[RECORDING_UID_SIZE] = "";

    request->size = sizeof(request->from);
    return recvfrom(fd, given, sizeof(given) - 1, 0, (struct sockaddr *)&request->from,
                    &request->size) > 0 &&
           strcmp(given, uid) == 0;
}

void tick_request_answer(int fd, const struct tick_request *request, int64_t t_ns)
{
    sendto(fd, &t_ns, sizeof(t_ns), MSG_NOSIGNAL, (const struct sockaddr *)&request->from,
           request->size);
}

bool recording_end_tick(const char *uid, int64_t *t_ns)
{
    /* With no path, the kernel picks a name for the answer to come to. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct pollfd answer = {.fd = open_bound(&address, sizeof(sa_family_t)), .events = POLLIN};

    if (answer.fd < 0)
        return false;
    socklen_t size = address_of(uid, &address);
    bool ended = connect(answer.fd, (struct sockaddr *)&address, size) == 0 &&
                 send(answer.fd, uid, strlen(uid), MSG_NOSIGNAL) > 0 &&
                 poll(&answer, 1, ANSWER_WAIT_MS) > 0 &&
                 recv(answer.fd, t_ns, sizeof(*t_ns), 0) == sizeof(*t_ns);

    close(answer.fd);
    return ended;
}
