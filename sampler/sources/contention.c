/* /proc/pressure/cpu: the share of time in which a runnable thread had to wait for a CPU. */
#include <string.h>

#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/sources/internal.h"

/*
 * Each read makes the kernel weigh the time since the last one in whole jiffies, and drop it if
 * that comes to none. Reading faster than this would give false zeros, here and to other readers.
 */
#define SHORTEST_WINDOW_NS (45 * NS_PER_MS)

static const struct series series = {
    .event = "Linux_cpu_wait_contention",
    .title = "CPU Contention",
    .name = "Wait",
    .unit = "%",
    .cpu = SERIES_NO_CPU,
    .kind = SERIES_GAUGE,
    .agg = AGG_TIME_MEAN,
};

struct contention {
    struct file_source source;
    struct odometer waited_us;
    int64_t window_ns;
};

static enum source_claim contention_claim(void **state, const struct source_request *request,
                                          struct row *row, struct error *err)
{
    struct contention *contention = *state;

    if (!text_equal_nocase(request->name, series.event))
        return SOURCE_NOT_MINE;
    if (!contention)
        *state = contention =
            file_source_open(sizeof(*contention), request->host->root, "pressure/cpu", err);
    if (!contention)
        return error_prefix(err, "it needs a kernel with CONFIG_PSI, booted with psi=1");
    bindings_add(&contention->source.bindings, row, &series, 0, -1);
    return SOURCE_CLAIMED;
}

static void contention_read(void *state, int64_t dt_ns, struct row *row)
{
    struct contention *contention = state;
    struct odometer *waited = &contention->waited_us;
    uint64_t total;

    contention->window_ns += dt_ns;
    if (dt_ns > 0 && contention->window_ns < SHORTEST_WINDOW_NS)
        return;
    const char *text = scan_key(kernel_file_read(&contention->source.file), "some ");
    text = text ? strstr(text, "total=") : NULL;
    odometer_begin(waited);
    if (text) {
        text += strlen("total=");
        if (scan_number(&text, &total))
            odometer_update(waited, total);
    }
    for (size_t i = 0; waited->measured && dt_ns > 0 && i < contention->source.bindings.count; i++)
        row_set_percent(row, contention->source.bindings.items[i].slot,
                        (double)(waited->increase * NS_PER_US), (double)contention->window_ns);
    contention->window_ns = 0;
}

const struct source contention_source = {contention_claim, contention_read, file_source_close};
