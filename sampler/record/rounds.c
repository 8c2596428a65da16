/* A benchmark: shell commands that take turns, in shuffled rounds, each run a labelled capture. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "capture/report/report.h"
#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/record/internal.h"

/* Without --runs, quick commands go on past the fewest rounds until each has had this long. */
#define TIME_EACH_NS (3 * NS_PER_S)

enum {
    FEWEST_ROUNDS = 10,
    MOST_ROUNDS = 100,
    MAX_WARMUP = 10000,
    QUOTED_BYTES = 500, /* of a failed command's stderr */
    POLL_MS = 10,
};

struct rounds {
    struct bench *bench;
    struct recording *recording;
    struct store *store;
    const struct recording_control *control;
    const struct reporter *reporter;
    struct map warnings; /* that have been given */
    struct rlimit files;
    int streams[3];
    int nowhere, errors;
};

/* The command itself, if it can be a name; and no two alike. */
static const char *default_name(struct bench *bench, size_t index)
{
    const char *name = bench->commands[index].text;
    struct error ignored;

    if (capture_check_name(name, &ignored) < 0 || strlen(name) > CAPTURE_MAX_NAME - 8)
        return arena_printf(&bench->arena, "command-%zu", index + 1);
    for (size_t i = 0; i < index; i++)
        if (text_equal(bench->commands[i].name, name))
            return arena_printf(&bench->arena, "%s (%zu)", name, index + 1);
    return name;
}

static int parse_commands(struct bench *bench, const struct params *params, char *const *texts,
                          struct error *err)
{
    size_t names_at = 0, prepares_at = 0, prepares = params_count(params, "prepare");

    if (params_count(params, "name") > bench->count)
        return error_set(err, ERROR_USAGE, "there are more names than commands");
    if (prepares > 1 && prepares != bench->count)
        return error_set(err, ERROR_USAGE, "give one --prepare, or one for each command");
    for (size_t i = 0; i < bench->count; i++) {
        struct bench_command *command = &bench->commands[i];

        if (!*text_skip_spaces(texts[i]))
            return error_set(err, ERROR_USAGE, "command %zu is empty", i + 1);
        command->text = texts[i];
        command->prepare = prepares > 1 ? params_next(params, "prepare", &prepares_at)
                                        : params_get(params, "prepare");
        if (!(command->name = params_next(params, "name", &names_at)))
            command->name = default_name(bench, i);
        if (capture_check_name(command->name, err) < 0) {
            err->kind = ERROR_USAGE;
            return -1;
        }
        for (size_t k = 0; k < i; k++)
            if (text_equal(bench->commands[k].name, command->name))
                return error_set(err, ERROR_USAGE, "two commands are named '%s'", command->name);
    }
    return 0;
}

static int parse_labels(struct bench *bench, const struct params *params, struct error *err)
{
    uint64_t id;

    if (labels_parse(params, &bench->arena, &bench->labels, err) < 0)
        return -1;
    if (labels_get(&bench->labels, LABEL_BENCH) || labels_get(&bench->labels, LABEL_ROUND))
        return error_set(err, ERROR_USAGE,
                         "a benchmark sets the labels " LABEL_BENCH " and " LABEL_ROUND " itself");
    sqlite3_randomness(sizeof id, &id);
    bench->id = arena_printf(&bench->arena, "%010" PRIx64, id >> 24);
    labels_set(&bench->labels, &bench->arena, LABEL_BENCH, bench->id);
    return 0;
}

int bench_parse(struct bench *bench, const struct params *params, char *const *commands,
                size_t count, struct error *err)
{
    *bench = (struct bench){
        .count = count, .warmup = 1, .shows_output = params_get(params, "show-output")};
    if (count > BENCH_MAX_COMMANDS)
        return error_set(err, ERROR_USAGE, "there are more than %d commands; put each in quotes",
                         BENCH_MAX_COMMANDS);
    if (params_int(params, "runs", 1, COMPARE_MAX_RUNS, &bench->runs, err) < 0 ||
        params_int(params, "warmup", 0, MAX_WARMUP, &bench->warmup, err) < 0 ||
        params_duration(params, "duration", &bench->limit_ns, err) < 0 ||
        parse_commands(bench, params, commands, err) < 0)
        return -1;
    return parse_labels(bench, params, err);
}

