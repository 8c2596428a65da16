/* Which of the sources' counters a machine has. */
#include <string.h>

#include "common/json/json.h"
#include "common/text/text.h"
#include "sampler/sources/sources.h"

static const char *const names[] = {
    "Linux_cpu_user",
    "Linux_cpu_system",
    "Linux_cpu_idle",
    "Linux_cpu_steal",
    "Linux_cpu_wait_io",
    "Linux_sched_switch",
    "Linux_cpu_wait_contention",
    "Linux_pressure_memory",
    "Linux_pressure_io",
    "Linux_load_average",
    "Linux_irq_irq",
    "Linux_irq_softirq",
    "Linux_power_cpu_freq",
    "Linux_meminfo_memused",
    "Linux_meminfo_memfree",
    "Linux_meminfo_memavailable",
    "Linux_meminfo_bufferram",
    "Linux_meminfo_cached",
    "Linux_meminfo_slab",
    "Linux_meminfo_swapused",
    "Linux_block_rq_rd",
    "Linux_block_rq_wr",
    "Linux_net_rx",
    "Linux_net_tx",
    "thermal",
    "hwmon",
};

const char *sources_known_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal_nocase(names[i], name))
            return names[i];
    return NULL;
}

static json_t *list_counters(const struct row *row)
{
    json_t *list = json_array();
    struct map devices_of = {0};

    for (const struct series *series = row->series; series < row->series + row->count; series++) {
        void **devices = map_slot(&devices_of, series->event, strlen(series->event));

        if (!*devices) {
            *devices = json_array();
            json_array_append_new(list, json_pack("{ss ss? so}", "counter", series->event, "unit",
                                                  series->unit, "devices", *devices));
        }
        if (series->device)
            json_array_append_new(*devices, json_text(series->device));
    }
    map_free(&devices_of);
    return list;
}

json_t *sources_survey(const struct host *host)
{
    struct source_request request = {.host = host, .cpus = &host->present};
    struct sources sources = {0};
    struct row row = {0};
    struct error ignored;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        request.name = names[i];
        sources_claim(&sources, &request, &row, &ignored);
    }
    sources_free(&sources);

    json_t *list = row.count ? list_counters(&row) : json_array();
    row_free(&row);
    return list;
}
