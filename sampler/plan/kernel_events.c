/* What the kernel counts without a PMU: software events, tracepoints, and the sources' files. */
#include <string.h>

#include "catalog/lookup/lookup.h"
#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"
#include "sampler/plan/internal.h"
#include "sampler/sources/sources.h"

#define NO_PERF_EVENT "it is read from the kernel's files, so it is only counted"
#define CLUSTER "${cluster}"
#define OF_A_KERNEL "tracepoints depend on the kernel, so they cannot be planned for a core alone"

/* gator's counters that it keeps for each cluster, and what the kernel counts them with. */
static const struct cluster_counter {
    const char *suffix, *whole; /* whole: its name for all CPUs */
    const char *software, *tracepoint;
} cluster_counters[] = {
    {"_freq", "Linux_power_cpu_freq", NULL, NULL},
    {"_user", "Linux_cpu_user", NULL, NULL},
    {"_system", "Linux_cpu_system", NULL, NULL},
    {"_irq", "Linux_irq_irq", NULL, "irq:irq_handler_exit"},
    {"_softirq", "Linux_irq_softirq", NULL, "irq:softirq_exit"},
    {"_switch", "Linux_sched_switch", "context-switches", NULL},
};

static const struct cpu_list *want_cpus(const struct planner *planner, const struct want *want)
{
    return want->cpus ? want->cpus : &planner->plan->scope.cpus;
}

static enum resolution admit_one(struct planner *planner, const struct want *want,
                                 struct parts *parts, struct error *err)
{
    int rc = planner_admit(planner, want, parts, err);

    free(parts->items);
    return rc < 0 ? RESOLVE_FAILED : RESOLVE_DONE;
}

/* event is the series' canonical name. */
static enum resolution add_software(struct planner *planner, const struct want *want,
                                    const struct perf_name *known, const char *event,
                                    struct error *err)
{
    struct parts parts = {0};
    struct planned_event *part = parts_add(&parts, want, want_cpus(planner, want));

    part->type = PERF_TYPE_SOFTWARE;
    part->config.word[0] = known->config;
    part->series.event = arena_strdup(&planner->plan->arena, event);
    part->series.unit = known->unit;
    series_take_texts(planner, &part->series, planner_record(planner, event));
    return admit_one(planner, want, &parts, err);
}

static bool is_level(const struct lookup_event *record)
{
    return record && text_equal(record->class, "absolute");
}

static enum resolution resolve_tracepoint(struct planner *planner, const struct want *want,
                                          const char *name, const char *field,
                                          const struct lookup_event *record, struct error *err)
{
    struct arena *arena = &planner->plan->arena;
    struct parts parts = {0};
    struct planned_event *part;
    struct tracepoint found;

    if (planner->plan->imagined)
        return error_set(err, ERROR_INPUT, OF_A_KERNEL);
    if (tracepoint_find(planner->plan->host, name, field, &found, err) < 0)
        return RESOLVE_FAILED;
    part = parts_add(&parts, want, want_cpus(planner, want));
    part->type = PERF_TYPE_TRACEPOINT;
    part->config.word[0] = found.id;
    part->field = found.field;
    part->method = !field ? METHOD_COUNT : is_level(record) ? METHOD_FIELD_LAST : METHOD_FIELD_SUM;
    part->series.kind = part->method == METHOD_FIELD_LAST ? SERIES_GAUGE : SERIES_DELTA;
    part->series.event = field ? arena_printf(arena, "%s/arg=%s/", found.name, field)
                               : arena_strdup(arena, found.name);
    if (record) {
        part->series.event = arena_strdup(arena, record->counter);
        part->series.unit = arena_strdup(arena, record->unit);
        part->series.agg = agg_from_display(record->display, part->series.kind);
        part->scale = record->multiplier;
        series_take_texts(planner, &part->series, record);
    }
    return admit_one(planner, want, &parts, err);
}

/* Each tracepoint that fits is a counter of its own name. */
static enum resolution resolve_pattern(struct planner *planner, const struct want *want,
                                       struct error *err)
{
    struct plan *plan = planner->plan;
    struct tracepoint_names names;
    struct want one = *want;

    if (plan->imagined)
        return error_set(err, ERROR_INPUT, OF_A_KERNEL);
    if (want->terms)
        return error_set(err, ERROR_USAGE, "a tracepoint with wildcards takes no terms");
    if (tracepoint_list(plan->host, want->name, &plan->arena, &names, err) < 0)
        return RESOLVE_FAILED;
    if (names.count == 0)
        return error_set(err, ERROR_NOT_FOUND, "no tracepoint of this kernel fits it");
    planner->wildcard_count += names.count;
    if (planner->wildcard_count > PLAN_MAX_WILDCARD_EVENTS)
        return error_set(err, ERROR_LIMIT,
                         "wildcards may stand for at most %d tracepoints, and these fit %zu",
                         PLAN_MAX_WILDCARD_EVENTS, planner->wildcard_count);
    for (size_t i = 0; i < names.count; i++) {
        one.label = event_flags_append(&plan->arena, names.items[i], want->flags);
        one.is_untried = i > 0;
        if (resolve_tracepoint(planner, &one, names.items[i], NULL, NULL, err) != RESOLVE_DONE)
            return error_prefix(err, "%s", names.items[i]);
    }
    return RESOLVE_DONE;
}

