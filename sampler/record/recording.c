/* The life of a recording: its plan, its command, and each of its runs. */
#include <signal.h>

#include "sampler/host/host.h"
#include "sampler/record/internal.h"

struct recording {
    const struct reporter *reporter;
    struct record_options options;
    struct rlimit files; /* as it was before counters raised it, for the command */
    struct host *host;
    struct scope scope;
    struct configuration *configuration;
    struct store *store;
    struct plan *plan;
    struct process process; /* of the run that is under way */
};

struct recording *recording_new(const struct params *params, char *const *command,
                                const struct reporter *reporter, struct error *err)
{
    struct recording *recording = xcalloc(1, sizeof(*recording));
    struct record_options *options = &recording->options;

    recording->reporter = reporter;
    getrlimit(RLIMIT_NOFILE, &recording->files);
    if (record_options_parse(params, command, options, err) == 0)
        recording->host = host_discover(params_get(params, "sysroot"), err);
    if (recording->host &&
        record_options_scope(params, options, recording->host, &recording->scope, err) == 0)
        return recording;
    recording_free(recording);
    return NULL;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    plan_free(recording->plan);
    configuration_free(recording->configuration);
    scope_free(&recording->scope);
    host_free(recording->host);
    record_options_free(&recording->options);
    free(recording);
}

int recording_prepare(struct recording *recording, struct store *store,
                      struct configuration *configuration, struct error *err)
{
    const struct record_options *options = &recording->options;
    struct plan_request request = {&options->events, options->metrics, options->metric_count,
                                   configuration, options->dry_run};

    recording->store = store;
    recording->configuration = configuration;
    recording->plan =
        plan_make(store, recording->host, &recording->scope, &request, recording->reporter, err);
    return recording->plan ? 0 : -1;
}

const struct plan *recording_plan(const struct recording *recording)
{
    return recording->plan;
}

/* Ends a command that outlives its capture. Gives whether it has an exit status of its own. */
static bool end_command(struct recording *recording, const struct recording_control *control,
                        enum recorder_end end)
{
    struct process *process = &recording->process;
    int signal_number = SIGTERM;

    if (!process->is_child)
        return false;
    if (end == RECORDER_STOPPED && control->stop_signal)
        signal_number = control->stop_signal(control->context);
    if (!process_stop(process, signal_number)) {
        reporter_warn(recording->reporter,
                      "%s did not end with the capture; it goes on as process %d", process->program,
                      (int)process->pid);
        return false;
    }
    /* Running out of time is what was asked for, and no failure of the command. */
    return end != RECORDER_TIME_UP;
}

static int make_capture(struct recording *recording, const struct recording_control *control,
                        struct recording_outcome *outcome, struct error *err)
{
    struct process *process = &recording->process;
    struct recorder *recorder = recorder_start(recording->store, recording->plan,
                                               &recording->options.settings, control, process, err);
    int rc = -1;

    if (!recorder) {
        outcome->cannot_run = process->ended;
        outcome->status = process->status;
        return -1;
    }
    outcome->capture = recorder_capture(recorder);
    if (control->begun)
        control->begun(control->context, outcome->capture);

    enum recorder_end end = recorder_run(recorder, err);
    bool has_status = end_command(recording, control, end);

    outcome->was_stopped =
        end == RECORDER_STOPPED || (end == RECORDER_PROCESS_ENDED && !process->is_child);
    outcome->status = has_status ? process->status : EXIT_SUCCESS;
    if (end != RECORDER_FAILED)
        rc = recorder_finish(recorder, has_status ? &outcome->status : NULL, err);
    recorder_close(recorder);
    return rc;
}

static int run_once(struct recording *recording, const struct recording_control *control,
                    struct recording_outcome *outcome, struct error *err)
{
    struct process *process = &recording->process;
    int rc = 0;

    *process = PROCESS_NONE;
    outcome->capture = 0;
    if (recording->options.command)
        rc = process_spawn(process, recording->options.command, &recording->files, err);
    else if (recording->scope.kind == CAPTURE_SCOPE_PROCESS)
        process_watch(process, recording->scope.pid);
    if (rc == 0)
        rc = make_capture(recording, control, outcome, err);
    process_close(process);
    return rc;
}

int recording_run(struct recording *recording, const struct recording_control *control,
                  struct recording_outcome *outcome, struct error *err)
{
    *outcome = (struct recording_outcome){.name = recording->options.settings.name,
                                          .runs_wanted = recording->options.repeat};
    do {
        if (run_once(recording, control, outcome, err) < 0)
            return -1;
    } while (++outcome->runs < outcome->runs_wanted && !outcome->was_stopped &&
             outcome->status == EXIT_SUCCESS);
    return 0;
}
