/* The tables that hold the links between catalogues, and their merged answer. */
#include <inttypes.h>
#include <string.h>

#include "catalog/change/internal.h"
#include "catalog/lookup/lookup.h"

/* The rows of `merged_event` that cores with the same sources share. */
struct merged_list {
    int64_t id, size; /* both 0 if it is empty */
};

/* Notes the stored lists, by their sources. */
static void read_lists(struct sql_writer *writer, struct map *lists)
{
    struct scan scan = SCAN(writer->store, &writer->arena, writer->err,
                            "SELECT sources, list, (SELECT max(position) + 1 FROM merged_event m"
                            " WHERE m.core = k.list) FROM merged_core k WHERE sources IS NOT NULL",
                            "");

    while (scan_next(&scan)) {
        struct merged_list *list = arena_alloc(&writer->arena, sizeof(*list));
        const char *sources = scan_text(&scan);

        list->id = scan_id(&scan);
        list->size = scan_id(&scan);
        *map_slot(lists, sources, strlen(sources)) = list;
    }
    writer->failed |= scan.status < 0;
}

void derived_clear(struct sql_writer *writer, struct map *kept)
{
    if (kept)
        read_lists(writer, kept);
    else
        sql_write(writer, "DELETE FROM merged_event", "");
    sql_write(writer, "DELETE FROM merged_core", "");
    sql_write(writer, "DELETE FROM pmu_category", "");
}

static void check_rows(struct sql_writer *writer, int64_t rows)
{
    if (writer->failed || rows <= CATALOG_MAX_LINKS)
        return;
    error_format(writer->err, ERROR_LIMIT,
                 "the catalogues together would give their PMUs more than %d events",
                 CATALOG_MAX_LINKS);
    writer->failed = true;
}

/*
 * A PMU has the categories of its stem. It also has another catalogue's that are named after the
 * PMU itself, so that a file can extend one of several cores that share a set.
 */
static void link_categories(struct sql_writer *writer)
{
    sql_write(writer,
              "INSERT OR IGNORE INTO pmu_category"
              " SELECT p.id, g.id FROM pmu p JOIN category g USING (set_key)"
              " UNION ALL SELECT p.id, s.category FROM counter_set s JOIN pmu p USING (set_key)"
              "  WHERE s.category IS NOT NULL"
              " UNION ALL SELECT p.id, g.id FROM pmu p JOIN category g ON g.set_key = p.name_key"
              "  WHERE NOT p.is_local AND p.name_key <> p.set_key AND g.catalog <> p.catalog"
              " LIMIT ?",
              "i", CATALOG_MAX_LINKS + 1);
    check_rows(writer, sqlite3_changes(store_db(writer->store)));
}

struct deriving {
    struct sql_writer *writer;
    struct lookup *lookup;
    struct sql_batch batch;
    struct map *lists; /* by their sources */
    int64_t last_list;
};

struct listed_event {
    struct merged_event *event;
    const char *kinds; /* the devices of a hybrid that count it */
};

struct listed_events {
    struct listed_event **items;
    size_t count;
};

/*
 * A mnemonic and code get one row, or a join would count their series twice. A kind of core that
 * needs another config1 is not among the row's kinds.
 */
static void list_event(struct arena *arena, struct listed_events *listed, struct map *shared,
                       struct merged_event *event, const char *kind)
{
    const char *key = kind && event->mnemonic
                          ? arena_printf(arena, "%s %" PRIx64, event->mnemonic, event->code)
                          : NULL;
    struct listed_event *item = key ? map_get(shared, key, strlen(key)) : NULL;

    if (item) {
        if (item->event->config1 == event->config1)
            item->kinds = arena_printf(arena, "%s %s", item->kinds, kind);
        return;
    }
    item = arena_alloc(arena, sizeof(*item));
    *item = (struct listed_event){event, kind};
    ARENA_APPEND(arena, listed, item);
    if (key)
        *map_slot(shared, key, strlen(key)) = item;
}

/* Texts are stored only where they may not be the event's own. */
static void write_event(struct deriving *deriving, int64_t list, int64_t position,
                        const struct listed_event *item)
{
    static const struct lookup_event no_words;
    struct merged_event *event = item->event;
    const struct lookup_event *words =
        event->may_borrow_words ? merged_event_read(deriving->lookup, event, deriving->writer->err)
                                : &no_words;

    if (!words) {
        deriving->writer->failed = true;
        return;
    }
    sql_batch_add(&deriving->batch, list, position, event->id, event->has_code, event->code,
                  event->has_other_names ? event->counter : NULL,
                  event->has_other_names ? event->mnemonic : NULL, item->kinds, words->title,
                  words->name, words->description);
}

/* pmus are a core, then its kinds. */
static struct merged_list *write_list(struct deriving *deriving, const struct lookup_pmus *pmus)
{
    struct sql_writer *writer = deriving->writer;
    struct merged_list *list = arena_alloc(&writer->arena, sizeof(*list));
    struct listed_events listed = {0};
    struct map shared = {0};

