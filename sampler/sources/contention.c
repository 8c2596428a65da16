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

static const struct source_series series = {
    .event = "Linux_cpu_wait_contention",
    .title = "CPU Contention",
    .name = "Wait",
    .description = "Share of time in which a runnable thread waited for a CPU",
    .unit = "%",
    .cpu = -1,
    .gauge = true,
    .display = "average",
};

struct contention {
    struct kernel_file file;
    struct bindings bindings;
    struct odometer waited_us;
    int64_t window_ns;
};

static enum source_claim contention_claim(void **state, const struct source_request *request,
                                          struct row *row, struct error *err)
{
    struct contention *contention = *state;

    if (!text_equal_nocase(request->name, series.event))
        return SOURCE_NOT_MINE;
    if (!contention) {
        struct kernel_file file;

        kernel_file_init(&file, "%s/proc/pressure/cpu", request->root);
        if (kernel_file_check(&file, err) < 0)
            return error_prefix(err, "it needs a kernel with CONFIG_PSI, booted with psi=1");
        *state = contention = xcalloc(1, sizeof(*contention));
        contention->file = file;
    }
    bindings_add(&contention->bindings, row, &series, 0, -1);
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
    const char *text = scan_key(kernel_file_read(&contention->file), "some ");
    text = text ? strstr(text, "total=") : NULL;
    odometer_begin(waited);
    if (text) {
        text += strlen("total=");
        if (scan_number(&text, &total))
            odometer_update(waited, total);
    }
    for (size_t i = 0; waited->measured && dt_ns > 0 && i < contention->bindings.count; i++)
        row_set_percent(row, contention->bindings.items[i].slot,
                        (double)(waited->increase * NS_PER_US), (double)contention->window_ns);
    contention->window_ns = 0;
}

static void contention_close(void *state)
{
    struct contention *contention = state;

    kernel_file_close(&contention->file);
    free(contention->bindings.items);
    free(contention);
}

const struct source contention_source = {"contention", contention_claim, contention_read,
                                         contention_close};
