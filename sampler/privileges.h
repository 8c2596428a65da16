/* What stands between this process and perf_event_open. */
#ifndef PMUDB_SAMPLER_PRIVILEGES_H
#define PMUDB_SAMPLER_PRIVILEGES_H

#include <stdbool.h>

enum perf_gate {
    PERF_GATE_OPEN,     /* the call reaches the kernel's perf code */
    PERF_GATE_ABSENT,   /* the kernel has none */
    PERF_GATE_FILTERED, /* seccomp answers in its place */
    PERF_GATE_FATAL,    /* seccomp kills a process that makes the call */
};

struct privileges {
    enum perf_gate gate;
    bool seccomp; /* some filter is installed, whether or not it touches perf */
    bool has_paranoid;
    int paranoid; /* kernel.perf_event_paranoid */
    bool cap_perfmon;
    bool cap_sys_admin;
    bool user_namespace; /* whose capabilities perf does not honour */
};

/* Under a seccomp filter this tries the call in a child process, so it is safe where fatal. */
void privileges_read(struct privileges *privileges);

/* Whether a capability exempts the process from perf_event_paranoid's levels up to 2. */
bool privileges_exempt(const struct privileges *privileges);

/* Whether one of the levels above 2, which Debian, Ubuntu and Android patch in, is in force. */
bool privileges_forbid_everything(const struct privileges *privileges);

#endif
