/* A core's metric definitions, each fitted to the core when it is first asked for. */
#include <linux/perf_event.h>
#include <math.h>
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "catalog/metrics/metrics.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"

struct definition {
    struct metric metric;
    const char *written_name;     /* by which other formulas refer to it */
    const struct lookup_pmu *pmu; /* the core, or one of its uncore PMUs; may be NULL */
    const char *unsupported;
    /* Unscaled, which is what a reference to it means in Linux's formulas. */
    struct formula *resolved;
};

struct metric_set {
    struct metric_target target;
    struct lookup *lookup;
    struct arena arena;
    const struct lookup_pmu *core;
    uint32_t arm_cpuid; /* 0 on other architectures */
    struct definition *items;
    size_t count;
    /* The definitions being resolved, outermost first. */
    struct definition *chain[METRIC_MAX_REFERENCES];
    size_t chain_length;
};

static const struct formula_scope verbatim = {.keep_unknown = true};

/* A hybrid's kinds of core define the same names, and one must not pass for the whole CPU. */
static const char *public_name(struct metric_set *set, const struct lookup_pmu *pmu,
                               const char *name)
{
    return pmu && pmu_is_core_kind(pmu) ? arena_printf(&set->arena, "%s.%s", name, pmu->device)
                                        : name;
}

static enum metric_constraint constraint_of(const struct catalog_metric *metric)
{
    const char *text = attributes_get(&metric->attributes, "MetricConstraint");

    if (text_equal(text, "NO_GROUP_EVENTS"))
        return METRIC_APART;
    if (text_equal(text, "NO_GROUP_EVENTS_NMI") || text_equal(text, "NO_NMI_WATCHDOG"))
        return METRIC_APART_WITH_WATCHDOG;
    /* NO_THRESHOLD_AND_NMI concerns the events of a threshold, which are never counted here. */
    return text_equal(text, "NO_GROUP_EVENTS_SMT") ? METRIC_APART_WITH_SMT : METRIC_TOGETHER;
}

static int add_definitions(struct metric_set *set, const struct lookup_pmu *pmu, bool with_generic,
                           struct error *err)
{
    const struct lookup_metrics *found = lookup_metrics(set->lookup, pmu, err);

    for (size_t i = 0; found && i < found->count; i++) {
        const struct lookup_metric *item = found->items[i];
        const struct catalog_metric *metric = &item->metric;

        if (!metric->name || (item->is_generic && !with_generic))
            continue;
        *ARRAY_PUSH(set->items, set->count) =
            (struct definition){.metric = {.name = public_name(set, pmu, metric->name),
                                           .title = metric->title,
                                           .description = metric->description,
                                           .unit = metric->unit,
                                           .groups = metric->groups,
                                           .catalog = item->catalog,
                                           .source = metric->formula ? metric->formula : "",
                                           .scale = metric->scale,
                                           .generic = item->is_generic,
                                           .constraint = constraint_of(metric)},
                                .written_name = metric->name,
                                .pmu = pmu,
                                .unsupported = metric->unsupported};
    }
    return found ? 0 : -1;
}

/* Whether it is what some machine would report: a whole MIDR, or an x86 or RISC-V id. */
static bool is_machine_id(const char *text)
{
    uint32_t cpuid;
    int revision;

    if (cpuid_parse(text, &cpuid, &revision))
        return revision >= 0;
    return pattern_matches("[a-z]+-[0-9]+-[0-9a-f]+(-[0-9a-f]+)?", text) ||
           pattern_matches("0x[0-9a-f]+-0x[0-9a-f]+-0x[0-9a-f]+", text);
}

