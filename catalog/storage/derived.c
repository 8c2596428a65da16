/* The tables that hold the links between catalogues, and their merged answer. */
#include "catalog/lookup/internal.h"
#include "catalog/storage/writer.h"

void derived_clear(struct writer *writer)
{
    writer_run(writer, "DELETE FROM merged_event", "");
    writer_run(writer, "DELETE FROM merged_core", "");
    writer_run(writer, "DELETE FROM pmu_category", "");
}

static void check_rows(struct writer *writer, int64_t rows)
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
static void link_categories(struct writer *writer)
{
    writer_run(writer,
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

static void write_core(struct batch *batch, const struct lookup_pmu *core,
                       const struct merged_events *events)
{
    int64_t id = writer_run(batch->writer, "INSERT INTO merged_core VALUES (NULL,?,?,?)", "ssl",
                            core->cpuid, core->core, core->links->identity->id);

    for (size_t i = 0; i < events->count; i++) {
        const struct merged_event *event = events->items[i];

        batch_add(batch, id, (int64_t)i, event->records.items[0]->id, event->has_code, event->code,
                  event->counter, event->mnemonic);
    }
}

void derived_fill(struct writer *writer)
{
    link_categories(writer);

    struct lookup *lookup = writer->failed ? NULL : lookup_open(writer->store, NULL, writer->err);
    const struct lookup_pmus *cores = lookup ? lookup_cores(lookup) : NULL;
    struct batch batch = batch_start(writer, "merged_event", "lllcss");
    int64_t rows = 0;

    writer->failed = !cores;
    for (size_t i = 0; cores && i < cores->count && !writer->failed; i++) {
        const struct merged_events *events = merged_events(lookup, cores->items[i], writer->err);

        writer->failed = !events;
        if (events) {
            rows += (int64_t)events->count;
            check_rows(writer, rows);
            write_core(&batch, cores->items[i], events);
        }
    }
    batch_finish(&batch);
    lookup_close(lookup);
}
