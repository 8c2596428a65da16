/* A bound on how many requests do one kind of work at once. */
#include <time.h>

#include "common/number/number.h"
#include "service/http/internal.h"

enum {
    WAITS_PER_SECOND = 5
};

void gate_init(struct gate *gate, int size, const char *work)
{
    pthread_condattr_t steady; /* so that setting the clock prolongs no wait */

    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&gate->left, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&gate->mutex, NULL);
    gate->taken = 0;
    gate->size = size;
    gate->work = work;
}

static bool take_place(struct gate *gate, int64_t until_ns)
{
    struct timespec until = {.tv_sec = (time_t)(until_ns / NS_PER_S),
                             .tv_nsec = (long)(until_ns % NS_PER_S)};

    pthread_mutex_lock(&gate->mutex);
    while (gate->taken == gate->size &&
           pthread_cond_timedwait(&gate->left, &gate->mutex, &until) == 0)
        continue;
    bool has_room = gate->taken < gate->size;
    gate->taken += has_room;
    pthread_mutex_unlock(&gate->mutex);
    return has_room;
}

int gate_enter(struct gate *gate, struct request *request, int seconds, struct error *err)
{
    if (take_place(gate, 0))
        return 0;
    /* Those that wait are never cut off, so they must leave room for others to connect. */
    if (clients_overflow(request->server->clients))
        seconds = 0;
    for (int waits = 0; waits < seconds * WAITS_PER_SECOND; waits++) {
        if (take_place(gate, clock_monotonic_ns() + NS_PER_S / WAITS_PER_SECOND))
            return 0;
        if (request_check_wanted(request, err) < 0)
            return -1;
    }
    return error_set(err, ERROR_BUSY, "the service is at its limit of %d %s; try again shortly",
                     gate->size, gate->work);
}

void gate_leave(struct gate *gate)
{
    pthread_mutex_lock(&gate->mutex);
    gate->taken--;
    pthread_cond_signal(&gate->left);
    pthread_mutex_unlock(&gate->mutex);
}
