/* A capture as CSV. */
#include "capture/export/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* The cells of a series' rows that never change, with their commas. */
struct fixed_cells {
    struct buffer before_value, after_value, last;
};

struct csv_export {
    struct fixed_cells *cells;
    size_t count;
};

/* Whether an import would not get the series' event and mode from its counter's name. */
static bool needs_describing(const struct series *series)
{
    bool user_only = false;
    char *event = perf_spelling_event(series->counter, &user_only);
    bool differs = !text_equal(event, series->event) || user_only != series->user_only;

    free(event);
    return differs;
}

static void fix_cells(const struct series *series, bool described, struct fixed_cells *cells)
{
    buffer_add_char(&cells->before_value, ',');
    csv_add_text(&cells->before_value, series->counter);
    buffer_add_char(&cells->before_value, ',');
    if (series->cpu != SERIES_NO_CPU)
        buffer_add_int(&cells->before_value, series->cpu);
    buffer_add_char(&cells->before_value, ',');

    buffer_add_char(&cells->after_value, ',');
    csv_add_text(&cells->after_value, series->device);
    buffer_printf(&cells->after_value, ",%s,", series_kind_name(series->kind));
    csv_add_text(&cells->after_value, series->unit);
    buffer_add_char(&cells->after_value, ',');

    if (described) {
        buffer_add_char(&cells->last, ',');
        csv_add_text(&cells->last, series->event);
        buffer_add_text(&cells->last, series->user_only ? ",user" : ",all");
    }
    buffer_add_char(&cells->last, '\n');
}

static int csv_open(struct export_job *job, struct error *err)
{
    const struct capture *capture = job->capture;
    struct csv_export *csv = job->state = xcalloc(1, sizeof(*csv));
    bool described = false; /* it has the columns event and mode */

    (void)err;
    csv->count = capture->series_count;
    csv->cells = xcalloc(csv->count, sizeof(*csv->cells));
    for (size_t i = 0; i < csv->count && !described; i++)
        described = needs_describing(&capture->series[i]);
    for (size_t i = 0; i < csv->count; i++)
        fix_cells(&capture->series[i], described, &csv->cells[i]);
    buffer_printf(&job->head, "time,counter,cpu,value,device,kind,unit,dt,coverage%s\n",
                  described ? ",event,mode" : "");
    return 0;
}

static int csv_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct csv_export *csv = job->state;
    char time[TIMESTAMP_TEXT_MAX];
    char dt[TIMESTAMP_TEXT_MAX + 1];

    int rc = cursor_next(job->cursor, err);
    if (rc <= 0)
        return rc;
    size_t time_length = seconds_format(time, job->cursor->t_ns);
    size_t dt_length = seconds_format(dt, job->cursor->dt_ns);
    dt[dt_length++] = ',';
    for (size_t i = 0; i < csv->count; i++) {
        const struct fixed_cells *cells = &csv->cells[i];
        const struct sample *sample = &job->cursor->samples[i];

        buffer_add(out, time, time_length);
        buffer_add(out, cells->before_value.data, cells->before_value.length);
        tick_text_value(out, sample->value);
        buffer_add(out, cells->after_value.data, cells->after_value.length);
        buffer_add(out, dt, dt_length);
        tick_text_value(out, value_real(sample->coverage));
        buffer_add(out, cells->last.data, cells->last.length);
    }
    return 1;
}

static void csv_close(void *state)
{
    struct csv_export *csv = state;

    for (size_t i = 0; i < csv->count; i++) {
        buffer_free(&csv->cells[i].before_value);
        buffer_free(&csv->cells[i].after_value);
        buffer_free(&csv->cells[i].last);
    }
    free(csv->cells);
    free(csv);
}

const struct export_format export_csv = {.name = "csv",
                                         .content_type = "text/csv; charset=utf-8",
                                         .extension = "csv",
                                         .open = csv_open,
                                         .next = csv_next,
                                         .close = csv_close};
