/* Fits a list of events into a core's counters. */
#include <ctype.h>
#include <string.h>

#include "catalog/answers/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

struct making {
    struct lookup *lookup;
    const struct lookup_pmu *core;
    struct configuration *configuration;
    int slots, asked;
    struct buffer left_over; /* the names that found no slot */
};

/* perf's two commonest names, which mean the same on every Arm core. */
static const char *core_name(const struct making *making, const char *name)
{
    const char *own = NULL;
    struct perf_name generic;
    struct error lacking;

    if (!perf_name_find(name, &generic))
        return name;
    if (text_equal(generic.canonical, "cycles"))
        own = arena_printf(lookup_arena(making->lookup), "%s_ccnt", making->core->prefix);
    else if (text_equal(generic.canonical, "instructions"))
        own = arm_event_for_generic(generic.canonical);
    return own && lookup_event(making->lookup, making->core, own, &lacking) ? own : name;
}

static const struct lookup_match *find_event(const struct making *making, const char *name,
                                             struct error *err)
{
    struct lookup *lookup = making->lookup;
    const struct lookup_match *match =
        lookup_event(lookup, making->core, core_name(making, name), err);
    struct error other;
    uint64_t code;

    if (match || err->kind != ERROR_NOT_FOUND)
        return match;
    /* A bare number would be hex in the file and decimal on a command line, so it is no code. */
    if ((!isdigit((unsigned char)*name) || text_starts_with_nocase(name, "0x")) &&
        code_parse(name, &code))
        return lookup_code(lookup, making->core, code, err);
    match = lookup_counter(lookup, name, &other);
    if (!match && other.kind != ERROR_NOT_FOUND)
        *err = other;
    if (match && match->pmu && !pmu_has_prefix(lookup, making->core, match->pmu->id))
        return NULL;
    return match && !match->event->is_cycles ? match : NULL;
}

/* The name of the counter that the event has to itself, or NULL if it needs a slot. */
static const char *own_counter(const struct making *making, const struct lookup_event *event)
{
    static const char cluster[] = "${cluster}";
    const char *prefix = making->core->prefix;

    if (event->is_cycles)
        return arena_printf(lookup_arena(making->lookup), "%s_ccnt", prefix);
    if (event->counter && text_starts_with(event->counter, cluster))
        return arena_printf(lookup_arena(making->lookup), "%s%s", prefix,
                            event->counter + strlen(cluster));
    return event->counter;
}

static bool is_present(const struct making *making, const char *counter, uint64_t code)
{
    for (size_t i = 0; i < making->configuration->entries.count; i++) {
        const struct configuration_entry *entry = making->configuration->entries.items[i];
        bool is_slot = counter_name_parse(lookup_arena(making->lookup), entry->counter).slot >= 0;

        if (counter ? text_equal(entry->counter, counter) : is_slot && entry->code == code)
            return true;
    }
    return false;
}

static int add_match(struct making *making, const char *name, const struct lookup_match *match,
                     struct error *err)
{
    struct arena *arena = lookup_arena(making->lookup);
    const char *counter = own_counter(making, match->event);

    if (!counter && (!match->has_code || match->event->config1 != 0))
        return error_set(err, ERROR_INPUT, "'%s' has no code that a gator configuration can hold",
                         name);
    if (is_present(making, counter, match->code))
        return 0;
    if (!counter) {
        if (making->core->counters >= 0 && making->slots >= making->core->counters)
            buffer_printf(&making->left_over, "%s%s", making->left_over.length ? ", " : "", name);
        counter = arena_printf(arena, "%s_cnt%d", making->core->prefix, making->slots++);
    }

    struct configuration_entry *entry = arena_alloc(arena, sizeof(*entry));

    *entry = (struct configuration_entry){.counter = counter,
                                          .has_code = match->has_code,
                                          .code = match->code,
                                          .count = -1,
                                          .cores = -1};
    ARENA_APPEND(arena, &making->configuration->entries, entry);
    return 0;
}

static int add_name(struct making *making, const char *name, struct error *err)
{
    if (++making->asked > MAKE_MAX_EVENTS)
        return error_set(err, ERROR_LIMIT, "a configuration can be made of at most %d events",
                         MAKE_MAX_EVENTS);

    const struct lookup_match *match = find_event(making, name, err);

    /* The core was found; it is the request that is wrong. */
    if (!match && err->kind == ERROR_NOT_FOUND)
        err->kind = ERROR_INPUT;
    return match ? add_match(making, name, match, err) : -1;
}

/* A list is split at its commas, unless the whole of it is one event's name. */
static int add_list(struct making *making, const char *list, struct error *err)
{
    char *rest = arena_strdup(lookup_arena(making->lookup), list);

    if (strchr(list, ',') && lookup_event(making->lookup, making->core, list, err))
        return add_name(making, list, err);
    while (rest) {
        const char *name = text_trim(strsep(&rest, ","));

        if (*name && add_name(making, name, err) < 0)
            return -1;
    }
    return 0;
}

static int add_lists(struct making *making, const struct params *params, struct error *err)
{
    const struct lookup_pmu *core = making->core;
    const char *list;

    if (!core->prefix)
        return error_set(err, ERROR_INPUT, "gator has no name for the counters of %s",
                         pmu_label(core));
    params_foreach(params, "event", list)
        if (add_list(making, list, err) < 0)
            return -1;
    if (making->asked == 0)
        return error_set(err, ERROR_USAGE, "the list of events is empty");
    if (making->left_over.length > 0)
        return error_set(err, ERROR_INPUT,
                         "the events do not fit: they need %d counters, and %s has %d%s;"
                         " none is left for %s",
                         making->slots, pmu_label(core), core->counters,
                         core->has_cycles ? " besides its cycle counter" : "",
                         making->left_over.data);
    return 0;
}

const struct configuration *configuration_make(struct lookup *lookup, const struct lookup_pmu *core,
                                               const struct params *params, struct error *err)
{
    struct making making = {.lookup = lookup,
                            .core = core,
                            .configuration =
                                arena_alloc(lookup_arena(lookup), sizeof(struct configuration))};
    int status = add_lists(&making, params, err);

    making.configuration->revision = CONFIGURATION_LATEST;
    buffer_free(&making.left_over);
    return status < 0 ? NULL : making.configuration;
}