void bench_free(struct bench *bench)
{
    arena_free(&bench->arena);
}

static void warn_once(void *context, const char *message)
{
    struct rounds *rounds = context;
    void **given = map_slot(&rounds->warnings, message, strlen(message));

    if (!*given)
        reporter_warn(rounds->reporter, "%s", message);
    *given = rounds;
}

/* As in `bench -- gzip -1 data`, which `record` would take for one command. */
static bool may_lack_quotes(const struct bench *bench)
{
    for (size_t i = 0; i < bench->count; i++)
        if (strchr(bench->commands[i].text, ' '))
            return false;
    return bench->count > 1;
}

/* Quotes the end of what it wrote to stderr. */
static int report_failure(const struct rounds *rounds, const char *text, int status,
                          struct error *err)
{
    char tail[QUOTED_BYTES];
    off_t size = lseek(rounds->errors, 0, SEEK_END);
    ssize_t got =
        pread(rounds->errors, tail, sizeof tail, size > QUOTED_BYTES ? size - QUOTED_BYTES : 0);
    char *said = text_repair(tail, got > 0 ? (size_t)got : 0);
    const char *trimmed = text_trim(said);

    error_set(err, ERROR_FAILED, "`%.300s` failed with status %d%s%s%s", text, status,
              may_lack_quotes(rounds->bench)
                  ? " (each argument is a command, so quote one that has several words)"
                  : "",
              *trimmed ? ":\n" : "", trimmed);
    free(said);
    return -1;
}

static int forget_errors(const struct rounds *rounds, struct error *err)
{
    if (ftruncate(rounds->errors, 0) < 0 || lseek(rounds->errors, 0, SEEK_SET) < 0)
        return error_errno(err, "cannot reuse a temporary file");
    return 0;
}

static int report_stop(struct error *err)
{
    return error_set(err, ERROR_FAILED, "the benchmark was stopped");
}

static int report_timeout(const char *text, struct error *err)
{
    return error_set(err, ERROR_FAILED, "`%.300s` did not end within the --duration", text);
}

/* limit_ns is 0 for none. */
static int await_end(const struct rounds *rounds, struct process *process, const char *text,
                     int64_t limit_ns, struct error *err)
{
    const struct recording_control *control = rounds->control;
    struct pollfd watches[] = {{.fd = control->stop_fd, .events = POLLIN},
                               {.fd = process->fd, .events = POLLIN}};

    for (;;) {
        poll(watches, COUNT_OF(watches), process->fd < 0 || limit_ns ? POLL_MS : -1);
        if (watches[0].revents) {
            process_stop(process,
                         control->stop_signal ? control->stop_signal(control->context) : SIGTERM);
            return report_stop(err);
        }
        if (process_has_ended(process))
            return process->status ? report_failure(rounds, text, process->status, err) : 0;
        if (limit_ns && clock_monotonic_ns() - process->released_ns > limit_ns) {
            process_stop(process, SIGTERM);
            return report_timeout(text, err);
        }
    }
}

static int run_unmeasured(struct rounds *rounds, const char *text, int64_t limit_ns,
                          struct error *err)
{
    char *const argv[] = {BENCH_SHELL, "-c", "--", (char *)text, NULL};
    char *const variables[] = {MARKS_VARIABLE "=/dev/null", NULL};
    struct process process = PROCESS_NONE;
    int rc = -1;

    if (forget_errors(rounds, err) == 0 &&
        process_spawn(&process, argv, variables, &rounds->files, rounds->streams, err) == 0 &&
        process_release(&process, err) == 0)
        rc = await_end(rounds, &process, text, limit_ns, err);
    process_close(&process);
    return rc;
}

static int run_measured(struct rounds *rounds, const struct bench_command *command,
                        struct error *err)
{
    char *const argv[] = {BENCH_SHELL, "-c", "--", (char *)command->text, NULL};
    struct reporter reporter = {.warn = warn_once, .context = rounds};
    struct recording_variant variant = {.name = command->name,
                                        .argv = argv,
                                        .command = command->text,
                                        .labels = rounds->bench->labels,
                                        .streams = rounds->streams,
                                        .reporter = &reporter};
    struct recording_outcome outcome;

