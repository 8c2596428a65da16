/* /proc/loadavg: how many threads were running or waiting, as `uptime` gives it. */
#include "common/text/text.h"
#include "sampler/sources/internal.h"

static const struct series series = {
    .event = "Linux_load_average",
    .title = "Load",
    .name = "Last minute",
    .cpu = SERIES_NO_CPU,
    .kind = SERIES_GAUGE,
    .agg = AGG_TIME_MEAN,
};

static enum source_claim load_claim(void **state, const struct source_request *request,
                                    struct row *row, struct error *err)
{
    struct file_source *load = *state;

    if (!text_equal_nocase(request->name, series.event))
        return SOURCE_NOT_MINE;
    if (!load)
        *state = load = file_source_open(sizeof(*load), request->host->root, "loadavg", err);
    if (!load)
        return SOURCE_FAILED;
    bindings_add(&load->bindings, row, &series, 0, -1);
    return SOURCE_CLAIMED;
}

static void load_read(void *state, int64_t dt_ns, struct row *row)
{
    struct file_source *load = state;
    const char *text = kernel_file_read(&load->file);
    double average = text && text_is_digit(*text) ? strtod(text, NULL) : -1;

    (void)dt_ns;
    for (size_t i = 0; average >= 0 && i < load->bindings.count; i++)
        row_set_real(row, load->bindings.items[i].slot, average);
}

const struct source load_source = {load_claim, load_read, file_source_close};
