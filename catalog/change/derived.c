/* The tables that hold the links between catalogues, and their merged answer. */
#include <string.h>

#include "catalog/change/internal.h"
#include "catalog/lookup/lookup.h"

void derived_clear(struct sql_writer *writer)
{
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

/* Gives the number of events that it wrote. */
static int64_t write_core(struct sql_batch *batch, struct lookup *lookup,
                          const struct lookup_pmu *core, const char *cpuid)
{
    struct sql_writer *writer = batch->writer;
    const struct merged_events *events = merged_events(lookup, core, writer->err);

    if (!events) {
        writer->failed = true;
        return 0;
    }

    int64_t id = sql_write(writer, "INSERT INTO merged_core VALUES (NULL,?,?,?)", "ssl", cpuid,
                           core->core, core->row);

    for (size_t i = 0; i < events->count; i++) {
        const struct merged_event *event = events->items[i];

        sql_batch_add(batch, id, (int64_t)i, event->id, event->has_code, event->code,
                      event->counter, event->mnemonic);
    }
    return (int64_t)events->count;
}

static void write_listed_cores(struct sql_batch *batch, struct lookup *lookup)
{
    const struct lookup_pmus *cores = lookup_cores(lookup);
    int64_t rows = 0;

    for (size_t i = 0; i < cores->count && !batch->writer->failed; i++) {
        rows += write_core(batch, lookup, cores->items[i], cores->items[i]->cpuid);
        check_rows(batch->writer, rows);
    }
}

static void write_recorded_cores(struct sql_batch *batch, struct lookup *lookup)
{
    struct sql_writer *writer = batch->writer;
    ARENA_LIST(const char) cpuids = {0};
    struct scan scan = LOOKUP_SCAN(lookup, writer->err,
                                   "SELECT cpuid FROM recorded_cpuid"
                                   " EXCEPT SELECT cpuid FROM merged_core",
                                   "");

    while (scan_next(&scan))
        ARENA_APPEND(lookup_arena(lookup), &cpuids, scan_text(&scan));
    writer->failed |= scan.status < 0;
    for (size_t i = 0; i < cpuids.count && !writer->failed; i++) {
        struct error unknown;
        const struct lookup_pmu *core = lookup_core(lookup, cpuids.items[i], &unknown);

        if (core)
            write_core(batch, lookup, core, cpuids.items[i]);
    }
}

/* Writes the recorded cores that have no rows yet, and first the catalogues' own if asked. */
static void write_cores(struct sql_writer *writer, bool with_listed)
{
    struct lookup *lookup = writer->failed ? NULL : lookup_open(writer->store, NULL, writer->err);
    struct sql_batch batch = sql_batch_start(writer, "merged_event", "lllctt");

    writer->failed = !lookup;
    if (lookup && with_listed)
        write_listed_cores(&batch, lookup);
    if (!writer->failed)
        write_recorded_cores(&batch, lookup);
    sql_batch_finish(&batch);
    lookup_close(lookup);
}

void derived_fill(struct sql_writer *writer)
{
    link_categories(writer);
    write_cores(writer, true);
}

int catalog_note_cpuid(struct store *store, const char *cpuid, struct error *err)
{
    struct sql_writer writer = {.store = store, .err = err};

    if (!cpuid || !strchr(cpuid, '-'))
        return 0;
    sql_write(&writer,
              "INSERT OR IGNORE INTO recorded_cpuid"
              " SELECT ? WHERE (SELECT count(*) FROM recorded_cpuid) < ?",
              "si", cpuid, CATALOG_MAX_RECORDED_CPUIDS);
    if (!writer.failed && sqlite3_changes(store_db(store)) > 0)
        write_cores(&writer, false);
    arena_free(&writer.arena);
    return writer.failed ? -1 : 0;
}
