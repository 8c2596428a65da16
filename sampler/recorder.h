/*
 * Makes one capture from a plan. Ticks fall on absolute deadlines, so they never drift; a late
 * one is stored with the interval that it really had, and the deadlines that it overran are
 * skipped. Another thread commits, so the store is not the caller's between start and finish.
 */
#ifndef PMUDB_SAMPLER_RECORDER_H
#define PMUDB_SAMPLER_RECORDER_H

#include "sampler/plan.h"
#include "sampler/process.h"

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