static int find_core(struct metric_set *set, struct error *err)
{
    uint32_t midr = (uint32_t)set->target.midr;
    const char *cpuid = midr ? midr_format(&set->arena, midr) : set->target.cpuid;
    uint32_t value;
    int revision;

    if (!cpuid)
        return 0;
    set->core = lookup_core(set->lookup, cpuid, err);
    if (!set->core && err->kind != ERROR_NOT_FOUND)
        return -1;
    if (!set->core)
        return set->target.is_listing && (set->target.catalog || !is_machine_id(cpuid)) ? -1 : 0;
    if (cpuid_parse(set->core->cpuid, &value, &revision))
        set->arm_cpuid = value;
    return 0;
}

static int load(struct metric_set *set, struct error *err)
{
    if (find_core(set, err) < 0 || add_definitions(set, set->core, true, err) < 0)
        return -1;
    if (!set->core)
        return 0;

    const struct lookup_pmus *uncores = lookup_uncores(set->lookup, set->core);

    for (size_t i = 0; i < uncores->count; i++)
        if (add_definitions(set, uncores->items[i], false, err) < 0)
            return -1;
    return 0;
}

struct metric_set *metric_set_load(struct store *store, const struct metric_target *target,
                                   struct error *err)
{
    struct metric_set *set = xcalloc(1, sizeof *set);

    set->target = *target;
    set->lookup = lookup_open(store, target->catalog, err);
    if (set->lookup && load(set, err) == 0)
        return set;
    metric_set_free(set);
    return NULL;
}

void metric_set_free(struct metric_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->count; i++)
        formula_free(set->items[i].resolved);
    free(set->items);
    arena_free(&set->arena);
    lookup_close(set->lookup);
    free(set);
}

size_t metric_set_count(const struct metric_set *set)
{
    return set->count;
}

const struct metric *metric_set_at(const struct metric_set *set, size_t index)
{
    return &set->items[index].metric;
}

const struct lookup_pmu *metric_set_core(const struct metric_set *set)
{
    return set->core;
}

bool metric_set_is_first(const struct metric_set *set, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (text_equal_nocase(set->items[i].metric.name, set->items[index].metric.name))
            return false;
    return true;
}

bool metric_set_is_in_group(const struct metric_set *set, size_t index, const char *group)
{
    const struct definition *definition = &set->items[index];

    for (const char *at = definition->metric.groups; at && *at; at += strspn(at, ";")) {
        size_t length = strcspn(at, ";");

        if (length == strlen(group) && strncasecmp(at, group, length) == 0)
            return true;
        at += length;
    }
    return text_equal_nocase(definition->written_name, group);
}

static bool core_lists(struct metric_set *set, const char *name)
{
    struct error ignored;

    return set->core && lookup_event(set->lookup, set->core, name, &ignored);
}

/* Which generic events a driver offers is known only on Arm, where each stands for a common one. */
static bool core_has_generic(struct metric_set *set, const struct perf_name *generic)
{
    const char *mnemonic = arm_event_for_generic(generic->canonical);

    if (!set->arm_cpuid || generic->type == PERF_TYPE_SOFTWARE)
        return true;
    if (core_lists(set, "INST_RETIRED"))
        return !mnemonic || text_equal(generic->canonical, "cycles") || core_lists(set, mnemonic);
    return !set->target.is_listing || (mnemonic && core_lists(set, mnemonic));
}

/* Whether the core may be able to count it. What only the machine can tell counts as yes. */
static bool core_has(struct metric_set *set, const char *name)
{
    struct perf_name generic;
    struct error ignored;

    if (perf_name_find(name, &generic))
        return core_has_generic(set, &generic);
    return strchr(name, '/') || text_starts_with_nocase(name, "Linux_") || core_lists(set, name) ||
           lookup_has_counter(set->lookup, name, &ignored) > 0;
}

static double scope_has_event(void *context, const char *name)
{
    struct metric_set *set = context;
    double value = set->target.has_event ? set->target.has_event(set->target.context, name) : NAN;

    return isnan(value) && core_lists(set, name) ? 1 : value;
}

