/* Gives a plan's events their series, and each series the id of its CPUs. */
#include <string.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"
#include "sampler/sources/sources.h"

/*
 * A sum over unlike cores gets all their ids, as in "0x41d03+0x41d08". With none it would count as
 * part of every cluster, and a metric could divide one cluster's events by the whole task's.
 */
static void identify_sum(struct plan *plan, struct series *series, const struct cpu_list *cpus)
{
    const struct host *host = plan->host;
    struct map seen = {0};

    for (size_t i = 0; i < host->cluster_count; i++) {
        const struct host_cluster *cluster = &host->clusters[i];

        if (!*cluster->cpuid || cpu_list_first_shared(&cluster->cpus, cpus) < 0)
            continue;

        void **slot = map_slot(&seen, cluster->cpuid, strlen(cluster->cpuid));

        if (!series->cpuid) {
            series->cpuid = cluster->cpuid;
            series->midr = cluster->midr;
        } else if (!*slot) {
            series->cpuid = arena_printf(&plan->arena, "%s+%s", series->cpuid, cluster->cpuid);
            series->midr = 0;
        }
        *slot = series;
    }
    map_free(&seen);
}

/*
 * An Intel hybrid's two kinds of core have one cpuid. If some counter misses one of them, the whole
 * sums get that id twice, so that no metric mixes them with it.
 */
static void set_apart_from_partial(struct plan *plan, struct series *whole)
{
    for (size_t i = 0; i < plan->event_count; i++) {
        if (plan->events[i].partial && whole->cpuid && !strchr(whole->cpuid, '+')) {
            whole->cpuid = arena_printf(&plan->arena, "%s+%s", whole->cpuid, whole->cpuid);
            whole->midr = 0;
        }
    }
}

static void identify_cpu(const struct host *host, struct series *series)
{
    const struct host_cpu *cpu = series->cpu == SERIES_NO_CPU ? NULL : host_cpu(host, series->cpu);

    if (cpu && *cpu->cpuid) {
        series->cpuid = cpu->cpuid;
        series->midr = cpu->midr;
    }
}

/* One series for a counter's events on all clusters. They may differ in name and code. */
static void declare_summed(struct plan *plan, struct planned_event *first)
{
    struct series series = first->series;
    struct cpu_list cpus = {0};

    for (struct planned_event *event = first; event != plan_events_end(plan); event++) {
        if (!events_share_series(event, first))
            continue;
        event->slot = plan->row.count;
        cpu_list_unite(&cpus, &event->cpus);
        series.has_code &= event->series.code == series.code;
        if (!text_equal(event->series.event, first->series.event))
            series.event = series.title = series.name = NULL;
    }
    series.cpu = SERIES_NO_CPU;
    identify_sum(plan, &series, &cpus);
    if (!first->partial)
        set_apart_from_partial(plan, &series);
    row_add(&plan->row, &series);
}

void plan_declare_series(struct plan *plan)
{
    struct row *row = &plan->row;

    plan->first_event_slot = row->count;
    for (size_t i = 0; i < plan->event_count; i++)
        plan->events[i].slot = SIZE_MAX;
    for (struct planned_event *event = plan->events; event != plan_events_end(plan); event++) {
        const struct cpu_list *cpus = &event->cpus;

        if (event->slot != SIZE_MAX || row->count > CAPTURE_MAX_SERIES)
            continue;
        if (event_is_summed(event, &plan->scope)) {
            declare_summed(plan, event);
            continue;
        }
        event->slot = row->count;
        for (int cpu = cpu_list_next(cpus, -1); cpu >= 0; cpu = cpu_list_next(cpus, cpu)) {
            size_t slot = row_add(row, &event->series);

            row->series[slot].cpu = cpu;
        }
    }
    for (size_t slot = 0; slot < row->count; slot++)
        identify_cpu(plan->host, &row->series[slot]);
}
