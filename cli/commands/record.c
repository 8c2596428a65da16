#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static const struct option_spec options[] = {
    {"repeat", 0, "N", "make N captures under one name, for `pmudb compare`"},
    {"dry-run", 0, NULL, "show what would be counted, and how, without recording"},
    {"sysroot", 0, "DIR", "read proc and sys from DIR; perf events then need --dry-run"},
    {0},
};

/* The terminal sends Ctrl-C to the command too. Any other signal is ours to pass on. */
static int signal_for_command(void *context)
{
    struct signalfd_siginfo info;

    if (read(*(const int *)context, &info, sizeof(info)) != sizeof(info))
        return SIGTERM;
    return info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL ? 0 : (int)info.ssi_signo;
}

static int record_until_signal(struct recording *recording, struct error *err)
{
    int fd = stop_signals_open(err);
    struct recording_control control = {
        .stop_fd = fd,
        .stop_signal = signal_for_command,
        .context = &fd,
        .interactive = true,
    };
    int status;

    if (fd < 0)
        return -1;
    status = recording_run(recording, &control, err);
    close(fd);
    return status;
}

static int run(struct invocation *call, struct error *err)
{
    bool dry_run = params_get(&call->options, "dry-run");
    struct recording *recording;
    int status;

    if (call->json && !dry_run)
        return error_set(
            err, ERROR_USAGE,
            "--json goes only with --dry-run; `pmudb report --json` gives the results");
    recording = recording_prepare(call, err);
    if (!recording)
        return -1;
    status = dry_run ? output_answer(call, recording_describe(recording), record_print_plan)
                     : record_until_signal(recording, err);
    recording_free(recording);
    return status;
}

const struct command cmd_record = {
    .name = "record",
    .group = GROUP_RECORDING,
    .summary = "Count events at a steady interval, into a capture",
    .usage = "[OPTIONS] [-a | -C CPUS | -p PID | -G CGROUP] [-- COMMAND...]",
    .details = "With a command and no scope it counts that command and its children, and passes on "
               "its exit status. With neither it counts the machine, until Ctrl-C. Without -e, -M "
               "or --config it takes a default set.\n\n"
               "An event is a catalogue's name (Linux_net_rx), a mnemonic (INST_RETIRED) or one of "
               "perf's spellings (page-faults, r08, msr/tsc/, sched:sched_switch), in any letter "
               "case. Add :u for user space only, or :k for the kernel.",
    .examples = "pmudb record --duration 10s\n"
                "pmudb record -e task-clock,page-faults -I 10ms -- make\n"
                "pmudb record -M ipc --repeat 5 --name before -- ./benchmark\n"
                "pmudb record --config configuration.xml --dry-run",
    .options = options,
    .shared_options = recording_options,
    .prints_json = true,
    .takes_child = true,
    .run = run,
};
