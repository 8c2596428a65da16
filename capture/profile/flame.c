/*
 * A profile as a tree for a flame graph. It grows from the root, always by its heaviest branch, so
 * the work and the answer are bounded however many calls there are.
 */
#include "capture/profile/internal.h"
#include "common/text/text.h"

/* JSON parsers refuse much deeper nesting. */
#define MAX_LEVELS 300

/* Weight on its way through the tree of calls: outwards if inverted, else inwards. */
struct strand {
    int64_t weight[SIDES];
    uint32_t call;
    uint32_t next; /* in its branch; 0 ends the list */
};

struct branch {
    const struct place *place;
    struct branch *parent;
    uint32_t strands, level;
    int64_t self[SIDES], total[SIDES];
    double share; /* of its side's weight; the larger, with a base */
    ARENA_LIST(struct branch) children;
};

struct flame {
    const struct profile *profile;
    bool inverted;
    int64_t *totals[SIDES];
    struct strand *strands;
    size_t strand_count;
    struct branch **latest; /* by place */
    struct branch **buds;   /* a heap of the branches that could be listed next */
    size_t bud_count;
    ARENA_LIST(struct branch) fresh; /* those that are not in the heap yet */
    struct arena arena;
};

static void push_bud(struct flame *flame, struct branch *bud)
{
    for (size_t side = 0; side < flame->profile->side_count; side++) {
        int64_t whole = flame->profile->sides[side].weight;
        double share = whole ? (double)bud->total[side] / (double)whole : 0;

        bud->share = share > bud->share ? share : bud->share;
    }

    size_t at = flame->bud_count++;

    for (; at > 0 && flame->buds[(at - 1) / 2]->share < bud->share; at = (at - 1) / 2)
        flame->buds[at] = flame->buds[(at - 1) / 2];
    flame->buds[at] = bud;
}

static struct branch *pop_bud(struct flame *flame)
{
    struct branch **buds = flame->buds, *top = buds[0], *last = buds[--flame->bud_count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < flame->bud_count; at = child) {
        child += child + 1 < flame->bud_count && buds[child + 1]->share > buds[child]->share;
        if (buds[child]->share <= last->share)
            break;
        buds[at] = buds[child];
    }
    buds[at] = last;
    return top;
}

static void attach(struct flame *flame, struct branch *branch, uint32_t index)
{
    struct strand *strand = &flame->strands[index];

    strand->next = branch->strands;
    branch->strands = index;
    for (size_t side = 0; side < SIDES; side++)
        branch->total[side] += strand->weight[side];
}

/* Puts a strand in the child of `parent` that has the place of its call. */
static void hand_on(struct flame *flame, struct branch *parent, uint32_t index)
{
    const struct call_tree *tree = &flame->profile->tree;
    uint32_t place = tree->calls[flame->strands[index].call].place;
    struct branch *child = flame->latest[place];

    if (!child || child->parent != parent) {
        child = flame->latest[place] = arena_alloc(&flame->arena, sizeof *child);
        *child = (struct branch){
            .place = &tree->places[place], .parent = parent, .level = parent->level + 1};
        ARENA_APPEND(&flame->arena, &flame->fresh, child);
    }
    attach(flame, child, index);
}

/* Gives 0 if the call has no weight. */
static uint32_t new_strand(struct flame *flame, uint32_t call, bool only_self)
{
    struct strand strand = {.call = call};

    for (size_t side = 0; side < flame->profile->side_count; side++)
        strand.weight[side] = only_self ? hit_tally_self(&flame->profile->sides[side], call).weight
                                        : flame->totals[side][call];
    if (!strand.weight[OWN] && !strand.weight[BASE])
        return 0;
    *ARRAY_PUSH(flame->strands, flame->strand_count) = strand;
    return (uint32_t)flame->strand_count - 1;
}

static void follow(struct flame *flame, struct branch *branch, uint32_t index)
{
    const struct profile *profile = flame->profile;
    struct strand *strand = &flame->strands[index];
    uint32_t call = strand->call;

    if (flame->inverted && (strand->call = profile->tree.calls[call].caller)) {
        hand_on(flame, branch, index);
        return;
    }
    for (size_t side = 0; side < profile->side_count; side++)
        branch->self[side] += flame->inverted ? strand->weight[side]
                                              : hit_tally_self(&profile->sides[side], call).weight;
    if (flame->inverted)
        return;
    for (call = profile->tree.calls[call].first_callee; call;
         call = profile->tree.calls[call].sibling)
        if ((index = new_strand(flame, call, false)))
            hand_on(flame, branch, index);
}

