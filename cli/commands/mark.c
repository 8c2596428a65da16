/* `pmudb mark`: a note on a moment of a capture. */
#include <inttypes.h>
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

static void announce(const struct invocation *call, int64_t id, const struct mark *mark)
{
    char time[TIMESTAMP_TEXT_MAX];

    if (call->json) {
        json_t *body = added_mark_json(id, mark);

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
    struct marked marked = {0};
    struct mark mark = {.text = call->args[1]};
    bool failed =
        capture_check_mark(0, mark.text, err) < 0 || find_capture(call, &marked, err) < 0 ||
        recording_time_mark(marked.store, marked.capture, params_get(&call->options, "at"),
                            &terminal_reporter, &mark.t_ns, err) < 0 ||
        store_mark(call, &marked, &mark, err) < 0;

    if (!failed)
        announce(call, marked.capture->id, &mark);
    marked_close(&marked);
    return failed ? -1 : 0;
}

static const struct option_spec options[] = {
    {"at", 0, "TIME", "90 since the start, -30s before the end, 14:03, or RFC 3339"},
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
