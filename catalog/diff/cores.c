/* Two cores' merged events, compared by code. */
#include <inttypes.h>

#include "catalog/diff/internal.h"
#include "catalog/spelling/spelling.h"

static const char *event_key(struct arena *arena, const struct lookup_event *event)
{
    if (!event->has_code)
        return counter_key(arena, event->mnemonic ? event->mnemonic : event->name);

    uint64_t code = event->options.count ? event->options.items[0]->code : event->code;

    return arena_printf(arena, "%" PRIx64 " %" PRIx64, code, event->config1);
}

/* The counter's name and the catalogue differ between any two cores, so they are only shown. */
static void add_event(struct diff_items *items, const struct lookup_pmu *pmu,
                      const struct lookup_event *event)
{
    struct diff_item *item = diff_item_add(items, "event", event_key(items->arena, event), NULL);

    item->keys[1] = event->is_cycles ? "cycles" : NULL;
    diff_item_value(item, "code", optional_code_json(event->has_code, event->code));
    if (event->has_config1)
        diff_item_value(item, "config1", json_code(event->config1));
    diff_item_text(item, "mnemonic", event->mnemonic);
    diff_item_text(item, "title", event->title);
    diff_item_text(item, "name", event->name);
    diff_item_text(item, "description", event->description);
    diff_item_text(item, "unit", event->unit);
    json_object_set_new(item->context, "catalog", json_text(event->catalog));
    json_object_set_new(item->context, "counter", json_text(event->counter));
    item->label = diff_event_label(items->arena, item->values);
    if (!pmu_is_core_kind(pmu))
        return;
    json_object_set_new(item->context, "pmu", json_text(pmu->id));
    item->label = arena_printf(items->arena, "%s %s", pmu->device, item->label);
    if (item->keys[0])
        item->keys[0] = arena_printf(items->arena, "%s %s", pmu->device, item->keys[0]);
}

static int read_side(struct lookup *lookup, const struct lookup_pmu *core, struct diff_items *items,
                     struct error *err)
{
    const struct lookup_pmus *pmus = lookup_with_kinds(lookup, core);

    for (size_t i = 0; i < pmus->count; i++) {
        const struct lookup_events *events = lookup_events(lookup, pmus->items[i], err);

        if (!events)
            return -1;
        for (size_t j = 0; j < events->count; j++)
            add_event(items, pmus->items[i], events->items[j]);
    }
    return 0;
}

int diff_cores(struct lookup *before, const struct lookup_pmu *a, struct lookup *after,
               const struct lookup_pmu *b, json_t *body, struct error *err)
{
    struct diff_items old = {.arena = lookup_arena(before)};
    struct diff_items new = {.arena = lookup_arena(after)};
    int status = read_side(before, a, &old, err) < 0 ? -1 : read_side(after, b, &new, err);

    if (status == 0)
        diff_compare(&old, &new, body);
    diff_items_free(&old);
    diff_items_free(&new);
    return status;
}
