/* `pmudb mark`: a note on a moment of a capture. */
#include <inttypes.h>

#include "capture/report/report.h"
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/number/number.h"

/* The present moment of a capture that is recording, else its end. */
static int64_t latest_time(const struct capture *capture, int64_t now_ns)
{
    int64_t elapsed_ns = now_ns - capture->info.started_ns;

    /* The wall clock may have been set back since the start. */
    if (capture->state == CAPTURE_RECORDING && elapsed_ns > capture->duration_ns)
        return elapsed_ns;
    return capture->duration_ns;
}

static int choose_time(const struct capture *capture, const char *at, int64_t now_ns, int64_t *t_ns,
                       struct error *err)
{
    int64_t latest_ns = latest_time(capture, now_ns);
    char end[TIMESTAMP_TEXT_MAX];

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

static int run(struct invocation *call, struct error *err)
{
    int64_t now_ns = clock_unix_ns(); /* before any wait for the database */
    struct store *store = database_open(call, DATABASE_WRITE, err);
    int64_t id = store ? capture_resolve(store, call->args[0], err) : -1;
    struct capture *capture = id < 0 ? NULL : capture_load_header(store, id, err);
    struct mark mark = {.text = call->args[1]};
    int rc = -1;

    if (capture &&
        choose_time(capture, params_get(&call->options, "at"), now_ns, &mark.t_ns, err) == 0)
        rc = capture_add_mark(store, id, mark.t_ns, mark.text, err);
    if (rc == 0)
        announce(call, id, &mark);
    capture_free(capture);
    store_close(store);
    return rc;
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
        "Without --at, the mark is at this moment if the capture is recording, and otherwise "
        "at its end. Charts show marks, and a report can cover the time between two.",
    .examples = "pmudb mark latest 'cache warm'\n"
                "pmudb mark build linking --at 1.5m",
    .options = options,
    .min_args = 2,
    .max_args = 2,
    .prints_json = true,
    .run = run,
};
