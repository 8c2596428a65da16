/* What the files of this folder share. */
#ifndef PMUDB_SAMPLER_RECORD_INTERNAL_H
#define PMUDB_SAMPLER_RECORD_INTERNAL_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include "capture/metrics/metrics.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "sampler/plan/plan.h"
#include "sampler/record/record.h"
#include "sampler/stacks/stacks.h"
#include "sampler/tasks/tasks.h"

/* Every perf event of a recording, open on each CPU or thread of its scope. */

struct counters;

/* Opens the plan's events, all or none, but for those of offline CPUs. They start disabled. */
struct counters *counters_open(struct plan *plan, struct tasks *tasks, struct error *err);
void counters_enable(struct counters *counters);

/* Puts the counts of the last dt_ns in the plan's row. The first call, with 0, is the baseline. */
void counters_read(struct counters *counters, int64_t dt_ns);
/* Whether the kernel refused to follow the command, whose counts are then NULL. */
bool counters_lost_command(const struct counters *counters);
/* Opens again the events of CPUs that have come back. Call it between ticks; it is cheap. */
void counters_revive(struct counters *counters, int64_t now_ns);

void counters_close(struct counters *counters); /* accepts NULL */

/* Commits a live capture from a thread of its own, so that no tick waits for the database. */

struct committer;

/* committed, which may be NULL, is called on that thread after each commit. */
struct committer *committer_start(struct capture_writer *writer, void (*committed)(void *context),
                                  void *context, struct error *err);
/* Has the next commit start now. */
void committer_hurry(struct committer *committer);
/* A descriptor that becomes readable when a commit has failed. */
int committer_failure_fd(const struct committer *committer);
/* Ends the thread and frees it. Gives -1 if a commit failed. Accepts NULL. */
int committer_stop(struct committer *committer, struct error *err);

/*
 * Hands a plan's row to a capture. A CPU that is offline from the start gets its series only if
 * it comes online, so that it does not lower the coverage of every sum.
 */

struct row_writer {
    struct capture_writer *writer;
    const struct plan *plan;
    size_t *stored; /* the row's slots, in the capture's order */
    size_t stored_count;
    size_t *waiting; /* those of offline CPUs */
    size_t waiting_count;
    struct sample *samples;
    bool *measured; /* by the row's slot: it has had a value */
};

/* Adds the series to the capture. Call row_writer_free even if it fails. */
int row_writer_open(struct row_writer *rows, struct capture_writer *writer, const struct plan *plan,
                    struct error *err);
int row_writer_append(struct row_writer *rows, int64_t t_ns, int64_t dt_ns, struct error *err);
/* Warns of the hardware counters that never had a value. */
void row_writer_warn_unmeasured(const struct row_writer *rows);
void row_writer_free(struct row_writer *rows);

/* Hands a profiler's hits to a capture. With no profiler, each call does nothing. */

struct hit_writer {
    struct profiler *profiler;
    struct tasks *tasks;
    struct capture_writer *writer;
    int64_t start_ns; /* of the capture, on the monotonic clock */
    int64_t end_ns;   /* the same, once its last tick is taken; else 0 */
    int64_t taken, lost, throttled;
    const struct planned_event *clock; /* the first that is sampled on tasks, or NULL */
    int64_t clock_ns;                  /* the weight of its hits */
};

/* Adds the plan's sampled events to the capture. */
int hit_writer_open(struct hit_writer *hits, const struct plan *plan, struct error *err);
/* Takes a few of those that are ready, and returns as profiler_take does. */
int hit_writer_take(struct hit_writer *hits, struct error *err);
/* Once the profiler is stopped: waits for the rest, and warns of those that are missing. */
int hit_writer_finish(struct hit_writer *hits, const struct reporter *reporter, struct error *err);

/* A process whose end also ends a recording: the recorded command, or one that already ran. */

struct process {
    pid_t pid;  /* 0 for none; the calls below then do nothing */
    int fd;     /* readable once it has ended; -1 before Linux 5.3, where one must keep asking */
    int socket; /* to a command that waits for its release; else -1 */
    bool is_child;
    bool ended;
    int status; /* of a child that has ended, as a shell gives it */
    const char *program;
    struct rusage usage; /* of such a child, with its own children */
    int64_t own_bytes;   /* the memory that it had from us, before its exec */
    int64_t released_ns, ended_ns;
};

enum {
    STATUS_SIGNALLED = 128 /* plus the signal, as a shell has it */
};

#define PROCESS_NONE ((struct process){.fd = -1, .socket = -1})

void process_watch(struct process *process, pid_t pid);

/*
 * Forks a child that waits to run argv, with files as its limit on open files. variables, each
 * NAME=VALUE and ending with NULL, are added to its environment. streams, unless NULL, are its
 * stdin, stdout and stderr.
 */
int process_spawn(struct process *process, char *const *argv, char *const *variables,
                  const struct rlimit *files, const int *streams, struct error *err);
/* Waits until it sleeps, since the kernel counts a whole wait for a CPU at its end. */
void process_settle(const struct process *process);
/* Lets it run, and waits for the exec. If that fails, status is 126 or 127, as in a shell. */
int process_release(struct process *process, struct error *err);

bool process_has_ended(struct process *process);
/* Of a child that has ended. */
struct command_usage process_usage(const struct process *process);
/* Sends a child the signal, unless that is 0, and waits a few seconds. Gives whether it ended. */
bool process_stop(struct process *process, int signal_number);
/* A child that was never released ends without running. Any other process is left as it is. */
void process_close(struct process *process);

