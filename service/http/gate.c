/* A bound on how many requests do one kind of work at once. */
#include <time.h>

#include "service/http/http.h"

void gate_init(struct gate *gate, int size, const char *work)
{
    sem_init(&gate->places, 0, (unsigned)size);
    gate->size = size;
    gate->work = work;
}

int gate_enter(struct gate *gate, int seconds, struct error *err)
{
    struct timespec deadline;

    if (sem_trywait(&gate->places) == 0)
        return 0;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    if (sem_clockwait(&gate->places, CLOCK_MONOTONIC, &deadline) == 0)
        return 0;
    return error_set(err, ERROR_BUSY, "the service is at its limit of %d %s; try again shortly",
                     gate->size, gate->work);
}

void gate_leave(struct gate *gate)
{
    sem_post(&gate->places);
}
