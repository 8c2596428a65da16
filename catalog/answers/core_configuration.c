/* A core's configuration, stored or newly made, as JSON and as gator's XML. */
#include "catalog/answers/internal.h"
#include "catalog/export/export.h"

/* The one that the `event` parameters make, else the stored one. */
static const struct configuration *choose(struct lookup *lookup, const struct lookup_pmu *core,
                                          const struct params *params, const char **catalog,
                                          struct error *err)
{
    if (params_count(params, "event") > 0)
        return configuration_make(lookup, core, params, err);
    return lookup_configuration(lookup, core, catalog, err);
}

/* An entry that no catalogue explains is still listed, with an empty match. */
static const struct lookup_match *resolve_entry(struct lookup *lookup,
                                                const struct lookup_pmu *core,
                                                const struct configuration_entry *entry,
                                                struct error *err)
{
    static const struct lookup_match unknown = {.slot = -1};
    const struct lookup_match *match = lookup_entry(lookup, core, entry, err);

    return match || err->kind != ERROR_NOT_FOUND ? match : &unknown;
}

static json_t *entry_json(struct lookup *lookup, const struct lookup_pmu *core,
                          const struct configuration_entry *entry, const struct lookup_match *match)
{
    json_t *object = json_object();

    json_object_set_new(object, "counter", json_text(entry->counter));
    json_object_set_new(object, "code",
                        entry->has_code ? json_code(entry->code)
                                        : optional_code_json(match->has_code, match->code));
    json_object_set_new(object, "slot", optional_count_json(match->slot));
    json_object_set_new(object, "fits",
                        json_boolean(core->counters < 0 || match->slot < core->counters));
    if (entry->count >= 0)
        json_object_set_new(object, "count", json_integer(entry->count));
    if (entry->cores >= 0)
        json_object_set_new(object, "cores", json_integer(entry->cores));
    json_object_set_new(object, "event", lookup_event_json(lookup, match->pmu, match->event, NULL));
    json_object_set_new(object, "option", lookup_option_json(match->option));
    return object;
}

static json_t *entries_json(struct lookup *lookup, const struct lookup_pmu *core,
                            const struct configuration *configuration, struct error *err)
{
    json_t *entries = json_array();

    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];
        const struct lookup_match *match = resolve_entry(lookup, core, entry, err);

        if (!match) {
            json_decref(entries);
            return NULL;
        }
        json_array_append_new(entries, entry_json(lookup, core, entry, match));
    }
    return entries;
}

static json_t *answer_configuration(struct lookup *lookup, const struct params *params,
                                    struct error *err)
{
    const struct lookup_pmu *core = param_core(lookup, params, "cpuid", err);
    const char *catalog = NULL;
    bool is_new = params_count(params, "event") > 0;

    if (!core)
        return NULL;

    const struct configuration *configuration = choose(lookup, core, params, &catalog, err);
    json_t *entries = configuration ? entries_json(lookup, core, configuration, err) : NULL;

    if (!entries)
        return NULL;

    json_t *body = lookup_core_json(core);
    const char *note = NULL;

    if (json_array_size(entries) == 0)
        note = "no configuration has entries for %s";
    else if (is_new && core->counters < 0)
        note = "the number of counters of %s is not known, so these may not fit";
    json_object_set_new(body, "catalog", json_text(catalog));
    json_object_set_new(body, "revision", optional_count_json(configuration->revision));
    json_object_set_new(body, "entries", entries);
    if (note)
        json_object_set_new(body, "note",
                            json_text(arena_printf(lookup_arena(lookup), note, pmu_label(core))));
    return body;
}

json_t *catalog_core_configuration(struct store *store, const struct params *params,
                                   struct error *err)
{
    return answer_with_lookup(answer_configuration, store, params, err);
}

/* Only what gatord reads, in the latest revision, with the codes that the catalogues know. */
static int fill_for_gator(struct lookup *lookup, const struct params *params,
                          struct configuration *out, struct error *err)
{
    const struct lookup_pmu *core = param_core(lookup, params, "cpuid", err);
    const struct configuration *chosen = core ? choose(lookup, core, params, NULL, err) : NULL;

    out->revision = CONFIGURATION_LATEST;
    for (size_t i = 0; chosen && i < chosen->entries.count; i++) {
        const struct configuration_entry *entry = chosen->entries.items[i];
        const struct lookup_match *match = resolve_entry(lookup, core, entry, err);
        struct configuration_entry *copy = configuration_add(out, entry->counter);

        if (!match)
            return -1;
        copy->has_code = entry->has_code || match->has_code;
        copy->code = entry->has_code ? entry->code : match->code;
        copy->count = entry->count;
        copy->cores = entry->cores;
    }
    return chosen ? 0 : -1;
}

struct stream *catalog_configuration_xml_open(struct store *store, const struct params *params,
                                              struct error *err)
{
    if (store_begin_read(store, err) < 0)
        return NULL;

    struct lookup *lookup = lookup_open(store, params_get(params, "catalog"), err);
    struct configuration *configuration = configuration_new(NULL);
    struct stream *stream = NULL;

    if (lookup && fill_for_gator(lookup, params, configuration, err) == 0)
        stream = gator_configuration_xml(configuration, err);
    configuration_free(configuration);
    lookup_close(lookup);
    store_end_read(store);
    return stream;
}
