/* The runs that a comparison or a history is made of, and what a reader should know about them. */
#include <string.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/text/text.h"

int runs_load(struct store *store, const int64_t *ids, size_t count, struct runs *runs,
              struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct capture *capture = capture_load_header(store, ids[i], err);

        if (!capture)
            return -1;
        *ARRAY_PUSH(runs->items, runs->count) = capture;
    }
    return 0;
}

void runs_free(struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        capture_free(runs->items[i]);
    free(runs->items);
    *runs = (struct runs){0};
}

bool run_is_unfinished(const struct capture *run)
{
    return run->state != CAPTURE_COMPLETE;
}

bool run_has_failed(const struct capture *run)
{
    return run->info.has_exit_status && run->info.exit_status != 0;
}

size_t runs_count(const struct runs *runs, bool (*test)(const struct capture *run))
{
    size_t count = 0;

    for (size_t i = 0; i < runs->count; i++)
        count += test(runs->items[i]);
    return count;
}

size_t runs_drop(struct runs *runs, bool (*test)(const struct capture *run))
{
    size_t before = runs->count;

    runs->count = 0;
    for (size_t i = 0; i < before; i++)
        if (test(runs->items[i]))
            capture_free(runs->items[i]);
        else
            runs->items[runs->count++] = runs->items[i];
    return before - runs->count;
}

bool runs_are_recorded(const struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        if (!text_equal(runs->items[i]->info.source, "record"))
            return false;
    return true;
}

json_t *runs_ids_json(const struct runs *runs)
{
    json_t *ids = json_array();

    for (size_t i = 0; i < runs->count; i++)
        json_array_append_new(ids, json_integer(runs->items[i]->id));
    return ids;
}

static bool share_label(const struct capture *a, const struct capture *b, const char *key)
{
    const char *value = labels_get(&a->info.labels, key);

    return value && text_equal(value, labels_get(&b->info.labels, key));
}

bool runs_pair_up(const struct runs *a, struct runs *b)
{
    if (a->count != b->count || a->count < 2)
        return false;

    struct capture **order = xcalloc(b->count, sizeof(struct capture *));
    size_t paired = 0;

    memcpy(order, b->items, b->count * sizeof(struct capture *));
    for (size_t i = 0; i < b->count;) {
        struct capture *ours = a->items[paired], *theirs = order[i];

        if (ours->id == theirs->id || !share_label(ours, theirs, LABEL_BENCH) ||
            !share_label(ours, theirs, LABEL_ROUND)) {
            i++;
            continue;
        }
        order[i] = order[paired];
        order[paired] = theirs;
        i = ++paired;
    }
    if (paired == b->count)
        memcpy(b->items, order, b->count * sizeof(struct capture *));
    free(order);
    return paired == b->count;
}

struct turn {
    int64_t started_ns;
    enum side side;
};

static int by_start(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;

    return (a->started_ns > b->started_ns) - (a->started_ns < b->started_ns);
}

/* Shuffled runs change sides at about every other one, and two blocks of runs only once. */
bool runs_are_interleaved(const struct runs sides[SIDES])
{
    struct turn *turns = NULL;
    size_t count = 0, changes = 0;

    for (enum side side = SIDE_A; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            *ARRAY_PUSH(turns, count) = (struct turn){sides[side].items[i]->info.started_ns, side};
    if (!turns)
        return false;
    qsort(turns, count, sizeof *turns, by_start);
    for (size_t i = 1; i < count; i++)
        changes += turns[i].side != turns[i - 1].side;
    free(turns);
    return changes >= 2 && 3 * changes >= count;
}

bool runs_next_difference(const struct capture *a, const struct capture *b, size_t *at,
                          struct difference *difference)
{
    const struct labels *facts = &a->info.facts;

    while (*at <= facts->count) {
        const struct label *fact = *at ? &facts->items[*at - 1] : NULL;

        ++*at;
        *difference = fact ? (struct difference){fact->key, fact->value,
                                                 labels_get(&b->info.facts, fact->key)}
                           : (struct difference){"host", a->info.host, b->info.host};
        if (difference->a && difference->b && !text_equal(difference->a, difference->b))
            return true;
    }
    return false;
}
