/* What `record` and `serve --record` share. */
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "importer/gator/gator.h"

const struct option_spec recording_options[] = {
    {"event", 'e', "LIST", "events to count, with commas; {a,b} counts a group together"},
    {"metric", 'M', "LIST", "metrics, or groups of them, whose events to count"},
    {"config", 0, "FILE", "count what this machine has of a gator configuration"},
    {"interval", 'I', "TIME", "time between ticks, from 1ms (default 100ms); 20 is 20ms"},
    {"duration", 0, "TIME", "stop after this long"},
    {"name", 0, "NAME", "name of the capture (default: the command's, or the scope's)"},
    LABEL_OPTION,
    {"keep", 0, "TIME", "drop samples older than this, such as 24h"},
    {"expire", 0, "TIME", "the same, and earlier captures of this name that ended before then"},
    {"all-cpus", 'a', NULL, "count the whole machine, CPU by CPU"},
    {"cpu", 'C', "CPUS", "count these CPUs, such as 0-3,8"},
    {"pid", 'p', "PIDS", "count running processes, with all their threads"},
    {"tid", 't', "TIDS", "count these threads alone"},
    {"cgroup", 'G', "CGROUPS", "count the tasks of these cgroups"},
    {"tasks", 0, NULL, "also record what each process and thread did, for `pmudb top`"},
    {"task-interval", 0, "TIME", "the shortest step of those (default 100ms; for serve, 1s)"},
    {"no-tasks", 0, NULL, "follow no tasks, not even for a command's totals"},
    {"profile", 0, NULL, "also sample where the time goes, for `pmudb profile`"},
    {"sample", 0, "LIST", "events to sample (default: cycles, or else cpu-clock)"},
    {"frequency", 'F', "HZ", "hits a second, of each sampled event on each CPU (default 999)"},
    {"period", 0, "N", "instead, a hit for every N events"},
    {"stacks", 0, "MODE", "auto, fp (cheaper; needs frame pointers) or none"},
    {0},
};

static int prepare(struct recording *recording, const struct invocation *call, struct store **store,
                   struct error *err)
{
    const char *path = params_get(&call->options, "config");
    bool dry_run = params_get(&call->options, "dry-run");
    struct configuration *configuration = NULL;

    if (params_count(&call->options, "config") > 1)
        return error_set(err, ERROR_USAGE, "--config takes one file");
    if (path && !(configuration = gator_configuration_read(path, &terminal_reporter, err)))
        return -1;
    *store = database_open(call, dry_run ? DATABASE_LOOK_UP : DATABASE_CREATE, err);
    if (!*store) {
        configuration_free(configuration);
        return -1;
    }
    if (recording_prepare(recording, *store, configuration, err) < 0)
        return -1;
    if (!dry_run)
        record_note_omissions(recording_plan(recording));
    return 0;
}

struct recording *invocation_recording(const struct invocation *call, struct store **store,
                                       struct error *err)
{
    struct recording *recording =
        recording_new(&call->options, call->child, &terminal_reporter, err);

    *store = NULL;
    if (recording && prepare(recording, call, store, err) == 0)
        return recording;
    recording_free(recording);
    return NULL;
}
