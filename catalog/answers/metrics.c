/* The answer that lists a core's metrics. */
#include <string.h>

#include "catalog/answers/internal.h"
#include "catalog/metrics/metrics.h"

static json_t *groups_json(const char *groups)
{
    json_t *list = json_array();

    while (groups && *groups) {
        size_t length = strcspn(groups, ";");

        if (length)
            json_array_append_new(list, json_text_n(groups, length));
        groups += length + (groups[length] == ';');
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
    json_object_set_new(item, "groups", groups_json(metric->groups));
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
