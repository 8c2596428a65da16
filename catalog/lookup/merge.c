/*
 * A PMU's events over all catalogues. Records with the same finished code and config1 are one
 * event, and a record without a code joins the event of the same name. Two records of one
 * catalogue never merge, so where a catalogue has several for one code, like names pair first.
 */
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

/* Real catalogues give a code to a handful of records; this keeps a freak from costing n². */
enum {
    MAX_PARTNERS = 64
};

struct event_records {
    const struct event_record **items;
    size_t count;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static const struct event_record *read_record(struct lookup *lookup, struct scan *scan,
                                              int64_t recency)
{
    struct event_record *record = LOOKUP_NEW(lookup, struct event_record);
    uint64_t delta;

    record->recency = recency;
    record->id = scan_id(scan);
    record->text = scan_id(scan);
    record->has_code = scan_code(scan, &record->code);
    scan_code(scan, &record->config1);
    record->counter = scan_text(scan);
    record->mnemonic = scan_text(scan);
    record->title = scan_text(scan);
    record->name = scan_text(scan);
    record->is_described = scan_int(scan);
    record->has_options = scan_code(scan, &delta);
    record->first_code = record->code + delta;
    return record;
}

/* Many cores share a category, so each is read once. */
static struct event_records *read_category(struct lookup *lookup, int64_t id, int64_t recency,
                                           struct error *err)
{
    struct event_records *records = map_get(&lookup->categories, &id, sizeof id);

    if (records)
        return records;
    records = LOOKUP_NEW(lookup, struct event_records);

    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT e.id, e.text, code, config1, counter, mnemonic, title, t.name,"
                    " description IS NOT NULL,"
                    " CASE WHEN e.option_set IS NOT NULL THEN (SELECT min(delta)"
                    "  FROM option_set s JOIN event_option o ON o.option_set = s.id"
                    "  WHERE s.category = e.category AND s.name = e.option_set) END"
                    " FROM event e JOIN event_text t ON t.id = e.text WHERE e.category = ?",
                    "l", id);

    while (scan_next(&scan))
        ARENA_APPEND(&lookup->arena, records, read_record(lookup, &scan, recency));
    if (scan.status < 0)
        return NULL;
    *map_slot(&lookup->categories, &id, sizeof id) = records;
    return records;
}

/* Each category's id and recency. A row with no id stands for a counter set that no PMU claims. */
static struct scan scan_categories(struct lookup *lookup, const struct pmu_row *row,
                                   struct error *err)
{
    return LOOKUP_SCAN(
        lookup, err,
        row->id ? "SELECT g.id, recency FROM pmu_category l JOIN category g ON g.id = l.category"
                  " JOIN catalog c ON c.id = g.catalog WHERE l.pmu = ?1 AND ?3 IN (0, c.id)"
                : "SELECT g.id, recency FROM category g JOIN catalog c ON c.id = g.catalog"
                  " WHERE ?3 IN (0, c.id) AND g.id IN (SELECT id FROM category WHERE set_key = ?2"
                  "  UNION ALL SELECT category FROM counter_set WHERE set_key = ?2)",
        "lsl", row->id, row->set_key, lookup->catalog_id);
}

static int collect_records(struct lookup *lookup, const struct pmu_row *row, struct map *seen,
                           struct event_records *all, struct error *err)
{
    struct scan scan = scan_categories(lookup, row, err);

    while (scan_next(&scan)) {
        int64_t id = scan_id(&scan);

        if (map_get(seen, &id, sizeof id))
            continue;

        struct event_records *records = read_category(lookup, id, scan_id(&scan), err);

        if (!records)
            return -1;
        *map_slot(seen, &id, sizeof id) = records;
        for (size_t i = 0; i < records->count; i++)
            ARENA_APPEND(&lookup->arena, all, records->items[i]);
    }
    return scan.status;
}

static int compare_keys(const struct event_record *a, const struct event_record *b)
{
    int order = b->has_code - a->has_code;

    if (order != 0 || !a->has_code)
        return order;
    order = compare_numbers(a->first_code, b->first_code);
    return order ? order : compare_numbers(a->config1, b->config1);
}

