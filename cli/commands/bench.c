/* `pmudb bench`: shell commands in shuffled rounds, and then their comparison. */
#include <unistd.h>

#include "capture/report/report.h"
#include "catalog/spelling/spelling.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static const struct option_spec options[] = {
    {"runs", 0, "N", "of each command, up to 200 (default: 3 seconds' worth, from 10 to 100)"},
    {"warmup", 0, "N", "rounds to run first, unmeasured (default 1)"},
    {"prepare", 0, "COMMAND", "run this before each run, unmeasured; once, or for each command"},
    {"show-output", 0, NULL, "let the commands write to stderr; else their output is dropped"},
    GATE_OPTIONS,
    {0},
};

static const char *runs_of(struct bench *bench, size_t index)
{
    return arena_printf(&bench->arena, "%s@" LABEL_BENCH "=%s", bench->commands[index].name,
                        bench->id);
}

/* The comparison's parameters. It shows all that was recorded, and judges the events of -e. */
static int parse_judging(const struct invocation *call, struct params *judging, struct error *err)
{
    struct event_list events = {0};
    const char *list;
    double limit;
    int rc = gate_parse(&call->options, &limit, err);

    params_set(judging, "fail-over", params_get(&call->options, "fail-over"));
    if (rc == 0 && params_get(judging, "fail-over") && call->n_args < 2)
        rc = error_set(err, ERROR_USAGE, "--fail-over needs a second command");
    params_foreach(&call->options, "event", list)
        rc = rc < 0 ? -1 : event_list_parse(&events, list, err);
    for (size_t i = 0; i < events.count; i++)
        params_add(judging, "judge", events.items[i].label);
    event_list_free(&events);
    return rc;
}

/* A regression outranks a doubt. */
static int print_comparisons(json_t *comparisons, enum compare_format format)
{
    int worst = EXIT_SUCCESS;
    json_t *body;
    size_t i;

    if (format == COMPARE_JSON) {
        json_t *first = json_copy(json_array_get(comparisons, 0)), *others = json_copy(comparisons);

        json_array_remove(others, 0);
        json_object_set_new(first, "others", others);
        output_json(first);
        json_decref(first);
    }
    json_array_foreach(comparisons, i, body) {
        if (format != COMPARE_JSON) {
            fputs(i ? "\n" : "", stdout);
            compare_print(body, format);
        }

        int status = compare_status(body);

        worst = status > worst ? status : worst;
    }
    return worst;
}

static int compare_all(struct bench *bench, struct store *store, struct params *judging,
                       enum compare_format format, struct error *err)
{
    json_t *comparisons = json_array();
    int rc = 0;

    params_set(judging, "a", runs_of(bench, 0));
    for (size_t i = 1; rc == 0 && i < bench->count; i++) {
        params_set(judging, "b", runs_of(bench, i));
        rc = json_array_append_new(comparisons,
                                   answer_run(capture_answer_compare, store, judging, err));
    }
    if (rc == 0)
        rc = print_comparisons(comparisons, format);
    json_decref(comparisons);
    return rc;
}

/* A lone command has nothing to be compared with, and is a history of one row. */
static int summarise(struct bench *bench, struct store *store, struct params *params,
                     enum compare_format format, struct error *err)
{
    params_set(params, "name", runs_of(bench, 0));
    params_set(params, "by-label", LABEL_BENCH);

    json_t *body = answer_run(capture_answer_history, store, params, err);

    if (!body)
        return -1;
    if (format == COMPARE_JSON)
        output_json(body);
    else
        compare_print_alone(json_array_get(json_object_get(body, "rows"), 0),
                            bench->commands[0].name, format);
    json_decref(body);
    return 0;
}

static int run_until_signal(struct bench *bench, struct recording *recording, struct store *store,
                            struct error *err)
{
    int fd = stop_signals_open(err);
    struct recording_control control = {
        .stop_fd = fd, .stop_signal = stop_signal_for_command, .context = &fd};

    if (fd < 0)
        return -1;

    int rc = bench_run(bench, recording, store, &control, &terminal_reporter, err);

    close(fd);
    return rc;
}

static int run_bench(struct invocation *call, struct bench *bench, struct params *judging,
                     enum compare_format format, struct error *err)
{
    static char *shell[] = {BENCH_SHELL, NULL};
    struct store *store;

    call->child = shell;

    struct recording *recording = invocation_recording(call, &store, err);
    int rc = recording ? run_until_signal(bench, recording, store, err) : -1;

    if (rc == 0) {
        terminal_note("the runs are labelled " LABEL_BENCH "=%s", bench->id);
        rc = (bench->count > 1 ? compare_all : summarise)(bench, store, judging, format, err);
    }
    recording_free(recording);
    store_close(store);
    return rc;
}

static int run(struct invocation *call, struct error *err)
{
    struct params judging = {0};
    enum compare_format format;
    struct bench bench;
    int rc = -1;

    if (bench_parse(&bench, &call->options, call->args, (size_t)call->n_args, err) == 0 &&
        compare_settle_format(&call->options, call->json, &format, err) == 0 &&
        parse_judging(call, &judging, err) == 0)
        rc = run_bench(call, &bench, &judging, format, err);
    params_free(&judging);
    bench_free(&bench);
    return rc;
}

const struct command cmd_bench = {
    .name = "bench",
    .group = GROUP_RECORDING,
    .summary = "Run shell commands in shuffled rounds, and compare them",
    .usage = "[OPTIONS] COMMAND...",
    .details = "Each COMMAND is one argument, for sh -c, and is compared with the first. Each "
               "--name names the next one. A run is a capture, labelled with its bench and round. "
               "One that fails, or outlasts --duration, ends the benchmark with status 1.\n\n"
               "With --json, the comparisons after the first are in its `others`.",
    .examples = "pmudb bench 'gzip -1 <data' 'gzip -9 <data'\n"
                "pmudb bench --name old --name new --fail-over 5% --format markdown ./old ./new\n"
                "pmudb bench --name build --label commit=1a2b3c4 --prepare 'make clean' make",
    .options = options,
    .shared_options = recording_options,
    .not_shared = (const char *const[]){"pid", "tid", "keep", "expire", NULL},
    .min_args = 1,
    .max_args = ARGS_UNLIMITED,
    .prints_json = true,
    .run = run,
};
