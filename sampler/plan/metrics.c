/* From a metric's name to the events that its formula needs, cluster by cluster. */
#include <string.h>

#include "catalog/formula/formula.h"
#include "catalog/metrics/metrics.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

struct metric_input {
    const char *name;
    struct cpu_list cpus; /* of the clusters whose formula reads it */
};

struct metric_inputs {
    struct metric_input *items;
    size_t count;
    bool depends_on_core; /* no one generic formula serves every cluster */
};

static struct metric_target target_of(struct planner *planner, const struct pmu_unit *unit)
{
    return (struct metric_target){
        .cpuid = *unit->cluster->cpuid ? unit->cluster->cpuid : NULL,
        .midr = unit->cluster->midr,
        .context = planner->plan,
        .constant = plan_constant,
    };
}

static void note_input(struct plan *plan, struct metric_inputs *inputs, const char *name,
                       const struct cpu_list *cpus)
{
    size_t i = 0;

    while (i < inputs->count && !text_equal_nocase(inputs->items[i].name, name))
        i++;
    if (i == inputs->count)
        ARRAY_PUSH(inputs->items, inputs->count)->name = arena_strdup(&plan->arena, name);
    cpu_list_unite(&inputs->items[i].cpus, cpus);
}

/* The metric's formula on one cluster, or NULL. */
static struct formula *find_formula(struct planner *planner, const struct pmu_unit *unit,
                                    const char *name, bool *is_generic, struct error *err)
{
    struct metric_target target = target_of(planner, unit);
    struct metric_set *set = metric_set_load(planner->store, &target, err);
    const struct metric *metric;
    struct formula *formula = NULL;
    size_t index;

    if (set && (metric = metric_set_choose(set, name, &index, err))) {
        *is_generic = metric->generic;
        formula = metric_set_formula(set, index, err);
        if (!formula)
            error_prefix(err, "the metric %s is unsupported", name);
    }
    metric_set_free(set);
    return formula;
}

/* Fails if no cluster has the metric. */
static int find_inputs(struct planner *planner, const char *name, struct metric_inputs *inputs,
                       struct error *err)
{
    struct pmu_unit *lacking = NULL;
    size_t found = 0;

    for (size_t i = 0; i < planner->cluster_count; i++) {
        struct pmu_unit *unit = &planner->units[i];
        struct error why;
        bool is_generic = false;
        struct formula *formula = find_formula(planner, unit, name, &is_generic, &why);

        inputs->depends_on_core |= !formula || !is_generic;
        if (!formula) {
            *err = why;
            lacking = unit;
            continue;
        }
        for (size_t input = 0; input < formula_input_count(formula); input++)
            note_input(planner->plan, inputs, formula_input(formula, input), &unit->cpus);
        formula_free(formula);
        found++;
    }
    for (size_t i = 0; i < inputs->count; i++)
        inputs->depends_on_core |=
            cpu_list_count(&inputs->items[i].cpus) < cpu_list_count(&planner->plan->scope.cpus);
    if (found && lacking)
        reporter_warn(planner->plan->reporter, "%s is not recorded on %s: %s", name,
                      unit_name(planner, lacking), err->message);
    return found ? 0 : -1;
}

/* CPUs that have been offline all along are unidentified, and no further kind of core. */
static bool has_unlike_cores(const struct planner *planner)
{
    const char *first = NULL;

    for (size_t i = 0; i < planner->cluster_count; i++) {
        const char *cpuid = planner->units[i].cluster->cpuid;

        if (*cpuid && first && !text_equal(cpuid, first))
            return true;
        first = *cpuid ? cpuid : first;
    }
    return false;
}

static int add_input(struct planner *planner, const struct metric_input *input, const char *metric,
                     bool by_cluster, struct error *err)
{
    struct event_list list = {0};
    int rc = event_list_parse(&list, input->name, err);

    for (size_t i = 0; rc == 0 && i < list.count; i++) {
        struct want want = want_from_spec(&list.items[i]);

        if (by_cluster)
            want.label = arena_printf(&list.arena, "%s@%s", want.label, metric);
        want.wish = planner->wish_count;
        want.metric = metric;
        want.cpus = &input->cpus;
        want.by_cluster = by_cluster;
        rc = planner_add(planner, &want, err);
    }
    event_list_free(&list);
    return rc < 0 ? error_prefix(err, "the metric %s", metric) : 0;
}

static int add_inputs(struct planner *planner, const struct metric_inputs *inputs,
                      const char *metric, struct error *err)
{
    bool by_cluster = inputs->depends_on_core && scope_is_task(&planner->plan->scope) &&
                      has_unlike_cores(planner);

    planner->wish_count++;
    for (size_t i = 0; i < inputs->count; i++)
        if (add_input(planner, &inputs->items[i], metric, by_cluster, err) < 0)
            return -1;
    return 0;
}

static bool is_in_group(const struct metric *metric, const char *group)
{
    for (const char *at = metric->groups; at && *at; at += strspn(at, ";")) {
        size_t length = strcspn(at, ";");

        if (length == strlen(group) && strncasecmp(at, group, length) == 0)
            return true;
        at += length;
    }
    return false;
}

/* The names of a group's metrics, on any cluster. */
static struct metric_inputs find_members(struct planner *planner, const char *group)
{
    struct metric_inputs members = {0};

    for (struct pmu_unit *unit = planner->units; unit < planner->units + planner->cluster_count;
         unit++) {
        struct metric_target target = target_of(planner, unit);
        struct error err;
        struct metric_set *set = metric_set_load(planner->store, &target, &err);

        if (!set)
            planner_note_miss(planner, &err);
        for (size_t i = 0; set && i < metric_set_count(set); i++)
            if (is_in_group(metric_set_at(set, i), group))
                note_input(planner->plan, &members, metric_set_at(set, i)->name, &unit->cpus);
        metric_set_free(set);
    }
    return members;
}

/* Takes those of a group's metrics that some core here has. err is kept if there is no group. */
static int add_group(struct planner *planner, const char *group, struct error *err)
{
    struct metric_inputs members = find_members(planner, group);
    size_t added = 0;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < members.count; i++) {
        struct metric_inputs inputs = {0};

        if (find_inputs(planner, members.items[i].name, &inputs, err) == 0) {
            rc = add_inputs(planner, &inputs, members.items[i].name, err);
            added++;
        }
        free(inputs.items);
    }
    free(members.items);
    return added ? rc : -1;
}

int planner_add_metric(struct planner *planner, const char *name, struct error *err)
{
    struct metric_inputs inputs = {0};
    int rc = find_inputs(planner, name, &inputs, err);

    if (rc == 0)
        rc = add_inputs(planner, &inputs, name, err);
    else if (err->kind == ERROR_NOT_FOUND)
        rc = add_group(planner, name, err);
    free(inputs.items);
    return rc;
}
