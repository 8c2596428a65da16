/* A process whose end also ends a recording: the recorded command, or one that already ran. */
#ifndef PMUDB_SAMPLER_PROCESS_H
#define PMUDB_SAMPLER_PROCESS_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/error.h"

struct process {
    pid_t pid;  /* 0 for none; the calls below then do nothing */
    int fd;     /* readable once it has ended; -1 before Linux 5.3, where one must keep asking */
    int socket; /* to a command that waits for its release; else -1 */
    bool is_child;
    bool ended;
    int status; /* of a child that has ended, as a shell gives it */
    const char *program;
};

#define PROCESS_NONE ((struct process){.fd = -1, .socket = -1})

void process_watch(struct process *process, pid_t pid);

/* Forks a child that waits to run argv, with files as its limit on open files. */
int process_spawn(struct process *process, char *const *argv, const struct rlimit *files,
                  struct error *err);
/* Lets it run, and waits for the exec. If that fails, status is 126 or 127, as in a shell. */
int process_release(struct process *process, struct error *err);

bool process_has_ended(struct process *process);
/* Sends a child the signal, unless that is 0, and waits a few seconds. Gives whether it ended. */
bool process_stop(struct process *process, int signal_number);
/* A child that was never released ends without running. Any other process is left as it is. */
void process_close(struct process *process);

#endif