static double scope_constant(void *context, const char *name)
{
    const struct metric_set *set = context;
    double value = set->target.constant ? set->target.constant(set->target.context, name) : NAN;

    if (!isnan(value) || !text_equal(name, "slots") || !set->core)
        return value;

    const char *stated = attributes_get(&set->core->attributes, "num_slots");
    if (stated && number_parse_real(stated, &value) && value > 0)
        return value;
    return arm_core_slots(set->arm_cpuid);
}

/* As in perf: the same part, at that revision or a later one. */
static double scope_is_cpuid(void *context, const char *id)
{
    const struct metric_set *set = context;
    uint32_t cpuid;
    int first;

    if (!set->arm_cpuid || !cpuid_parse(id, &cpuid, &first))
        return NAN;
    return first >= 0 && cpuid == set->arm_cpuid &&
           (set->core->revision < 0 || set->core->revision >= first);
}

static bool is_for_one_kind(const struct definition *definition)
{
    return definition->pmu && pmu_is_core_kind(definition->pmu);
}

/* The definition that a name in the one being resolved refers to, or NULL for an event. A reference
 * stays within its catalogue, since another may give the name a different unit, and within its kind
 * of core. A metric that names itself means the event of that name. */
static struct definition *find_reference(const struct metric_set *set, const char *name)
{
    const struct definition *user = set->chain[set->chain_length - 1];

    if (text_equal_nocase(user->written_name, name))
        return NULL;
    for (size_t i = 0; i < set->count; i++) {
        struct definition *other = &set->items[i];

        if (text_equal_nocase(other->written_name, name) &&
            text_equal(other->metric.catalog, user->metric.catalog) &&
            (other->pmu == user->pmu || (!is_for_one_kind(other) && !is_for_one_kind(user))))
            return other;
    }
    return NULL;
}

/* The event of "EVENT:R" or "cpu_core/EVENT/R", which mean its retirement latency; else NULL. */
static const char *latency_event(struct metric_set *set, const char *name)
{
    const char *start = name;

    if (text_ends_with(name, "/R") && strchr(name, '/') != strrchr(name, '/'))
        start = strchr(name, '/') + 1;
    else if (!text_ends_with(name, ":R"))
        return NULL;
    return arena_strndup(&set->arena, start, strlen(start) - strlen(":R"));
}

/* Only sampling could measure it. Like perf, we take the mean that Intel publishes. */
static int expand_latency(struct metric_set *set, struct definition *user, const char *event,
                          struct formula **out, struct error *err)
{
    const struct lookup_match *match =
        user->pmu ? lookup_event(set->lookup, user->pmu, event, err) : NULL;
    const char *mean =
        match ? attributes_get(&match->event->attributes, "RetirementLatencyMean") : NULL;
    double cycles;

    if (!mean || !number_parse_real(mean, &cycles))
        return error_set(err, ERROR_INPUT,
                         "it needs the retirement latency of %s, which only sampling measures and "
                         "for which the catalogue has no typical value",
                         event);
    user->metric.reads_typical_latency = true;
    *out = formula_of_number(cycles);
    return 0;
}

static int scope_expand(void *context, const char *name, struct formula **out, struct error *err)
{
    struct metric_set *set = context;
    struct definition *user = set->chain[set->chain_length - 1];
    const struct definition *reference = find_reference(set, name);
    const char *timed = latency_event(set, name);
    struct perf_name generic;
    struct error ignored;

    if (timed)
        return expand_latency(set, user, timed, out, err);
    if (reference) {
        user->metric.reads_typical_latency |= reference->metric.reads_typical_latency;
        *out = formula_resolve(reference->resolved, &verbatim, 1, err);
        return *out ? 0 : -1;
    }
    /* A bare name would be counted on every kind of core. */
    if (is_for_one_kind(user) && !strchr(name, '/') &&
        (text_starts_with(name, "topdown-") ||
         lookup_event(set->lookup, user->pmu, name, &ignored) ||
         (perf_name_find(name, &generic) && generic.type != PERF_TYPE_SOFTWARE)))
        *out = formula_of_input(arena_printf(&set->arena, "%s/%s/", user->pmu->device, name));
    return 0;
}

