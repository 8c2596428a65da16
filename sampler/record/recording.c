/* The life of a recording: its plan, its command, and each of its runs. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "sampler/host/host.h"
#include "sampler/record/internal.h"

struct recording {
    const struct reporter *reporter;
    struct record_options options;
    struct rlimit files; /* as it was before counters raised it, for the command */
    const int *streams;  /* the command's, or NULL for ours */
    struct host *host;
    struct scope scope;
    struct configuration *configuration;
    struct store *store;
    struct plan *plan;
    struct recorder_inputs inputs; /* of the run that is under way */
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
    if (recording->host && record_options_scope(params, options, recording->host, reporter,
                                                &recording->scope, err) == 0)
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
    struct record_options *options = &recording->options;
    struct plan_request request = {.events = &options->events,
                                   .metrics = options->metrics.items,
                                   .metric_count = options->metrics.count,
                                   .configuration = configuration,
                                   .sampled = &options->sampled,
                                   .sampling = options->sampling,
                                   .profile = options->profile,
                                   .interval_ns = options->settings.interval_ns,
                                   .no_figures = options->no_tasks,
                                   .confined = options->confined,
                                   .dry_run = options->dry_run};

    recording->store = store;
    recording->configuration = configuration;
    recording->plan =
        plan_make(store, recording->host, &recording->scope, &request, recording->reporter, err);
    if (recording->plan && recording->plan->sampled_count)
        record_options_follow_tasks(options);
    return recording->plan ? 0 : -1;
}

const struct plan *recording_plan(const struct recording *recording)
{
    return recording->plan;
}

/* Ends a command that outlives its capture. Gives whether *status is the command's own. */
static bool end_command(struct recording *recording, const struct recording_control *control,
                        enum recorder_end end, int *status)
{
    struct process *command = &recording->inputs.command;
    bool is_stop = end == RECORDER_STOPPED;
    int signal_number = SIGTERM;

    *status = EXIT_SUCCESS;
    if (!command->pid)
        return false;
    if (is_stop && control->stop_signal)
        signal_number = control->stop_signal(control->context);
    if (!process_stop(command, signal_number)) {
        reporter_warn(recording->reporter,
                      "%s did not end with the capture; it goes on as process %d", command->program,
                      (int)command->pid);
        if (is_stop)
            *status = STATUS_SIGNALLED + (signal_number ? signal_number : SIGINT);
        return false;
    }
    /* These ends are what was asked for, and no failure of the command. */
    if (end == RECORDER_TIME_UP || end == RECORDER_TARGET_ENDED)
        return false;
    *status = command->status;
    return true;
}

static int make_capture(struct recording *recording, const struct recording_control *control,
                        struct recording_outcome *outcome, struct error *err)
{
    struct recorder_inputs *inputs = &recording->inputs;
    struct recorder *recorder = recorder_start(recording->store, recording->plan,
                                               &recording->options.settings, control, inputs, err);
    int rc = -1;

    if (!recorder) {
        outcome->cannot_run = inputs->command.ended;
        outcome->status = inputs->command.status;
        return -1;
    }
    outcome->capture = recorder_capture(recorder);
    if (control->begun)
        control->begun(control->context, outcome->capture);

    enum recorder_end end = recorder_run(recorder, err);

    if (end == RECORDER_TARGET_ENDED && inputs->command.pid)
        reporter_warn(recording->reporter, "process %d has ended, and the capture and %s with it",
                      (int)inputs->target.pid, inputs->command.program);
    bool has_status = end_command(recording, control, end, &outcome->status);

    outcome->has_usage = has_status && recording->scope.kind == CAPTURE_SCOPE_COMMAND;
    if (outcome->has_usage)
        outcome->usage = process_usage(&inputs->command);
    outcome->timed_out = end == RECORDER_TIME_UP && recording->options.command;
    outcome->was_stopped = end == RECORDER_STOPPED || end == RECORDER_TARGET_ENDED;
    if (end != RECORDER_FAILED)
        rc = recorder_finish(recorder, has_status ? &outcome->status : NULL, err);
    recorder_close(recorder);
    return rc;
}

static int spawn_command(struct recording *recording, struct error *err)
{
    struct recorder_inputs *inputs = &recording->inputs;
    const char *database = store_path(recording->store);
    char *variables[] = {
        xasprintf(MARKS_VARIABLE "=%s", inputs->marks.path),
        xasprintf(RECORDING_VARIABLE "=%s:%s", inputs->uid, database ? database : ""), NULL};
    int rc = process_spawn(&inputs->command, recording->options.command, variables,
                           &recording->files, recording->streams, err);

    free(variables[0]);
    free(variables[1]);
    return rc;
}

static int run_once(struct recording *recording, const struct recording_control *control,
                    struct recording_outcome *outcome, struct error *err)
{
    struct recorder_inputs *inputs = &recording->inputs;
    uint64_t uid[2];

    /* Made here, since the command must have it before the capture exists. */
    sqlite3_randomness(sizeof(uid), uid);
    snprintf(inputs->uid, sizeof(inputs->uid), "%016" PRIx64 "%016" PRIx64, uid[0], uid[1]);
    inputs->command = inputs->target = PROCESS_NONE;
    inputs->marks.count = 0;
    outcome->capture = 0;
    inputs->next_target = 1;
    if (recording->scope.id_count)
        process_watch(&inputs->target, recording->scope.pid);
    int rc = recording->options.command ? spawn_command(recording, err) : 0;

    if (rc == 0)
        rc = make_capture(recording, control, outcome, err);
    process_close(&inputs->command);
    process_close(&inputs->target);
    return rc;
}

int recording_run(struct recording *recording, const struct recording_control *control,
                  struct recording_outcome *outcome, struct error *err)
{
    struct mark_pipe *marks = &recording->inputs.marks;

    *outcome = (struct recording_outcome){.name = recording->options.settings.name,
                                          .runs_wanted = recording->options.repeat};
    *marks = MARK_PIPE_NONE;
    int rc = recording->options.command ? mark_pipe_open(marks, err) : 0;

    while (rc == 0 && outcome->runs < outcome->runs_wanted && !outcome->was_stopped &&
           outcome->status == EXIT_SUCCESS) {
        rc = run_once(recording, control, outcome, err);
        outcome->runs += rc == 0;
    }
    mark_pipe_close(marks);
    return rc;
}

int recording_run_variant(struct recording *recording, const struct recording_variant *variant,
                          const struct recording_control *control,
                          struct recording_outcome *outcome, struct error *err)
{
    struct record_options *options = &recording->options;
    struct recorder_settings own = options->settings;
    const struct reporter *reporter = recording->reporter;
    char *const *argv = options->command;

    options->command = variant->argv;
    options->settings.name = variant->name;
    options->settings.command = variant->command;
    options->settings.labels = variant->labels;
    recording->streams = variant->streams;
    recording->reporter = recording->plan->reporter = variant->reporter;

    int rc = recording_run(recording, control, outcome, err);

    options->command = argv;
    options->settings = own;
    recording->streams = NULL;
    recording->reporter = recording->plan->reporter = reporter;
    return rc;
}

struct rlimit recording_file_limit(const struct recording *recording)
{
    return recording->files;
}
