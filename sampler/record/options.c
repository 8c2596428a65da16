/* The options of a recording, checked and parsed. */
#include <string.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/record/internal.h"

#define DEFAULT_INTERVAL_NS (100 * NS_PER_MS)
#define MIN_INTERVAL_NS NS_PER_MS
#define MAX_INTERVAL_NS (NS_PER_S * 60 * 60 * 24)
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./"

enum {
    MAX_REPEAT = 10000,
};

static int parse_counters(const struct params *params, struct record_options *options,
                          struct error *err)
{
    const char *text;

    params_foreach(params, "event", text) {
        /* The terms of these two PMUs are addresses, and opening one patches the code there. */
        if (options->confined && (strcasestr(text, "kprobe/") || strcasestr(text, "uprobe/")))
            return error_set(err, ERROR_USAGE, "only the command line may place a probe");
        if (event_list_parse(&options->events, text, err) < 0)
            return -1;
    }
    return metric_names_parse(params, &options->arena, &options->metrics, err);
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
    if (params_duration(params, "expire", &settings->expire_ns, err) < 0)
        return -1;
    settings->keep_ns = settings->expire_ns;
    if (params_duration(params, "keep", &settings->keep_ns, err) < 0)
        return -1;
    /* What --keep asks for is never dropped. */
    if (settings->expire_ns && settings->keep_ns > settings->expire_ns)
        settings->expire_ns = settings->keep_ns;
    return 0;
}

static int parse_tasks(const struct params *params, struct record_options *options,
                       struct error *err)
{
    const char *step = params_get(params, "task-interval");
    bool is_wanted = step || params_get(params, "tasks");

    options->no_tasks = params_get(params, "no-tasks");
    if (is_wanted && options->no_tasks)
        return error_set(err, ERROR_USAGE, "give either --tasks or --no-tasks");
    if (is_wanted && params_get(params, "sysroot") && !options->dry_run)
        return error_set(err, ERROR_USAGE, "a sysroot has no tasks");
    options->settings.task_step_ns = is_wanted ? DEFAULT_INTERVAL_NS : 0;
    return step ? parse_interval(step, &options->settings.task_step_ns, err) : 0;
}

/* Any of these options asks for a profile. */
static int parse_profile(const struct params *params, struct record_options *options,
                         struct error *err)
{
    const char *text;
    int64_t hz = 0, period = 0;
    int mode = STACKS_AUTO;

    if (params_int(params, "frequency", 1, INT32_MAX, &hz, err) < 0 ||
        params_int(params, "period", 1, HIT_MAX_WEIGHT, &period, err) < 0 ||
        params_choice(params, "stacks", stack_mode_names, &mode, err) < 0)
        return -1;
    if (hz && period)
        return error_set(err, ERROR_USAGE, "give either -F or --period");
    options->sampling = (struct sampling){(uint64_t)hz, (uint64_t)period, (enum stack_mode)mode};
    options->profile =
        hz || period || params_get(params, "stacks") || params_get(params, "profile");
    params_foreach(params, "sample", text)
        if (event_list_parse(&options->sampled, text, err) < 0)
            return -1;
    return 0;
}

void record_options_follow_tasks(struct record_options *options)
{
    if (!options->no_tasks && !options->settings.task_step_ns)
        options->settings.task_step_ns = DEFAULT_INTERVAL_NS;
}

static int check_combination(const struct params *params, const struct record_options *options,
                             struct error *err)
{
    bool all = params_get(params, "all-cpus"), cpus = params_get(params, "cpu");
    bool pid = params_get(params, "pid"), tid = params_get(params, "tid");

    if (pid || tid ? all || cpus || params_get(params, "cgroup") || (pid && tid) : all && cpus)
        return error_set(err, ERROR_USAGE, "choose one scope of -a, -C, -p, -t and -G");
    if (params_count(params, "cpu") > 1)
        return error_set(err, ERROR_USAGE, "-C may be given once");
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

static const char *default_name(const struct scope *scope, struct record_options *options)
{
    struct error ignored;

    if (options->command) {
        const char *program = path_base(options->command[0]);

        return capture_check_name(program, &ignored) == 0 ? program : "command";
    }
    if (scope->id_count)
        return arena_printf(&options->arena, "%s-%d",
                            scope->kind == CAPTURE_SCOPE_THREAD ? "tid" : "pid", (int)scope->pid);
    return scope->cgroup_count ? "cgroup" : "machine";
}

int record_options_parse(const struct params *params, char *const *command,
                         struct record_options *options, struct error *err)
{
    struct recorder_settings *settings = &options->settings;

    options->command = command;
    options->repeat = 1;
    options->dry_run = params_get(params, "dry-run");
    options->confined = params_get(params, RECORDING_CONFINED);
    if (params_int(params, "repeat", 1, MAX_REPEAT, &options->repeat, err) < 0 ||
        parse_tasks(params, options, err) < 0 || parse_times(params, settings, err) < 0 ||
        parse_profile(params, options, err) < 0 || check_combination(params, options, err) < 0)
        return -1;
    settings->name = params_get(params, "name");
    if (settings->name && capture_check_name(settings->name, err) < 0) {
        err->kind = ERROR_USAGE;
        return -1;
    }
    if (labels_parse(params, &options->arena, &settings->labels, err) < 0)
        return -1;
    if (command)
        settings->command = record_quote_command(&options->arena, command);
    return parse_counters(params, options, err);
}

int record_options_scope(const struct params *params, struct record_options *options,
                         const struct host *host, const struct reporter *reporter,
                         struct scope *scope, struct error *err)
{
    const char *cpus = params_get(params, "cpu"), *list;

    host_add_facts(host, &options->arena, &options->settings.facts);
    scope_init(scope, host);
    params_foreach(params, "pid", list)
        if (scope_add_ids(scope, CAPTURE_SCOPE_PROCESS, list, reporter, err) < 0)
            return -1;
    params_foreach(params, "tid", list)
        if (scope_add_ids(scope, CAPTURE_SCOPE_THREAD, list, reporter, err) < 0)
            return -1;
    params_foreach(params, "cgroup", list)
        if (scope_add_cgroups(scope, list, err) < 0)
            return -1;
    if (cpus && scope_set_cpus(scope, host, cpus, err) < 0)
        return -1;
    if (options->command && scope->kind == CAPTURE_SCOPE_MACHINE && !params_get(params, "all-cpus"))
        scope->kind = CAPTURE_SCOPE_COMMAND;
    if (!options->settings.name)
        options->settings.name = default_name(scope, options);
    return 0;
}

void record_options_free(struct record_options *options)
{
    event_list_free(&options->events);
    event_list_free(&options->sampled);
    arena_free(&options->arena);
}
