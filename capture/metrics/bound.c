/* A formula with its series: building one, and its value. */
#include <math.h>
#include <string.h>

#include "capture/metrics/internal.h"
#include "catalog/formula/formula.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

static bool has_cpu(const struct capture *capture, const struct selection *counter, size_t hint,
                    int cpu)
{
    for (size_t i = 0; i < counter->count; i++)
        if (capture->series[counter->series[(hint + i) % counter->count]].cpu == cpu)
            return true;
    return false;
}

/* The series of counters[index] on the CPUs that every per-CPU input has: cycles of four CPUs
 * against instructions of two would be no IPC. */
static struct selection on_common_cpus(const struct share *share, const struct selection *counters,
                                       size_t count, size_t index)
{
    const struct pool *pool = &share->pool;
    const struct selection *counter = &counters[index];
    size_t *kept = xcalloc(counter->count, sizeof *kept);
    struct selection result = {.series = kept};

    for (size_t i = 0; i < counter->count; i++) {
        const struct series *series = &pool->capture->series[counter->series[i]];
        bool by_cpu = share->cluster->binder->origins[counter->series[i]].reach == REACH_CPU;
        bool common = true;

        for (size_t k = 0; k < count && common && by_cpu; k++)
            common = share_origin(share, &counters[k])->reach != REACH_CPU ||
                     has_cpu(pool->capture, &counters[k], i, series->cpu);
        if (common)
            kept[result.count++] = counter->series[i];
    }
    return result;
}

/* When one CPU is picked out, a package's count may come with it, but is not that CPU's. */
static int check_reach(const struct share *share, const struct selection *counters, size_t count,
                       struct error *err)
{
    const struct pool *everything = &share->cluster->binder->everything;
    const char *package = NULL;
    bool has_lone_cpu = false;

    for (size_t i = 0; i < count; i++) {
        const char *name = pool_first(&share->pool, &counters[i])->counter;
        enum reach reach = share_origin(share, &counters[i])->reach;

        if (reach == REACH_PACKAGE)
            package = name;
        has_lone_cpu |= reach == REACH_CPU && counters[i].count == 1 &&
                        pool_find(everything, name, POOL_ANY_MODE)->count > 1;
    }
    if (package && has_lone_cpu)
        return error_set(err, ERROR_NOT_FOUND, "%s is a whole package's count, not one CPU's",
                         package);
    return 0;
}

int bound_metric_attach(struct bound_metric *metric, struct formula *formula,
                        const struct share *share, struct error *err)
{
    const struct pool *pool = &share->pool;
    size_t count = formula_input_count(formula);
    struct selection *counters = xcalloc(count, sizeof *counters);

    metric->formula = formula;
    metric->text = formula_text(formula);
    metric->input_count = count;
    metric->inputs = xcalloc(count, sizeof *metric->inputs);
    metric->kinds = xcalloc(count, sizeof *metric->kinds);
    for (size_t i = 0; i < count; i++)
        counters[i] = *pool_find(pool, formula_input(formula, i), POOL_ANY_MODE);
    int rc = check_reach(share, counters, count, err);
    for (size_t i = 0; i < count; i++) {
        const struct series *first = pool_first(pool, &counters[i]);

        metric->inputs[i] = on_common_cpus(share, counters, count, i);
        metric->kinds[i] = first->kind;
        metric->user_only |= first->user_only;
        if (metric->inputs[i].count == 0)
            rc = error_set(err, ERROR_NOT_FOUND, "its inputs have no CPU in common");
    }
    free(counters);
    return rc;
}

bool bound_metric_same(const struct bound_metric *a, const struct bound_metric *b)
{
    return text_equal_nocase(a->name, b->name) && text_equal(a->text, b->text) &&
           text_equal(a->unit, b->unit);
}

/* Both are in slot order. A series of no cluster, such as memory in use, is in both. */
static struct selection selection_union(const struct selection *a, const struct selection *b)
{
    size_t *series = xcalloc(a->count + b->count, sizeof *series);
    size_t count = 0;

    for (size_t i = 0, k = 0; i < a->count || k < b->count; count++) {
        bool from_a = k == b->count || (i < a->count && a->series[i] <= b->series[k]);

        series[count] = from_a ? a->series[i++] : b->series[k++];
        if (from_a && k < b->count && b->series[k] == series[count])
            k++;
    }
    return (struct selection){series, count};
}

void bound_metric_merge(struct bound_metric *metric, const struct bound_metric *other)
{
    char *clusters = xasprintf("%s,%s", metric->cpuid, other->cpuid);

    free(metric->cpuid);
    metric->cpuid = clusters;
    metric->user_only |= other->user_only;
    for (size_t i = 0; i < metric->input_count; i++) {
        struct selection both = selection_union(&metric->inputs[i], &other->inputs[i]);

        free((void *)metric->inputs[i].series);
        metric->inputs[i] = both;
    }
}

void bound_metric_clear(struct bound_metric *metric)
{
    for (size_t i = 0; i < metric->input_count; i++)
        free((void *)metric->inputs[i].series);
    free(metric->inputs);
    free(metric->kinds);
    formula_free(metric->formula);
    free(metric->name);
    free(metric->title);
    free(metric->unit);
    free(metric->description);
    free(metric->text);
    free(metric->cpuid);
    *metric = (struct bound_metric){0};
}

void bound_metrics_free(struct bound_metrics *list)
{
    for (size_t i = 0; i < list->count; i++)
        bound_metric_clear(&list->items[i]);
    free(list->items);
    *list = (struct bound_metrics){0};
}

struct value bound_metric_value(const struct bound_metric *metric, const struct summary *summaries)
{
    double inputs[FORMULA_MAX_NODES];

    for (size_t i = 0; i < metric->input_count; i++) {
        enum series_kind kind = metric->kinds[i];
        struct value value =
            summary_value(&summaries[i], kind == SERIES_GAUGE ? AGG_TIME_MEAN : AGG_SUM, kind);

        if (value.type == VALUE_NULL ||
            (metric->needs_full_coverage && summary_coverage(&summaries[i]) < 1))
            return value_null();
        inputs[i] = value_as_double(value);
    }
    /* A tick of no length is one whose length is unknown. */
    double seconds =
        summaries[0].measured_ns > 0 ? (double)summaries[0].measured_ns / (double)NS_PER_S : NAN;
    return value_real(formula_eval(metric->formula, inputs, seconds));
}

double bound_metric_coverage(const struct bound_metric *metric, const struct summary *summaries)
{
    double coverage = 1;

    for (size_t i = 0; i < metric->input_count; i++)
        coverage = fmin(coverage, summary_coverage(&summaries[i]));
    return coverage;
}

json_t *bound_metric_json(const struct bound_metric *metric)
{
    return json_pack("{so so so so so so ss}", "name", json_text(metric->name), "title",
                     json_text(metric->title), "description", json_text(metric->description),
                     "unit", json_text(metric->unit), "formula", json_text(metric->text), "cpuid",
                     json_text(metric->cpuid), "mode", metric->user_only ? "user" : "all");
}
