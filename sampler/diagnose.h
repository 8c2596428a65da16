/* Turns a failed perf_event_open into its true cause and a remedy. */
#ifndef PMUDB_SAMPLER_DIAGNOSE_H
#define PMUDB_SAMPLER_DIAGNOSE_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "common/error.h"
#include "sampler/host.h"
#include "sampler/privileges.h"

/* The arguments of the call that failed. */
struct perf_attempt {
    const struct perf_event_attr *attr;
    pid_t pid; /* -1 for a whole CPU; for a cgroup, its descriptor */
    int cpu;
    bool cgroup;
    bool in_group; /* it was to join a leader */
};

enum diagnosis_kind {
    DIAGNOSIS_NO_PERF,     /* the kernel was built without perf events */
    DIAGNOSIS_NO_PMU,      /* no hardware counters here */
    DIAGNOSIS_PARANOID,    /* perf_event_paranoid forbids it, and no capability lifts that */
    DIAGNOSIS_SECCOMP,     /* a filter refuses the system call itself */
    DIAGNOSIS_PERMISSION,  /* another user's process, or a security module */
    DIAGNOSIS_DESCRIPTORS, /* out of file descriptors */
    DIAGNOSIS_OFFLINE,     /* the CPU is offline or absent */
    DIAGNOSIS_NO_PROCESS,  /* the process has gone */
    DIAGNOSIS_GROUP,       /* it does not fit in its group */
    DIAGNOSIS_UNSUPPORTED, /* the PMU lacks this event, or this way of counting it */
    DIAGNOSIS_OTHER,
};

#define DIAGNOSIS_TEXT_SIZE 256

/* Both texts are clauses, with no capital and no full stop. The remedy may be empty. */
struct diagnosis {
    enum diagnosis_kind kind;
    char cause[DIAGNOSIS_TEXT_SIZE];
    char remedy[DIAGNOSIS_TEXT_SIZE];
};

/*
 * One errno has many causes, so this reads the process's privileges and may open and close a few
 * trial events. error_number is the errno of the failed call.
 */
void diagnose_open(const struct host *host, const struct perf_attempt *attempt, int error_number,
                   struct diagnosis *diagnosis);

/* The diagnosis of a hardware event on a machine whose kernel lists no core PMU. */
void diagnose_no_pmu(const struct host *host, struct diagnosis *diagnosis);

/* Returns true, with a diagnosis, if the system call itself is absent or filtered. */
bool diagnose_gate(const struct privileges *privileges, struct diagnosis *diagnosis);

/* Splits a message of the form "cause; remedy". */
void diagnosis_from_error(const struct error *err, struct diagnosis *diagnosis);

/* Fills err with "cannot count EVENT: cause; remedy", and returns -1. */
int diagnosis_error(const struct diagnosis *diagnosis, const char *event, struct error *err);

#endif
