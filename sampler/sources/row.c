/* The series of a recording, and their samples at the current tick. */
#include <string.h>

#include "common/base/base.h"
#include "sampler/sources/sources.h"

size_t row_add(struct row *row, const struct series *series)
{
    row->samples = array_grow(row->samples, row->count, sizeof(*row->samples));
    *ARRAY_PUSH(row->series, row->count) = *series;
    return row->count - 1;
}

size_t row_declare(struct row *row, const struct source_series *series)
{
    struct arena *arena = &row->arena;
    enum series_kind kind = series->gauge ? SERIES_GAUGE : SERIES_DELTA;
    const char *counter = series->counter ? series->counter : row->label;
    struct series copy = {
        .counter = arena_strdup(arena, counter ? counter : series->event),
        .event = arena_strdup(arena, series->event),
        .cpu = series->cpu,
        .device = arena_strdup(arena, series->device),
        .kind = kind,
        .unit = arena_strdup(arena, series->unit),
        .title = arena_strdup(arena, series->title),
        .name = arena_strdup(arena, series->name),
        .agg = agg_from_display(series->display, kind),
        .average_cores = series->average_cores,
    };

    return row_add(row, &copy);
}

void row_set_int(struct row *row, size_t slot, int64_t value)
{
    row->samples[slot] = sample_integer(value);
}

void row_set_real(struct row *row, size_t slot, double value)
{
    row->samples[slot] = sample_real(value);
}

void row_clear(struct row *row)
{
    if (row->count)
        memset(row->samples, 0, row->count * sizeof(*row->samples));
}

void row_free(struct row *row)
{
    arena_free(&row->arena);
    free(row->series);
    free(row->samples);
    *row = (struct row){0};
}
