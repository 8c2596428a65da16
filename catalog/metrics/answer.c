/* The answer that lists a core's metrics. */
#include <string.h>

#include "catalog/lookup.h"
#include "catalog/metrics.h"
#include "common/json.h"
#include "common/params.h"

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

static json_t *revision_json(int revision)
{
    return revision < 0 ? json_null() : json_sprintf("r%dp%d", revision >> 4, revision & 0xf);
}

json_t *catalog_core_metrics(struct store *store, const struct params *params, struct error *err)
{
    const struct metric_target target = {.cpuid = params_get(params, "cpuid"),
                                         .catalog = params_get(params, "catalog"),
                                         .must_exist = true};

    if (!target.cpuid) {
        error_set(err, ERROR_USAGE, "a cpuid is needed");
        return NULL;
    }
    struct metric_set *set = metric_set_load(store, &target, err);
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
    const struct lookup_pmu *core = metric_set_core(set);
    json_t *body =
        json_pack("{so so so so}", "cpuid", json_text(core->cpuid), "core", json_text(core->core),
                  "revision", revision_json(core->revision), "metrics", metrics);
    metric_set_free(set);
    return body;
}
