/* The series of a recording, how sources declare them, and their samples at the current tick. */
#include <math.h>
#include <string.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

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

void row_set_percent(struct row *row, size_t slot, double part, double whole)
{
    row_set_real(row, slot, round(fmin(part / whole, 1) * 10000) / 100);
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

int series_index(const struct source_series *table, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal_nocase(table[i].event, name) || text_equal_nocase(table[i].alias, name))
            return (int)i;
    return -1;
}

void bindings_add(struct bindings *bindings, struct row *row, const struct source_series *series,
                  int counter, int part)
{
    *ARRAY_PUSH(bindings->items, bindings->count) =
        (struct binding){row_declare(row, series), counter, part};
}

void bindings_add_cpus(struct bindings *bindings, struct row *row,
                       const struct source_series *series, int counter,
                       const struct source_request *request)
{
    struct source_series of_cpu = *series;

    for (size_t i = 0; i < request->n_cpus; i++) {
        of_cpu.cpu = request->cpus[i];
        bindings_add(bindings, row, &of_cpu, counter, of_cpu.cpu);
    }
}

size_t request_cpu_limit(const struct source_request *request)
{
    return (size_t)request->host->cpus[request->host->cpu_count - 1].number + 1;
}
