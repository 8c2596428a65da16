/* The options of a recording, checked and parsed. */
#include <limits.h>
#include <string.h>

#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/record/internal.h"

#define DEFAULT_INTERVAL_NS (100 * NS_PER_MS)
#define MIN_INTERVAL_NS NS_PER_MS
#define MAX_INTERVAL_NS (NS_PER_S * 60 * 60 * 24)
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./"

enum {
    MAX_REPEAT = 10000,
    MAX_METRICS = 256,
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
    const char *text;

    params_foreach(params, "event", text)
        if (event_list_parse(&options->events, text, err) < 0)
            return -1;
    params_foreach(params, "metric", text)
        if (parse_metrics(text, options, err) < 0)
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

static int check_combination(const struct params *params, const struct record_options *options,
                             struct error *err)
{
    bool all = params_get(params, "all-cpus"), cpus = params_get(params, "cpu");
    bool cgroup = params_get(params, "cgroup");

    if (options->pid ? all || cpus || cgroup : all && cpus)
        return error_set(err, ERROR_USAGE, "choose one scope of -a, -C, -p and -G");
    if (params_count(params, "pid") > 1 || params_count(params, "cgroup") > 1 ||
        params_count(params, "cpu") > 1)
        return error_set(err, ERROR_USAGE, "-C, -p and -G may each be given once");
    if (options->repeat > 1 && !options->command && !options->settings.duration_ns)
        return error_set(err, ERROR_USAGE, "--repeat needs a command or a --duration");
    return 0;
}

const char *record_quote_command(struct arena *arena, char *const *argv)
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

static const char *default_name(const struct params *params, struct record_options *options)
{
    struct error ignored;

    if (options->command) {
        const char *program = basename(options->command[0]);

        return capture_check_name(program, &ignored) == 0 ? program : "command";
    }
    if (options->pid)
        return arena_printf(&options->arena, "pid-%d", (int)options->pid);
    return params_get(params, "cgroup") ? "cgroup" : "machine";
}

/* /proc shows a thread under its own id too, with all the threads of its process. */
static void find_process(int64_t *pid, const struct reporter *reporter)
{
    static const char key[] = "\nTgid:";
    char *status = sysroot_read("/proc/%d/status", (int)*pid);
    const char *line = status ? strstr(status, key) : NULL;
    long process = line ? strtol(line + strlen(key), NULL, 10) : 0;

    if (process > 0 && process != *pid) {
        reporter_warn(reporter, "%d is a thread of process %ld, and -p counts all of that",
                      (int)*pid, process);
        *pid = process;
    }
    free(status);
}

int record_options_parse(const struct params *params, char *const *command,
                         const struct reporter *reporter, struct record_options *options,
                         struct error *err)
{
    struct recorder_settings *settings = &options->settings;

    options->command = command;
    options->repeat = 1;
    options->dry_run = params_get(params, "dry-run");
    if (params_int(params, "repeat", 1, MAX_REPEAT, &options->repeat, err) < 0 ||
        params_int(params, "pid", 1, INT_MAX, &options->pid, err) < 0 ||
        parse_times(params, settings, err) < 0 || check_combination(params, options, err) < 0)
        return -1;
    if (options->pid)
        find_process(&options->pid, reporter);
    settings->name = params_get(params, "name");
    if (!settings->name) {
        settings->name = default_name(params, options);
    } else if (capture_check_name(settings->name, err) < 0) {
        err->kind = ERROR_USAGE;
        return -1;
    }
    if (command)
        settings->command = record_quote_command(&options->arena, command);
    return parse_counters(params, options, err);
}

int record_options_scope(const struct params *params, const struct record_options *options,
                         const struct host *host, struct scope *scope, struct error *err)
{
    const char *cpus = params_get(params, "cpu");
    const char *cgroup = params_get(params, "cgroup");

    scope_init(scope, host);
    if (options->pid)
        return scope_set_process(scope, (pid_t)options->pid, err);
    if (cgroup && scope_set_cgroup(scope, cgroup, err) < 0)
        return -1;
    if (cpus)
        return scope_set_cpus(scope, host, cpus, err);
    if (options->command && !cgroup && !params_get(params, "all-cpus"))
        scope->kind = CAPTURE_SCOPE_COMMAND;
    return 0;
}

void record_options_free(struct record_options *options)
{
    event_list_free(&options->events);
    free(options->metrics);
    arena_free(&options->arena);
}
