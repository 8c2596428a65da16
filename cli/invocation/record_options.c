/* The options of a recording, checked and parsed. */
#include <limits.h>
#include <string.h>

#include "cli/invocation/internal.h"
#include "cli/print/print.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/gator/gator.h"

#define DEFAULT_INTERVAL_NS (100 * NS_PER_MS)
#define MIN_INTERVAL_NS NS_PER_MS
#define MAX_INTERVAL_NS (NS_PER_S * 60 * 60 * 24)
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./"

enum {
    MAX_REPEAT = 10000,
    MAX_METRICS = 256,
};

const struct option_spec recording_options[] = {
    {"event", 'e', "LIST", "events to count, with commas; {a,b} counts a group together"},
    {"metric", 'M', "LIST", "metrics, or groups of them, whose events to count"},
    {"config", 0, "FILE", "count what this machine has of a gator configuration"},
    {"interval", 'I', "TIME", "time between ticks, from 1ms (default 100ms)"},
    {"duration", 0, "TIME", "stop after this long"},
    {"name", 0, "NAME", "name of the capture (default: the command's, or the scope's)"},
    {"keep", 0, "TIME", "drop samples older than this, such as 24h"},
    {"all-cpus", 'a', NULL, "count the whole machine, CPU by CPU"},
    {"cpu", 'C', "CPUS", "count these CPUs, such as 0-3,8"},
    {"pid", 'p', "PID", "count a running process, with all its threads"},
    {"cgroup", 'G', "CGROUP", "count the tasks of a cgroup"},
    {0},
};

static int parse_metrics(const char *list, struct record_options *options, struct error *err)
{
    char *rest = arena_strdup(&options->arena, list);

    while (rest) {
        char *name = text_trim(strsep(&rest, ","));
        bool is_new = true;

        if (!*name)
            return error_set(err, ERROR_USAGE, "a name is missing in the metric list '%s'", list);
        if (options->metric_count == MAX_METRICS)
            return error_set(err, ERROR_LIMIT, "there are more than %d metrics", MAX_METRICS);
        for (size_t i = 0; i < options->metric_count; i++)
            is_new &= !text_equal_nocase(options->metrics[i], name);
        if (is_new)
            *ARRAY_PUSH(options->metrics, options->metric_count) = name;
    }
    return 0;
}

static int parse_counters(const struct params *params, struct record_options *options,
                          struct error *err)
{
    const char *text, *path = params_get(params, "config");

    params_foreach(params, "event", text)
        if (event_list_parse(&options->events, text, err) < 0)
            return -1;
    params_foreach(params, "metric", text)
        if (parse_metrics(text, options, err) < 0)
            return -1;
    if (params_count(params, "config") > 1)
        return error_set(err, ERROR_USAGE, "--config takes one file");
    if (path && !(options->configuration = gator_configuration_read(path, &terminal_reporter, err)))
        return -1;
    return 0;
}

/* A bare number is in milliseconds, as perf's -I takes it. */
static int parse_interval(const char *text, int64_t *ns, struct error *err)
{
    char *with_unit = xasprintf("%s%s", text, text[strspn(text, "0123456789.")] ? "" : "ms");
    bool is_valid = duration_parse(with_unit, ns);

    free(with_unit);
    if (!is_valid || *ns < MIN_INTERVAL_NS || *ns > MAX_INTERVAL_NS)
        return error_set(err, ERROR_USAGE, "the interval must be from 1ms to 24h, not '%s'", text);
    return 0;
}

static int parse_times(const struct params *params, struct recorder_settings *settings,
                       struct error *err)
{
    const char *interval = params_get(params, "interval");

    settings->interval_ns = DEFAULT_INTERVAL_NS;
    if (interval && parse_interval(interval, &settings->interval_ns, err) < 0)
        return -1;
    if (params_duration(params, "duration", &settings->duration_ns, err) < 0)
        return -1;
    return params_duration(params, "keep", &settings->keep_ns, err);
}

