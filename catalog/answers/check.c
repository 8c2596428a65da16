/* Finds the entries of a configuration that would not count what their author meant. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "catalog/answers/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

enum severity {
    SEVERITY_WARNING,
    SEVERITY_ERROR
};

struct checking {
    struct lookup *lookup;
    const struct lookup_pmu *core; /* NULL to check each entry against its own PMU */
    json_t *findings;
    struct map first_entries; /* of each counter, and each event, seen so far */
    json_int_t found[2];      /* by severity */
    json_int_t checked, on_core;
};

PRINTF_LIKE(5, 6)
static void report(struct checking *checking, const struct configuration_entry *entry,
                   enum severity severity, const char *kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);

    checking->found[severity]++;
    json_array_append_new(checking->findings,
                          json_pack("{so ss ss so so}", "line",
                                    optional_count_json(entry ? entry->line : -1), "severity",
                                    severity == SEVERITY_ERROR ? "error" : "warning", "kind", kind,
                                    "counter", json_text(entry ? entry->counter : NULL), "message",
                                    json_text(message)));
    free(message);
}

/* The line at which key was first seen, or -1 if this is the first. */
static int earlier_line(struct checking *checking, const char *key,
                        const struct configuration_entry *entry)
{
    void **first = map_slot(&checking->first_entries, key, strlen(key));

    if (*first)
        return ((const struct configuration_entry *)*first)->line;
    *first = (void *)entry;
    return -1;
}

/* One counter has several spellings, so a PMU's are told apart by number and not by name. */
static void check_duplicate(struct checking *checking, const struct configuration_entry *entry,
                            const struct lookup_match *match)
{
    struct arena *arena = lookup_arena(checking->lookup);
    bool on_pmu = match->pmu && counter_name_parse(arena, entry->counter).prefix;
    /* Each instance of a wildcard PMU has counters of its own. */
    const char *owner = on_pmu && match->pmu->kind == PMU_CORE
                            ? match->pmu->cpuid
                            : counter_key(arena, counter_name_parse(arena, entry->counter).prefix);
    const char *key = on_pmu && owner ? arena_printf(arena, "slot %d of %s", match->slot, owner)
                                      : counter_key(arena, entry->counter);
    int line = earlier_line(checking, key, entry);

    if (line >= 0) {
        report(checking, entry, SEVERITY_ERROR, "duplicate",
               "duplicate counter %s, first on line %d", entry->counter, line);
        return;
    }
    if (!on_pmu || !owner || !match->has_code)
        return;
    line = earlier_line(checking, arena_printf(arena, "code %" PRIx64 " of %s", match->code, owner),
                        entry);
    if (line >= 0)
        report(checking, entry, SEVERITY_WARNING, "duplicate_event",
               "%s is a duplicate: event 0x%02" PRIx64 " is counted on line %d already",
               entry->counter, match->code, line);
}

static int check_slot(struct checking *checking, const struct configuration_entry *entry,
                      const struct lookup_match *match, struct error *err)
{
    const struct lookup_pmu *pmu = match->pmu;
    const struct merged_events *events = merged_events(checking->lookup, pmu, err);

    if (!events)
        return -1;
    if (pmu->counters >= 0 && match->slot >= pmu->counters)
        report(checking, entry, SEVERITY_ERROR, "too_many_slots",
               "%s is past the last slot: %s has %d counters", entry->counter, pmu_label(pmu),
               pmu->counters);
    if (!entry->has_code && !attributes_get(&entry->attributes, "event"))
        report(checking, entry, SEVERITY_ERROR, "missing_code", "%s has no event to count",
               entry->counter);
    if (entry->has_code && events->count == 0)
        report(checking, entry, SEVERITY_WARNING, "unchecked_code",
               "%s cannot be checked: no events of %s are known", entry->counter, pmu_label(pmu));
    else if (entry->has_code && !match->event)
        report(checking, entry, SEVERITY_ERROR, "unknown_code", "%s: %s has no event 0x%02" PRIx64,
               entry->counter, pmu_label(pmu), entry->code);
    return 0;
}

static void check_numbers(struct checking *checking, const struct configuration_entry *entry)
{
    static const char *const names[] = {"event", "count", "cores"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = attributes_get(&entry->attributes, names[i]);

        if (text)
            report(checking, entry, SEVERITY_ERROR, "bad_number", "%s: %s=\"%s\" is not a number",
                   entry->counter, names[i], text);
    }
}

static void report_unknown(struct checking *checking, const struct configuration_entry *entry,
                           const struct error *miss)
{
    checking->checked++;
    if (!entry->counter)
        report(checking, entry, SEVERITY_ERROR, "unknown_counter", "%s", miss->message);
    else if (miss->n_near > 0)
        report(checking, entry, SEVERITY_ERROR, "unknown_counter",
               "unknown counter %s (the nearest known name is %s)", entry->counter, miss->near[0]);
    else
        report(checking, entry, SEVERITY_ERROR, "unknown_counter", "unknown counter %s",
               entry->counter);
}

