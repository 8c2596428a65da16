/* A catalogue's records as items to compare. */
#include <inttypes.h>
#include <string.h>

#include "catalog/diff/internal.h"
#include "catalog/spelling/spelling.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* What both sides call a counter set; "" for none. */
static const char *set_key(const struct diff_side *side, const char *counter_set)
{
    struct arena *arena = &side->catalog->arena;
    const char *key = or_empty(counter_key(arena, counter_set_stem(arena, counter_set)));
    const char *renamed = map_get(&side->renamed, key, strlen(key));

    return renamed ? renamed : key;
}

/* Category names repeat, so one with a set goes by that. */
static const char *category_key(const struct diff_side *side,
                                const struct catalog_category *category)
{
    if (category->counter_set)
        return set_key(side, category->counter_set);
    return arena_printf(&side->catalog->arena, "Category %s", or_empty(category->name));
}

static void add_extras(struct diff_item *item, const struct attributes *attributes,
                       const struct elements *elements)
{
    if (elements->count > 0)
        diff_item_value(item, "elements", elements_to_json(elements));
    diff_item_attributes(item, attributes);
}

/* Releases rename and regroup core PMUs, so those are compared cpuid by cpuid. */
static void list_pmu(struct diff_side *side, const struct catalog_pmu *pmu,
                     const struct catalog_cpuid *cpuid)
{
    struct arena *arena = &side->catalog->arena;
    const char *id = cpuid ? catalog_cpuid_format(arena, cpuid) : NULL;
    struct diff_item *item = diff_item_add(
        &side->records, "pmu", id ? id : counter_key(arena, pmu->id),
        id ? arena_printf(arena, "%s %s", id, or_empty(pmu->core ? pmu->core : pmu->id)) : pmu->id);

    diff_item_text(item, "id", pmu->id);
    diff_item_text(item, "type", pmu_kind_name(pmu->kind));
    diff_item_text(item, "cpuid", id);
    diff_item_text(item, "core", pmu->core);
    diff_item_text(item, "counter_set", pmu->counter_set);
    diff_item_value(item, "counters", optional_count_json(pmu->counters));
    diff_item_value(item, "has_cycles", json_boolean(pmu->has_cycles));
    if (pmu->kind != PMU_CORE) {
        diff_item_text(item, "device", pmu->device);
        diff_item_text(item, "parent", pmu->parent);
        diff_item_text(item, "compat", pmu->compat);
    }
    if (cpuid && cpuid->min_revision >= 0)
        diff_item_value(item, "min_revision", json_integer(cpuid->min_revision));
    add_extras(item, &pmu->attributes, &pmu->elements);
    if (cpuid)
        diff_item_attributes(item, &cpuid->attributes);
}

/* A bare code may repeat under different option sets, but not a finished one. */
static uint64_t first_code(const struct catalog_category *category,
                           const struct catalog_event *event)
{
    const struct catalog_option_set *set = catalog_find_option_set(category, event->option_set);
    const struct catalog_option *lowest = NULL;

    for (size_t i = 0; set && i < set->options.count; i++)
        if (set->options.items[i]->has_delta &&
            (!lowest || set->options.items[i]->delta < lowest->delta))
            lowest = set->options.items[i];
    return event->code + (lowest ? lowest->delta : 0);
}

/* By counter name, else by code; a cycle counter still pairs with another source's plain event. */
static void set_event_keys(struct diff_side *side, const struct catalog_category *category,
                           const struct catalog_event *event, struct diff_item *item)
{
    struct arena *arena = &side->catalog->arena;
    const char *owner = category_key(side, category);

    if (event->has_code)
        item->keys[1] = arena_printf(arena, "%s\n%" PRIx64 " %" PRIx64, owner,
                                     first_code(category, event), event->config1);
    else
        item->keys[1] = arena_printf(arena, "%s\n%s\n%s\n%s", owner, or_empty(event->mnemonic),
                                     or_empty(event->title), or_empty(event->name));
    item->keys[0] = event->counter ? counter_key(arena, event->counter) : item->keys[1];
    if (event->counter && !event->has_code)
        item->keys[1] = NULL;
}

