/* A source's table of the counters that it knows, and the series that it has declared for them. */
#include <math.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

int counter_find(const struct counter *table, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal_nocase(table[i].series.event, name))
            return (int)i;
        for (size_t alias = 0; alias < COUNTER_ALIASES; alias++)
            if (text_equal_nocase(table[i].aliases[alias], name))
                return (int)i;
    }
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

void row_set_percent(struct row *row, size_t slot, double part, double whole)
{
    row_set_real(row, slot, round(fmin(part / whole, 1) * 10000) / 100);
}
