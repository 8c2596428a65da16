/* OpenMetrics wants each family whole, and each series in it, so this goes series by series. */
#include "capture/export/internal.h"
#include "common/number/number.h"
#include "schema/schema.h"

/* Prometheus keeps one point a millisecond, so a point waits to see if the next replaces it. */
struct point {
    int64_t unix_ms;
    struct value value; /* NULL if there is none */
};

struct openmetrics_export {
    enum family *families; /* of each series */
    size_t count;
    int64_t until_ns;
    enum family family; /* the one being written */
    bool has_header;
    size_t next_series;

    /* The series being written, if there is a cursor. */
    struct cursor *cursor;
    struct buffer name;
    struct sum sum;
    struct point point;
    int64_t last_ns; /* of the tick before */
};

static int64_t unix_ms_at(const struct capture *capture, int64_t t_ns)
{
    return (capture->info.started_ns + t_ns) / NS_PER_MS;
}

static void add_edge(const struct capture *capture, bool begins, int64_t t_ns, struct buffer *out)
{
    exposition_add_name(out, FAMILY_HOLE, capture, NULL);
    buffer_add_text(out, begins ? "1 " : "0 ");
    buffer_add_seconds(out, unix_ms_at(capture, t_ns) * NS_PER_MS);
    buffer_add_char(out, '\n');
}

/* A running sum cannot say "unknown", and stays level over a hole; this family says why. */
static int add_holes(struct export_job *job, struct error *err)
{
    const struct capture *capture = job->capture;
    struct hole *holes;
    size_t count;
    int rc = capture_read_holes(job->store, capture, &holes, &count, err);

    for (size_t i = 0; rc == 0 && i < count; i++) {
        int64_t from_ns = holes[i].from_ns;

        while (i + 1 < count &&
               unix_ms_at(capture, holes[i + 1].from_ns) == unix_ms_at(capture, holes[i].to_ns))
            i++;
        if (unix_ms_at(capture, from_ns) == unix_ms_at(capture, holes[i].to_ns))
            continue;
        if (job->head.length == 0)
            exposition_add_header(&job->head, FAMILY_HOLE, true);
        add_edge(capture, true, from_ns, &job->head);
        add_edge(capture, false, holes[i].to_ns, &job->head);
    }
    free(holes);
    return rc;
}

static int openmetrics_open(struct export_job *job, struct error *err)
{
    struct summary *summaries = exposition_summarise(job->store, job->capture, 0, err);
    if (!summaries)
        return -1;
    struct openmetrics_export *om = job->state = xcalloc(1, sizeof(*om));

    om->count = job->capture->series_count;
    om->families = xcalloc(om->count, sizeof(*om->families));
    om->until_ns = job->capture->duration_ns;
    for (size_t i = 0; i < om->count; i++)
        om->families[i] = exposition_family(&job->capture->series[i], &summaries[i]);
    free(summaries);
    return add_holes(job, err);
}

static void flush_point(struct openmetrics_export *om, struct buffer *out)
{
    if (om->point.value.type == VALUE_NULL)
        return;
    if (!om->has_header)
        exposition_add_header(out, om->family, true);
    om->has_header = true;
    buffer_add(out, om->name.data, om->name.length);
    tick_text_value(out, om->point.value);
    buffer_add_char(out, ' ');
    buffer_add_seconds(out, om->point.unix_ms * NS_PER_MS);
    buffer_add_char(out, '\n');
    om->point.value = value_null();
}

static void add_point(struct openmetrics_export *om, int64_t t_ns, struct value value,
                      struct buffer *out)
{
    int64_t unix_ms = unix_ms_at(om->cursor->capture, t_ns);

    if (unix_ms != om->point.unix_ms)
        flush_point(om, out);
    om->point = (struct point){.unix_ms = unix_ms, .value = value};
}

static void add_tick(struct openmetrics_export *om, struct buffer *out)
{
    const struct cursor *cursor = om->cursor;
    struct value value = cursor->samples[0].value;
    bool follows_hole = cursor->t_ns - cursor->dt_ns > om->last_ns;

    om->last_ns = cursor->t_ns;
    if (value.type == VALUE_NULL)
        return;
    if (om->family != FAMILY_READING) {
        /* Without a point where it begins, increase() would miss the first interval, and spread
         * the one after a hole over the hole. */
        if (om->point.value.type == VALUE_NULL || follows_hole)
            add_point(om, cursor->t_ns - cursor->dt_ns, sum_value(&om->sum), out);
        sum_add(&om->sum, value);
        value = sum_value(&om->sum);
    }
    add_point(om, cursor->t_ns, value, out);
}

/* A recorder may have dropped more since the last series, and the running sum starts from that. */
static int refresh_capture(struct export_job *job, struct error *err)
{
    struct capture *now = capture_load_header(job->store, job->capture->id, err);
    if (!now)
        return -1;
    bool stale = now->info.kept_from_ns != job->capture->info.kept_from_ns;
    capture_free(now);
    if (!stale)
        return 0;
    now = capture_load(job->store, job->capture->id, err);
    if (!now)
        return -1;
    capture_free(job->capture);
    job->capture = now;
    return 0;
}

/* Moves to the series' first tick, like cursor_next. Hold a snapshot. */
static int begin_series(struct export_job *job, size_t index, struct error *err)
{
    struct openmetrics_export *om = job->state;

    if (refresh_capture(job, err) < 0)
        return -1;
    const struct series *series = &job->capture->series[index];
    om->cursor = cursor_new(job->store, job->capture, series, 1, -1, om->until_ns);
    om->sum = (struct sum){0};
    sum_add(&om->sum, series->dropped);
    buffer_truncate(&om->name, 0);
    exposition_add_name(&om->name, om->family, job->capture, series);
    return cursor_next(om->cursor, err);
}

static bool find_next_series(struct openmetrics_export *om)
{
    for (; om->family <= FAMILY_READING; om->family++) {
        for (; om->next_series < om->count; om->next_series++)
            if (om->families[om->next_series] == om->family)
                return true;
        om->next_series = 0;
        om->has_header = false;
    }
    return false;
}

/* Takes in what cursor_next gave. */
static int take_step(struct openmetrics_export *om, int step, struct buffer *out)
{
    if (step < 0 || !om->cursor)
        return -1;
    if (step > 0) {
        add_tick(om, out);
    } else {
        flush_point(om, out);
        cursor_free(om->cursor);
        om->cursor = NULL;
    }
    return 1;
}

static int openmetrics_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct openmetrics_export *om = job->state;

    if (om->cursor)
        return take_step(om, cursor_next(om->cursor, err), out);
    if (!find_next_series(om)) {
        buffer_add_text(out, "# EOF\n");
        return 0;
    }
    if (store_begin_read(job->store, err) < 0)
        return -1;
    int step = begin_series(job, om->next_series++, err);
    store_end_read(job->store);
    return take_step(om, step, out);
}

static void openmetrics_close(void *state)
{
    struct openmetrics_export *om = state;

    cursor_free(om->cursor);
    buffer_free(&om->name);
    free(om->families);
    free(om);
}

const struct export_format export_openmetrics = {
    .name = "openmetrics",
    .content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8",
    .extension = "om",
    .open = openmetrics_open,
    .next = openmetrics_next,
    .close = openmetrics_close};
