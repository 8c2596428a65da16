/* Makes one capture from a plan. */
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "capture/storage/storage.h"
#include "common/number/number.h"
#include "sampler/record/internal.h"

/* How often a kernel without pidfd is asked whether the process has ended. */
#define PROCESS_POLL_NS (10 * NS_PER_MS)

/* Both clocks are slewed alike, so only a step or a suspend parts them by this much. */
#define CLOCK_STEP_NS (10 * NS_PER_MS)

enum {
    WATCH_STOP,
    WATCH_COMMAND,
    WATCH_TARGET,
    WATCH_MARKS,
    WATCH_REQUESTS,
    WATCH_COMMITTER,
    WATCH_TASKS,
    WATCH_HITS,
    WATCH_COUNT,
};

struct recorder {
    struct plan *plan;
    const struct recorder_settings *settings;
    const struct recording_control *control;
    struct recorder_inputs *inputs;
    int requests_fd;
    struct tick_request request;
    bool is_marked;    /* the coming tick is for a mark */
    bool is_requested; /* request waits for the coming tick */
    struct tasks *tasks;
    struct counters *counters;
    struct capture_writer *writer;
    struct row_writer rows;
    struct hit_writer hits;
    struct committer *committer;
    int64_t start_ns; /* on the monotonic clock; the other times count from it */
    int64_t last_ns;
    int64_t started_ns, shift_ns; /* on the wall clock, and the last anchor's */
    atomic_size_t ticks;
    int64_t skipped;
};

static int64_t elapsed_ns(const struct recorder *recorder)
{
    return clock_monotonic_ns() - recorder->start_ns;
}

static void report_progress(void *context)
{
    struct recorder *recorder = context;
    struct recording_progress progress = {
        .name = recorder->settings->name,
        .elapsed_ns = elapsed_ns(recorder),
        .duration_ns = recorder->settings->duration_ns,
        .ticks = (int64_t)atomic_load(&recorder->ticks),
        .series_count = recorder->plan->row.count,
    };

    recorder->control->progress(recorder->control->context, &progress);
}

static int open_capture(struct recorder *recorder, struct store *store, struct error *err)
{
    const struct recorder_settings *settings = recorder->settings;
    const struct plan *plan = recorder->plan;
    char *scope = scope_describe(&plan->scope);
    struct capture_info info = {
        .name = settings->name,
        .uid = recorder->inputs->uid,
        .host = plan->host->name,
        .command = settings->command,
        .scope = scope,
        .source = "record",
        .labels = settings->labels,
        .facts = settings->facts,
        .started_ns = clock_unix_ns(),
        .interval_ns = settings->interval_ns,
        .keep_ns = settings->keep_ns,
        .expire_ns = settings->expire_ns,
        .constants = plan->constants,
        .constant_count = plan->constant_count,
    };
    int rc = -1;

    recorder->hits.writer = recorder->writer = capture_writer_new(store, &info, WRITER_LIVE);
    /* Its series come first, so that whoever sees the capture sees them. */
    if (row_writer_open(&recorder->rows, recorder->writer, plan, err) == 0 &&
        hit_writer_open(&recorder->hits, plan, err) == 0)
        rc = capture_writer_create(recorder->writer, &info, err);
    free(scope);
    return rc;
}

static int read_row(struct recorder *recorder, int64_t dt_ns, bool ends_step, struct error *err)
{
    const struct process *command = &recorder->inputs->command;
    struct task_tick tick = {.start_ns = recorder->start_ns,
                             .t_ns = recorder->last_ns,
                             .ends_step = ends_step,
                             .final = command->ended ? &command->usage : NULL};

    tasks_hold(recorder->tasks, profiler_passed_ns(recorder->hits.profiler));
    row_clear(&recorder->plan->row);
    counters_read(recorder->counters, dt_ns);
    tick.is_refused = counters_lost_command(recorder->counters);
    sources_read(&recorder->plan->sources, dt_ns, &recorder->plan->row);
    return tasks_tick(recorder->tasks, &tick, recorder->writer, err);
}

