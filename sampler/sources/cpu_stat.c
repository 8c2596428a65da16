/* /proc/stat: how each CPU spent its time, and the machine's context switches. */
#include <string.h>

#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

/* A CPU's line. The guest times that follow are already inside user and nice. */
enum stat_column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    COLUMN_COUNT
};

enum {
    SHARE_USER,
    SHARE_SYSTEM,
    SHARE_IDLE,
    SHARE_IOWAIT,
    SHARE_STEAL,
    SHARE_COUNT
};
enum {
    SWITCHES = SHARE_COUNT
};

#define SHARE(counter, chart, label)                                                          \
    .event = (counter), .title = (chart), .name = (label), .unit = "%", .kind = SERIES_GAUGE, \
    .average_cores = true, .agg = AGG_TIME_MEAN

static const struct series counters[] = {
    [SHARE_USER] = {SHARE("Linux_cpu_user", "CPU Activity", "User")},
    [SHARE_SYSTEM] = {SHARE("Linux_cpu_system", "CPU Activity", "System")},
    [SHARE_IDLE] = {SHARE("Linux_cpu_idle", "CPU Activity", "Idle")},
    [SHARE_IOWAIT] = {SHARE("Linux_cpu_wait_io", "CPU I/O", "Wait")},
    [SHARE_STEAL] = {SHARE("Linux_cpu_steal", "CPU Activity", "Steal")},
    [SWITCHES] = {.event = "Linux_sched_switch",
                  .title = "Scheduler",
                  .name = "Switch",
                  .cpu = SERIES_NO_CPU},
};

struct cpu_time {
    struct odometer shares[SHARE_COUNT];
    struct odometer waiting; /* idle and iowait together */
};

struct cpu_stat {
    struct file_source source;
    struct cpu_time *cpus; /* by CPU number */
    size_t cpu_limit;
    struct odometer switches;
};

static enum source_claim cpu_stat_claim(void **state, const struct source_request *request,
                                        struct row *row, struct error *err)
{
    int counter = series_index(counters, COUNT_OF(counters), request->name);
    struct cpu_stat *stat = *state;

    if (counter < 0)
        return SOURCE_NOT_MINE;
    if (counter == SWITCHES && (size_t)cpu_list_count(request->cpus) < request->host->cpu_count)
        return error_set(err, ERROR_FAILED,
                         "without perf events, switches are known only for all CPUs together");
    if (!stat) {
        *state = stat = file_source_open(sizeof(*stat), request->host->root, "stat", err);
        if (!stat)
            return SOURCE_FAILED;
        stat->cpu_limit = host_cpu_limit(request->host);
        stat->cpus = xcalloc(stat->cpu_limit, sizeof(*stat->cpus));
    }
    if (counter == SWITCHES)
        bindings_add(&stat->source.bindings, row, &counters[counter], counter, -1);
    else
        bindings_add_cpus(&stat->source.bindings, row, &counters[counter], counter, request);
    return SOURCE_CLAIMED;
}

/* text follows the "cpu" of a line. An offline CPU has no line, so the label says whose it is. */
static void update_cpu(struct cpu_stat *stat, const char *text)
{
    uint64_t time[COLUMN_COUNT];
    uint64_t number;

    if (*text == ' ' || !scan_number(&text, &number) || number >= stat->cpu_limit)
        return;
    if (!scan_numbers(text, time, COLUMN_COUNT))
        return;

    struct cpu_time *cpu = &stat->cpus[number];
    odometer_update(&cpu->shares[SHARE_USER], time[USER] + time[NICE]);
    odometer_update(&cpu->shares[SHARE_SYSTEM], time[SYSTEM] + time[IRQ] + time[SOFTIRQ]);
    odometer_update(&cpu->shares[SHARE_IDLE], time[IDLE]);
    odometer_update(&cpu->shares[SHARE_IOWAIT], time[IOWAIT]);
    odometer_update(&cpu->shares[SHARE_STEAL], time[STEAL]);
    odometer_update(&cpu->waiting, time[IDLE] + time[IOWAIT]);
}

static void set_share(const struct cpu_time *cpu, const struct binding *binding, struct row *row)
{
    const struct odometer *shares = cpu->shares;
    const struct odometer *parts[] = {&shares[SHARE_USER], &shares[SHARE_SYSTEM],
                                      &shares[SHARE_STEAL], &cpu->waiting};
    int64_t whole = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i]->measured)
            return;
        whole += parts[i]->increase;
    }
    /* The kernel moves time between idle and iowait afterwards; then only their sum is known. */
    if ((binding->counter == SHARE_IDLE || binding->counter == SHARE_IOWAIT) &&
        !(shares[SHARE_IDLE].measured && shares[SHARE_IOWAIT].measured))
        return;
    /* The file advances in steps of 10 ms, so it can say nothing of a shorter interval. */
    if (whole > 0)
        row_set_percent(row, binding->slot, (double)shares[binding->counter].increase,
                        (double)whole);
}

static void cpu_stat_read(void *state, int64_t dt_ns, struct row *row)
{
    struct cpu_stat *stat = state;
    const char *line = kernel_file_read(&stat->source.file);
    uint64_t switches;

    (void)dt_ns;
    for (size_t cpu = 0; cpu < stat->cpu_limit; cpu++) {
        for (size_t i = 0; i < SHARE_COUNT; i++)
            odometer_begin(&stat->cpus[cpu].shares[i]);
        odometer_begin(&stat->cpus[cpu].waiting);
    }
    for (; line && strncmp(line, "cpu", 3) == 0; line = scan_next_line(line))
        update_cpu(stat, line + 3);

    const char *context = scan_key(line, "ctxt ");
    odometer_begin(&stat->switches);
    if (context && scan_number(&context, &switches))
        odometer_update(&stat->switches, switches);

    for (size_t i = 0; i < stat->source.bindings.count; i++) {
        const struct binding *binding = &stat->source.bindings.items[i];

        if (binding->counter != SWITCHES)
            set_share(&stat->cpus[binding->part], binding, row);
        else if (stat->switches.measured)
            row_set_int(row, binding->slot, stat->switches.increase);
    }
}

static void cpu_stat_close(void *state)
{
    struct cpu_stat *stat = state;

    free(stat->cpus);
    file_source_close(state);
}

const struct source cpu_stat_source = {cpu_stat_claim, cpu_stat_read, cpu_stat_close};
