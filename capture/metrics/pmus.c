/* Formulas over imported counters that name their core's PMU, such as cpu_atom/cycles/. */
#include "capture/metrics/internal.h"
#include "catalog/formula/formula.h"
#include "common/text/text.h"

/* The PMU's series and those of none. False, with nothing to free, if it has none of its own. */
static bool narrow(const struct share *whole, size_t pmu, struct share *part)
{
    const struct origin *origins = whole->cluster->binder->origins;
    size_t *series = xcalloc(whole->pool.capture->series_count, sizeof *series);
    struct selection kept = {.series = series};
    bool has_own = false;

    for (size_t i = 0; i < whole->pool.counter_count; i++) {
        const struct selection *counter = &whole->pool.counters[i];
        size_t own = origins[counter->series[0]].pmu;

        has_own |= own == pmu;
        for (size_t k = 0; k < counter->count && (own == pmu || own == 0); k++)
            series[kept.count++] = counter->series[k];
    }
    *part = (struct share){.cluster = whole->cluster, .pmu = pmu};
    if (has_own)
        pool_init(&part->pool, whole->pool.capture, &kept);
    free(series);
    return has_own;
}

/* One PMU's cycles over the task-clock of all would be no clock rate. */
static bool stands_alone(const struct share *part, const struct bound_metric *metric)
{
    for (size_t i = 0; i < metric->input_count; i++) {
        const struct origin *origin = share_origin(part, &metric->inputs[i]);

        if (!origin->pmu && origin->reach != REACH_CPU)
            return false;
    }
    return true;
}

static int name_event(void *context, const char *name, struct formula **out, struct error *err)
{
    const struct share *part = context;
    const struct selection *counter = pool_find(&part->pool, name, POOL_ANY_MODE);

    (void)err;
    *out = formula_of_input(
        share_origin(part, counter)->pmu ? pool_first(&part->pool, counter)->event : name);
    return 0;
}

/* Writes the formula in events' names, which makes it the same on every PMU. */
static int generalise(struct share *part, struct bound_metric *metric, struct error *err)
{
    const struct formula_scope scope = {.context = part, .expand = name_event};
    const struct capture_info *info = &part->pool.capture->info;
    struct formula *general = formula_resolve(metric->formula, &scope, 1, err);

    if (!general)
        return -1;
    free(metric->text);
    metric->text = formula_text(general);
    formula_free(general);
    for (size_t i = 0; i < metric->input_count; i++)
        metric->needs_full_coverage |= info->scope_kind != CAPTURE_SCOPE_MACHINE &&
                                       info->scope_kind != CAPTURE_SCOPE_CPUS &&
                                       share_origin(part, &metric->inputs[i])->reach != REACH_CPU;
    return 0;
}

static bool bind_part(struct share *part, bind_function *bind, const void *subject,
                      struct bound_metric *metric, struct error *err)
{
    *metric = (struct bound_metric){.cpuid = xstrdup(part->cluster->binder->pmus[part->pmu])};
    return bind(part, subject, metric, err) == 0;
}

static void bind_together(struct shares *parts, bind_function *bind, const void *subject,
                          struct bound_metrics *out, struct error *err)
{
    struct bound_metric all, next = {0};
    bool agree = bind_part(&parts->items[0], bind, subject, &all, err) &&
                 generalise(&parts->items[0], &all, err) == 0;

    for (size_t i = 1; agree && i < parts->count; i++) {
        agree = bind_part(&parts->items[i], bind, subject, &next, err) &&
                generalise(&parts->items[i], &next, err) == 0 && bound_metric_same(&all, &next) &&
                all.input_count == next.input_count;
        if (agree)
            bound_metric_merge(&all, &next);
        bound_metric_clear(&next);
    }
    free(all.cpuid);
    all.cpuid = NULL;
    if (agree)
        *ARRAY_PUSH(out->items, out->count) = all;
    else
        bound_metric_clear(&all);
}

int bind_pmus(const struct share *share, bind_function *bind, const void *subject,
              struct bound_metrics *out, struct error *err)
{
    struct shares parts = {0};
    size_t first = out->count;

    for (size_t pmu = 1; pmu <= share->cluster->binder->pmu_count; pmu++)
        parts.count += narrow(share, pmu, &parts.items[parts.count]);
    if (parts.count > 1)
        bind_together(&parts, bind, subject, out, err);
    for (size_t i = 0; i < parts.count; i++) {
        struct bound_metric metric;
        bool is_bound = bind_part(&parts.items[i], bind, subject, &metric, err);

        if (is_bound && stands_alone(&parts.items[i], &metric)) {
            *ARRAY_PUSH(out->items, out->count) = metric;
            continue;
        }
        if (is_bound)
            error_format(err, ERROR_NOT_FOUND,
                         "it would set counts of %s beside those of all cores", metric.cpuid);
        bound_metric_clear(&metric);
    }
    shares_free(&parts);
    return out->count > first ? 0 : -1;
}
