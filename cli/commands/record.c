/* `pmudb record`: a recording, with its progress and its summary on the terminal. */
#include <inttypes.h>
#include <unistd.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/number/number.h"
#include "sampler/record/record.h"

static const struct option_spec options[] = {
    {"repeat", 0, "N", "make N captures under one name, for `pmudb compare`"},
    {"dry-run", 0, NULL, "show what would be counted, and how, without recording"},
    {"sysroot", 0, "DIR", "read proc and sys from DIR; perf events then need --dry-run"},
    {"cpuid", 0, "CPUID", "with --dry-run, plan for that core, and give the commands to paste"},
    {0},
};

static void show_progress(void *context, const struct recording_progress *progress)
{
    char elapsed[TIMESTAMP_TEXT_MAX], duration[TIMESTAMP_TEXT_MAX] = "";
    char *line;

    (void)context;
    duration_format(elapsed, progress->elapsed_ns);
    if (progress->duration_ns)
        duration_format(duration, progress->duration_ns);
    line = xasprintf("recording %s: %s%s%s, %" PRId64 " ticks of %zu series; Ctrl-C ends it",
                     progress->name, elapsed, *duration ? " of " : "", duration, progress->ticks,
                     progress->series_count);
    terminal_status(line);
    free(line);
}

static void summarise(struct store *store, const struct recording_outcome *outcome)
{
    struct error err;

    if (outcome->has_usage)
        record_print_usage(&outcome->usage);
    /* Most captures have no tasks and no profile. */
    if (report_print_summary(store, outcome->capture, stderr, &err) < 0 ||
        (top_print_summary(store, outcome->capture, stderr, &err) < 0 &&
         err.kind != ERROR_NOT_FOUND) ||
        (profile_print_summary(store, outcome->capture, stderr, &err) < 0 &&
         err.kind != ERROR_NOT_FOUND))
        terminal_warn("the capture is saved, but cannot be summarised: %s", err.message);
    if (outcome->runs > 1)
        terminal_note("that is the last of %" PRId64
                      " runs named %s; `pmudb compare` uses them all",
                      outcome->runs, outcome->name);
    if (outcome->runs < outcome->runs_wanted)
        terminal_warn("stopped after run %" PRId64 " of %" PRId64 "%s", outcome->runs,
                      outcome->runs_wanted,
                      outcome->was_stopped ? "" : ", in which the command failed");
}

static int record_until_signal(const struct invocation *call, struct recording *recording,
                               struct store *store, struct error *err)
{
    int fd = stop_signals_open(err);
    struct recording_control control = {
        .stop_fd = fd,
        .stop_signal = stop_signal_for_command,
        /* A command has the terminal to itself. */
        .progress = !call->child && terminal_width(stderr) ? show_progress : NULL,
        .context = &fd,
    };
    struct recording_outcome outcome;

    if (fd < 0)
        return -1;
    int rc = recording_run(recording, &control, &outcome, err);
    close(fd);
    terminal_status(NULL);
    if (rc == 0)
        summarise(store, &outcome);
    else if (outcome.cannot_run)
        terminal_error(err); /* and it exits as a shell would */
    else
        return -1;
    return outcome.status;
}

static int preview(struct invocation *call, struct error *err)
{
    if (!params_get(&call->options, "dry-run"))
        return error_set(err, ERROR_USAGE, "--cpuid goes only with --dry-run");
    if (host_alias_expand(&call->options, "cpuid", err) < 0)
        return -1;

    struct store *store = database_open(call, DATABASE_LOOK_UP, err);
    json_t *body = store ? recording_preview(store, &call->options, call->child, err) : NULL;

    store_close(store);
    return body ? output_answer(call->json, body, record_print_plan) : -1;
}

static int run(struct invocation *call, struct error *err)
{
    bool dry_run = params_get(&call->options, "dry-run");
    struct store *store;
    int status = -1;

    if (params_get(&call->options, "cpuid"))
        return preview(call, err);
    if (call->json && !dry_run)
        return error_set(
            err, ERROR_USAGE,
            "--json goes only with --dry-run; `pmudb report --json` gives the results");
    struct recording *recording = invocation_recording(call, &store, err);
    if (recording && dry_run)
        status = output_answer(call->json, plan_json(recording_plan(recording)), record_print_plan);
    else if (recording)
        status = record_until_signal(call, recording, store, err);
    recording_free(recording);
    store_close(store);
    return status;
}

const struct command cmd_record = {
    .name = "record",
    .group = GROUP_RECORDING,
    .summary = "Count events at a steady interval, into a capture",
    .usage = "[OPTIONS] [-a | -C CPUS | -p PIDS | -t TIDS | -G CGROUPS] [-- COMMAND...]",
    .details = "With a command and no scope it counts that command and its children, and passes on "
               "its exit status. With neither it counts the machine, until Ctrl-C. Without -e, -M "
               "or --config it takes a default set.\n\n"
               "An event is a catalogue's name (Linux_net_rx), a mnemonic (INST_RETIRED) or one of "
               "perf's spellings (page-faults, r08, msr/tsc/, sched:sched_switch), in any letter "
               "case. Add :u for user space only, or :k for the kernel.",
    .examples = "pmudb record --duration 10s\n"
                "pmudb record -e task-clock,page-faults -I 10ms -- make\n"
                "pmudb record --tasks -- make -j4\n"
                "pmudb record --profile -- ./server\n"
                "pmudb record -M ipc --repeat 5 --name before -- ./benchmark\n"
                "pmudb record --config configuration.xml --dry-run\n"
                "pmudb record --dry-run --cpuid neoverse-n1 -M caches",
    .options = options,
    .shared_options = recording_options,
    .prints_json = true,
    .takes_child = true,
    .run = run,
};
