/*
 * A recording, from its options to its end: new, prepare, run, free. It prints nothing. Warnings go
 * to its reporter, and the rest is in its plan and its outcome.
 */
#ifndef PMUDB_SAMPLER_RECORD_RECORD_H
#define PMUDB_SAMPLER_RECORD_RECORD_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/base.h"
#include "common/json/json.h"
#include "sampler/plan/plan.h"
#include "schema/schema.h"

struct capture;
struct recording;

/* A parameter that refuses any event through which a file or an address could be named. */
#define RECORDING_CONFINED "confined"

/*
 * Checks the parameters against this machine. It needs no store, so that a mistake in them creates
 * no database. command is an argv, or NULL. The arguments must outlive the recording.
 *
 * Parameters, as `pmudb record --help` describes them: event, metric, sample and label
 * (repeatable), interval, duration, name, keep, expire, cpu, pid, tid, cgroup, task-interval,
 * frequency, period, stacks, repeat and sysroot, which only the command line may offer. all-cpus,
 * profile, tasks, no-tasks and dry-run count by their presence. Others are ignored.
 */
struct recording *recording_new(const struct params *params, char *const *command,
                                const struct reporter *reporter, struct error *err);
void recording_free(struct recording *recording); /* accepts NULL */

/*
 * Works out what to count. Anything that was named and cannot be counted fails here. It takes over
 * configuration, which may be NULL, even if it fails. The store must outlive the recording.
 */
int recording_prepare(struct recording *recording, struct store *store,
                      struct configuration *configuration, struct error *err);
/* What a prepared recording counts, and what it leaves out. */
const struct plan *recording_plan(const struct recording *recording);

/*
 * GET /cpuids/{cpuid}/plan. Parameters: cpuid, event, metric and interval. The body is plan_json's,
 * with warnings[], and `record` and `perf`: lines for a shell, of which the second may be null.
 * command may be NULL.
 */
json_t *recording_preview(struct store *store, const struct params *params, char *const *command,
                          struct error *err);

struct recording_progress {
    const char *name;
    int64_t elapsed_ns;
    int64_t duration_ns; /* 0 for no end */
    int64_t ticks;
    size_t series_count;
};

/* Each callback may be NULL. */
struct recording_control {
    int stop_fd; /* an eventfd or a signalfd that becomes readable to end it, or -1. Never read. */
    /* These are called on the thread that runs the recording. */
    void (*begun)(void *context, int64_t capture); /* it is in the database, and counting */
    int (*stop_signal)(void *context); /* to send a command on a stop: 0 for none; else SIGTERM */
    /* This is called now and then, on another thread. */
    void (*progress)(void *context, const struct recording_progress *progress);
    void *context;
};

/* What `time` says of a command and all its children. */
struct command_usage {
    int64_t elapsed_ns, user_ns, system_ns;
    int64_t peak_bytes; /* of the largest process */
    bool peak_is_bound; /* the true peak is hidden below the memory that pmudb started it with */
};

/* Of the last run. Repeats end early when one is stopped, or its command fails. */
struct recording_outcome {
    const char *name; /* of every run's capture; it lives as long as the recording */
    int64_t capture;  /* 0 if the run made none */
    int64_t runs, runs_wanted;
    bool was_stopped; /* on request, or by the end of the process that it counted */
    bool timed_out;   /* the duration was up before the command ended */
    bool cannot_run;  /* the failure is that the command could not be started */
    int status;       /* the command's, as a shell gives it, or that of a stop which it outlived */
    bool has_usage;   /* the command was the scope, and ended by itself */
    struct command_usage usage;
};

/*
 * Records until the duration is up, the command or process ends, or a stop is asked for, and leaves
 * the store to no one else meanwhile. outcome is filled even if it fails. Any thread may call it;
 * block the signals that you handle beforehand.
 */
int recording_run(struct recording *recording, const struct recording_control *control,
                  struct recording_outcome *outcome, struct error *err);

/*
 * Has the recorder of the live capture with this uid, in whichever process, end a tick now and
 * commit it. Gives false if it cannot be reached or does not answer; else *t_ns is the tick's time.
 */
bool recording_end_tick(const char *uid, int64_t *t_ns);

/* The time for a mark: `at`, or if that is NULL the end of a tick that is taken now, or the last.
 */
int recording_time_mark(struct store *store, const struct capture *capture, const char *at,
                        const struct reporter *reporter, int64_t *t_ns, struct error *err);

/* In a recorded command's environment: its capture's uid, a colon, and its database's path. */
#define RECORDING_VARIABLE "PMUDB_RECORDING"

/* A benchmark: shell commands that take turns, in shuffled rounds, each run a labelled capture. */

#define BENCH_SHELL "/bin/sh"
#define BENCH_MAX_COMMANDS 16

struct bench_command {
    const char *text, *name;
    const char *prepare; /* or NULL */
};

struct bench {
    const char *id; /* the value of its runs' LABEL_BENCH */
    struct bench_command commands[BENCH_MAX_COMMANDS];
    size_t count;
    int64_t runs; /* of each; 0 goes by the time that they take */
    int64_t warmup;
    int64_t limit_ns; /* on one run, or 0 */
    bool shows_output;
    struct labels labels;
    struct arena arena;
};

/*
 * Parameters: runs, warmup, duration, show-output, and name, prepare and label, which repeat. The
 * arguments must outlive it. Call bench_free even if it fails.
 */
int bench_parse(struct bench *bench, const struct params *params, char *const *commands,
                size_t count, struct error *err);
void bench_free(struct bench *bench);

/*
 * Makes the runs with a recording that was prepared in `store` for a command. A failure of any
 * command, or a stop, fails it; the runs so far stay.
 */
int bench_run(struct bench *bench, struct recording *recording, struct store *store,
              const struct recording_control *control, const struct reporter *reporter,
              struct error *err);

#endif
