/* Binding formulas cluster by cluster, and joining the clusters that agree. */
#include <math.h>
#include <string.h>

#include "capture/metrics/internal.h"
#include "catalog/formula/formula.h"
#include "common/base/base.h"
#include "common/text/text.h"

/* Rewrites a formula in the names of one share's counters. */
struct renaming {
    struct share *share;
    enum pool_mode mode;
    const char *metric; /* NULL in a user's formula */
    size_t found;       /* inputs so far */
};

/* An event's name stands for its raw count. A user who names the counter means what it shows. */
static struct formula *read_counter(const struct renaming *renaming, const char *name,
                                    const struct series *series, struct error *err)
{
    bool is_raw = renaming->metric || !text_equal_nocase(series->counter, name);
    double scale = is_raw ? share_input_scale(renaming->share, series) : 1;

    if (isnan(scale)) {
        error_format(err, ERROR_NOT_FOUND,
                     "it needs the raw count of %s, which this capture has only in %s", name,
                     series->unit ? series->unit : "another unit");
        return NULL;
    }

    struct formula *shown = formula_of_input(series->counter);

    if (scale == 1)
        return shown;

    struct formula *raw = formula_resolve(shown, &(struct formula_scope){0}, 1 / scale, err);

    formula_free(shown);
    return raw;
}

static int rename_input(void *context, const char *name, struct formula **out, struct error *err)
{
    struct renaming *renaming = context;
    const struct pool *pool = &renaming->share->pool;
    const struct selection *counter =
        share_find_input(renaming->share, name, renaming->metric, renaming->mode);

    if (!counter && pool_find(pool, name, POOL_ANY_MODE))
        return error_set(err, ERROR_NOT_FOUND,
                         "%s was not counted in the same mode as its other inputs", name);
    if (!counter && pool_find(&renaming->share->cluster->binder->everything, name, POOL_ANY_MODE))
        return error_set(err, ERROR_NOT_FOUND,
                         "it needs %s, which was not counted on the same CPU or device", name);
    if (!counter)
        return error_set(err, ERROR_NOT_FOUND, "it needs %s, which was not recorded", name);
    if (!renaming->share->pmu && share_origin(renaming->share, counter)->pmu &&
        !text_equal_nocase(pool_first(pool, counter)->counter, name))
        return error_set(err, ERROR_NOT_FOUND, "%s was counted apart on each kind of core", name);
    if (pool_is_ambiguous(pool, pool_first(pool, counter)->counter))
        return error_set(err, ERROR_INPUT, "two counters are called '%s' but for letter case",
                         name);
    renaming->found++;
    *out = read_counter(renaming, name, pool_first(pool, counter), err);
    return *out ? 0 : -1;
}

static double renaming_constant(void *context, const char *name)
{
    const struct renaming *renaming = context;

    return share_constant(renaming->share, name);
}

/* A definition in the share's counters, or NULL with why not. *found says how near it came. */
static struct formula *fit_definition(struct share *share, size_t index, size_t *found,
                                      struct error *why)
{
    struct formula *general = metric_set_formula(share->cluster->metrics, index, why);
    const char *name = metric_set_at(share->cluster->metrics, index)->name;
    struct formula *fitted = NULL;

    *found = 0;
    if (general && formula_input_count(general) == 0) {
        error_set(why, ERROR_NOT_FOUND, "it reads no counter");
        formula_free(general);
        return NULL;
    }
    for (enum pool_mode mode = POOL_ALL_MODES; general && !fitted && mode <= POOL_USER_MODE;
         mode++) {
        struct renaming renaming = {.share = share, .mode = mode, .metric = name};
        struct formula_scope scope = {.context = &renaming, .expand = rename_input};
        struct error failure;

        fitted = formula_resolve(general, &scope, 1, &failure);
        if (!fitted && (mode == POOL_ALL_MODES || renaming.found > *found)) {
            *why = failure;
            *found = renaming.found;
        }
    }
    formula_free(general);
    return fitted;
}

/* The first definition of `name` that the share's counters allow. Sets *chosen if any has the name,
 * even on failure. */
