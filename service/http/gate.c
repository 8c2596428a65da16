/* A bound on how many requests do one kind of work at once. */
#include <time.h>

#include "common/number/number.h"
#include "service/http/internal.h"

enum {
    WAITS_PER_SECOND = 5
};

void gate_init(struct gate *gate, int size, const char *work)
{
    sem_init(&gate->places, 0, (unsigned)size);
    gate->size = size;
    gate->work = work;
}

static bool wait_a_little(struct gate *gate)
{
    int64_t until_ns = clock_monotonic_ns() + NS_PER_S / WAITS_PER_SECOND;
    struct timespec until = {.tv_sec = (time_t)(until_ns / NS_PER_S),
                             .tv_nsec = (long)(until_ns % NS_PER_S)};

    return sem_clockwait(&gate->places, CLOCK_MONOTONIC, &until) == 0;
}

int gate_enter(struct gate *gate, struct request *request, int seconds, struct error *err)
{
    if (sem_trywait(&gate->places) == 0)
        return 0;
    /* Those that wait are never cut off, so they must leave room for others to connect. */
    if (clients_overflow(request->server->clients))
        seconds = 0;
    for (int waits = 0; waits < seconds * WAITS_PER_SECOND; waits++) {
        if (wait_a_little(gate))
            return 0;
        if (request_check_wanted(request, err) < 0)
            return -1;
    }
    return error_set(err, ERROR_BUSY, "the service is at its limit of %d %s; try again shortly",
                     gate->size, gate->work);
}

void gate_leave(struct gate *gate)
{
    sem_post(&gate->places);
}
