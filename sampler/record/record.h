/* A recording, from its options to its end. */
#ifndef PMUDB_SAMPLER_RECORD_RECORD_H
#define PMUDB_SAMPLER_RECORD_RECORD_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/base/base.h"
#include "sampler/plan/plan.h"

/* A process whose end also ends a recording: the recorded command, or one that already ran. */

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

/*
 * Makes one capture from a plan. Ticks fall on absolute deadlines, so they never drift; a late
 * one is stored with the interval that it really had, and the deadlines that it overran are
 * skipped. Another thread commits, so the store is not the caller's between start and finish.
 */

struct recorder_settings {
    const char *name;
    const char *command; /* for people; may be NULL */
    int64_t interval_ns;
    int64_t duration_ns; /* 0 for no end */
    int64_t keep_ns;     /* 0 keeps all */
    int stop_fd;         /* becomes readable to end the capture; -1 for none */
    /* May be NULL. Called now and then on the committing thread. */
    void (*progress)(void *context, int64_t elapsed_ns, int64_t ticks);
    void *context;
};

enum recorder_end {
    RECORDER_FAILED = -1,
    RECORDER_TIME_UP,
    RECORDER_STOPPED,
    RECORDER_PROCESS_ENDED,
};

struct recorder;

/*
 * Opens the counters, creates the capture, takes the baseline and releases process, which may be
 * none, if it waits. A failure leaves no capture. The arguments must outlive the recorder.
 */
struct recorder *recorder_start(struct store *store, struct plan *plan,
                                const struct recorder_settings *settings, struct process *process,
                                struct error *err);
int64_t recorder_capture(const struct recorder *recorder);

/* Takes ticks until the end, and then the last, partial one. */
enum recorder_end recorder_run(struct recorder *recorder, struct error *err);

/* Completes the capture, and warns of what was not measured well. exit_status may be NULL. */
int recorder_finish(struct recorder *recorder, const int *exit_status, struct error *err);
/* Without a finish, the capture is left interrupted. Accepts NULL. */
void recorder_close(struct recorder *recorder);

#endif
