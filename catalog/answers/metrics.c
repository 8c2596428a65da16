/* The answer that lists a core's metrics, and the search of metrics. */
#include <string.h>

#include "catalog/answers/internal.h"
#include "catalog/metrics/metrics.h"
#include "common/text/text.h"

static bool is_listed(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal_nocase(json_string_value(json_array_get(list, i)), text))
            return true;
    return false;
}

/* Those of every definition of the name, since each of them selects it. */
static json_t *groups_json(const struct metric_set *set, const char *name)
{
    json_t *list = json_array();

    for (size_t i = 0; i < metric_set_count(set); i++) {
        const struct metric *metric = metric_set_at(set, i);
        char *groups = text_equal_nocase(metric->name, name) ? xstrdup(metric->groups) : NULL;

        for (char *rest = groups, *group; (group = strsep(&rest, ";"));)
            if (*group && !is_listed(list, group))
                json_array_append_new(list, json_text(group));
        free(groups);
    }
    return list;
}

static json_t *events_json(const struct formula *formula)
{
    json_t *list = json_array();

    for (size_t i = 0; formula && i < formula_input_count(formula); i++)
        json_array_append_new(list, json_text(formula_input(formula, i)));
    return list;
}

static json_t *metric_json(struct metric_set *set, size_t index)
{
    const struct metric *metric = metric_set_at(set, index);
    struct error why;
    struct formula *formula = metric_set_formula(set, index, &why);
    char *expanded = formula ? formula_text(formula) : NULL;
    json_t *item = json_object();

    json_object_set_new(item, "name", json_text(metric->name));
    json_object_set_new(item, "title", json_text(metric->title));
    json_object_set_new(item, "description", json_text(metric->description));
    json_object_set_new(item, "formula", json_text(metric->source));
    json_object_set_new(item, "scale", json_finite(metric->scale));
    json_object_set_new(item, "expanded", json_text(expanded));
    json_object_set_new(item, "unit", json_text(metric->unit));
    json_object_set_new(item, "groups", groups_json(set, metric->name));
    json_object_set_new(item, "events", events_json(formula));
    json_object_set_new(item, "catalog", json_text(metric->catalog));
    json_object_set_new(item, "supported", json_boolean(formula));
    json_object_set_new(item, "reason", json_text(formula ? NULL : why.message));
    free(expanded);
    formula_free(formula);
    return item;
}

static json_t *subject_json(const struct lookup_pmu *core, const char *cpuid)
{
    if (!core)
        return json_pack("{so sn sn s[] sn ss}", "cpuid", json_text(cpuid), "core", "revision",
                         "others", "resolved", "note",
                         "no catalogue has this core, so these are the metrics of perf's generic "
                         "events; Linux's tools/perf/pmu-events may have its own");

    json_t *body =
        json_pack("{so so so}", "cpuid", json_text(core->cpuid), "core", json_text(core->core),
                  "revision", lookup_revision_json(core->revision));

    catalog_add_reading(body, core);
    return body;
}

json_t *catalog_core_metrics(struct store *store, const struct params *params, struct error *err)
{
    const struct metric_target target = {.cpuid = param_required(params, "cpuid", err),
                                         .catalog = params_get(params, "catalog"),
                                         .is_listing = true};
    struct metric_set *set = target.cpuid ? metric_set_load(store, &target, err) : NULL;

    if (!set)
        return NULL;

    json_t *metrics = json_array();
    for (size_t i = 0; i < metric_set_count(set); i++) {
        struct error lacking;
        size_t chosen;

        if (metric_set_is_first(set, i) &&
            metric_set_choose(set, metric_set_at(set, i)->name, &chosen, &lacking))
            json_array_append_new(metrics, metric_json(set, chosen));
    }
    json_t *body = subject_json(metric_set_core(set), target.cpuid);

    json_object_set_new(body, "metrics", metrics);
    metric_set_free(set);
    return body;
}

static bool is_hit(const struct filter *filter, const struct metric *metric)
{
    const char *texts[] = {metric->name, metric->title, metric->description, metric->groups};

    return metric->name && filter_has_words(filter, texts, COUNT_OF(texts));
}

/* A name comes once, and the one that was typed first. */
static void add_hit(json_t *hits, const struct filter *filter, const struct metric *metric)
{
    for (size_t i = 0; i < json_array_size(hits); i++)
        if (text_equal_nocase(json_get_text(json_array_get(hits, i), "name"), metric->name))
            return;
    json_array_insert_new(
        hits, text_equal_nocase(metric->name, filter->search) ? 0 : json_array_size(hits),
        json_pack("{so so so so}", "name", json_text(metric->name), "title",
                  json_text(metric->title), "description", json_text(metric->description),
                  "catalog", json_text(metric->catalog)));
}

static int search_all(struct lookup *lookup, const struct filter *filter, json_t *hits,
                      struct error *err)
{
    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT m.name, title, description, group_names, c.name FROM metric m"
                    " JOIN catalog c ON c.id = m.catalog WHERE ? IN (0, c.id) ORDER BY m.id",
                    "l", lookup_catalog_id(lookup));

    while (scan_next(&scan)) {
        struct metric metric = {.name = column_text(scan.statement, 0),
                                .title = column_text(scan.statement, 1),
                                .description = column_text(scan.statement, 2),
                                .groups = column_text(scan.statement, 3),
                                .catalog = column_text(scan.statement, 4)};

        if (is_hit(filter, &metric))
            add_hit(hits, filter, &metric);
    }
    return scan.status;
}

/* Any definition's words find a metric, which is then given as `metrics` would list it. */
static int search_core(struct lookup *lookup, const struct lookup_pmu *core,
                       const struct filter *filter, json_t *hits, struct error *err)
{
    const struct metric_target target = {
        .cpuid = core->cpuid, .catalog = lookup_catalog(lookup), .is_listing = true};
    struct metric_set *set = metric_set_load(lookup_store(lookup), &target, err);

    if (!set)
        return err->kind == ERROR_NOT_FOUND ? 0 : -1;
    for (size_t i = 0; i < metric_set_count(set); i++) {
        const struct metric *metric = metric_set_at(set, i);
        struct error lacking;
        size_t chosen;

        if (is_hit(filter, metric) &&
            (metric = metric_set_choose(set, metric->name, &chosen, &lacking)))
            add_hit(hits, filter, metric);
    }
    metric_set_free(set);
    return 0;
}

json_t *metrics_search(struct lookup *lookup, const struct lookup_pmu *core,
                       const struct filter *filter, struct error *err)
{
    json_t *hits = json_array();

    if ((core ? search_core(lookup, core, filter, hits, err)
              : search_all(lookup, filter, hits, err)) == 0)
        return hits;
    json_decref(hits);
    return NULL;
}