static const char *place_of(struct arena *arena, const struct catalog_category *category)
{
    return or_empty(category->counter_set ? counter_set_stem(arena, category->counter_set)
                                          : category->name);
}

static void list_event(struct diff_side *side, const struct catalog_category *category,
                       const struct catalog_event *event)
{
    struct arena *arena = &side->catalog->arena;
    struct diff_item *item = diff_item_add(&side->records, "event", NULL, NULL);

    set_event_keys(side, category, event, item);
    json_object_set_new(item->context, "category", json_text(category->name));
    json_object_set_new(item->context, "counter_set", json_text(category->counter_set));
    diff_item_value(item, "code", optional_code_json(event->has_code, event->code));
    diff_item_text(item, "counter", event->counter);
    diff_item_text(item, "mnemonic", event->mnemonic);
    diff_item_text(item, "title", event->title);
    diff_item_text(item, "name", event->name);
    diff_item_text(item, "description", event->description);
    diff_item_text(item, "option_set", event->option_set);
    diff_item_text(item, "terms", event->terms);
    diff_item_value(item, "config1", optional_code_json(event->has_config1, event->config1));
    item->label = arena_printf(arena, "%s %s", place_of(arena, category),
                               diff_event_label(arena, item->values));
    add_extras(item, &event->attributes, &event->elements);
}

static void list_option(struct diff_side *side, const struct catalog_category *category,
                        const struct catalog_option_set *set, const struct catalog_option *option)
{
    struct arena *arena = &side->catalog->arena;
    const char *owner = category_key(side, category);
    const char *name = arena_printf(arena, "%s: %s", or_empty(set->name), or_empty(option->name));
    struct diff_item *item =
        diff_item_add(&side->records, "option", arena_printf(arena, "%s\n%s", owner, name),
                      arena_printf(arena, "%s %s", place_of(arena, category), name));

    if (option->has_delta)
        item->keys[1] = arena_printf(arena, "%s\n%" PRIx64, owner, option->delta);
    json_object_set_new(item->context, "category", json_text(category->name));
    json_object_set_new(item->context, "counter_set", json_text(category->counter_set));
    diff_item_text(item, "option_set", set->name);
    diff_item_text(item, "name", option->name);
    diff_item_value(item, "delta", optional_code_json(option->has_delta, option->delta));
    diff_item_text(item, "description", option->description);
    diff_item_attributes(item, &option->attributes);
    if (set->attributes.count > 0)
        diff_item_value(item, "option_set_attributes", attributes_to_json(&set->attributes));
}

static void list_category(struct diff_side *side, const struct catalog_category *category)
{
    struct diff_item *item =
        diff_item_add(&side->other, "category", category_key(side, category), category->name);

    diff_item_text(item, "name", category->name);
    diff_item_text(item, "counter_set", category->counter_set);
    add_extras(item, &category->attributes, &category->elements);
    for (size_t i = 0; i < category->events.count; i++)
        list_event(side, category, category->events.items[i]);
    for (size_t i = 0; i < category->option_sets.count; i++) {
        const struct catalog_option_set *set = category->option_sets.items[i];

        for (size_t j = 0; j < set->options.count; j++)
            list_option(side, category, set, set->options.items[j]);
    }
}

static void list_counter_set(struct diff_side *side, const struct catalog_counter_set *set)
{
    struct diff_item *item =
        diff_item_add(&side->other, "counter_set", set_key(side, set->name), set->name);

    diff_item_text(item, "name", set->name);
    diff_item_value(item, "size",
                    json_integer(set->count >= 0 ? set->count : (json_int_t)set->slots.count));
    diff_item_text(item, "category", set->category ? set->category->name : NULL);
    diff_item_attributes(item, &set->attributes);

    json_t *slots = json_object();

    for (size_t i = 0; i < set->slots.count; i++)
        if (set->slots.items[i]->attributes.count > 0)
            json_object_set_new(slots, or_empty(set->slots.items[i]->name),
                                attributes_to_json(&set->slots.items[i]->attributes));
    if (json_object_size(slots) > 0)
        diff_item_value(item, "slot_attributes", json_incref(slots));
    json_decref(slots);
}