static int check_combination(const struct invocation *call, const struct record_options *options,
                             struct error *err)
{
    const struct params *params = &call->options;
    bool all = params_get(params, "all-cpus"), cpus = params_get(params, "cpu");
    bool cgroup = params_get(params, "cgroup");

    if (options->pid ? all || cpus || cgroup : all && cpus)
        return error_set(err, ERROR_USAGE, "choose one scope of -a, -C, -p and -G");
    if (params_count(params, "pid") > 1 || params_count(params, "cgroup") > 1 ||
        params_count(params, "cpu") > 1)
        return error_set(err, ERROR_USAGE, "-C, -p and -G may each be given once");
    if (options->repeat > 1 && !call->child && !options->settings.duration_ns)
        return error_set(err, ERROR_USAGE, "--repeat needs a command or a --duration");
    return 0;
}

/* As one would type it in a shell, cut short if a capture could not hold it. */
static const char *quote_command(struct arena *arena, char *const *argv)
{
    struct buffer line = {0};
    char *repaired;
    const char *copy;

    for (char *const *word = argv; *word; word++) {
        const char *quote = !**word || (*word)[strspn(*word, SHELL_SAFE)] ? "'" : "";

        buffer_printf(&line, "%s%s", word == argv ? "" : " ", quote);
        for (const char *c = *word; *c; c++)
            buffer_printf(&line, *c == '\'' ? "'\\%c'" : "%c", *c);
        buffer_add_text(&line, quote);
    }
    repaired = text_repair(line.data, line.length);
    copy = arena_strdup(arena, repaired);
    free(repaired);
    buffer_free(&line);
    return copy;
}

static const char *default_name(const struct invocation *call, struct record_options *options)
{
    struct error ignored;

    if (call->child) {
        const char *program = basename(call->child[0]);

        return capture_check_name(program, &ignored) == 0 ? program : "command";
    }
    if (options->pid)
        return arena_printf(&options->arena, "pid-%d", (int)options->pid);
    return params_get(&call->options, "cgroup") ? "cgroup" : "machine";
}

int record_options_parse(const struct invocation *call, struct record_options *options,
                         struct error *err)
{
    const struct params *params = &call->options;
    struct recorder_settings *settings = &options->settings;

    options->repeat = 1;
    options->dry_run = params_get(params, "dry-run");
    if (params_int(params, "repeat", 1, MAX_REPEAT, &options->repeat, err) < 0 ||
        params_int(params, "pid", 1, INT_MAX, &options->pid, err) < 0 ||
        parse_times(params, settings, err) < 0 || check_combination(call, options, err) < 0)
        return -1;
    settings->name = params_get(params, "name");
    if (!settings->name) {
        settings->name = default_name(call, options);
    } else if (capture_check_name(settings->name, err) < 0) {
        err->kind = ERROR_USAGE;
        return -1;
    }
    if (call->child)
        settings->command = quote_command(&options->arena, call->child);
    return parse_counters(params, options, err);
}

int record_options_scope(const struct invocation *call, const struct record_options *options,
                         const struct host *host, struct scope *scope, struct error *err)
{
    const char *cpus = params_get(&call->options, "cpu");
    const char *cgroup = params_get(&call->options, "cgroup");

    scope_init(scope, host);
    if (options->pid)
        return scope_set_process(scope, (pid_t)options->pid, err);
    if (cgroup && scope_set_cgroup(scope, cgroup, err) < 0)
        return -1;
    if (cpus)
        return scope_set_cpus(scope, host, cpus, err);
    if (call->child && !cgroup && !params_get(&call->options, "all-cpus"))
        scope->kind = SCOPE_COMMAND;
    return 0;
}

void record_options_free(struct record_options *options)
{
    event_list_free(&options->events);
    free(options->metrics);
    configuration_free(options->configuration);
    arena_free(&options->arena);
}
