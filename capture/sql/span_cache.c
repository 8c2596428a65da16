/* Random access to decoded samples within one snapshot, for joins that ask for one at a time. */
#include "capture/sql/internal.h"
#include "common/base/base.h"
#include "schema/schema.h"

/* The caches are direct-mapped: 10 MB in all, of which only what is used is ever touched. */
enum {
    CACHED_SPANS = 256,
    CACHED_COLUMNS = 2048,
    SPANS_PER_SERIES = 2, /* so that a join with the tick before does not thrash */
    CAPTURE_STRIDE = 331, /* nor one of the same series in two captures */
};

struct cached_column {
    int64_t span;
    size_t slot;
    struct column column;
};

struct span_cache {
    struct store *store;
    struct map lists; /* by capture */
    struct arena arena;
    struct span spans[CACHED_SPANS];
    struct cached_column columns[CACHED_COLUMNS];
};

struct span_cache *span_cache_new(struct store *store)
{
    struct span_cache *cache = xcalloc(1, sizeof *cache);

    cache->store = store;
    return cache;
}

void span_cache_free(struct span_cache *cache)
{
    map_free(&cache->lists);
    arena_free(&cache->arena);
    free(cache);
}

const struct span_list *span_cache_list(struct span_cache *cache, int64_t capture,
                                        struct error *err)
{
    void **known = map_slot(&cache->lists, &capture, sizeof capture);

    if (*known)
        return *known;

    struct span_list *list = arena_alloc(&cache->arena, sizeof *list);
    struct scan row =
        SCAN(cache->store, NULL, err,
             "SELECT id, to_ns, n FROM span WHERE capture = ? ORDER BY to_ns", "l", capture);

    list->capture = capture;
    while (scan_next(&row)) {
        list->items = arena_grow(&cache->arena, list->items, list->count, sizeof *list->items);

        struct span_key *key = &list->items[list->count++];

        key->id = scan_id(&row);
        key->to_ns = scan_id(&row);
        key->count = (size_t)scan_int(&row);
    }
    return *known = row.status < 0 ? NULL : list;
}

static size_t line_of(const struct span_list *list, size_t index, size_t lines)
{
    return ((size_t)list->capture * CAPTURE_STRIDE + index) % lines;
}

const struct span *span_cache_times(struct span_cache *cache, const struct span_list *list,
                                    size_t index, struct error *err)
{
    const struct span_key *entry = &list->items[index];
    struct span *span = &cache->spans[line_of(list, index, CACHED_SPANS)];

    if (span->id == entry->id)
        return span;
    int found = capture_next_span(cache->store, list->capture, entry->to_ns - 1, span, err);
    if (found > 0 && span->id == entry->id && span->count == entry->count)
        return span;
    if (found >= 0)
        error_set(err, ERROR_FAILED, "the database is damaged: a span's times do not match it");
    span->id = 0;
    return NULL;
}

const struct column *span_cache_column(struct span_cache *cache, const struct span_list *list,
                                       size_t index, size_t slot, struct error *err)
{
    size_t key = slot * SPANS_PER_SERIES + index % SPANS_PER_SERIES;
    struct cached_column *cached = &cache->columns[line_of(list, key, CACHED_COLUMNS)];

    if (cached->span == list->items[index].id && cached->slot == slot)
        return &cached->column;

    const struct span *span = span_cache_times(cache, list, index, err);
    cached->span = 0;
    if (!span || capture_read_column(cache->store, span, slot, &cached->column, err) < 0)
        return NULL;
    cached->span = span->id;
    cached->slot = slot;
    return &cached->column;
}

int span_cache_find(struct span_cache *cache, const struct span_list *list, int64_t t_ns,
                    struct tick_place *place, struct error *err)
{
    *place = (struct tick_place){0};
    if (t_ns < 0)
        return 0;
    for (size_t end = list->count; place->span < end;) {
        size_t middle = place->span + (end - place->span) / 2;

        if (list->items[middle].to_ns <= t_ns)
            place->span = middle + 1;
        else
            end = middle;
    }
    if (place->span == list->count)
        return 0;

    const struct span *span = span_cache_times(cache, list, place->span, err);
    if (!span)
        return -1;
    place->position = span_first_after(span, 0, t_ns);
    return 0;
}