static void start_clock(struct recorder *recorder)
{
    recorder->started_ns = clock_unix_ns();
    recorder->hits.start_ns = recorder->start_ns = clock_monotonic_ns();
    capture_writer_set_start(recorder->writer, recorder->started_ns);
}

static int begin(struct recorder *recorder, struct error *err)
{
    process_settle(&recorder->inputs->command);
    counters_enable(recorder->counters);
    start_clock(recorder);
    if (read_row(recorder, 0, true, err) < 0 || profiler_start(recorder->hits.profiler, err) < 0)
        return -1;
    recorder->committer = committer_start(
        recorder->writer, recorder->control->progress ? report_progress : NULL, recorder, err);
    if (!recorder->committer)
        return -1;
    /* A command has done nothing yet, and its duration is to be its own. */
    if (recorder->plan->scope.kind == CAPTURE_SCOPE_COMMAND)
        start_clock(recorder);
    return process_release(&recorder->inputs->command, err);
}

static int open_profiler(struct recorder *recorder, struct error *err)
{
    if (!recorder->plan->sampled_count)
        return 0;
    if (!recorder->tasks)
        return error_set(err, ERROR_FAILED, "cannot follow the tasks that hits belong to");
    recorder->hits.tasks = recorder->tasks;
    recorder->hits.profiler = profiler_open(recorder->plan, err);
    return recorder->hits.profiler ? 0 : -1;
}

struct recorder *recorder_start(struct store *store, struct plan *plan,
                                const struct recorder_settings *settings,
                                const struct recording_control *control,
                                struct recorder_inputs *inputs, struct error *err)
{
    struct recorder *recorder = xcalloc(1, sizeof(*recorder));
    struct error ignored;
    int64_t capture;

    recorder->plan = plan;
    recorder->settings = settings;
    recorder->control = control;
    recorder->inputs = inputs;
    recorder->requests_fd = tick_requests_open(inputs->uid);
    if (plan->scope.kind == CAPTURE_SCOPE_COMMAND)
        plan->scope.pid = inputs->command.pid;
    recorder->tasks = tasks_open(plan, settings->task_step_ns);
    recorder->counters = counters_open(plan, recorder->tasks, err);
    if (recorder->counters && open_profiler(recorder, err) == 0 &&
        open_capture(recorder, store, err) == 0 && begin(recorder, err) == 0)
        return recorder;
    capture = recorder->writer ? recorder_capture(recorder) : 0;
    recorder_close(recorder);
    if (capture)
        capture_remove(store, capture, &ignored);
    return NULL;
}

int64_t recorder_capture(const struct recorder *recorder)
{
    return capture_writer_id(recorder->writer);
}

static bool must_be_asked(const struct process *process)
{
    return process->pid && process->fd < 0;
}

static bool saw_end(struct process *process, const struct pollfd *watch)
{
    return (watch->revents || must_be_asked(process)) && process_has_ended(process);
}

/* The targets are watched one at a time, since the recording lasts until all have ended. */
static bool saw_last_target_end(struct recorder *recorder, struct pollfd *watch)
{
    struct recorder_inputs *inputs = recorder->inputs;
    const struct scope *scope = &recorder->plan->scope;

    if (!saw_end(&inputs->target, watch))
        return false;
    if (inputs->next_target == scope->id_count)
        return true;
    process_close(&inputs->target);
    process_watch(&inputs->target, scope->ids[inputs->next_target++]);
    watch->fd = inputs->target.fd;
    return false;
}

static bool saw_mark(struct recorder *recorder, const struct pollfd *watches)
{
    struct recorder_inputs *inputs = recorder->inputs;

    recorder->is_requested =
        watches[WATCH_REQUESTS].revents &&
        tick_request_take(recorder->requests_fd, inputs->uid, &recorder->request);
    return (watches[WATCH_MARKS].revents && mark_pipe_read(&inputs->marks)) ||
           recorder->is_requested;
}

/*
 * Gives RECORDER_TIME_UP when a tick is due, at the deadline or for a mark, and *now_ns when it
 * woke. It looks even when late.
 */