/* 1 if the counter is of a family that only gator's own files list, and none has been imported. */
static int needs_gator_files(struct lookup *lookup, const char *counter, struct error *err)
{
    static const char *const families[] = {"ARM_Mali*", "ftrace_*", "atrace_*", "ttrace_*",
                                           "filesystem_*"};
    int64_t id;

    for (size_t i = 0; counter && i < COUNT_OF(families); i++) {
        if (fnmatch(families[i], counter, FNM_CASEFOLD) != 0)
            continue;

        int found =
            store_get_int(lookup_store(lookup), err, &id,
                          "SELECT id FROM event_text WHERE counter GLOB ?1 AND ?2 IN (0, catalog)"
                          " UNION ALL SELECT id FROM counter_set WHERE name GLOB ?1 AND ?2 IN (0, "
                          "catalog) LIMIT 1",
                          "sl", families[i], lookup_catalog_id(lookup));

        return found < 0 ? -1 : !found;
    }
    return 0;
}

static int check_entry(struct checking *checking, const struct configuration_entry *entry,
                       struct error *err)
{
    const struct lookup_match *match = lookup_entry(checking->lookup, checking->core, entry, err);

    /* A configuration is a wish list: an entry for other hardware is no fault, if that exists. */
    if (!match && err->kind == ERROR_NOT_FOUND && checking->core &&
        lookup_entry(checking->lookup, NULL, entry, err))
        return 0;
    if (!match && err->kind != ERROR_NOT_FOUND)
        return -1;
    if (!match) {
        int is_unchecked = needs_gator_files(checking->lookup, entry->counter, err);

        if (is_unchecked > 0)
            report(checking, entry, SEVERITY_WARNING, "unchecked_counter",
                   "%s cannot be checked until gator's files are imported: pmudb import "
                   "PATH/TO/gator/daemon",
                   entry->counter);
        else if (is_unchecked == 0)
            report_unknown(checking, entry, err);
        return is_unchecked < 0 ? -1 : 0;
    }

    struct counter_name name = counter_name_parse(lookup_arena(checking->lookup), entry->counter);

    checking->checked++;
    checking->on_core += name.prefix != NULL;
    check_numbers(checking, entry);
    check_duplicate(checking, entry, match);
    if (name.is_cycles && !match->event && !match->pmu->has_cycles)
        report(checking, entry, SEVERITY_ERROR, "unknown_counter",
               "unknown counter %s: %s has no cycle counter", entry->counter,
               pmu_label(match->pmu));
    return match->slot >= 0 ? check_slot(checking, entry, match, err) : 0;
}

static void check_root(struct checking *checking, const struct configuration *configuration)
{
    const char *unreadable = attributes_get(&configuration->attributes, "revision");

    if (unreadable)
        report(checking, NULL, SEVERITY_ERROR, "bad_number", "revision=\"%s\" is not a number",
               unreadable);
    else if (configuration->revision < CONFIGURATION_LATEST)
        report(checking, NULL, SEVERITY_WARNING, "old_revision",
               "the file is older than revision %d: pmudb reads it, but gatord 5.15 and later"
               " delete it",
               CONFIGURATION_LATEST);
    for (size_t i = 0; i < configuration->elements.count; i++) {
        const char *name = configuration->elements.items[i]->name;

        if (!text_equal(name, "spe") && !text_equal(name, "template"))
            report(checking, NULL, SEVERITY_WARNING, "unknown_element",
                   "<%s> is no entry, so it counts nothing", name);
    }
}

static int check_all(struct checking *checking, const struct params *params,
                     const struct configuration *configuration, struct error *err)
{
    if (configuration->entries.count > CONFIGURATION_MAX_ENTRIES)
        return error_set(err, ERROR_LIMIT, "a configuration may have at most %d entries",
                         CONFIGURATION_MAX_ENTRIES);
    if (params_get(params, "cpuid")) {
        checking->core = param_core(checking->lookup, params, "cpuid", err);
        if (!checking->core)
            return -1;
    }
    check_root(checking, configuration);
    for (size_t i = 0; i < configuration->entries.count; i++)
        if (check_entry(checking, configuration->entries.items[i], err) < 0)
            return -1;
    if (checking->core && checking->on_core == 0)
        report(checking, NULL, SEVERITY_WARNING, "no_entries", "no entry uses the counters of %s",
               pmu_label(checking->core));
    return 0;
}

json_t *catalog_check_configuration(struct store *store, const struct params *params,
                                    const struct configuration *configuration, struct error *err)
{
    struct checking checking = {.lookup = lookup_open(store, params_get(params, "catalog"), err),
                                .findings = json_array()};
    json_t *body = NULL;

    if (checking.lookup && check_all(&checking, params, configuration, err) == 0)
        body = json_pack("{so so sI sI sI sI sO}", "file", json_text(configuration->file),
                         "revision", optional_count_json(configuration->revision), "entries",
                         (json_int_t)configuration->entries.count, "checked", checking.checked,
                         "errors", checking.found[SEVERITY_ERROR], "warnings",
                         checking.found[SEVERITY_WARNING], "findings", checking.findings);
    json_decref(checking.findings);
    map_free(&checking.first_entries);
    lookup_close(checking.lookup);
    return body;
}
