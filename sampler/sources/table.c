/* Every source, in the order in which requests are offered to them. */
#include "common/text/text.h"
#include "sampler/sources/internal.h"

extern const struct source cpu_stat_source, pressure_source, load_source, interrupts_source,
    frequency_source, memory_source, disk_source, network_source, thermal_source, hwmon_source,
    filesystem_source;

static const struct source *const source_table[] = {
    &cpu_stat_source,  &pressure_source, &load_source,       &interrupts_source,
    &frequency_source, &memory_source,   &disk_source,       &network_source,
    &thermal_source,   &hwmon_source,    &filesystem_source, NULL,
};

/* Names that some gator releases give the same counters. */
static const char *const aliases[][2] = {
    {"Linux_cpuload_user", "Linux_cpu_user"},
    {"Linux_cpuload_system", "Linux_cpu_system"},
    {"Linux_meminfo_memused2", "Linux_meminfo_memused"},
};

enum source_claim sources_claim(struct sources *sources, const struct source_request *request,
                                struct row *row, struct error *err)
{
    enum source_claim claim = SOURCE_NOT_MINE;
    struct source_request plain = *request;

    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_equal_nocase(request->name, aliases[i][0]))
            plain.name = aliases[i][1];
    if (!sources->states)
        sources->states = xcalloc(COUNT_OF(source_table), sizeof(*sources->states));
    for (size_t i = 0; claim == SOURCE_NOT_MINE && source_table[i]; i++)
        claim = source_table[i]->claim(&sources->states[i], &plain, row, err);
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