static void open_branch(struct flame *flame, struct branch *branch)
{
    for (uint32_t index = branch->strands, next; index; index = next) {
        next = flame->strands[index].next;
        follow(flame, branch, index);
    }
    flame->buds =
        xrealloc((void *)flame->buds, flame->bud_count + flame->fresh.count + 1, sizeof(void *));
    for (size_t i = 0; branch->level < MAX_LEVELS && i < flame->fresh.count; i++)
        push_bud(flame, flame->fresh.items[i]);
    flame->fresh.count = 0;
}

/* The root stands for the outermost calls of the focus, so that a recursion counts once. */
static void plant_focus(struct flame *flame, struct branch *root)
{
    const struct call_tree *tree = &flame->profile->tree;
    bool *is_inside = xcalloc(tree->call_count, sizeof *is_inside);
    struct place *shown = NULL;

    for (uint32_t call = 1, index; call < tree->call_count; call++) {
        const struct call *at = &tree->calls[call];
        const struct place *place = &tree->places[at->place];

        is_inside[call] = is_inside[at->caller] || flame->profile->focus[at->place];
        if (!is_inside[call] || is_inside[at->caller] || !(index = new_strand(flame, call, false)))
            continue;
        attach(flame, root, index);
        if (!shown) {
            root->place = shown = arena_alloc(&flame->arena, sizeof *shown);
            *shown = (struct place){.function = place->function,
                                    .module = place->module,
                                    .is_kernel = place->is_kernel};
        } else if (!text_equal(shown->module, place->module)) {
            shown->module = NULL;
        }
    }
    free(is_inside);
}

static void plant(struct flame *flame, struct branch *root)
{
    const struct profile *profile = flame->profile;
    uint32_t index;

    if (profile->focus) {
        plant_focus(flame, root);
    } else if (flame->inverted) {
        for (size_t side = 0; side < profile->side_count; side++)
            root->total[side] = profile->sides[side].weight;
        for (uint32_t call = 1; call < profile->tree.call_count; call++)
            if ((index = new_strand(flame, call, true)))
                hand_on(flame, root, index);
    } else if ((index = new_strand(flame, 0, false))) {
        attach(flame, root, index);
    }
}

static int by_name(const void *a, const void *b)
{
    return places_compare((*(struct branch *const *)a)->place, (*(struct branch *const *)b)->place);
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_LEVELS bounds it
static json_t *branch_json(const struct profile *profile, struct branch *branch)
{
    static const char *const pruned_keys[] = {"pruned", "base_pruned"};
    json_t *item = place_json(profile, branch->place, branch->self, branch->total);
    json_t *children = json_array();

    if (branch->children.count > 1)
        qsort((void *)branch->children.items, branch->children.count, sizeof(void *), by_name);
    for (size_t side = 0; side < profile->side_count && side < SIDES; side++) {
        int64_t pruned = branch->total[side] - branch->self[side];

        for (size_t i = 0; i < branch->children.count; i++)
            pruned -= branch->children.items[i]->total[side];
        json_object_set_new(item, pruned_keys[side], json_integer(pruned));
    }
    for (size_t i = 0; i < branch->children.count; i++)
        json_array_append_new(children, branch_json(profile, branch->children.items[i]));
    json_object_set_new(item, "children", children);
    return item;
}

void flame_describe(const struct profile *profile, bool inverted, size_t nodes, json_t *body)
{
    struct flame flame = {.profile = profile,
                          .inverted = inverted,
                          .latest = xcalloc(profile->tree.place_count + 1, sizeof(void *))};
    struct branch root = {0};

    for (size_t side = 0; side < profile->side_count && (!inverted || profile->focus); side++)
        flame.totals[side] = call_tree_totals(&profile->tree, &profile->sides[side]);
    ARRAY_PUSH(flame.strands, flame.strand_count)->next = 0;
    plant(&flame, &root);
    open_branch(&flame, &root);
    for (size_t count = 1; count < nodes && flame.bud_count > 0; count++) {
        struct branch *branch = pop_bud(&flame);

        ARENA_APPEND(&flame.arena, &branch->parent->children, branch);
        open_branch(&flame, branch);
    }
    json_object_set_new(body, "inverted", json_boolean(inverted));
    json_object_set_new(body, "tree", branch_json(profile, &root));
    free(flame.totals[OWN]);
    free(flame.totals[BASE]);
    free(flame.strands);
    free((void *)flame.latest);
    free((void *)flame.buds);
    arena_free(&flame.arena);
}