static enum recorder_end wait_until(struct recorder *recorder, int64_t deadline_ns, int64_t *now_ns,
                                    struct error *err)
{
    struct recorder_inputs *inputs = recorder->inputs;
    struct pollfd watches[WATCH_COUNT] = {
        [WATCH_STOP] = {.fd = recorder->control->stop_fd, .events = POLLIN},
        [WATCH_COMMAND] = {.fd = inputs->command.fd, .events = POLLIN},
        [WATCH_TARGET] = {.fd = inputs->target.fd, .events = POLLIN},
        [WATCH_MARKS] = {.fd = inputs->marks.fd, .events = POLLIN},
        [WATCH_REQUESTS] = {.fd = recorder->requests_fd, .events = POLLIN},
        [WATCH_COMMITTER] = {.fd = committer_failure_fd(recorder->committer), .events = POLLIN},
        [WATCH_TASKS] = {.fd = tasks_fd(recorder->tasks), .events = POLLIN},
        [WATCH_HITS] = {.fd = profiler_fd(recorder->hits.profiler), .events = POLLIN},
    };

    *now_ns = elapsed_ns(recorder);
    do {
        int64_t left_ns = deadline_ns > *now_ns ? deadline_ns - *now_ns : 0;
        int64_t patience_ns = tasks_patience_ns(recorder->tasks);
        struct timespec timeout;

        if ((must_be_asked(&inputs->command) || must_be_asked(&inputs->target)) &&
            patience_ns > PROCESS_POLL_NS)
            patience_ns = PROCESS_POLL_NS;
        left_ns = left_ns < patience_ns ? left_ns : patience_ns;
        timeout = (struct timespec){(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)};
        ppoll(watches, WATCH_COUNT, &timeout, NULL);
        recorder->is_marked = saw_mark(recorder, watches);
        if (!recorder->is_marked && !watches[WATCH_COMMAND].revents &&
            elapsed_ns(recorder) < deadline_ns)
            tasks_drain(recorder->tasks);
        if (watches[WATCH_HITS].revents && hit_writer_take(&recorder->hits, err) < 0)
            return RECORDER_FAILED;
        *now_ns = elapsed_ns(recorder);
        if (watches[WATCH_COMMITTER].revents)
            return RECORDER_FAILED;
        if (watches[WATCH_STOP].revents)
            return RECORDER_STOPPED;
        if (saw_end(&inputs->command, &watches[WATCH_COMMAND]))
            return RECORDER_COMMAND_ENDED;
        if (saw_last_target_end(recorder, &watches[WATCH_TARGET]))
            return RECORDER_TARGET_ENDED;
    } while (*now_ns < deadline_ns && !recorder->is_marked);
    return RECORDER_TIME_UP;
}

/* The tick in which the wall clock jumps is on the new time. Reading twice rules out a mere delay.
 */
static void follow_wall_clock(struct recorder *recorder)
{
    int64_t before_ns = elapsed_ns(recorder);
    int64_t shift_ns = clock_unix_ns() - recorder->started_ns - before_ns;

    if (llabs(shift_ns - recorder->shift_ns) < CLOCK_STEP_NS ||
        elapsed_ns(recorder) - before_ns > NS_PER_MS)
        return;
    recorder->shift_ns = shift_ns;
    capture_writer_anchor(recorder->writer, (struct anchor){recorder->last_ns, shift_ns});
}

