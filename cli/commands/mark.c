/* `pmudb mark`: a note on a moment of a capture. */
#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "capture/report/report.h"
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/record/record.h"

#define TICK_COMMIT_WAIT_NS (2 * NS_PER_S)

/* A capture, and the database that it is in. */
struct marked {
    struct store *store;
    struct capture *capture;
};

static void marked_close(struct marked *marked)
{
    capture_free(marked->capture);
    store_close(marked->store);
    *marked = (struct marked){0};
}

/* In a recorded command, `latest` and its name mean that recording, wherever it is kept. */
static int find_own_recording(const struct invocation *call, struct marked *marked,
                              struct error *err)
{
    const char *variable = getenv(RECORDING_VARIABLE), *reference = call->args[0];
    const char *colon = variable ? strchr(variable, ':') : NULL;
    bool is_latest = text_equal_nocase(reference, "latest");

    if (!colon || (call->db_is_given && !file_is_same(call->db, colon + 1)))
        return 0;
    char *uid = xstrndup(variable, (size_t)(colon - variable));
    marked->store = store_open(colon + 1, STORE_READ, err);
    int64_t id = marked->store ? capture_find_uid(marked->store, uid, err) : -1;

    free(uid);
    if (id == 0)
        error_set(err, ERROR_NOT_FOUND, "this command's own capture is gone from %s", colon + 1);
    marked->capture = id > 0 ? capture_load_header(marked->store, id, err) : NULL;
    if (marked->capture && (is_latest || text_equal(reference, marked->capture->info.name)))
        return 1;
    marked_close(marked);
    return is_latest ? -1 : 0;
}

static int find_capture(const struct invocation *call, struct marked *marked, struct error *err)
{
    int found = find_own_recording(call, marked, err);

    if (found)
        return found;
    marked->store = store_open(call->db, STORE_READ, err);
    int64_t id = marked->store ? capture_resolve(marked->store, call->args[0], err) : -1;

    marked->capture = id < 0 ? NULL : capture_load_header(marked->store, id, err);
    return marked->capture ? 1 : -1;
}

/* So that a report up to the mark has its tick. A recorder that is held up is not waited for. */
static void await_tick(const struct marked *marked, int64_t t_ns)
{
    int64_t deadline_ns = clock_monotonic_ns() + TICK_COMMIT_WAIT_NS;
    struct error ignored;

    for (bool waits = true; waits && clock_monotonic_ns() < deadline_ns;) {
        poll(NULL, 0, 1);
        struct capture *now = capture_load_header(marked->store, marked->capture->id, &ignored);

        waits = now && now->state == CAPTURE_RECORDING && now->duration_ns < t_ns;
        capture_free(now);
    }
}

/* The present moment of a capture that is recording, else its end. */
static int64_t latest_time(const struct capture *capture, int64_t now_ns)
{
    int64_t elapsed_ns = now_ns - capture->info.started_ns;

    /* The wall clock may have been set back since the start. */
    if (capture->state == CAPTURE_RECORDING && elapsed_ns > capture->duration_ns)
        return elapsed_ns;
    return capture->duration_ns;
}

static int choose_time(const struct marked *marked, const char *at, int64_t now_ns, int64_t *t_ns,
                       struct error *err)
{
    const struct capture *capture = marked->capture;
    int64_t latest_ns = latest_time(capture, now_ns);
    char end[TIMESTAMP_TEXT_MAX];

    if (!at && capture->state == CAPTURE_RECORDING) {
        if (recording_end_tick(capture->info.uid, t_ns)) {
            await_tick(marked, *t_ns);
            return 0;
        }
        terminal_warn("the recorder does not answer, so the mark lies inside one of its ticks");
    }
    *t_ns = latest_ns;
    if (at && range_parse_time(capture, "--at", at, t_ns, err) < 0)
        return -1;
    if (*t_ns >= 0 && *t_ns <= latest_ns)
        return 0;
    seconds_format(end, latest_ns);
    return error_set(err, ERROR_INPUT, "%s is outside the capture, which runs from 0 to %s s", at,
                     end);
}

static void announce(const struct invocation *call, int64_t id, const struct mark *mark)
{
    char time[TIMESTAMP_TEXT_MAX];

    if (call->json) {
        json_t *body = mark_json(mark);

        json_object_set_new(body, "capture", json_integer(id));
        output_json(body);
        json_decref(body);
        return;
    }
    duration_format(time, mark->t_ns);
    terminal_note("marked capture %" PRId64 " at %s", id, time);
}

/* Closes the reader first: a writer would share its view of the log, which may be read-only. */
static int store_mark(const struct invocation *call, struct marked *marked, const struct mark *mark,
                      struct error *err)
{
    struct invocation there = *call;
    char *path = xstrdup(store_path(marked->store));

    there.db = path;
    store_close(marked->store);
    marked->store = database_open(&there, DATABASE_WRITE, err);
    free(path);
    if (!marked->store)
        return -1;
    return capture_add_mark(marked->store, marked->capture->id, mark->t_ns, mark->text, err);
}

/* The time is settled as a reader, since a writer may have to wait for its turn. */
static int run(struct invocation *call, struct error *err)
{
    int64_t now_ns = clock_unix_ns();
    struct marked marked = {0};
    struct mark mark = {.text = call->args[1]};
    bool failed =
        capture_check_mark(0, mark.text, err) < 0 || find_capture(call, &marked, err) < 0 ||
        choose_time(&marked, params_get(&call->options, "at"), now_ns, &mark.t_ns, err) < 0 ||
        store_mark(call, &marked, &mark, err) < 0;

    if (!failed)
        announce(call, marked.capture->id, &mark);
    marked_close(&marked);
    return failed ? -1 : 0;
}

static const struct option_spec options[] = {
    {"at", 0, "TIME", "since the start, before the end if negative, or RFC 3339"},
    {0},
};

const struct command cmd_mark = {
    .name = "mark",
    .group = GROUP_CAPTURES,
    .summary = "Annotate a moment of a capture",
    .usage = "CAPTURE TEXT",
    .details =
        "Without --at, the mark is at this moment if the capture is recording, and ends a tick; "
        "otherwise it is at the end. Charts show marks, and a report can cover the time between "
        "two.\n\n"
        "In a recorded command, `latest` is that command's own capture. Such a command can also "
        "write a line "
        "to $PMUDB_MARKS, which starts no process.",
    .examples = "pmudb mark latest 'cache warm'\n"
                "pmudb mark build linking --at 1.5m",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