static int resolve(struct metric_set *set, struct definition *definition, struct error *err);

/* Done beforehand, and not from scope_expand, which is called deep in a recursion. */
static int resolve_references(struct metric_set *set, const struct formula *written,
                              struct error *err)
{
    for (size_t i = 0; i < formula_input_count(written); i++) {
        struct definition *reference = find_reference(set, formula_input(written, i));

        if (reference && resolve(set, reference, err) < 0)
            return -1;
    }
    return 0;
}

static int resolve(struct metric_set *set, struct definition *definition, struct error *err)
{
    const struct formula_scope scope = {.context = set,
                                        .expand = scope_expand,
                                        .constant = scope_constant,
                                        .has_event = scope_has_event,
                                        .is_cpuid = scope_is_cpuid,
                                        .keep_unknown = true};

    if (definition->resolved)
        return 0;
    if (definition->unsupported)
        return error_set(err, ERROR_INPUT, "%s", definition->unsupported);
    for (size_t i = 0; i < set->chain_length; i++)
        if (set->chain[i] == definition)
            return error_set(err, ERROR_INPUT, "%s is defined in terms of itself",
                             definition->metric.name);
    if (set->chain_length == METRIC_MAX_REFERENCES)
        return error_set(err, ERROR_LIMIT, "its references to other metrics are more than %d deep",
                         METRIC_MAX_REFERENCES);

    struct formula *written = formula_parse(definition->metric.source, err);
    if (!written)
        return -1;
    set->chain[set->chain_length++] = definition;
    if (resolve_references(set, written, err) == 0)
        definition->resolved = formula_resolve(written, &scope, 1, err);
    set->chain_length--;
    formula_free(written);
    return definition->resolved ? 0 : -1;
}

struct formula *metric_set_formula(struct metric_set *set, size_t index, struct error *err)
{
    struct definition *definition = &set->items[index];

    if (resolve(set, definition, err) < 0)
        return NULL;
    return formula_resolve(definition->resolved, &verbatim, definition->metric.scale, err);
}

/* A core's own metrics are taken at their word; a generic one must be tried against its events. */
static const char *first_lacking(struct metric_set *set, const struct definition *definition)
{
    if (!definition->metric.generic)
        return NULL;
    for (size_t i = 0; i < formula_input_count(definition->resolved); i++)
        if (!core_has(set, formula_input(definition->resolved, i)))
            return formula_input(definition->resolved, i);
    return NULL;
}

static void explain_unknown(const struct metric_set *set, const char *name, struct error *err)
{
    struct near near = {.wanted = name};

    for (size_t i = 0; i < set->count; i++)
        near_offer(&near, set->items[i].metric.name, NULL);
    error_format(err, ERROR_NOT_FOUND, "no metric is called '%s'", name);
    near_report(&near, err);
}

const struct metric *metric_set_choose(struct metric_set *set, const char *name, size_t *index,
                                       struct error *err)
{
    const struct metric *unsupported = NULL;
    const char *lacking = NULL;

    for (size_t i = 0; i < set->count; i++) {
        struct definition *definition = &set->items[i];

        if (!text_equal_nocase(definition->metric.name, name))
            continue;
        if (resolve(set, definition, err) == 0) {
            const char *event = first_lacking(set, definition);

            if (!event) {
                *index = i;
                return &definition->metric;
            }
            lacking = lacking ? lacking : event;
        } else if (!unsupported) {
            *index = i;
            unsupported = &definition->metric;
        }
    }
    if (!unsupported && lacking)
        error_set(err, ERROR_INPUT, "the metric %s needs %s, which %s lacks", name, lacking,
                  set->core && set->core->core ? set->core->core : "this core");
    else if (!unsupported)
        explain_unknown(set, name, err);
    return unsupported;
}