enum resolution resolve_spelt_tracepoint(struct planner *planner, const struct want *want,
                                         struct error *err)
{
    char *group = xstrndup(want->name, strcspn(want->name, ":"));
    const char *rest = want->name + strlen(group);
    bool is_tracepoint = *rest && !counter_is_slot(group) && !text_starts_with_nocase(rest, ":0x");
    struct perf_name known;
    bool is_modified = perf_name_find(group, &known);

    free(group);
    if (!is_tracepoint)
        return RESOLVE_UNKNOWN;
    if (is_modified)
        return error_set(err, ERROR_USAGE, "its modifiers must be among " EVENT_FLAG_NAMES);
    if (strpbrk(want->name, "*?["))
        return resolve_pattern(planner, want, err);
    if (want->terms && !text_starts_with_nocase(want->terms, "arg="))
        return error_set(err, ERROR_USAGE, "a tracepoint's one term is arg=FIELD");
    return resolve_tracepoint(planner, want, want->name,
                              want->terms ? want->terms + strlen("arg=") : NULL, NULL, err);
}

static bool was_offered(const struct planner *planner, const char *label)
{
    for (size_t i = 0; i < planner->offered_count; i++)
        if (text_equal_nocase(planner->offered[i], label))
            return true;
    return false;
}

static void take_file_settings(struct source_request *request, const struct lookup_event *record)
{
    request->path = attributes_get(&record->attributes, "path");
    request->regex = attributes_get(&record->attributes, "regex");
    request->unit = record->unit;
    request->multiplier = record->multiplier;
}

/* With no machine to look at, a counter of procfs or sysfs is taken to be there. */
static enum source_claim assume_file(struct planner *planner, const struct want *want,
                                     const char *name)
{
    struct arena *arena = &planner->plan->arena;
    const char *known = sources_known_name(name);

    if (!known)
        return SOURCE_NOT_MINE;
    row_add(&planner->plan->row, &(struct series){.counter = arena_strdup(arena, want_label(want)),
                                                  .event = known,
                                                  .cpu = SERIES_NO_CPU});
    return SOURCE_CLAIMED;
}

/* record, the catalogue's, may be NULL. */
static enum resolution offer_to_sources(struct planner *planner, const struct want *want,
                                        const char *name, const struct lookup_event *record,
                                        struct error *err)
{
    struct plan *plan = planner->plan;
    struct source_request request = {
        .name = name, .host = plan->host, .cpus = want_cpus(planner, want), .multiplier = 1};
    size_t first = plan->row.count;
    enum source_claim claim;

    if (sampling_is_on(&want->sampling))
        return sources_known_name(name) ? error_set(err, ERROR_INPUT, NO_PERF_EVENT)
                                        : RESOLVE_UNKNOWN;
    if (was_offered(planner, want_label(want)))
        return RESOLVE_DONE;
    if (record)
        take_file_settings(&request, record);
    if (request.path && planner->confined)
        return error_set(
            err, ERROR_USAGE,
            "it reads a file that a catalogue names, which only the command line may ask for");
    plan->row.label = want->label;
    claim = plan->imagined ? assume_file(planner, want, name)
                           : sources_claim(&plan->sources, &request, &plan->row, err);
    if (claim == SOURCE_NOT_MINE)
        return RESOLVE_UNKNOWN;
    if (claim == SOURCE_FAILED)
        return RESOLVE_FAILED;
    if (want->flags)
        return error_set(err, ERROR_USAGE, "it is read from a file, so it takes no modifiers");
    for (size_t slot = first; slot < plan->row.count; slot++)
        if (!plan->row.series[slot].title)
            series_take_texts(planner, &plan->row.series[slot], record);
    *ARRAY_PUSH(planner->offered, planner->offered_count) =
        arena_strdup(&plan->arena, want_label(want));
    return RESOLVE_DONE;
}

/* procfs only comes close to the kernel's own count, and knows nothing of tasks and cgroups. */
static enum resolution add_cluster_counter(struct planner *planner, const struct want *want,
                                           const struct cluster_counter *counter, struct error *err)
{
    struct perf_name known;
    enum resolution rc = RESOLVE_UNKNOWN;

    if (counter->software && perf_name_find(counter->software, &known))
        rc = add_software(planner, want, &known, counter->whole, err);
    else if (counter->tracepoint)
        rc = resolve_tracepoint(planner, want, counter->tracepoint, NULL,
                                planner_record(planner, counter->whole), err);
    if (rc == RESOLVE_DONE || (rc == RESOLVE_FAILED && !scope_is_whole_cpus(&planner->plan->scope)))
        return rc;
    return offer_to_sources(planner, want, counter->whole, NULL, err);
}

