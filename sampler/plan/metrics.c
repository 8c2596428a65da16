/* From a metric's name to the events that its formula needs, cluster by cluster. */
#include <math.h>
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
    bool is_defined;      /* for some core here, if perhaps beyond the language */
    bool must_part;
    bool reads_typical_latency;
    struct error unknown; /* of a constant that the formula needs; else its message is empty */
};

static double machine_constant(void *context, const char *name)
{
    const struct planner *planner = context;

    return plan_constant(planner->plan, name);
}

/* Plans it in silence and takes it back. The capture keeps the answer, to choose the same way. */
static double machine_has_event(void *context, const char *name)
{
    struct planner *planner = context;
    struct plan *plan = planner->plan;
    const char *key = arena_printf(&plan->arena, CONSTANT_HAS_EVENT "%s", name);
    const struct reporter *reporter = plan->reporter;
    size_t before = plan->event_count;
    struct event_list list = {0};
    struct error miss;

    if (isnan(plan_constant(plan, key)) && event_list_parse(&list, name, &miss) == 0) {
        struct want want = want_from_spec(list.items);

        want.by_default = true;
        plan->reporter = NULL;
        plan_add_constant(plan, key, planner_resolve(planner, &want, &miss) == RESOLVE_DONE);
        plan->reporter = reporter;
        plan->event_count = before;
    }
    event_list_free(&list);
    return plan_constant(plan, key);
}

static struct metric_set *unit_metrics(struct planner *planner, struct pmu_unit *unit,
                                       struct error *err)
{
    struct metric_target target = {
        .cpuid = unit_cpuid(planner, unit),
        .midr = unit->cluster->midr,
        .context = planner,
        .constant = machine_constant,
        .has_event = machine_has_event,
    };

    if (!unit->metrics && !(unit->metrics = metric_set_load(planner->store, &target, err)))
        planner_note_miss(planner, err);
    return unit->metrics;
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

static bool must_part(const struct planner *planner, enum metric_constraint constraint)
{
    return constraint == METRIC_APART ||
           (constraint == METRIC_APART_WITH_WATCHDOG && planner->has_watchdog) ||
           (constraint == METRIC_APART_WITH_SMT && planner->plan->host->threads_per_core > 1);
}

/* Adds what the metric's formula on one cluster needs. Fails if it has none. */
static int read_formula(struct planner *planner, struct pmu_unit *unit, const char *name,
                        struct metric_inputs *inputs, struct error *err)
{
    size_t index;
    struct metric_set *set = unit_metrics(planner, unit, err);
    const struct metric *metric = set ? metric_set_choose(set, name, &index, err) : NULL;
    struct formula *formula = metric ? metric_set_formula(set, index, err) : NULL;

    inputs->is_defined |= metric != NULL;
    inputs->depends_on_core |= !formula || !metric->generic;
    if (!formula)
        return -1;
    inputs->must_part |= must_part(planner, metric->constraint);
    inputs->reads_typical_latency |= metric->reads_typical_latency;
    for (size_t i = 0; i < formula_input_count(formula); i++)
        note_input(planner->plan, inputs, formula_input(formula, i), &unit->cpus);
    formula_free(formula_resolve(formula, &(struct formula_scope){0}, 1, &inputs->unknown));
    formula_free(formula);
    return 0;
}

/* Fails if no cluster has the metric. */
static int find_inputs(struct planner *planner, const char *name, struct metric_inputs *inputs,
                       struct error *err)
{
    struct pmu_unit *lacking = NULL;
    size_t found = 0;

