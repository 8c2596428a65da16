/* The plan of a recording on a core that is not here, with the commands that would make it. */
#include <ctype.h>

#include "common/json/json.h"
#include "sampler/record/internal.h"

/* The parameters that go into the line of `pmudb record`. */
static const char *const flags[][2] = {{"event", "-e"}, {"metric", "-M"}, {"interval", "-I"}};

static void collect_warning(void *warnings, const char *message)
{
    json_array_append_new(warnings, json_text(message));
}

struct words {
    char **items;
    size_t count;
};

static void add_word(struct arena *arena, struct words *words, const char *word)
{
    ARENA_APPEND(arena, words, arena_strdup(arena, word));
}

static json_t *finish_line(struct record_options *options, const struct params *params,
                           struct words *words)
{
    struct arena *arena = &options->arena;

    if (params_get(params, "all-cpus"))
        add_word(arena, words, "-a");
    if (options->command)
        add_word(arena, words, "--");
    for (char *const *word = options->command; word && *word; word++)
        add_word(arena, words, *word);
    add_word(arena, words, NULL);
    return json_text(record_quote_command(arena, words->items));
}

static json_t *record_line(struct record_options *options, const struct params *params)
{
    struct words words = {0};
    const char *value;

    add_word(&options->arena, &words, "pmudb");
    add_word(&options->arena, &words, "record");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        params_foreach(params, flags[i][0], value) {
            add_word(&options->arena, &words, flags[i][1]);
            add_word(&options->arena, &words, value);
        }
    }
    return finish_line(options, params, &words);
}

static json_t *perf_line(struct record_options *options, const struct params *params,
                         const struct plan *plan)
{
    char *events = plan_perf_events(plan);
    const char *start[] = {"perf", "stat", "-e", events};
    struct words words = {0};

    if (!events)
        return json_null();
    for (size_t i = 0; i < COUNT_OF(start); i++)
        add_word(&options->arena, &words, start[i]);
    free(events);
    return finish_line(options, params, &words);
}

static json_t *preview(struct store *store, const struct params *params,
                       struct record_options *options, struct error *err)
{
    json_t *warnings = json_array(), *body = NULL;
    struct reporter reporter = {.warn = collect_warning, .context = warnings};
    bool is_command = options->command && !params_get(params, "all-cpus");
    struct scope scope = {.kind = is_command ? CAPTURE_SCOPE_COMMAND : CAPTURE_SCOPE_MACHINE};
    struct plan_request request = {.events = &options->events,
                                   .metrics = options->metrics.items,
                                   .metric_count = options->metrics.count,
                                   .interval_ns = options->settings.interval_ns,
                                   .dry_run = true,
                                   .cpuid = params_get(params, "cpuid")};
    struct plan *plan = plan_make(store, NULL, &scope, &request, &reporter, err);

    if (plan) {
        body = plan_json(plan);
        json_object_set(body, "warnings", warnings);
        json_object_set_new(body, "record", record_line(options, params));
        json_object_set_new(body, "perf", perf_line(options, params, plan));
    }
    plan_free(plan);
    json_decref(warnings);
    return body;
}

/* A terminal acts on a control character even between quotes, and some shells on a backslash. */
static bool is_safe_in_quotes(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) || *text == '\\')
            return false;
    return true;
}

static int check_params(const struct params *params, struct error *err)
{
    static const char *const of_a_machine[] = {"cpu", "pid", "tid", "cgroup", "sysroot", "config"};
    const char *value;

    for (size_t i = 0; i < COUNT_OF(of_a_machine); i++)
        if (params_get(params, of_a_machine[i]))
            return error_set(err, ERROR_USAGE, "--cpuid plans for no machine, so it takes no --%s",
                             of_a_machine[i]);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        params_foreach(params, flags[i][0], value)
            if (!is_safe_in_quotes(value))
                return error_set(err, ERROR_USAGE, "%s holds a control character or a backslash",
                                 flags[i][0]);
    return 0;
}

json_t *recording_preview(struct store *store, const struct params *params, char *const *command,
                          struct error *err)
{
    struct record_options options = {0};
    json_t *body = NULL;

    if (check_params(params, err) == 0 && record_options_parse(params, command, &options, err) == 0)
        body = preview(store, params, &options, err);
    record_options_free(&options);
    return body;
}
