/* OpenMetrics wants each family whole, and each series in it, so this goes series by series. */
#include "capture/export/internal.h"
#include "common/number/number.h"

/* Prometheus keeps one point a millisecond, so a point waits to see if the next replaces it. */
struct point {
    int64_t unix_ms;
    struct value value; /* NULL if there is none */
};

struct openmetrics_export {
    enum family *families; /* of each series */
    size_t count;
    enum family family; /* the one being written */
    bool has_header;
    size_t next_series, series_begun;

    /* The series being written. */
    const struct cursor *cursor; /* the job's; NULL between two series */
    struct buffer name;
    struct sum sum;
    struct point point;
    int64_t last_ns; /* of the tick before */
};

static int64_t unix_ms_at(const struct capture *capture, int64_t t_ns)
{
    return capture_unix_ns(&capture->info, t_ns) / NS_PER_MS;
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
        if (unix_ms_at(capture, from_ns) >= unix_ms_at(capture, holes[i].to_ns) ||
            capture_is_overtaken(&capture->info, holes[i].to_ns))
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

/* Times must rise, so points that a clock was set back over are left out. A sum loses nothing. */
static void add_point(struct openmetrics_export *om, int64_t before_tick_ns, struct value value,
                      struct buffer *out)
{
    const struct capture_info *info = &om->cursor->capture->info;
    int64_t unix_ms = (capture_unix_ns(info, om->cursor->t_ns) - before_tick_ns) / NS_PER_MS;

    if (capture_is_overtaken(info, om->cursor->t_ns))
        return;
    if (unix_ms != om->point.unix_ms)
        flush_point(om, out);
    om->point = (struct point){.unix_ms = unix_ms, .value = value};
}

static void add_tick(struct openmetrics_export *om, struct buffer *out)
{
    const struct cursor *cursor = om->cursor;
    struct value value = cursor->samples[0].value;
    const struct capture_info *info = &cursor->capture->info;
    bool follows_hole =
        capture_unix_ns(info, cursor->t_ns) - cursor->dt_ns > capture_unix_ns(info, om->last_ns);

    om->last_ns = cursor->t_ns;
    if (value.type == VALUE_NULL)
        return;
    if (om->family != FAMILY_READING) {
        /* Without a point where it begins, increase() would miss the first interval, and spread
         * the one after a hole over the hole. */
        if (om->point.value.type == VALUE_NULL || follows_hole)
            add_point(om, cursor->dt_ns, sum_value(&om->sum), out);
        sum_add(&om->sum, value);
        value = sum_value(&om->sum);
    }
    add_point(om, 0, value, out);
}

static void begin_series(struct export_job *job, const struct series *series)
{
    struct openmetrics_export *om = job->state;

    cursor_free(job->cursor);
    job->cursor = cursor_new(job->store, job->capture, series, 1, -1, job->capture->duration_ns);
    job->cursor->reserve = job->reserve;
    om->cursor = job->cursor;
    om->series_begun++;
    om->sum = (struct sum){0};
    sum_add(&om->sum, series->dropped);
    buffer_truncate(&om->name, 0);
    exposition_add_name(&om->name, om->family, job->capture, series);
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

static int openmetrics_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct openmetrics_export *om = job->state;

    if (!om->cursor && !find_next_series(om)) {
        buffer_add_text(out, "# EOF\n");
        return 0;
    }
    if (!om->cursor)
        begin_series(job, &job->capture->series[om->next_series++]);
    int step = cursor_next(job->cursor, err);
    if (step > 0) {
        add_tick(om, out);
    } else {
        flush_point(om, out);
        om->cursor = NULL;
    }
    return step < 0 ? -1 : 1;
}

static void openmetrics_name_unfinished(const struct export_job *job, struct buffer *out)
{
    const struct openmetrics_export *om = job->state;
    const struct series *series = job->cursor->series;

    buffer_printf(out, ", of %.200s", series->counter);
    if (series->cpu != SERIES_NO_CPU)
        buffer_printf(out, " on CPU %d", series->cpu);
    if (series->device)
        buffer_printf(out, " on %.200s", series->device);
    if (om->series_begun < om->count)
        buffer_printf(out, ", and the whole of %zu more series", om->count - om->series_begun);
}

static void openmetrics_close(void *state)
{
    struct openmetrics_export *om = state;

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
    .name_unfinished = openmetrics_name_unfinished,
    .close = openmetrics_close};