static void list_elements(struct diff_side *side, const struct elements *elements)
{
    for (size_t i = 0; i < elements->count; i++) {
        const struct element *element = elements->items[i];
        const char *id = attributes_get(&element->attributes, "id");
        const char *label = arena_printf(&side->catalog->arena, "<%s>%s%s", element->name,
                                         id ? " " : "", or_empty(id));
        struct diff_item *item = diff_item_add(&side->other, "element", label, label);

        diff_item_text(item, "text", element->text);
        add_extras(item, &element->attributes, &element->children);
    }
}

static void list_configuration(struct diff_side *side, const struct configuration *configuration)
{
    for (size_t i = 0; i < configuration->entries.count; i++) {
        const struct configuration_entry *entry = configuration->entries.items[i];
        struct diff_item *item =
            diff_item_add(&side->records, "configuration",
                          counter_key(&side->catalog->arena, entry->counter), entry->counter);

        diff_item_text(item, "counter", entry->counter);
        diff_item_value(item, "code", optional_code_json(entry->has_code, entry->code));
        diff_item_value(item, "count", optional_count_json(entry->count));
        diff_item_value(item, "cores", optional_count_json(entry->cores));
        diff_item_attributes(item, &entry->attributes);
    }
    list_elements(side, &configuration->elements);
}

/* An item for a metric or a group of them, which go by name within their set. */
static struct diff_item *add_named_in_set(struct diff_side *side, const char *kind,
                                          const char *counter_set, const char *name)
{
    struct arena *arena = &side->catalog->arena;
    struct diff_item *item = diff_item_add(
        &side->other, kind,
        arena_printf(arena, "%s\n%s", set_key(side, counter_set), counter_key(arena, name)),
        counter_set ? arena_printf(arena, "%s %s", counter_set_stem(arena, counter_set), name)
                    : name);

    json_object_set_new(item->context, "counter_set", json_text(counter_set));
    return item;
}

static void list_metric_group(struct diff_side *side, const struct catalog_metric_group *group)
{
    struct diff_item *item =
        add_named_in_set(side, "metric_group", group->counter_set, or_empty(group->name));

    diff_item_text(item, "name", group->name);
    diff_item_text(item, "title", group->title);
    diff_item_text(item, "description", group->description);
    diff_item_attributes(item, &group->attributes);
}

static void list_metric(struct diff_side *side, const struct catalog_metric *metric)
{
    struct diff_item *item =
        add_named_in_set(side, "metric", metric->counter_set, or_empty(metric->name));

    diff_item_text(item, "name", metric->name);
    diff_item_text(item, "title", metric->title);
    diff_item_text(item, "description", metric->description);
    diff_item_text(item, "formula", metric->formula);
    diff_item_text(item, "unit", metric->unit);
    diff_item_value(item, "scale", json_finite(metric->scale));
    diff_item_text(item, "groups", metric->groups);
    diff_item_value(item, "min_revision", json_integer(metric->min_revision));
    diff_item_value(item, "max_revision", json_integer(metric->max_revision));
    diff_item_attributes(item, &metric->attributes);
}

void diff_side_list(struct diff_side *side)
{
    const struct catalog *catalog = side->catalog;

    side->records.arena = side->other.arena = &side->catalog->arena;
    for (size_t i = 0; i < catalog->pmus.count; i++) {
        const struct catalog_pmu *pmu = catalog->pmus.items[i];

        if (pmu->cpuids.count == 0)
            list_pmu(side, pmu, NULL);
        for (size_t j = 0; j < pmu->cpuids.count; j++)
            list_pmu(side, pmu, pmu->cpuids.items[j]);
    }
    for (size_t i = 0; i < catalog->counter_sets.count; i++)
        list_counter_set(side, catalog->counter_sets.items[i]);
    for (size_t i = 0; i < catalog->categories.count; i++)
        list_category(side, catalog->categories.items[i]);
    for (size_t i = 0; i < catalog->configurations.count; i++)
        list_configuration(side, catalog->configurations.items[i]);
    for (size_t i = 0; i < catalog->metrics.count; i++)
        list_metric(side, catalog->metrics.items[i]);
    for (size_t i = 0; i < catalog->metric_groups.count; i++)
        list_metric_group(side, catalog->metric_groups.items[i]);
    list_elements(side, &catalog->elements);
    list_elements(side, &catalog->pmu_elements);
}