/* The marks that a recorded command writes to $PMUDB_MARKS. It serves every run of a recording. */

#define MARKS_VARIABLE "PMUDB_MARKS"

struct mark_pipe {
    int fd;       /* -1 without a command */
    int write_fd; /* held, so that a writer's going is no end of file */
    char *path, *folder;
    struct buffer text; /* read, and not yet stored */
    bool line_is_open;  /* text began before the last read */
    int64_t line_ns;    /* the tick that its first line ended */
    size_t count;       /* of this run's marks */
};

#define MARK_PIPE_NONE ((struct mark_pipe){.fd = -1, .write_fd = -1})

/* Call mark_pipe_close even if it fails. */
int mark_pipe_open(struct mark_pipe *marks, struct error *err);
/* Takes what has been written, and gives whether that should end a tick. */
bool mark_pipe_read(struct mark_pipe *marks);
/* Hands on the whole lines that were read before the tick at t_ns; with the last, an open one too.
 */
void mark_pipe_store(struct mark_pipe *marks, int64_t t_ns, bool is_last,
                     struct capture_writer *writer, const struct reporter *reporter);
void mark_pipe_close(struct mark_pipe *marks);

/* The recorder's side of recording_end_tick. */

struct tick_request {
    struct sockaddr_un from;
    socklen_t size;
};

/* A descriptor that is readable while a request waits, or -1 where such sockets are forbidden. */
int tick_requests_open(const char *uid);
/* False if none waits, or the one that did was not for uid. */
bool tick_request_take(int fd, const char *uid, struct tick_request *request);
void tick_request_answer(int fd, const struct tick_request *request, int64_t t_ns);

/*
 * Makes one capture from a plan. Ticks fall on absolute deadlines, so they never drift; a late
 * one is stored with the interval that it really had, and the deadlines that it overran are
 * skipped. Another thread commits, so the store is not the caller's between start and finish.
 */

struct recorder_settings {
    const char *name;
    const char *command; /* for people; may be NULL */
    struct labels labels, facts;
    int64_t interval_ns;
    int64_t duration_ns;  /* 0 for no end */
    int64_t keep_ns;      /* 0 keeps all */
    int64_t expire_ns;    /* 0 drops no earlier capture */
    int64_t task_step_ns; /* 0 stores no tasks but those of hits */
};

enum {
    RECORDING_UID_SIZE = 33
};

/* What a recorder waits on besides the clock. Either process may be none. */
struct recorder_inputs {
    char uid[RECORDING_UID_SIZE]; /* of the capture to come */
    struct process command;
    struct process target; /* of -p or -t: the first that has not ended */
    size_t next_target;    /* among the scope's ids */
    struct mark_pipe marks;
};

enum recorder_end {
    RECORDER_FAILED = -1,
    RECORDER_TIME_UP,
    RECORDER_STOPPED,
    RECORDER_COMMAND_ENDED,
    RECORDER_TARGET_ENDED,
};

struct recorder;

/*
 * Opens the counters, creates the capture, takes the baseline and releases the command, if there
 * is one. A failure leaves no capture. The arguments must outlive the recorder.
 */
struct recorder *recorder_start(struct store *store, struct plan *plan,
                                const struct recorder_settings *settings,
                                const struct recording_control *control,
                                struct recorder_inputs *inputs, struct error *err);
int64_t recorder_capture(const struct recorder *recorder);

/* Takes ticks until the end, and then the last, partial one. */
enum recorder_end recorder_run(struct recorder *recorder, struct error *err);

/* Completes the capture, and warns of what was not measured well. exit_status may be NULL. */
int recorder_finish(struct recorder *recorder, const int *exit_status, struct error *err);
/* Without a finish, the capture is left interrupted. Accepts NULL. */
void recorder_close(struct recorder *recorder);

/* The options of a recording, checked and parsed. */

struct record_options {
    struct arena arena;
    struct event_list events, sampled;
    struct sampling sampling;
    bool profile;
    struct metric_names metrics;
    char *const *command; /* or NULL */
    struct recorder_settings settings;
    int64_t repeat;
    bool dry_run, confined, no_tasks;
};

/* options starts zeroed. Call record_options_free even if it fails. */
int record_options_parse(const struct params *params, char *const *command,
                         struct record_options *options, struct error *err);
/* The scope also names a capture that has no name yet. */
int record_options_scope(const struct params *params, struct record_options *options,
                         const struct host *host, const struct reporter *reporter,
                         struct scope *scope, struct error *err);
/* As --tasks does, unless they were refused. */
void record_options_follow_tasks(struct record_options *options);
void record_options_free(struct record_options *options);
/* As one would type it in a shell. */
const char *record_quote_command(struct arena *arena, char *const *argv);

/* What a benchmark sets for each of its runs, in place of the recording's own. */
struct recording_variant {
    const char *name;
    char *const *argv;
    const char *command; /* for people */
    struct labels labels;
    const int *streams; /* as for process_spawn */
    const struct reporter *reporter;
};

int recording_run_variant(struct recording *recording, const struct recording_variant *variant,
                          const struct recording_control *control,
                          struct recording_outcome *outcome, struct error *err);
/* The limit on open files that its commands get. */
struct rlimit recording_file_limit(const struct recording *recording);

#endif