static int take_tick(struct recorder *recorder, int64_t now_ns, bool is_last, struct error *err)
{
    int64_t dt_ns = now_ns > recorder->last_ns ? now_ns - recorder->last_ns : 1;
    struct mark_pipe *marks = &recorder->inputs->marks;

    follow_wall_clock(recorder);
    recorder->last_ns += dt_ns;
    if (is_last) {
        recorder->hits.end_ns = recorder->start_ns + recorder->last_ns;
        profiler_stop(recorder->hits.profiler);
    }
    if (read_row(recorder, dt_ns, is_last || recorder->is_marked, err) < 0)
        return -1;
    counters_revive(recorder->counters, now_ns);
    atomic_fetch_add_explicit(&recorder->ticks, 1, memory_order_relaxed);
    if (row_writer_append(&recorder->rows, recorder->last_ns, dt_ns, err) < 0)
        return -1;
    /* A command's last line may have come between the look at the pipe and that at the command. */
    if (is_last && marks->fd >= 0)
        mark_pipe_read(marks);
    mark_pipe_store(marks, recorder->last_ns, is_last, recorder->writer, recorder->plan->reporter);
    if (recorder->is_requested) {
        tick_request_answer(recorder->requests_fd, &recorder->request, recorder->last_ns);
        committer_hurry(recorder->committer);
    }
    return 0;
}

static int stop_committer(struct recorder *recorder, struct error *err)
{
    int rc = committer_stop(recorder->committer, err);

    recorder->committer = NULL;
    return rc < 0 ? error_prefix(err, "capture %" PRId64 " ends here", recorder_capture(recorder))
                  : 0;
}

static enum recorder_end take_ticks(struct recorder *recorder, struct error *err)
{
    int64_t interval_ns = recorder->settings->interval_ns;
    int64_t end_ns = recorder->settings->duration_ns ? recorder->settings->duration_ns : INT64_MAX;

    for (;;) {
        int64_t deadline_ns = (recorder->last_ns / interval_ns + 1) * interval_ns;
        int64_t now_ns;
        enum recorder_end end;

        deadline_ns = deadline_ns < end_ns ? deadline_ns : end_ns;
        end = wait_until(recorder, deadline_ns, &now_ns, err);
        if (end == RECORDER_FAILED) {
            stop_committer(recorder, err);
            return end;
        }
        bool is_last = end != RECORDER_TIME_UP || now_ns >= end_ns;

        if (take_tick(recorder, now_ns, is_last, err) < 0)
            return RECORDER_FAILED;
        if (now_ns > deadline_ns)
            recorder->skipped += (now_ns - deadline_ns) / interval_ns;
        if (is_last)
            return end;
    }
}

enum recorder_end recorder_run(struct recorder *recorder, struct error *err)
{
    bool was_raised = priority_raise();
    enum recorder_end end = take_ticks(recorder, err);

    if (was_raised)
        priority_restore();
    return end;
}

int recorder_finish(struct recorder *recorder, const int *exit_status, struct error *err)
{
    int64_t ticks = (int64_t)atomic_load(&recorder->ticks);

    if (hit_writer_finish(&recorder->hits, recorder->plan->reporter, err) < 0 ||
        stop_committer(recorder, err) < 0 ||
        capture_writer_finish(recorder->writer, CAPTURE_COMPLETE, exit_status, err) < 0)
        return -1;
    if (counters_lost_command(recorder->counters))
        reporter_warn(recorder->plan->reporter,
                      "%s was not counted: the kernel does not follow a program that is "
                      "set-user-ID, gains capabilities or is unreadable; run pmudb as the user "
                      "that it runs as, or record the machine with -a",
                      recorder->inputs->command.program);
    else
        row_writer_warn_unmeasured(&recorder->rows);
    tasks_warn_of_losses(recorder->tasks);
    if (recorder->skipped > ticks / 20)
        reporter_warn(recorder->plan->reporter,
                      "%" PRId64 " of %" PRId64 " ticks came too late to be taken; their counts "
                      "are in the longer intervals that followed",
                      recorder->skipped, ticks + recorder->skipped);
    return 0;
}

void recorder_close(struct recorder *recorder)
{
    struct error ignored;

    if (!recorder)
        return;
    committer_stop(recorder->committer, &ignored);
    profiler_close(recorder->hits.profiler);
    capture_writer_close(recorder->writer);
    row_writer_free(&recorder->rows);
    counters_close(recorder->counters);
    tasks_close(recorder->tasks);
    if (recorder->requests_fd >= 0)
        close(recorder->requests_fd);
    free(recorder);
}