    for (size_t i = 0; i < pmus->count && !writer->failed; i++) {
        const struct merged_events *events =
            merged_events(deriving->lookup, pmus->items[i], writer->err);

        writer->failed = !events;
        for (size_t j = 0; events && j < events->count; j++)
            list_event(&writer->arena, &listed, &shared, events->items[j], pmus->items[i]->device);
    }
    map_free(&shared);
    *list = (struct merged_list){listed.count ? ++deriving->last_list : 0, (int64_t)listed.count};
    for (size_t i = 0; i < listed.count && !writer->failed; i++)
        write_event(deriving, list->id, (int64_t)i, listed.items[i]);
    return list;
}

/* Merges the core's events unless a list has the same sources, and gives their number. */
static int64_t write_core(struct deriving *deriving, const struct lookup_pmu *core,
                          const char *cpuid)
{
    struct sql_writer *writer = deriving->writer;
    const struct lookup_pmus *pmus = lookup_with_kinds(deriving->lookup, core);
    const char *sources = merged_sources(deriving->lookup, pmus, writer->err);

    if (!sources) {
        writer->failed = true;
        return 0;
    }

    void **slot = map_slot(deriving->lists, sources, strlen(sources));
    const struct merged_list *list = *slot = *slot ? *slot : write_list(deriving, pmus);

    sql_write(writer, "INSERT INTO merged_core VALUES (NULL,?,?,?,?,?)", "ssllt", cpuid, core->core,
              core->row, list->id, sources);
    return list->size;
}

static void write_listed_cores(struct deriving *deriving)
{
    const struct lookup_pmus *cores = lookup_cores(deriving->lookup);
    int64_t rows = 0;

    for (size_t i = 0; i < cores->count && !deriving->writer->failed; i++) {
        rows += write_core(deriving, cores->items[i], cores->items[i]->cpuid);
        check_rows(deriving->writer, rows);
    }
}

static void write_recorded_cores(struct deriving *deriving)
{
    struct sql_writer *writer = deriving->writer;
    ARENA_LIST(const char) cpuids = {0};
    struct scan scan =
        SCAN(writer->store, &writer->arena, writer->err,
             "SELECT cpuid FROM recorded_cpuid EXCEPT SELECT cpuid FROM merged_core", "");

    while (scan_next(&scan))
        ARENA_APPEND(&writer->arena, &cpuids, scan_text(&scan));
    writer->failed |= scan.status < 0;
    for (size_t i = 0; i < cpuids.count && !writer->failed; i++) {
        struct error unknown;
        const struct lookup_pmu *core = lookup_core(deriving->lookup, cpuids.items[i], &unknown);

        if (core)
            write_core(deriving, core, cpuids.items[i]);
    }
}

/* Writes the recorded cores that have no rows yet, and first the catalogues' own if asked. */
static void write_cores(struct sql_writer *writer, struct map *lists, bool with_listed)
{
    struct deriving deriving = {
        .writer = writer,
        .lookup = writer->failed ? NULL : lookup_open(writer->store, NULL, writer->err),
        .batch = sql_batch_start(writer, "merged_event", "lllctttttt"),
        .lists = lists};

    writer->failed = !deriving.lookup;
    deriving.last_list = sql_writer_get(writer, "SELECT max(core) FROM merged_event", 0);
    if (deriving.lookup && with_listed)
        write_listed_cores(&deriving);
    if (!writer->failed)
        write_recorded_cores(&deriving);
    sql_batch_finish(&deriving.batch);
    lookup_close(deriving.lookup);
}

void derived_fill(struct sql_writer *writer, struct map *kept)
{
    link_categories(writer);
    write_cores(writer, kept, true);
    /* Drops the lists that no core has any more. They are found with one seek each. */
    sql_write(writer,
              "DELETE FROM merged_event WHERE core IN (WITH RECURSIVE stored(list) AS"
              " (SELECT min(core) FROM merged_event UNION ALL SELECT (SELECT min(core)"
              "  FROM merged_event WHERE core > list) FROM stored WHERE list IS NOT NULL)"
              " SELECT list FROM stored EXCEPT SELECT list FROM merged_core)",
              "");
}

int catalog_note_cpuid(struct store *store, const char *cpuid, struct error *err)
{
    struct sql_writer writer = {.store = store, .err = err};
    struct map lists = {0};

    if (!cpuid || cpuid_kind(cpuid) <= CPUID_MIDR)
        return 0;
    sql_write(&writer,
              "INSERT OR IGNORE INTO recorded_cpuid"
              " SELECT ? WHERE (SELECT count(*) FROM recorded_cpuid) < ?",
              "si", cpuid, CATALOG_MAX_RECORDED_CPUIDS);
    if (!writer.failed && sqlite3_changes(store_db(store)) > 0) {
        read_lists(&writer, &lists);
        write_cores(&writer, &lists, false);
    }
    map_free(&lists);
    arena_free(&writer.arena);
    return writer.failed ? -1 : 0;
}
