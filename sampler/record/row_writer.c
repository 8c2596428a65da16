/* Hands a plan's row to a capture. */
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/record/internal.h"

static int store_series(struct row_writer *rows, size_t slot, struct error *err)
{
    rows->stored[rows->stored_count++] = slot;
    return capture_writer_add_series(rows->writer, &rows->plan->row.series[slot], err) < 0 ? -1 : 0;
}

/* A source declares a series twice if it was asked for both by name and as part of a family. */
static bool is_repeat(const struct plan *plan, size_t slot)
{
    const struct series *series = &plan->row.series[slot];

    if (slot >= plan->first_event_slot)
        return false;
    for (const struct series *old = plan->row.series; old < series; old++)
        if (old->cpu == series->cpu && text_equal_nocase(old->counter, series->counter) &&
            text_equal(old->device, series->device))
            return true;
    return false;
}

int row_writer_open(struct row_writer *rows, struct capture_writer *writer, const struct plan *plan,
                    struct error *err)
{
    size_t count = plan->row.count;
    struct cpu_list online;

    *rows = (struct row_writer){
        .writer = writer,
        .plan = plan,
        .stored = xcalloc(count, sizeof(*rows->stored)),
        .waiting = xcalloc(count, sizeof(*rows->waiting)),
        .samples = xcalloc(count, sizeof(*rows->samples)),
        .measured = xcalloc(count, sizeof(*rows->measured)),
    };
    host_read_online(plan->host, &online);
    for (size_t slot = 0; slot < count; slot++) {
        int cpu = plan->row.series[slot].cpu;

        if (is_repeat(plan, slot))
            continue;
        if (cpu != SERIES_NO_CPU && !cpu_list_has(&online, cpu))
            rows->waiting[rows->waiting_count++] = slot;
        else if (store_series(rows, slot, err) < 0)
            return -1;
    }
    return 0;
}

int row_writer_append(struct row_writer *rows, int64_t t_ns, int64_t dt_ns, struct error *err)
{
    const struct sample *samples = rows->plan->row.samples;
    size_t still_waiting = 0;

    for (size_t i = 0; i < rows->waiting_count; i++) {
        size_t slot = rows->waiting[i];

        if (samples[slot].value.type == VALUE_NULL)
            rows->waiting[still_waiting++] = slot;
        else if (store_series(rows, slot, err) < 0)
            return -1;
    }
    rows->waiting_count = still_waiting;
    for (size_t i = 0; i < rows->stored_count; i++) {
        rows->samples[i] = samples[rows->stored[i]];
        rows->measured[rows->stored[i]] |= rows->samples[i].value.type != VALUE_NULL;
    }
    return capture_writer_append(rows->writer, t_ns, dt_ns, rows->samples, rows->stored_count, err);
}

static bool never_ran(const struct row_writer *rows, const struct planned_event *event)
{
    size_t count =
        event_is_summed(event, &rows->plan->scope) ? 1 : (size_t)cpu_list_count(&event->cpus);

    for (size_t i = 0; i < count; i++)
        if (rows->measured[event->slot + i])
            return false;
    return event->origin != ORIGIN_KERNEL && !event->doubted && !event->partial;
}

void row_writer_warn_unmeasured(const struct row_writer *rows)
{
    const struct plan *plan = rows->plan;
    struct buffer names = {0};

    for (size_t i = 0; i < plan->event_count; i++)
        if (never_ran(rows, &plan->events[i]))
            buffer_printf(&names, "%s%s on %s", names.length ? ", " : "",
                          plan->events[i].series.counter, plan->events[i].device->name);
    if (names.length)
        reporter_warn(plan->reporter,
                      "%s never got a counter: the run was too short for its turn, or the NMI "
                      "watchdog or another program holds one that its group needs",
                      names.data);
    buffer_free(&names);
}

void row_writer_free(struct row_writer *rows)
{
    free(rows->stored);
    free(rows->waiting);
    free(rows->samples);
    free(rows->measured);
    *rows = (struct row_writer){0};
}
