/* A capture's kinds of core, each with its own metrics. */
#include <math.h>

#include "capture/metrics/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"

enum {
    SHARED_BY_ALL = -1,
    UNKNOWN_CORE = 0,
};

static int cluster_for_core(struct metric_binder *binder, const struct series *series)
{
    for (size_t i = 1; i < binder->cluster_count; i++)
        if (binder->clusters[i].midr == series->midr &&
            text_equal(binder->clusters[i].cpuid, series->cpuid))
            return (int)i;
    if (binder->cluster_count > CAPTURE_MAX_CLUSTERS)
        return UNKNOWN_CORE;
    binder->clusters[binder->cluster_count] =
        (struct cluster){.cpuid = series->cpuid, .midr = series->midr};
    return (int)binder->cluster_count++;
}

/* A series that names no core, as one from procfs may not, goes with the others of its CPU. */
static void assign_clusters(struct metric_binder *binder)
{
    const struct capture *capture = binder->capture;
    uint8_t of_cpu[CPU_LIST_LIMIT] = {UNKNOWN_CORE};

    for (size_t i = 0; i < capture->series_count; i++) {
        const struct series *series = &capture->series[i];

        if (!series->cpuid)
            continue;
        binder->cluster_of[i] = cluster_for_core(binder, series);
        if (series->cpu >= 0 && series->cpu < CPU_LIST_LIMIT)
            of_cpu[series->cpu] = (uint8_t)binder->cluster_of[i];
    }
    for (size_t i = 0; i < capture->series_count; i++) {
        const struct series *series = &capture->series[i];

        if (!series->cpuid && series->cpu < CPU_LIST_LIMIT)
            binder->cluster_of[i] = series->cpu < 0 ? SHARED_BY_ALL : of_cpu[series->cpu];
    }
}

/* The cpuid, or the MIDR where two revisions of one core must be told apart. */
static const char *cluster_label(struct metric_binder *binder, const struct cluster *cluster)
{
    for (size_t i = 1; i < binder->cluster_count; i++)
        if (&binder->clusters[i] != cluster && cluster->midr &&
            text_equal(binder->clusters[i].cpuid, cluster->cpuid))
            return midr_format(&binder->arena, (uint32_t)cluster->midr);
    return cluster->cpuid ? cluster->cpuid : "unknown";
}

struct metric_binder *metric_binder_new(struct store *store, const struct capture *capture)
{
    struct metric_binder *binder = xcalloc(1, sizeof *binder);

    binder->store = store;
    binder->capture = capture;
    binder->cluster_count = 1;
    binder->cluster_of = xcalloc(capture->series_count, sizeof *binder->cluster_of);
    pool_init(&binder->everything, capture, NULL);
    origins_find(binder);
    assign_clusters(binder);
    for (size_t i = 0; i < binder->cluster_count; i++) {
        binder->clusters[i].binder = binder;
        binder->clusters[i].label = cluster_label(binder, &binder->clusters[i]);
    }
    return binder;
}

void metric_binder_free(struct metric_binder *binder)
{
    if (!binder)
        return;
    for (size_t i = 0; i < binder->cluster_count; i++)
        metric_set_free(binder->clusters[i].metrics);
    arena_free(&binder->arena);
    pool_free(&binder->everything);
    free(binder->cluster_of);
    free(binder->origins);
    free(binder);
}

/* Fills `series` with the cluster's and the shared ones, and says whether it has any of its own. */
static bool gather(const struct metric_binder *binder, const struct selection *among, int cluster,
                   size_t *series, size_t *count)
{
    size_t candidates = among ? among->count : binder->capture->series_count;
    bool has_own = false;

    *count = 0;
    for (size_t i = 0; i < candidates; i++) {
        size_t slot = among ? among->series[i] : i;

        has_own |= binder->cluster_of[slot] == cluster;
        if (binder->cluster_of[slot] == cluster || binder->cluster_of[slot] == SHARED_BY_ALL)
            series[(*count)++] = slot;
    }
    return has_own;
}

static void add_share(struct shares *shares, struct metric_binder *binder, size_t cluster,
                      const struct selection *series)
{
    struct share *share = &shares->items[shares->count++];

    *share = (struct share){.cluster = &binder->clusters[cluster]};
    pool_init(&share->pool, binder->capture, series);
}

void shares_init(struct shares *shares, struct metric_binder *binder, const struct selection *among)
{
    size_t *series = xcalloc(among ? among->count : binder->capture->series_count, sizeof *series);
    struct selection own = {.series = series};

    shares->count = 0;
    for (size_t i = 0; i < binder->cluster_count; i++)
        if (gather(binder, among, (int)i, series, &own.count))
            add_share(shares, binder, i, &own);
    if (shares->count == 0)
        add_share(shares, binder, UNKNOWN_CORE, among);
    free(series);
}

void shares_free(struct shares *shares)
{
    for (size_t i = 0; i < shares->count; i++)
        pool_free(&shares->items[i].pool);
}

static double stored_constant(const struct capture_info *info, const char *name)
{
    for (size_t i = 0; i < info->constant_count; i++)
        if (text_equal_nocase(info->constants[i].name, name))
            return info->constants[i].value;
    return NAN;
}

/* One that differs from cluster to cluster is stored as NAME:CPUID. */
static double machine_constant(void *context, const char *name)
{
    const struct cluster *cluster = context;
    const struct capture_info *info = &cluster->binder->capture->info;
    char *own = xasprintf("%s:%s", name, cluster->cpuid ? cluster->cpuid : "");
    double value = stored_constant(info, own);

    free(own);
    return isnan(value) ? stored_constant(info, name) : value;
}

/* That an event was not recorded does not show that the core lacks it. */
static double machine_has_event(void *context, const char *name)
{
    const struct cluster *cluster = context;
    char *key = xasprintf(CONSTANT_HAS_EVENT "%s", name);
    double stored = stored_constant(&cluster->binder->capture->info, key);

    free(key);
    return pool_find(&cluster->binder->everything, name, POOL_ANY_MODE) ? 1 : stored;
}

struct metric_set *cluster_metrics(struct cluster *cluster, struct error *err)
{
    const struct metric_target target = {.cpuid = cluster->cpuid,
                                         .midr = cluster->midr,
                                         .context = cluster,
                                         .constant = machine_constant,
                                         .has_event = machine_has_event};

    if (!cluster->metrics)
        cluster->metrics = metric_set_load(cluster->binder->store, &target, err);
    return cluster->metrics;
}

double share_constant(const struct share *share, const char *name)
{
    double value = machine_constant(share->cluster, name);
    uint64_t cpuid;

    if (isnan(value) && text_equal(name, "slots") && share->cluster->cpuid &&
        number_parse_u64(share->cluster->cpuid, 16, &cpuid))
        return arm_core_slots((uint32_t)cpuid);
    return value;
}