    for (size_t i = 0; i < planner->cluster_count; i++) {
        struct error why;

        if (read_formula(planner, &planner->units[i], name, inputs, &why) == 0) {
            found++;
        } else {
            *err = why;
            lacking = &planner->units[i];
        }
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

static int add_input(struct planner *planner, const struct metric_input *input,
                     struct demand *demand, bool by_cluster, struct error *err)
{
    struct event_list list = {0};
    int rc = event_list_parse(&list, input->name, err);

    for (size_t i = 0; rc == 0 && i < list.count; i++) {
        struct want want = want_from_spec(&list.items[i]);

        if (by_cluster)
            want.label = arena_printf(&list.arena, "%s@%s", want.label, demand->metric);
        want.demand = demand;
        want.cpus = &input->cpus;
        want.by_cluster = by_cluster;
        rc = planner_add(planner, &want, err);
    }
    event_list_free(&list);
    return rc;
}

static void leave_out(struct plan *plan, const char *metric, const char *reason)
{
    reporter_warn(plan->reporter, "left out the metric %s: %s", metric, reason);
    *ARRAY_PUSH(plan->omissions, plan->omission_count) = (struct plan_omission){
        arena_strdup(&plan->arena, metric), arena_strdup(&plan->arena, reason), .is_metric = true};
}

static void warn_of_formula(struct planner *planner, const char *metric,
                            const struct metric_inputs *inputs)
{
    const struct plan *plan = planner->plan;

    if (*inputs->unknown.message && !plan->imagined)
        reporter_warn(plan->reporter, "%s will have no value: %s", metric, inputs->unknown.message);
    if (inputs->reads_typical_latency && !planner->told_of_latency)
        reporter_warn(plan->reporter,
                      "%s, like any metric with :R in its formula, is an estimate: it takes the "
                      "catalogue's typical latency of an event, which is not measured",
                      metric);
    planner->told_of_latency |= inputs->reads_typical_latency;
}

/* Adds all of a metric's events, or none. */
static int add_inputs(struct planner *planner, const struct metric_inputs *inputs,
                      const char *metric, struct error *err)
{
    struct plan *plan = planner->plan;
    struct demand demand = {.metric = arena_strdup(&plan->arena, metric),
                            .must_part = inputs->must_part};
    bool by_cluster =
        inputs->depends_on_core && scope_is_task(&plan->scope) && has_unlike_cores(planner);
    size_t before = plan->event_count;

    for (size_t i = 0; i < inputs->count; i++) {
        if (add_input(planner, &inputs->items[i], &demand, by_cluster, err) < 0) {
            plan->event_count = before;
            return -1;
        }
    }
    *ARRAY_PUSH(planner->demands, planner->demand_count) = demand;
    if (inputs->count)
        warn_of_formula(planner, metric, inputs);
    else
        leave_out(plan, metric, "on this machine its formula reads no counter");
    return 0;
}

enum metric_outcome {
    METRIC_ADDED,
    METRIC_ABSENT, /* no core here has it */
    METRIC_UNSUPPORTED,
    METRIC_UNCOUNTABLE,
};

/* Unless it is added, err has the cause alone. */
static enum metric_outcome add_metric(struct planner *planner, const char *name, struct error *err)
{
    struct metric_inputs inputs = {0};
    enum metric_outcome outcome = METRIC_ADDED;

    for (size_t i = 0; i < planner->demand_count; i++)
        if (text_equal_nocase(planner->demands[i].metric, name))
            return METRIC_ADDED;
    if (find_inputs(planner, name, &inputs, err) < 0)
        outcome = inputs.is_defined ? METRIC_UNSUPPORTED : METRIC_ABSENT;
    else if (add_inputs(planner, &inputs, name, err) < 0)
        outcome = METRIC_UNCOUNTABLE;
    free(inputs.items);
    return outcome;
}

static int name_failure(enum metric_outcome outcome, const char *name, struct error *err)
{
    if (outcome == METRIC_UNSUPPORTED)
        return error_prefix(err, "the metric %s is unsupported", name);
    return outcome == METRIC_UNCOUNTABLE ? error_prefix(err, "the metric %s", name) : -1;
}

/* The names of a group's metrics, on any cluster. */
static struct metric_inputs find_members(struct planner *planner, const char *group)
{
    struct metric_inputs members = {0};

    for (struct pmu_unit *unit = planner->units; unit < planner->units + planner->cluster_count;
         unit++) {
        struct error err;
        struct metric_set *set = unit_metrics(planner, unit, &err);

        for (size_t i = 0; set && i < metric_set_count(set); i++)
            if (metric_set_is_in_group(set, i, group))
                note_input(planner->plan, &members, metric_set_at(set, i)->name, &unit->cpus);
    }
    return members;
}

/*
 * Takes those of a group's metrics that can be had, and says which cannot. If none can, it fails as
 * the first did. err is kept if there is no group.
 */
static int add_group(struct planner *planner, const char *group, struct error *err)
{
    /* "topdown" is level 1, under the first of its names that this core has. */
    static const char *const topdown[] = {"topdown_l1", "TopdownL1", "PipelineL1"};
    struct metric_inputs members = find_members(planner, group);
    size_t added = 0, failed = 0;

    for (size_t i = 0; i < COUNT_OF(topdown) && text_equal_nocase(group, "topdown"); i++)
        if (members.count == 0)
            members = find_members(planner, topdown[i]);
    if (members.count == 0 && text_equal_nocase(group, "topdown"))
        error_format(err, ERROR_NOT_FOUND,
                     "no catalogue has top-down formulas that this core can count; "
                     "`pmudb metrics CPUID` lists the metrics that it has");

    const char **reasons = xcalloc(members.count + 1, sizeof(*reasons));

    for (size_t i = 0; i < members.count; i++) {
        struct error why;
        enum metric_outcome outcome = add_metric(planner, members.items[i].name, &why);

        added += outcome == METRIC_ADDED;
        if (outcome > METRIC_ABSENT)
            reasons[i] = arena_strdup(&planner->plan->arena, why.message);
        if (outcome != METRIC_ADDED && !failed) {
            *err = why;
            name_failure(outcome, members.items[i].name, err);
        }
        failed += outcome > METRIC_ABSENT;
    }
    for (size_t i = 0; added && i < members.count; i++)
        if (reasons[i])
            leave_out(planner->plan, members.items[i].name, reasons[i]);
    free((void *)reasons);
    free(members.items);
    return added ? 0 : -1;
}

int planner_add_metric(struct planner *planner, const char *name, struct error *err)
{
    enum metric_outcome outcome = add_metric(planner, name, err);

    if (outcome == METRIC_ABSENT && err->kind == ERROR_NOT_FOUND)
        return add_group(planner, name, err);
    return outcome == METRIC_ADDED ? 0 : name_failure(outcome, name, err);
}
