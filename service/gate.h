/* A bound on how many requests do one kind of work at once. */
#ifndef PMUDB_SERVICE_GATE_H
#define PMUDB_SERVICE_GATE_H

#include <semaphore.h>

#include "common/error.h"

struct gate {
    sem_t places;
    int size;
    const char *work; /* in the plural, for the refusal */
};

void gate_init(struct gate *gate, int size, const char *work);
/* Waits up to seconds for a place, then fails with ERROR_BUSY. */
int gate_enter(struct gate *gate, int seconds, struct error *err);
void gate_leave(struct gate *gate);

#endif