static int compare_records(const void *left, const void *right)
{
    const struct event_record *a = *(const struct event_record *const *)left;
    const struct event_record *b = *(const struct event_record *const *)right;
    int order = compare_keys(a, b);

    order = order ? order : compare_numbers((uint64_t)b->recency, (uint64_t)a->recency);
    return order ? order : compare_numbers((uint64_t)a->id, (uint64_t)b->id);
}

/* Keeps the newest record first. False if the event has one of that catalogue already. */
static bool join(struct lookup *lookup, struct merged_event *event,
                 const struct event_record *record)
{
    size_t at = event->records.count;

    for (size_t i = 0; i < event->records.count; i++)
        if (event->records.items[i]->recency == record->recency)
            return false;
    ARENA_APPEND(&lookup->arena, &event->records, record);
    for (; at > 0 && event->records.items[at - 1]->recency < record->recency; at--)
        event->records.items[at] = event->records.items[at - 1];
    event->records.items[at] = record;
    return true;
}

static struct merged_event *start_event(struct lookup *lookup, struct merged_events *events,
                                        const struct event_record *record)
{
    struct merged_event *event = LOOKUP_NEW(lookup, struct merged_event);

    join(lookup, event, record);
    return ARENA_APPEND(&lookup->arena, events, event);
}

enum record_likeness {
    SAME_MNEMONIC,
    SAME_SORT,
    SAME_CODE,
    LIKENESS_COUNT
};

static bool is_like(const struct merged_event *event, const struct event_record *record,
                    enum record_likeness likeness)
{
    for (size_t i = 0; likeness == SAME_MNEMONIC && i < event->records.count; i++)
        if (record->mnemonic &&
            text_equal_nocase(event->records.items[i]->mnemonic, record->mnemonic))
            return true;
    return likeness == SAME_CODE ||
           (likeness == SAME_SORT && !event->records.items[0]->counter == !record->counter);
}

/* Merges one catalogue's records of one code into the events from `first` on. Clears records. */
static void merge_same_code(struct lookup *lookup, struct merged_events *events, size_t first,
                            const struct event_record **records, size_t count)
{
    size_t end = events->count - first > MAX_PARTNERS ? first + MAX_PARTNERS : events->count;

    for (enum record_likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        for (size_t i = 0; i < count; i++)
            for (size_t at = first; records[i] && at < end; at++)
                if (is_like(events->items[at], records[i], likeness) &&
                    join(lookup, events->items[at], records[i]))
                    records[i] = NULL;
    for (size_t i = 0; i < count; i++)
        if (records[i])
            start_event(lookup, events, records[i]);
}

/* Merges the sorted records that have a code, and gives their number. */
static size_t merge_coded(struct lookup *lookup, struct merged_events *events,
                          struct event_records *all)
{
    const struct event_record *previous = NULL;
    size_t first = 0;
    size_t at = 0;

    while (at < all->count && all->items[at]->has_code) {
        const struct event_record *record = all->items[at];
        size_t end = at + 1;

        while (end < all->count && all->items[end]->recency == record->recency &&
               compare_keys(all->items[end], record) == 0)
            end++;
        if (previous && compare_keys(previous, record) != 0)
            first = events->count;
        merge_same_code(lookup, events, first, all->items + at, end - at);
        previous = record;
        at = end;
    }
    return at;
}

/* Where the event of that name is, in any letter case. */
static void **name_slot(struct lookup *lookup, struct map *names, const char *name)
{
    return map_slot(names, text_lower(arena_strdup(&lookup->arena, name)), strlen(name));
}

/* A PMU has one cycle counter, however its prefix is spelt. */
static const char *counter_identity(struct lookup *lookup, const char *counter)
{
    if (counter_name_parse(&lookup->arena, counter).is_cycles)
        return "_ccnt";
    return counter_key(&lookup->arena, counter);
}

static void index_names(struct lookup *lookup, struct map *names, struct merged_event *event,
                        const struct event_record *record)
{
    const char *keys[] = {counter_identity(lookup, record->counter), record->mnemonic};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        void **slot = keys[i] ? name_slot(lookup, names, keys[i]) : NULL;

        if (slot && !*slot)
            *slot = event;
    }
}