    if (forget_errors(rounds, err) < 0 ||
        recording_run_variant(rounds->recording, &variant, rounds->control, &outcome, err) < 0)
        return -1;
    if (!outcome.was_stopped && !outcome.timed_out)
        return outcome.status ? report_failure(rounds, command->text, outcome.status, err) : 0;
    /* Left in place, a run that was cut short would pass for a quick one. */
    if (capture_remove(rounds->store, outcome.capture, err) < 0)
        return -1;
    return outcome.was_stopped ? report_stop(err) : report_timeout(command->text, err);
}

static void shuffle(size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t random;

        sqlite3_randomness(sizeof random, &random);
        order[i] = order[random % (i + 1)];
        order[random % (i + 1)] = i;
    }
}

static int run_round(struct rounds *rounds, bool is_measured, struct error *err)
{
    const struct bench *bench = rounds->bench;
    size_t order[BENCH_MAX_COMMANDS] = {0};

    shuffle(order, bench->count);
    for (size_t i = 0; i < bench->count; i++) {
        const struct bench_command *command = &bench->commands[order[i]];

        if (command->prepare && run_unmeasured(rounds, command->prepare, 0, err) < 0)
            return -1;
        if ((is_measured ? run_measured(rounds, command, err)
                         : run_unmeasured(rounds, command->text, bench->limit_ns, err)) < 0)
            return -1;
    }
    return 0;
}

/* It depends on time alone: stopping when the answer looks clear would bias the answer. */
static int64_t rounds_wanted(const struct bench *bench, int64_t done, int64_t spent_ns)
{
    if (bench->runs || done == 0)
        return bench->runs ? bench->runs : FEWEST_ROUNDS;

    int64_t fitting = TIME_EACH_NS * (int64_t)bench->count / (spent_ns / done + 1);

    return fitting < FEWEST_ROUNDS ? FEWEST_ROUNDS : fitting > MOST_ROUNDS ? MOST_ROUNDS : fitting;
}

static int run_rounds(struct rounds *rounds, struct error *err)
{
    struct bench *bench = rounds->bench;
    const struct reporter *progress = bench->shows_output ? NULL : rounds->reporter;

    for (int64_t done = 0; done < bench->warmup; done++) {
        reporter_progress(progress, "warming up", done, bench->warmup);
        if (run_round(rounds, false, err) < 0)
            return -1;
    }

    int64_t start_ns = clock_monotonic_ns(), wanted;

    for (int64_t done = 0;
         done < (wanted = rounds_wanted(bench, done, clock_monotonic_ns() - start_ns)); done++) {
        char activity[64];

        snprintf(activity, sizeof activity, "round %" PRId64 " of %" PRId64, done + 1, wanted);
        reporter_progress(progress, activity, done, wanted);
        labels_set(&bench->labels, &bench->arena, LABEL_ROUND,
                   arena_printf(&bench->arena, "%" PRId64, done + 1));
        if (run_round(rounds, true, err) < 0)
            return -1;
    }
    return 0;
}

int bench_run(struct bench *bench, struct recording *recording, struct store *store,
              const struct recording_control *control, const struct reporter *reporter,
              struct error *err)
{
    struct rounds rounds = {.bench = bench,
                            .recording = recording,
                            .store = store,
                            .control = control,
                            .reporter = reporter,
                            .files = recording_file_limit(recording),
                            .nowhere = open("/dev/null", O_RDWR | O_CLOEXEC),
                            .errors = -1};
    int rc = rounds.nowhere < 0 ? error_errno(err, "cannot open /dev/null") : 0;

    if (rc == 0 && (rounds.errors = scratch_open(NULL, err)) < 0)
        rc = -1;
    rounds.streams[STDIN_FILENO] = rounds.nowhere;
    rounds.streams[STDOUT_FILENO] = bench->shows_output ? STDERR_FILENO : rounds.nowhere;
    rounds.streams[STDERR_FILENO] = bench->shows_output ? STDERR_FILENO : rounds.errors;
    if (rc == 0)
        rc = run_rounds(&rounds, err);
    reporter_progress(reporter, NULL, 0, 0);
    descriptor_close(&rounds.nowhere);
    descriptor_close(&rounds.errors);
    map_free(&rounds.warnings);
    return rc;
}
