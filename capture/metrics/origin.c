/* What each series counts for. An import names neither cores nor devices, so this is worked out. */
#include <string.h>

#include "capture/metrics/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"

static int count_cpus(const struct pool *pool, const struct selection *counter)
{
    struct cpu_list cpus = {0};

    for (size_t i = 0; i < counter->count; i++)
        cpu_list_add(&cpus, pool->capture->series[counter->series[i]].cpu);
    return cpu_list_count(&cpus);
}

static size_t pmu_number(struct metric_binder *binder, const char *name)
{
    for (size_t i = 1; i <= binder->pmu_count; i++)
        if (text_equal(binder->pmus[i], name))
            return i;
    if (binder->pmu_count < CAPTURE_MAX_CLUSTERS)
        memcpy(binder->pmus[++binder->pmu_count], name, strlen(name) + 1);
    return binder->pmu_count;
}

static void find_origin(struct metric_binder *binder, const struct selection *counter,
                        bool lacks_cpus)
{
    const struct capture *capture = binder->capture;
    const struct series *first = pool_first(&binder->everything, counter);
    char name[PERF_NAME_SIZE];
    bool is_core = perf_spelling_core(first->counter, name);
    bool is_uncore =
        !is_core && (perf_spelling_is_uncore(first->counter) ||
                     (lacks_cpus && text_equal(capture->info.source, CAPTURE_SOURCE_PERF_STAT)));
    size_t pmu =
        is_core && !first->cpuid && !text_equal(name, "cpu") ? pmu_number(binder, name) : 0;

    for (size_t i = 0; i < counter->count; i++) {
        const struct series *series = &capture->series[counter->series[i]];
        struct origin *origin = &binder->origins[counter->series[i]];

        origin->pmu = pmu;
        if (series->cpu == SERIES_NO_CPU)
            continue;
        if (!series->device && (series->cpuid || !is_uncore))
            origin->reach = REACH_CPU;
        else if (lacks_cpus && !is_core && series->kind == SERIES_DELTA)
            origin->reach = REACH_PACKAGE;
    }
}

void origins_find(struct metric_binder *binder)
{
    const struct pool *pool = &binder->everything;
    struct cpu_list all = {0};

    binder->origins = xcalloc(binder->capture->series_count, sizeof *binder->origins);
    for (size_t i = 0; i < binder->capture->series_count; i++)
        cpu_list_add(&all, binder->capture->series[i].cpu);
    for (size_t i = 0, cpus = (size_t)cpu_list_count(&all); i < pool->counter_count; i++)
        find_origin(binder, &pool->counters[i],
                    (size_t)count_cpus(pool, &pool->counters[i]) < cpus);

    /* A lone PMU is taken to be every core's, but Intel's cpu_core and its kin are never that. */
    if (binder->pmu_count != 1 || text_starts_with(binder->pmus[1], "cpu_"))
        return;
    binder->pmu_count = 0;
    for (size_t i = 0; i < binder->capture->series_count; i++)
        binder->origins[i].pmu = 0;
}
