/* A recording as the options of `record` describe it. `serve --record` runs one too. */
#include <inttypes.h>
#include <signal.h>

#include "cli/invocation/internal.h"
#include "cli/print/print.h"
#include "common/number/number.h"
#include "schema/schema.h"

struct recording {
    const struct invocation *call;
    struct record_options options;
    struct rlimit files; /* as it was before counters raised it, for the command */
    struct host *host;
    struct scope scope;
    struct store *store;
    struct plan *plan;
};

/* One of the repeats. */
struct run {
    struct recording *recording;
    const struct recording_control *control;
    struct process process;
    int64_t capture; /* 0 until it is complete */
    bool was_stopped;
    int status;
};

static int prepare(struct recording *recording, struct error *err)
{
    const struct invocation *call = recording->call;
    struct record_options *options = &recording->options;
    struct plan_request request;

    if (record_options_parse(call, options, err) < 0)
        return -1;
    recording->host = host_discover(params_get(&call->options, "sysroot"), err);
    if (!recording->host ||
        record_options_scope(call, options, recording->host, &recording->scope, err) < 0)
        return -1;
    recording->store =
        database_open(call, options->dry_run ? DATABASE_LOOK_UP : DATABASE_CREATE, err);
    if (!recording->store)
        return -1;
    request = (struct plan_request){&options->events, options->metrics, options->metric_count,
                                    options->configuration, options->dry_run};
    recording->plan = plan_make(recording->store, recording->host, &recording->scope, &request,
                                &terminal_reporter, err);
    if (!recording->plan)
        return -1;
    if (!options->dry_run)
        record_note_omissions(recording->plan);
    return 0;
}

struct recording *recording_prepare(const struct invocation *call, struct error *err)
{
    struct recording *recording = xcalloc(1, sizeof(*recording));

    recording->call = call;
    getrlimit(RLIMIT_NOFILE, &recording->files);
    if (prepare(recording, err) == 0)
        return recording;
    recording_free(recording);
    return NULL;
}

json_t *recording_describe(const struct recording *recording)
{
    return plan_describe(recording->plan);
}

static void show_progress(void *context, int64_t elapsed_ns, int64_t ticks)
{
    const struct recording *recording = context;
    const struct recorder_settings *settings = &recording->options.settings;
    char elapsed[TIMESTAMP_TEXT_MAX], duration[TIMESTAMP_TEXT_MAX] = "";
    char *line;

    duration_format(elapsed, elapsed_ns);
    if (settings->duration_ns)
        duration_format(duration, settings->duration_ns);
    line = xasprintf("recording %s: %s%s%s, %" PRId64 " ticks of %zu series; Ctrl-C ends it",
                     settings->name, elapsed, *duration ? " of " : "", duration, ticks,
                     recording->plan->row.count);
    terminal_status(line);
    free(line);
}

/* Ends a command that outlives its capture. Gives whether it has an exit status of its own. */
static bool end_command(struct run *run, enum recorder_end end)
{
    const struct recording_control *control = run->control;
    int signal_number = SIGTERM;

    if (!run->process.is_child)
        return false;
    if (end == RECORDER_STOPPED && control->stop_signal)
        signal_number = control->stop_signal(control->context);
    if (!process_stop(&run->process, signal_number)) {
        terminal_warn("%s did not end with the capture; it goes on as process %d",
                      run->process.program, (int)run->process.pid);
        return false;
    }
    /* Running out of time is what was asked for, and no failure of the command. */
    return end != RECORDER_TIME_UP;
}

static int record_once(struct run *run, struct error *err)
{
    struct recording *recording = run->recording;
    const struct recording_control *control = run->control;
    struct recorder_settings settings = recording->options.settings;
    struct recorder *recorder;
    enum recorder_end end;
    bool has_status;
    int rc = -1;

    settings.stop_fd = control->stop_fd;
    settings.context = recording;
    /* A command has the terminal to itself. */
    if (control->interactive && !run->process.is_child && terminal_width(stderr))
        settings.progress = show_progress;
    recorder = recorder_start(recording->store, recording->plan, &settings, &run->process, err);
    if (!recorder)
        return -1;
    if (control->begun)
        control->begun(control->context, recorder_capture(recorder));
    end = recorder_run(recorder, err);
    has_status = end_command(run, end);
    run->was_stopped =
        end == RECORDER_STOPPED || (end == RECORDER_PROCESS_ENDED && !run->process.is_child);
    run->status = has_status ? run->process.status : EXIT_SUCCESS;
    if (end != RECORDER_FAILED)
        rc = recorder_finish(recorder, has_status ? &run->status : NULL, err);
    run->capture = recorder_capture(recorder);
    recorder_close(recorder);
    terminal_status(NULL);
    return rc;
}

static int run_with_process(struct run *run, struct error *err)
{
    struct recording *recording = run->recording;
    int rc = 0;

    if (recording->call->child)
        rc = process_spawn(&run->process, recording->call->child, &recording->files, err);
    else if (recording->scope.kind == SCOPE_PROCESS)
        process_watch(&run->process, recording->scope.pid);
    if (rc == 0)
        rc = record_once(run, err);
    /* A command that cannot be run has the status that a shell would give it. */
    if (rc < 0 && !run->capture && run->process.ended) {
        terminal_error(err);
        run->status = run->process.status;
        rc = 0;
    }
    process_close(&run->process);
    return rc;
}

static void summarise(const struct recording *recording, int64_t capture, int64_t runs)
{
    struct error err;

    if (report_print_summary(recording->store, capture, stderr, &err) < 0)
        terminal_warn("the capture is saved, but cannot be summarised: %s", err.message);
    if (runs > 1)
        terminal_note("that is the last of %" PRId64
                      " runs named %s; `pmudb compare` uses them all",
                      runs, recording->options.settings.name);
}

int recording_run(struct recording *recording, const struct recording_control *control,
                  struct error *err)
{
    int64_t repeat = recording->options.repeat, done = 0;
    struct run run;

    do {
        run = (struct run){.recording = recording, .control = control, .process = PROCESS_NONE};
        if (run_with_process(&run, err) < 0)
            return -1;
    } while (++done < repeat && !run.was_stopped && run.status == EXIT_SUCCESS);
    if (control->interactive && run.capture)
        summarise(recording, run.capture, done);
    if (done < repeat && run.capture)
        terminal_warn("stopped after run %" PRId64 " of %" PRId64 "%s", done, repeat,
                      run.was_stopped ? "" : ", in which the command failed");
    return run.status;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    plan_free(recording->plan);
    store_close(recording->store);
    scope_free(&recording->scope);
    host_free(recording->host);
    record_options_free(&recording->options);
    free(recording);
}