static void merge_uncoded(struct lookup *lookup, struct merged_events *events,
                          const struct event_record *const *records, size_t count)
{
    struct map names = {0};

    for (size_t i = 0; i < events->count; i++)
        for (size_t j = 0; j < events->items[i]->records.count; j++)
            index_names(lookup, &names, events->items[i], events->items[i]->records.items[j]);
    for (size_t i = 0; i < count; i++) {
        const char *counter = counter_identity(lookup, records[i]->counter);
        const char *name = counter ? counter : records[i]->mnemonic;
        struct merged_event *found = name ? *name_slot(lookup, &names, name) : NULL;

        if (!found || !join(lookup, found, records[i]))
            index_names(lookup, &names, start_event(lookup, events, records[i]), records[i]);
    }
    map_free(&names);
}

/* Where cores share a set, gator gives each its cycle counter under the core's own id. */
static const char *own_counter(struct lookup *lookup, const struct lookup_pmu *pmu,
                               const char *counter)
{
    struct counter_name name = counter_name_parse(&lookup->arena, counter);
    const char *prefix = pmu->prefix;

    if (pmu->kind != PMU_CORE || !name.is_cycles || !prefix ||
        text_equal(counter_key(&lookup->arena, name.prefix), counter_key(&lookup->arena, prefix)))
        return counter;
    return arena_printf(&lookup->arena, "%s_ccnt", prefix);
}

/* The newest record speaks for the event; older ones supply the names and code that it lacks. */
static void borrow(struct lookup *lookup, const struct lookup_pmu *pmu, struct merged_event *event)
{
    const struct event_record *newest = event->records.items[0];

    event->id = newest->id;
    for (size_t i = 0; i < event->records.count; i++) {
        const struct event_record *record = event->records.items[i];

        if (!event->has_code) {
            event->has_code = record->has_code;
            event->code = record->code;
            event->config1 = record->config1;
        }
        if (!event->counter)
            event->counter = own_counter(lookup, pmu, record->counter);
        if (!event->mnemonic)
            event->mnemonic = record->mnemonic;
    }
    event->has_other_names =
        event->counter != newest->counter || event->mnemonic != newest->mnemonic;
    event->may_borrow_words =
        event->records.count > 1 && !(newest->title && newest->name && newest->is_described);
}

const struct merged_events *merged_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                                          struct error *err)
{
    struct event_records all = {0};
    struct map seen = {0};
    int status = 0;

    if (pmu->links->merged)
        return pmu->links->merged;
    for (size_t i = 0; status == 0 && i < pmu->links->rows.count; i++)
        status = collect_records(lookup, pmu->links->rows.items[i], &seen, &all, err);
    map_free(&seen);
    if (status < 0)
        return NULL;
    if (all.count > 0)
        qsort((void *)all.items, all.count, sizeof(void *), compare_records);

    struct merged_events *events = LOOKUP_NEW(lookup, struct merged_events);
    size_t coded = merge_coded(lookup, events, &all);

    if (coded < all.count)
        merge_uncoded(lookup, events, all.items + coded, all.count - coded);
    for (size_t i = 0; i < events->count; i++)
        borrow(lookup, pmu, events->items[i]);
    pmu->links->merged = events;
    return events;
}

const char *merged_sources(struct lookup *lookup, const struct lookup_pmus *pmus, struct error *err)
{
    struct buffer text = {0};
    int status = 0;

    for (size_t i = 0; i < pmus->count; i++) {
        const struct lookup_pmu *pmu = pmus->items[i];
        const char *name = pmu->device ? pmu->device : pmu->prefix;

        buffer_printf(&text, "%s;", name ? name : "");
        for (size_t j = 0; status == 0 && j < pmu->links->rows.count; j++) {
            struct scan scan = scan_categories(lookup, pmu->links->rows.items[j], err);

            /* An id may be used again, but never with the same recency. */
            while (scan_next(&scan))
                buffer_printf(&text, "%s@%s;", column_text(scan.statement, 0),
                              column_text(scan.statement, 1));
            status = scan.status;
        }
    }

    const char *sources = status < 0 ? NULL : arena_strdup(&lookup->arena, buffer_text(&text));

    buffer_free(&text);
    return sources;
}

int pmu_may_borrow(struct lookup *lookup, const struct lookup_pmu *pmu, struct error *err)
{
    if (lookup->visible.count == 0)
        return 1;

    const struct merged_events *events = merged_events(lookup, pmu, err);

    return events ? events->count > 0 : -1;
}
