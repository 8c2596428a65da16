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

size_t row_declare(struct row *row, const struct series *series)
{
    struct arena *arena = &row->arena;
    const char *counter = series->counter ? series->counter : row->label;
    struct series copy = *series;

    copy.counter = arena_strdup(arena, counter ? counter : series->event);
    copy.event = arena_strdup(arena, series->event);
    copy.device = arena_strdup(arena, series->device);
    copy.unit = arena_strdup(arena, series->unit);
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

int series_index(const struct series *table, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal_nocase(table[i].event, name))
            return (int)i;
    return -1;
}

void bindings_add(struct bindings *bindings, struct row *row, const struct series *series,
                  int counter, int part)
{
    *ARRAY_PUSH(bindings->items, bindings->count) =
        (struct binding){row_declare(row, series), counter, part};
}

void bindings_add_cpus(struct bindings *bindings, struct row *row, const struct series *series,
                       int counter, const struct source_request *request)
{
    struct series of_cpu = *series;

    for (of_cpu.cpu = -1; (of_cpu.cpu = cpu_list_next(request->cpus, of_cpu.cpu)) >= 0;)
        bindings_add(bindings, row, &of_cpu, counter, of_cpu.cpu);
}
