/* A core's configuration, stored or newly made, as JSON and as gator's XML. */
#include <libxml/entities.h>
#include <libxml/globals.h>

#include "catalog/answers/internal.h"

static json_t *entry_json(const struct lookup_pmu *core, const struct configuration_entry *entry,
                          const struct lookup_match *match)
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
    json_object_set_new(object, "event", lookup_event_json(match->event, NULL));
    json_object_set_new(object, "option", lookup_option_json(match->option));
    return object;
}

static json_t *entries_json(struct lookup *lookup, const struct lookup_pmu *core,
                            const struct configuration *configuration, struct error *err)
{
    static const struct lookup_match unknown = {.slot = -1};
    json_t *entries = json_array();

    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];
        const struct lookup_match *match = lookup_entry(lookup, core, entry, err);

        if (!match && err->kind != ERROR_NOT_FOUND) {
            json_decref(entries);
            return NULL;
        }
        json_array_append_new(entries, entry_json(core, entry, match ? match : &unknown));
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

    const struct configuration *configuration =
        is_new ? configuration_make(lookup, core, params, err)
               : lookup_configuration(lookup, core, &catalog, err);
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

static void write_entry(struct buffer *out, const json_t *entry)
{
    static const char *const numbers[] = {"count", "cores"};
    xmlChar *counter =
        xmlEncodeSpecialChars(NULL, (const xmlChar *)json_get_text(entry, "counter"));
    const char *code = json_get_text(entry, "code");

    buffer_printf(out, "  <configuration counter=\"%s\"", counter ? (const char *)counter : "");
    xmlFree(counter);
    if (code)
        buffer_printf(out, " event=\"%s\"", code);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (json_object_get(entry, numbers[i]))
            buffer_printf(out, " %s=\"%" JSON_INTEGER_FORMAT "\"", numbers[i],
                          json_integer_value(json_object_get(entry, numbers[i])));
    buffer_add_text(out, "/>\n");
}

struct stream *catalog_configuration_xml_open(struct store *store, const struct params *params,
                                              struct error *err)
{
    json_t *body = answer_run(catalog_core_configuration, store, params, err);
    struct buffer out = {0};
    json_t *entry;
    size_t i;

    if (!body)
        return NULL;
    buffer_printf(&out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<configurations revision=\"%d\">\n",
                  CONFIGURATION_LATEST);
    json_array_foreach(json_object_get(body, "entries"), i, entry)
        write_entry(&out, entry);
    buffer_add_text(&out, "</configurations>\n");
    json_decref(body);

    struct stream *stream = stream_from_buffer(&out, "application/xml; charset=utf-8");

    stream->filename = "configuration.xml";
    return stream;
}
