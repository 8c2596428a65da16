/* The list of stored catalogues, and the search index that follows it. */
#include "catalog/storage/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define SEARCHED "mnemonic, counter, title, name, description"

/*
 * Checking each event's keys is slow, and needless where a catalogue's rows come or go together.
 * Unlike the pragma, this works inside a transaction.
 */
static void enforce_keys(struct sql_writer *writer, bool enforce)
{
    sqlite3_db_config(store_db(writer->store), SQLITE_DBCONFIG_ENABLE_FKEY, enforce, (int *)NULL);
}

/*
 * The search index holds no texts, so it forgets one by reading it again. Where that is more work
 * than reading those that stay, it starts afresh.
 */
void catalog_delete(struct sql_writer *writer, int64_t id)
{
    bool is_most =
        sql_writer_get(writer, "SELECT 2 * sum(catalog = ?) > count(*) FROM event_text", id);

    if (!is_most)
        sql_write(writer,
                  "INSERT INTO event_search (event_search, rowid, " SEARCHED ")"
                  " SELECT 'delete', id, " SEARCHED " FROM event_text WHERE catalog = ?",
                  "l", id);
    /* The cascade would delete these too, but row by row. */
    enforce_keys(writer, false);
    sql_write(writer,
              "DELETE FROM event WHERE category IN (SELECT id FROM category WHERE catalog = ?)",
              "l", id);
    sql_write(writer, "DELETE FROM event_text WHERE catalog = ?", "l", id);
    enforce_keys(writer, true);
    sql_write(writer, "DELETE FROM catalog WHERE id = ?", "l", id);
    if (is_most)
        sql_write(writer, "INSERT INTO event_search (event_search) VALUES ('rebuild')", "");
}

void catalog_insert(struct sql_writer *writer, const struct catalog *catalog)
{
    char now[TIMESTAMP_TEXT_MAX];

    timestamp_format(now, clock_unix_ns() / NS_PER_MS * NS_PER_MS);

    int64_t id = sql_write(writer,
                           "INSERT INTO catalog SELECT NULL, ?, ? * (generation + 1), ?, ?, ?, ?"
                           " FROM catalog_state",
                           "sissss", catalog->name, !text_equal(catalog->name, CATALOG_BUILTIN),
                           catalog->format, catalog->source, catalog->version, now);

    enforce_keys(writer, false);
    records_insert(writer, catalog, id);
    enforce_keys(writer, true);
    sql_write(writer,
              "INSERT INTO event_search (rowid, " SEARCHED ")"
              " SELECT id, " SEARCHED " FROM event_text WHERE catalog = ?",
              "l", id);
}

int64_t catalog_find(struct store *store, const char *name, struct error *err)
{
    int64_t id;
    int found = store_get_int(store, err, &id, "SELECT id FROM catalog WHERE name = ?", "s", name);

    if (found != 0)
        return found < 0 ? -1 : id;

    sqlite3_stmt *names = store_statement(store, "SELECT name FROM catalog", err);
    struct near near = {.wanted = name};
    int status;

    while ((status = store_step(store, names, err)) > 0)
        near_offer(&near, column_text(names, 0), NULL);
    if (status == 0) {
        error_format(err, ERROR_NOT_FOUND, "there is no catalogue named '%s'", name);
        near_report(&near, err);
    }
    return -1;
}

int64_t catalog_generation(struct store *store, struct error *err)
{
    int64_t generation = 0;

    if (store_get_int(store, err, &generation, "SELECT generation FROM catalog_state", "") < 0)
        return -1;
    return generation;
}
