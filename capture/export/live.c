/* The server-sent events of GET /captures/{capture}/live. */
#include <inttypes.h>

#include "capture/export/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

enum {
    PULL_SIZE = 1024 * 1024
};

struct live {
    struct store *store;
    int64_t id;
    char *uid; /* a restore can give the id to another capture, or bring back a shorter copy */
    int64_t duration_ns;
    struct counter_set counters; /* as the request's names were matched at the start */
    int64_t after_ns;            /* the last tick sent */
    bool announced;
    size_t series_announced;
    int64_t last_mark; /* by id, since a mark can be added at any time in the past */
};

static int find_position(struct live *live, const struct capture *capture,
                         const struct params *params, const char *last_event_id, struct error *err)
{
    if (last_event_id && *last_event_id) {
        if (!number_parse_int(last_event_id, &live->after_ns) || live->after_ns < 0)
            return error_set(err, ERROR_USAGE, "Last-Event-ID: '%.100s' is not the id of a tick",
                             last_event_id);
        return 0;
    }

    struct time_range range;

    if (range_parse(live->store, capture, params, &range, err) < 0)
        return -1;
    if (!range.has_from)
        live->after_ns = capture->ticks > 0 ? capture->duration_ns : -1;
    else /* A tick at 0 belongs to a range from 0. */
        live->after_ns = range.from_ns > 0 ? range.from_ns : -1;
    return 0;
}

struct live *live_open(struct store *store, const struct params *params, const char *last_event_id,
                       struct error *err)
{
    struct capture *capture = capture_open(store, params_get(params, "capture"), err);
    if (!capture)
        return NULL;

    struct live *live = xmalloc(sizeof(*live));
    *live = (struct live){.store = store,
                          .id = capture->id,
                          .uid = xstrdup(capture->info.uid),
                          .duration_ns = capture->duration_ns};
    if (counter_set_parse(&live->counters, capture, params, err) < 0 ||
        find_position(live, capture, params, last_event_id, err) < 0) {
        live_close(live);
        live = NULL;
    }
    capture_free(capture);
    return live;
}

void live_close(struct live *live)
{
    if (!live)
        return;
    counter_set_free(&live->counters);
    free(live->uid);
    free(live);
}

/* Moves the series that were asked for to the front, and gives their number. */
static size_t select_series(const struct live *live, struct capture *capture)
{
    size_t count = 0;

    for (size_t i = 0; i < capture->series_count; i++)
        if (counter_set_keeps(&live->counters, &capture->series[i]))
            capture->series[count++] = capture->series[i];
    return count;
}

/* Gives 1 if it stopped before the last tick, 0 or -1. */
static int add_ticks(struct live *live, struct capture *capture, struct buffer *out,
                     struct error *err)
{
    if (capture_load_series(live->store, capture, NULL, err) < 0)
        return -1;
    size_t count = select_series(live, capture);
    if (!live->announced || count != live->series_announced) {
        buffer_add_text(out, "event: capture\ndata: ");
        tick_text_open_capture(out, capture, capture->series, count);
        buffer_add_text(out, "}\n\n");
        live->announced = true;
        live->series_announced = count;
    }
    if (live->after_ns > 0 && capture->info.kept_from_ns > live->after_ns) {
        buffer_printf(out, "event: gap\ndata: {\"from_ns\":%" PRId64 ",\"to_ns\":%" PRId64 "}\n\n",
                      live->after_ns, capture->info.kept_from_ns);
        live->after_ns = capture->info.kept_from_ns;
    }

    struct cursor *cursor = cursor_new(live->store, capture, capture->series, count, live->after_ns,
                                       capture->duration_ns);
    size_t enough = out->length + PULL_SIZE;
    int rc = 1;
    while (out->length < enough && (rc = cursor_next(cursor, err)) > 0) {
        buffer_printf(out, "event: tick\nid: %" PRId64 "\ndata: ", cursor->t_ns);
        tick_text_json(out, cursor);
        buffer_add_text(out, "\n\n");
        live->after_ns = cursor->t_ns;
    }
    cursor_free(cursor);
    return rc;
}

static int add_marks(struct live *live, struct buffer *out, struct error *err)
{
    struct mark *marks = NULL;
    size_t count = 0;

    if (capture_read_new_marks(live->store, live->id, live->last_mark, &marks, &count, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, "event: mark\ndata: ");
        tick_text_mark(out, &marks[i]);
        buffer_add_text(out, "\n\n");
        if (marks[i].id > live->last_mark)
            live->last_mark = marks[i].id;
    }
    marks_free(marks, count);
    return 0;
}

static enum live_status add_end(struct buffer *out, const char *state)
{
    buffer_printf(out, "event: end\ndata: {\"state\":\"%s\"}\n\n", state);
    return LIVE_ENDED;
}

static enum live_status add_news(struct live *live, struct capture *capture, struct buffer *out,
                                 struct error *err)
{
    if (!text_equal(capture->info.uid, live->uid) || capture->duration_ns < live->duration_ns)
        return add_end(out, "removed");
    live->duration_ns = capture->duration_ns;

    bool has_news = !live->announced || capture->duration_ns > live->after_ns;
    int more = has_news ? add_ticks(live, capture, out, err) : 0;

    if (more < 0 || add_marks(live, out, err) < 0)
        return LIVE_FAILED;
    if (more)
        return LIVE_MORE;
    if (capture->state == CAPTURE_RECORDING)
        return LIVE_IDLE;
    return add_end(out, capture_state_name(capture->state));
}

enum live_status live_pull(struct live *live, struct buffer *out, struct error *err)
{
    enum live_status status = LIVE_FAILED;

    if (store_begin_read(live->store, err) < 0)
        return LIVE_FAILED;
    struct capture *capture = capture_load_header(live->store, live->id, err);
    if (capture)
        status = add_news(live, capture, out, err);
    else if (err->kind == ERROR_NOT_FOUND)
        status = add_end(out, "removed");
    capture_free(capture);
    store_end_read(live->store);
    return status;
}