static struct formula *fit_metric(struct share *share, const char *name,
                                  const struct metric **chosen, struct error *err)
{
    struct metric_set *set = cluster_metrics(share->cluster, err);
    size_t nearest = 0, unused;

    *chosen = NULL;
    for (size_t i = 0; set && i < metric_set_count(set); i++) {
        const struct metric *metric = metric_set_at(set, i);
        struct error why;
        size_t found;

        if (!text_equal_nocase(metric->name, name))
            continue;
        struct formula *formula = fit_definition(share, i, &found, &why);
        if (formula) {
            *chosen = metric;
            return formula;
        }
        if (!*chosen || found > nearest) {
            error_set(err, ERROR_NOT_FOUND, "this capture does not allow the metric %s: %s",
                      metric->name, why.message);
            *chosen = metric;
            nearest = found;
        }
    }
    if (set && !*chosen)
        metric_set_choose(set, name, &unused, err); /* for its message, which has near names */
    return NULL;
}

/* On a whole CPU task-clock runs whether or not a task does. An import may have no scope, but perf
 * gives counts by CPU only for whole CPUs, and for cgroups, which are devices. */
static bool is_wall_clock(const struct capture *capture, const struct series *series)
{
    enum capture_scope scope = capture->info.scope_kind;

    return text_equal_nocase(series->event, "task-clock") && !series->device &&
           (series->cpu != SERIES_NO_CPU
                ? scope != CAPTURE_SCOPE_CGROUP
                : scope == CAPTURE_SCOPE_MACHINE || scope == CAPTURE_SCOPE_CPUS);
}

static int check_informative(const struct bound_metric *metric, const struct pool *pool,
                             struct error *err)
{
    if (metric->input_count == 1 && is_wall_clock(pool->capture, pool_first(pool, metric->inputs)))
        return error_set(err, ERROR_NOT_FOUND,
                         "on whole CPUs task-clock counts idle time too; record a command, a "
                         "process or a cgroup, or use cpu_utilisation");
    return 0;
}

static int bind_metric(struct share *share, const void *name, struct bound_metric *out,
                       struct error *err)
{
    const struct metric *metric;
    struct formula *formula = fit_metric(share, name, &metric, err);

    if (!formula)
        return -1;
    out->name = xstrdup(metric->name);
    out->title = xstrdup(metric->title);
    out->unit = xstrdup(metric->unit);
    out->description = xstrdup(metric->description);
    if (bound_metric_attach(out, formula, share, err) < 0 ||
        check_informative(out, &share->pool, err) < 0)
        return error_prefix(err, "this capture does not allow the metric %s", metric->name);
    return 0;
}

struct user_formula {
    const char *text;
    const struct formula *formula;
};

static int rename_user_input(void *context, const char *name, struct formula **out,
                             struct error *err)
{
    struct renaming *renaming = context;
    const struct pool *everything = &renaming->share->cluster->binder->everything;
    const struct metric *metric;

    if (pool_find(everything, name, POOL_ANY_MODE))
        return rename_input(context, name, out, err);
    *out = fit_metric(renaming->share, name, &metric, err);
    if (*out)
        return 0;
    if (metric || err->kind != ERROR_NOT_FOUND)
        return -1;
    error_set(err, ERROR_INPUT,
              "'%s' is no counter of this capture and no metric (a name such as \"page-faults\" "
              "needs its double quotes)",
              name);
    for (size_t i = 0; i < everything->counter_count; i++)
        error_add_near(err, "%s", pool_first(everything, &everything->counters[i])->counter);
    return -1;
}

static double user_has_event(void *context, const char *name)
{
    const struct renaming *renaming = context;

    return pool_find(&renaming->share->pool, name, POOL_ANY_MODE) != NULL;
}

static int bind_user_formula(struct share *share, const void *subject, struct bound_metric *out,
                             struct error *err)
{
    const struct user_formula *user = subject;
    struct renaming renaming = {.share = share, .mode = POOL_ANY_MODE};
    const struct formula_scope scope = {.context = &renaming,
                                        .expand = rename_user_input,
                                        .constant = renaming_constant,
                                        .has_event = user_has_event};
    struct formula *formula = formula_resolve(user->formula, &scope, 1, err);

    if (!formula)
        return -1;
    out->name = xstrdup(user->text);
    if (bound_metric_attach(out, formula, share, err) < 0)
        return -1;
    return out->input_count ? 0 : error_set(err, ERROR_INPUT, "it reads no counter");
}

