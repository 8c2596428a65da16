#include "sampler/sources/sources.h"

extern const struct source cpu_stat_source, contention_source, interrupts_source, frequency_source,
    memory_source, disk_source, network_source, thermal_source, hwmon_source, filesystem_source;

const struct source *const source_table[] = {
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
