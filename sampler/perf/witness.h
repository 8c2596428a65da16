/*
 * The kernel takes the events off a program that gains privileges as it starts, and from then on
 * they read as those of a sleeping task do. A witness tells the two apart: it counts the command's
 * page faults, of which every program has one at its first instruction.
 */
#ifndef PMUDB_SAMPLER_PERF_WITNESS_H
#define PMUDB_SAMPLER_PERF_WITNESS_H

#include "sampler/perf/ring.h"

/* Zeroed, it watches nothing. */
struct witness {
    int fd;
    struct ring ring; /* never read; without one, poll always reports a hang-up */
    bool lost;
};

/* pid is yet to call exec. If the kernel refuses, the witness watches nothing. */
void witness_open(struct witness *witness, pid_t pid);
/* Whether the command's events ended before its first instruction. */
bool witness_saw_loss(struct witness *witness);
void witness_close(struct witness *witness);

#endif