/* Takes `metric`: into the result from `first` on that has its formula, or as a new one. */
static void add_result(struct bound_metrics *out, size_t first, struct bound_metric *metric)
{
    for (size_t i = first; i < out->count; i++) {
        if (bound_metric_same(&out->items[i], metric)) {
            bound_metric_merge(&out->items[i], metric);
            bound_metric_clear(metric);
            return;
        }
    }
    *ARRAY_PUSH(out->items, out->count) = *metric;
}

/* Fails if no cluster allows the subject, with the first one's reason. */
static int bind_shares(struct shares *shares, bind_function *bind, const void *subject,
                       struct bound_metrics *out, struct error *err)
{
    size_t first = out->count, bound = 0;

    for (size_t i = 0; i < shares->count; i++) {
        struct bound_metric metric = {.cpuid = xstrdup(shares->items[i].cluster->label)};
        struct error why;

        if (bind(&shares->items[i], subject, &metric, &why) == 0) {
            add_result(out, first, &metric);
            bound++;
            continue;
        }
        bound_metric_clear(&metric);
        if (i == 0 || why.kind == ERROR_FAILED)
            *err = why;
        if (why.kind == ERROR_FAILED)
            return -1;
    }
    if (bound == shares->count && out->count == first + 1) {
        free(out->items[first].cpuid);
        out->items[first].cpuid = NULL;
    }
    if (!bound && err->kind == ERROR_NOT_FOUND)
        return bind_pmus(&shares->items[0], bind, subject, out, err);
    return bound ? 0 : -1;
}

int metric_bind(struct metric_binder *binder, const char *name, const struct selection *among,
                struct bound_metrics *out, struct error *err)
{
    struct shares shares;

    shares_init(&shares, binder, among);
    int rc = bind_shares(&shares, bind_metric, name, out, err);
    shares_free(&shares);
    return rc;
}

int metric_bind_formula(struct metric_binder *binder, const char *text,
                        const struct selection *among, struct bound_metrics *out, struct error *err)
{
    struct formula *formula = formula_parse(text, err);
    struct shares shares;
    int rc = -1;

    if (formula) {
        shares_init(&shares, binder, among);
        rc = bind_shares(&shares, bind_user_formula, &(struct user_formula){text, formula}, out,
                         err);
        shares_free(&shares);
        formula_free(formula);
    }
    return rc < 0 ? error_prefix(err, "in the formula '%.200s'", text) : 0;
}

/* Binds the share's metrics whose names are not yet in `tried`, and adds them to it. */
static int bind_untried(struct shares *shares, struct share *share, struct map *tried,
                        struct bound_metrics *out, struct error *err)
{
    struct metric_set *set = cluster_metrics(share->cluster, err);

    for (size_t i = 0; set && i < metric_set_count(set); i++) {
        const char *name = metric_set_at(set, i)->name;

        if (!metric_set_is_first(set, i) || map_get(tried, name, strlen(name)))
            continue;
        *map_slot(tried, name, strlen(name)) = set;
        if (bind_shares(shares, bind_metric, name, out, err) < 0 && err->kind == ERROR_FAILED)
            return -1;
    }
    return set ? 0 : -1;
}

int metric_bind_all(struct metric_binder *binder, const struct selection *among,
                    struct bound_metrics *out, struct error *err)
{
    struct map tried = {0};
    struct shares shares;
    int rc = 0;

    shares_init(&shares, binder, among);
    for (size_t i = 0; i < shares.count && rc == 0; i++)
        rc = bind_untried(&shares, &shares.items[i], &tried, out, err);
    shares_free(&shares);
    map_free(&tried);
    return rc;
}

json_t *capture_metrics_json(struct store *store, const struct capture *capture, struct error *err)
{
    struct metric_binder *binder = metric_binder_new(store, capture);
    struct bound_metrics metrics = {0};
    json_t *list = metric_bind_all(binder, NULL, &metrics, err) == 0 ? json_array() : NULL;

    for (size_t i = 0; list && i < metrics.count; i++)
        json_array_append_new(list, bound_metric_json(&metrics.items[i]));
    bound_metrics_free(&metrics);
    metric_binder_free(binder);
    return list;
}
