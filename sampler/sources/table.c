/* Every source, in the order in which requests are offered to them. */
#include "sampler/sources/internal.h"

extern const struct source cpu_stat_source, contention_source, interrupts_source, frequency_source,
    memory_source, disk_source, network_source, thermal_source, hwmon_source, filesystem_source;

static const struct source *const source_table[] = {
    &cpu_stat_source,
    &contention_source,
    &interrupts_source,
    &frequency_source,
    &memory_source,
    &disk_source,
    &network_source,
    &thermal_source,
    &hwmon_source,
    &filesystem_source,
    NULL,
};

enum source_claim sources_claim(struct sources *sources, const struct source_request *request,
                                struct row *row, struct error *err)
{
    enum source_claim claim = SOURCE_NOT_MINE;

    if (!sources->states)
        sources->states = xcalloc(COUNT_OF(source_table), sizeof(*sources->states));
    for (size_t i = 0; claim == SOURCE_NOT_MINE && source_table[i]; i++)
        claim = source_table[i]->claim(&sources->states[i], request, row, err);
    return claim;
}

void sources_read(const struct sources *sources, int64_t dt_ns, struct row *row)
{
    for (size_t i = 0; sources->states && source_table[i]; i++)
        if (sources->states[i])
            source_table[i]->read(sources->states[i], dt_ns, row);
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; sources->states && source_table[i]; i++)
        if (sources->states[i])
            source_table[i]->close(sources->states[i]);
    free(sources->states);
}
