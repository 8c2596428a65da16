/* Wish lists, of which we take what the machine has: a gator configuration, and the default set. */
#include "catalog/lookup/lookup.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/plan/internal.h"

static const char *const default_files[] = {
    "Linux_cpu_user",         "Linux_cpu_system",   "Linux_meminfo_memused",
    "Linux_meminfo_memfree",  "Linux_block_rq_rd",  "Linux_block_rq_wr",
    "Linux_net_rx",           "Linux_net_tx",       "Linux_power_cpu_freq",
    "Linux_cpu_wait_io",      "Linux_cpu_steal",    "Linux_meminfo_memavailable",
    "Linux_meminfo_swapused", "Linux_load_average", "Linux_cpu_wait_contention",
    "Linux_pressure_memory",  "Linux_pressure_io",
};
static const char *const default_software[] = {"context-switches", "cpu-migrations", "page-faults"};
static const char *const default_generic[] = {"cycles", "instructions", "branches",
                                              "branch-misses"};

/* reason is NULL for other hardware. */
static void omit(struct plan *plan, const char *counter, const char *reason)
{
    *ARRAY_PUSH(plan->omissions, plan->omission_count) =
        (struct plan_omission){.counter = arena_strdup(&plan->arena, counter),
                               .reason = arena_strdup(&plan->arena, reason)};
}

static bool add_if_possible(struct planner *planner, const struct want *want)
{
    struct error err;
    enum resolution rc = planner_resolve(planner, want, &err);

    if (rc != RESOLVE_DONE)
        omit(planner->plan, want->name, rc == RESOLVE_OTHER_HARDWARE ? NULL : err.message);
    return rc == RESOLVE_DONE;
}

/* A slot's name says nothing of its event, so its series go by the event's canonical name. */
static bool add_slot(struct planner *planner, const struct configuration_entry *entry,
                     const struct pmu_unit *only)
{
    struct want want = {
        .name = entry->counter, .by_default = only, .cpus = only ? &only->cpus : NULL};
    struct parts parts = {0};
    struct error err;
    enum resolution rc = resolve_slot(planner, &want, entry, &parts, &err);

    if (rc == RESOLVE_DONE && planner_admit(planner, &want, &parts, &err) < 0)
        rc = RESOLVE_FAILED;
    if (rc == RESOLVE_FAILED)
        omit(planner->plan, only && parts.items ? parts.items[0].series.event : entry->counter,
             err.message);
    else if (rc == RESOLVE_UNKNOWN)
        omit(planner->plan, entry->counter, why_unmeasurable(entry->counter));
    free(parts.items);
    return rc == RESOLVE_DONE;
}

/* Its `count` is a period. */
static void sample_entry(struct planner *planner, const struct configuration_entry *entry)
{
    bool is_slot = counter_is_slot(entry->counter);
    struct want want = {.label = is_slot ? NULL : entry->counter,
                        .name = entry->counter,
                        .sampling = {.period = (uint64_t)entry->count, .stacks = planner->stacks}};
    struct parts parts = {0};
    struct error err = {.message = OTHER_HARDWARE};
    enum resolution rc = is_slot ? resolve_slot(planner, &want, entry, &parts, &err)
                                 : planner_resolve(planner, &want, &err);

    if (rc != RESOLVE_DONE || (is_slot && planner_admit(planner, &want, &parts, &err) < 0))
        reporter_warn(planner->plan->reporter, "%s has a `count`, but is not sampled: %s",
                      entry->counter, err.message);
    free(parts.items);
}

void planner_add_configuration(struct planner *planner, const struct configuration *configuration)
{
    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];
        struct want want = {.label = entry->counter, .name = entry->counter};
        bool added;

        if (!entry->counter)
            continue;
        /* Someone else's configuration and catalogue could otherwise have any file read. */
        if (text_starts_with_nocase(entry->counter, "filesystem_")) {
            omit(planner->plan, entry->counter, "it reads a file, so it must be named with -e");
            continue;
        }
        added = counter_is_slot(entry->counter) ? add_slot(planner, entry, NULL)
                                                : add_if_possible(planner, &want);
        if (added && entry->count > 0)
            sample_entry(planner, entry);
    }
    for (size_t i = 0; i < configuration->elements.count; i++)
        if (text_equal(configuration->elements.items[i]->name, "spe"))
            omit(planner->plan, "<spe>", why_unmeasurable("spe"));
}

static bool add_default(struct planner *planner, const char *name, const struct cpu_list *cpus)
{
    struct want want = {.label = name, .name = name, .cpus = cpus, .by_default = true};

    return add_if_possible(planner, &want);
}

static void add_default_hardware(struct planner *planner, struct pmu_unit *unit)
{
    const struct lookup_pmu *core = unit_pmu(planner, unit);
    const struct configuration *configuration = NULL;
    struct error err;
    bool has_slots = false;

    if (core && !(configuration = lookup_configuration(planner->lookup, core, NULL, &err)))
        planner_note_miss(planner, &err);
    for (size_t i = 0; configuration && i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];

        if (entry->counter && counter_is_slot(entry->counter)) {
            add_slot(planner, entry, unit);
            has_slots = true;
        }
    }
    for (size_t i = 0; !has_slots && i < COUNT_OF(default_generic); i++)
        add_default(planner, default_generic[i], &unit->cpus);
}

void planner_add_defaults(struct planner *planner)
{
    struct plan *plan = planner->plan;
    bool is_machine = scope_is_whole_cpus(&plan->scope);
    bool has_pmu = false;
    struct diagnosis diagnosis;

    for (size_t i = 0; is_machine && i < COUNT_OF(default_files); i++)
        add_default(planner, default_files[i], NULL);
    for (int i = 0;
         plan->scope.kind == CAPTURE_SCOPE_COMMAND && !planner->no_figures && i < FIGURE_COUNT; i++)
        add_default(planner, figure_series[i].counter, NULL);
    if (!is_machine)
        add_default(planner, "task-clock", NULL);
    for (size_t i = 0; i < COUNT_OF(default_software); i++)
        add_default(planner, default_software[i], NULL);
    if (is_machine && plan->event_count == 0)
        add_default(planner, "Linux_sched_switch", NULL);
    for (size_t i = 0; i < planner->cluster_count; i++) {
        if (planner->units[i].device) {
            add_default_hardware(planner, &planner->units[i]);
            has_pmu = true;
        }
    }
    if (!has_pmu) {
        diagnose_no_pmu(plan->host, &diagnosis);
        omit(plan, "hardware events", diagnosis.cause);
    }
}
