/* One tree of calls, into which the stacks of many sets and captures are merged. */
#include <string.h>

#include "capture/profile/internal.h"
#include "common/io/io.h"

static void add_key_text(struct buffer *key, const char *text, bool only_base)
{
    buffer_add_text(key, !text ? "" : only_base ? path_base(text) : text);
    buffer_add_char(key, '\0');
}

uint32_t call_tree_place(struct call_tree *tree, const struct frame *frame,
                         const struct hit_tally *tally)
{
    bool by_module = tree->by == PROFILE_BY_MODULE, by_line = tree->by == PROFILE_BY_LINE;
    struct place place = {.function = by_module ? NULL : frame->function,
                          .module = frame->module,
                          .file = by_line ? frame->file : NULL,
                          .line = by_line ? frame->line : 0,
                          .is_kernel = frame->is_kernel,
                          .first = tally};
    /* The same name is another function in the kernel, and "unknown" is no name. */
    bool any_module =
        tree->spans_builds && !by_module && strcmp(place.function, FRAME_UNKNOWN) != 0;
    struct buffer key = {0};

    add_key_text(&key, place.function, false);
    add_key_text(&key, any_module ? NULL : place.module, false);
    add_key_text(&key, place.file, tree->spans_builds);
    buffer_add(&key, &place.line, sizeof place.line);
    buffer_add_char(&key, (char)place.is_kernel);

    void **slot = map_slot(&tree->known_places, key.data, key.length);

    buffer_free(&key);
    if (!*slot) {
        *slot = arena_alloc(&tree->arena, sizeof(uint32_t));
        *(uint32_t *)*slot = (uint32_t)tree->place_count;
        place.function = arena_strdup(&tree->arena, place.function);
        place.module = arena_strdup(&tree->arena, place.module);
        place.file = arena_strdup(&tree->arena, place.file);
        *ARRAY_PUSH(tree->places, tree->place_count) = place;
    }

    struct place *known = &tree->places[*(uint32_t *)*slot];

    /* It stands for functions of several modules, so it can name none. */
    if (known->first == tally && known->module &&
        (!frame->module || strcmp(known->module, frame->module) != 0))
        known->module = NULL;
    return *(uint32_t *)*slot;
}

void call_tree_reserve(struct call_tree *tree, size_t calls)
{
    if (tree->call_count + calls >= tree->call_room) {
        tree->call_room = 2 * (tree->call_count + calls + 1);
        tree->calls = xrealloc(tree->calls, tree->call_room, sizeof *tree->calls);
    }
    if (tree->call_count == 0)
        tree->calls[tree->call_count++] = (struct call){.place = UINT32_MAX};
}

uint32_t call_tree_call(struct call_tree *tree, uint32_t caller, uint32_t place)
{
    struct call call = {caller, place, 0, tree->calls[caller].first_callee};

    if (tree->call_count >= tree->merges_from) {
        uint32_t found =
            pair_index_place(&tree->known_calls, tree->calls, tree->call_count, sizeof call, &call);

        if (found < tree->call_count)
            return found;
    }
    tree->calls[tree->call_count] = call;
    return tree->calls[caller].first_callee = (uint32_t)tree->call_count++;
}

int64_t *call_tree_totals(const struct call_tree *tree, const struct hit_tally *tally)
{
    int64_t *totals = xcalloc(tree->call_count, sizeof *totals);

    for (size_t i = tree->call_count; i-- > 1;) {
        totals[i] += hit_tally_self(tally, i).weight;
        totals[tree->calls[i].caller] += totals[i];
    }
    return totals;
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->places);
    free(tree->calls);
    pair_index_free(&tree->known_calls);
    map_free(&tree->known_places);
    arena_free(&tree->arena);
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

int places_compare(const struct place *a, const struct place *b)
{
    int order = compare_texts(a->function, b->function);

    order = order ? order : compare_texts(a->module, b->module);
    order = order ? order : compare_texts(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

json_t *place_json(const struct profile *profile, const struct place *place,
                   const int64_t self[SIDES], const int64_t total[SIDES])
{
    static const struct place nowhere = {0};

    place = place ? place : &nowhere;

    json_t *item = json_pack("{so so sb sI sI}", "function", json_text(place->function), "module",
                             json_text(place->module), "kernel", place->is_kernel, "self",
                             (json_int_t)self[OWN], "total", (json_int_t)total[OWN]);

    if (profile->tree.by == PROFILE_BY_LINE) {
        json_object_set_new(item, "file", json_text(place->file));
        json_object_set_new(item, "line", place->line ? json_integer(place->line) : json_null());
    }
    if (profile->side_count > BASE) {
        json_object_set_new(item, "base_self", json_integer(self[BASE]));
        json_object_set_new(item, "base_total", json_integer(total[BASE]));
    }
    return item;
}