/* The CPUs of the clusters that a name's prefix stands for. False if it names no core PMU. */
static bool find_prefix_cpus(struct planner *planner, const char *prefix, struct cpu_list *cpus)
{
    const struct lookup_pmu *named = NULL;
    struct error miss;

    if (!text_equal_nocase(prefix, CLUSTER) &&
        !(named = lookup_pmu(planner->lookup, prefix, &miss)))
        return false;
    for (struct pmu_unit *unit = planner->units; unit < planner->units + planner->cluster_count;
         unit++) {
        const struct lookup_pmu *core = named ? unit_pmu(planner, unit) : NULL;

        if (!named || (core && text_equal_nocase(core->id, named->id)))
            cpu_list_unite(cpus, &unit->cpus);
    }
    return true;
}

static enum resolution resolve_cluster_counter(struct planner *planner, const struct want *want,
                                               struct error *err)
{
    const char *suffix = strrchr(want->name, '_');
    const struct cluster_counter *counter = cluster_counters;
    struct cpu_list cpus = {0};
    struct want narrowed = *want;
    char *prefix;

    while (counter < cluster_counters + COUNT_OF(cluster_counters) &&
           !text_equal_nocase(suffix, counter->suffix))
        counter++;
    if (counter == cluster_counters + COUNT_OF(cluster_counters))
        return RESOLVE_UNKNOWN;
    if (text_equal_nocase(want->name, counter->whole))
        return add_cluster_counter(planner, want, counter, err);
    prefix = arena_strndup(&planner->plan->arena, want->name, (size_t)(suffix - want->name));
    if (!find_prefix_cpus(planner, prefix, &cpus))
        return RESOLVE_UNKNOWN;
    if (cpu_list_count(&cpus) == 0)
        return RESOLVE_OTHER_HARDWARE;
    narrowed.cpus = &cpus;
    return add_cluster_counter(planner, &narrowed, counter, err);
}

static enum resolution add_figure(struct planner *planner, const struct want *want,
                                  enum figure figure, struct error *err)
{
    struct plan *plan = planner->plan;

    if (sampling_is_on(&want->sampling))
        return error_set(err, ERROR_INPUT, NO_PERF_EVENT);
    if (!scope_is_task(&plan->scope))
        return error_set(err, ERROR_USAGE,
                         "it is a total of a command, of -p or of -t; --tasks gives it for each "
                         "task in any scope");
    if (figure_is_of_process(figure) && plan->scope.kind == CAPTURE_SCOPE_THREAD)
        return error_set(err, ERROR_USAGE, "it is a whole process's, so it needs -p");
    if (want->flags)
        return error_set(err, ERROR_USAGE, "it is no perf event, so it takes no modifiers");
    if (!host_is_live(plan->host) && !planner->dry_run)
        return error_set(err, ERROR_INPUT, "a sysroot has no tasks");
    if (!plan->figures[figure])
        plan->figures[figure] = row_add(&plan->row, &figure_series[figure]) + 1;
    return RESOLVE_DONE;
}

static bool find_software(const char *name, struct perf_name *known)
{
    return name && perf_name_find(name, known) && known->type == PERF_TYPE_SOFTWARE;
}

enum resolution resolve_kernel(struct planner *planner, const struct want *want, struct error *err)
{
    const struct lookup_event *record;
    const char *tracepoint;
    struct perf_name known;
    enum resolution rc;

    if (find_software(want->name, &known))
        return add_software(planner, want, &known, known.canonical, err);
    if (figure_find(want->name) != FIGURE_COUNT)
        return add_figure(planner, want, figure_find(want->name), err);
    rc = resolve_cluster_counter(planner, want, err);
    if (rc != RESOLVE_UNKNOWN)
        return rc;
    /* gator reads this one specially, as the frequency, though it names no field. */
    if (text_equal_nocase(want->name, "ftrace_power_cpu_frequency"))
        return offer_to_sources(planner, want, cluster_counters[0].whole, NULL, err);
    record = planner_record(planner, want->name);
    if (record && find_software(record->mnemonic, &known))
        return add_software(planner, want, &known, known.canonical, err);
    tracepoint = record ? attributes_get(&record->attributes, "tracepoint") : NULL;
    if (tracepoint)
        return resolve_tracepoint(planner, want, tracepoint,
                                  attributes_get(&record->attributes, "arg"), record, err);
    return offer_to_sources(planner, want, want->name, record, err);
}
