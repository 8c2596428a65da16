/* /proc/pressure: the share of time in which some thread had to wait for a CPU, memory or I/O. */
#include <string.h>

#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/sources/internal.h"

/*
 * Each read makes the kernel weigh the time since the last one in whole jiffies, and drop it if
 * that comes to none. Reading faster than this would give false zeros, here and to other readers.
 */
#define SHORTEST_WINDOW_NS (45 * NS_PER_MS)

#define PRESSURE(counter, chart, label)                                                       \
    .event = (counter), .title = (chart), .name = (label), .unit = "%", .cpu = SERIES_NO_CPU, \
    .kind = SERIES_GAUGE, .agg = AGG_TIME_MEAN

static const struct series counters[] = {
    {PRESSURE("Linux_cpu_wait_contention", "CPU Contention", "Wait")},
    {PRESSURE("Linux_pressure_memory", "Pressure", "Memory")},
    {PRESSURE("Linux_pressure_io", "Pressure", "I/O")},
};
static const char *const files[COUNT_OF(counters)] = {"pressure/cpu", "pressure/memory",
                                                      "pressure/io"};

struct resource {
    struct file_source source;
    struct odometer waited_us;
};

struct pressure {
    struct resource *resources[COUNT_OF(counters)]; /* NULL unless claimed */
    int64_t window_ns;
};

static enum source_claim pressure_claim(void **state, const struct source_request *request,
                                        struct row *row, struct error *err)
{
    int counter = series_index(counters, COUNT_OF(counters), request->name);

    if (counter < 0)
        return SOURCE_NOT_MINE;
    if (!*state)
        *state = xcalloc(1, sizeof(struct pressure));
    struct resource **resource = &((struct pressure *)*state)->resources[counter];

    if (!*resource)
        *resource = file_source_open(sizeof(**resource), request->host->root, files[counter], err);
    if (!*resource)
        return error_prefix(err, "it needs a kernel with CONFIG_PSI, booted with psi=1");
    bindings_add(&(*resource)->source.bindings, row, &counters[counter], counter, -1);
    return SOURCE_CLAIMED;
}

static void resource_read(struct resource *resource, int64_t window_ns, struct row *row)
{
    struct odometer *waited = &resource->waited_us;
    const char *text = scan_key(kernel_file_read(&resource->source.file), "some ");
    uint64_t total;

    text = text ? strstr(text, "total=") : NULL;
    odometer_begin(waited);
    if (text) {
        text += strlen("total=");
        if (scan_number(&text, &total))
            odometer_update(waited, total);
    }
    for (size_t i = 0; waited->measured && window_ns && i < resource->source.bindings.count; i++)
        row_set_percent(row, resource->source.bindings.items[i].slot,
                        (double)(waited->increase * NS_PER_US), (double)window_ns);
}

static void pressure_read(void *state, int64_t dt_ns, struct row *row)
{
    struct pressure *pressure = state;

    pressure->window_ns = dt_ns ? pressure->window_ns + dt_ns : 0;
    if (dt_ns > 0 && pressure->window_ns < SHORTEST_WINDOW_NS)
        return;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (pressure->resources[i])
            resource_read(pressure->resources[i], pressure->window_ns, row);
    pressure->window_ns = 0;
}

static void pressure_close(void *state)
{
    struct pressure *pressure = state;

    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (pressure->resources[i])
            file_source_close(pressure->resources[i]);
    free(pressure);
}

const struct source pressure_source = {pressure_claim, pressure_read, pressure_close};
