/* A catalogue's records as gator's elements. */
#include <string.h>

#include "catalog/export/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"

static void render_cpuid(struct xml_writer *out, const struct catalog_cpuid *cpuid)
{
    xml_open(out, "cpuid");
    xml_code(out, "id", cpuid->value != 0, cpuid->value);
    xml_text(out, "pattern", cpuid->pattern);
    xml_int(out, "min_revision", cpuid->min_revision);
    xml_attributes(out, &cpuid->attributes);
    xml_close(out);
}

static bool is_plain(const struct catalog_cpuid *cpuid)
{
    return cpuid->value && cpuid->min_revision < 0 && cpuid->attributes.count == 0;
}

void gator_render_pmu(struct xml_writer *out, const struct catalog_pmu *pmu)
{
    bool is_inline = pmu->cpuids.count == 1 && is_plain(pmu->cpuids.items[0]);
    bool is_old = pmu->version == 1 && !attributes_get(&pmu->attributes, "pmnc_name");
    bool has_own_stem = !text_equal(pmu->counter_set, gator_default_stem(pmu));

    xml_open(out, gator_pmu_tags[pmu->kind]);
    xml_text(out, is_old ? "pmnc_name" : "id", pmu->id);
    xml_text(out, "counter_set", has_own_stem ? pmu->counter_set : NULL);
    if (is_inline)
        xml_code(out, "cpuid", true, pmu->cpuids.items[0]->value);
    else if (pmu->kind == PMU_CORE)
        xml_text(out, "cpuid", NULL); /* so that a kept attribute of that name is escaped */
    xml_text(out, "core_name", pmu->core);
    xml_int(out, "pmnc_counters", pmu->counters);
    if (pmu->has_cycles != (pmu->kind != PMU_SMMUV3))
        xml_text(out, "has_cycles_counter", pmu->has_cycles ? "yes" : "no");
    xml_text(out, "pmudb_unstated", pmu->unstated ? "yes" : NULL);
    xml_text(out, "pmudb_local", pmu->local ? "yes" : NULL);
    xml_text(out, "pmudb_device", pmu->device);
    xml_text(out, "pmudb_parent", pmu->parent);
    xml_text(out, "pmudb_compat", pmu->compat);
    xml_attributes(out, &pmu->attributes);
    for (size_t i = is_inline ? 1 : 0; i < pmu->cpuids.count; i++)
        render_cpuid(out, pmu->cpuids.items[i]);
    xml_elements(out, &pmu->elements);
    xml_close(out);
}

void gator_render_set(struct xml_writer *out, const struct catalog_counter_set *set)
{
    xml_open(out, "counter_set");
    xml_text(out, "name", set->name);
    xml_int(out, "count", set->count);
    xml_attributes(out, &set->attributes);
    for (size_t i = 0; i < set->slots.count; i++) {
        xml_open(out, "counter");
        xml_text(out, "name", set->slots.items[i]->name);
        xml_attributes(out, &set->slots.items[i]->attributes);
        xml_close(out);
    }
    xml_close(out);
}

static void render_option_set(struct xml_writer *out, const struct catalog_option_set *set)
{
    xml_open(out, "option_set");
    xml_text(out, "name", set->name);
    xml_attributes(out, &set->attributes);
    for (size_t i = 0; i < set->options.count; i++) {
        const struct catalog_option *option = set->options.items[i];

        xml_open(out, "option");
        xml_code(out, "event_delta", option->has_delta, option->delta);
        xml_text(out, "name", option->name);
        xml_text(out, "description", option->description);
        xml_attributes(out, &option->attributes);
        xml_close(out);
    }
    xml_close(out);
}

static void render_event(struct xml_writer *out, const struct catalog_event *event)
{
    bool is_bare = !event->has_code && !event->counter && !event->terms;

    xml_open(out, "event");
    xml_text(out, "counter", event->counter);
    xml_code(out, "event", event->has_code, event->code);
    xml_code(out, "config1", event->has_config1, event->config1);
    xml_text(out, "terms", event->terms);
    xml_text(out, "pmudb_no_code", is_bare ? "yes" : NULL);
    xml_text(out, "option_set", event->option_set);
    xml_text(out, "mnemonic", event->mnemonic);
    xml_text(out, "title", event->title);
    xml_text(out, "name", event->name);
    xml_text(out, "description", event->description);
    xml_attributes(out, &event->attributes);
    xml_elements(out, &event->elements);
    xml_close(out);
}

void gator_render_category(struct xml_writer *out, const struct catalog *catalog,
                           const struct catalog_category *category)
{
    xml_open(out, "category");
    xml_text(out, "name", category->name);
    xml_text(out, "counter_set", category->counter_set);
    xml_attributes(out, &category->attributes);
    for (size_t i = 0; i < catalog->counter_sets.count; i++)
        if (catalog->counter_sets.items[i]->category == category)
            gator_render_set(out, catalog->counter_sets.items[i]);
    for (size_t i = 0; i < category->option_sets.count; i++)
        render_option_set(out, category->option_sets.items[i]);
    for (size_t i = 0; i < category->events.count; i++)
        render_event(out, category->events.items[i]);
    xml_elements(out, &category->elements);
    xml_close(out);
}

void gator_render_metric(struct xml_writer *out, const struct catalog_metric *metric)
{
    char scale[NUMBER_TEXT_MAX];

    number_format_real(scale, metric->scale);
    xml_open(out, "metric");
    xml_text(out, "name", metric->name);
    xml_text(out, "counter_set", metric->counter_set);
    xml_text(out, "formula", metric->formula);
    xml_text(out, "scale", metric->scale != 1 ? scale : NULL);
    xml_text(out, "units", metric->unit);
    xml_text(out, "title", metric->title);
    xml_text(out, "description", metric->description);
    xml_text(out, "groups", metric->groups);
    xml_text(out, "unsupported", metric->unsupported);
    if (metric->min_revision > 0)
        xml_int(out, "min_revision", metric->min_revision);
    if (metric->max_revision < CPUID_MAX_REVISION)
        xml_int(out, "max_revision", metric->max_revision);
    xml_attributes(out, &metric->attributes);
    xml_close(out);
}

void gator_render_metric_group(struct xml_writer *out, const struct catalog_metric_group *group)
{
    xml_open(out, "metric_group");
    xml_text(out, "name", group->name);
    xml_text(out, "counter_set", group->counter_set);
    xml_text(out, "title", group->title);
    xml_text(out, "description", group->description);
    xml_attributes(out, &group->attributes);
    xml_close(out);
}

void gator_render_configuration(struct xml_writer *out, const struct configuration *configuration)
{
    xml_open(out, "configurations");
    xml_int(out, "revision", configuration->revision);
    xml_attributes(out, &configuration->attributes);
    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];

        xml_open(out, "configuration");
        xml_text(out, "counter", entry->counter);
        xml_code(out, "event", entry->has_code, entry->code);
        xml_int(out, "count", entry->count);
        xml_int(out, "cores", entry->cores);
        xml_attributes(out, &entry->attributes);
        xml_close(out);
    }
    xml_elements(out, &configuration->elements);
    xml_close(out);
}

struct stream *gator_configuration_xml(const struct configuration *configuration, struct error *err)
{
    struct xml_writer out;

    (void)err;
    xml_begin(&out, NULL);
    gator_render_configuration(&out, configuration);

    struct buffer xml = xml_end(&out);
    struct stream *stream = stream_from_buffer(&xml, "application/xml; charset=utf-8");

    stream->filename = "configuration.xml";
    return stream;
}
