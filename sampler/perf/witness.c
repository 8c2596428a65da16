/* Tells a command that lost its events at exec from one that sleeps. */
#include <poll.h>
#include <unistd.h>

#include "sampler/host/host.h"
#include "sampler/perf/internal.h"

void witness_open(struct witness *witness, pid_t pid)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .disabled = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
    };

    *witness = (struct witness){.fd = perf_open(&attr, pid, -1, -1, 0)};
    if (witness->fd >= 0 && ring_map(&witness->ring, witness->fd, 0) < 0)
        close(witness->fd);
}

bool witness_saw_loss(struct witness *witness)
{
    struct pollfd watch = {.fd = witness->fd};
    uint64_t faults;
    bool ended;

    if (!witness->ring.control)
        return witness->lost;
    /* Asked before the read, so that the count is final if it has ended. */
    ended = poll(&watch, 1, 0) > 0;
    if (read(witness->fd, &faults, sizeof(faults)) == sizeof(faults) && (ended || faults)) {
        witness->lost = faults == 0;
        witness_close(witness);
    }
    return witness->lost;
}

void witness_close(struct witness *witness)
{
    if (!witness->ring.control)
        return;
    ring_unmap(&witness->ring);
    close(witness->fd);
}
