/* Adding, replacing and removing catalogues, each in one transaction. */
#include <ctype.h>
#include <string.h>

#include "catalog/storage/internal.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

#define FIND_SQL "SELECT id FROM catalog WHERE name = ?"
#define SEARCHED "mnemonic, counter, title, name, description"

int catalog_check_name(const char *name, struct error *err)
{
    size_t length = name ? strlen(name) : 0;

    if (length == 0 || !*text_skip_spaces(name) || length > CATALOG_MAX_NAME)
        return error_set(err, ERROR_USAGE, "a catalogue's name must have 1 to %d bytes",
                         CATALOG_MAX_NAME);
    for (size_t at = 0, step; at < length; at += step) {
        step = text_utf8_length(name + at, length - at);
        if (step == 0 || iscntrl((unsigned char)name[at]))
            return error_set(err, ERROR_USAGE,
                             "a catalogue's name must be UTF-8, with no control character");
    }
    return 0;
}

static int check_size(const struct catalog *catalog, struct error *err)
{
    if (catalog->pmus.count > CATALOG_MAX_PMUS || catalog->cpuid_count > CATALOG_MAX_PMUS)
        return error_set(err, ERROR_LIMIT, "a catalogue may have at most %d PMUs and %d cpuids",
                         CATALOG_MAX_PMUS, CATALOG_MAX_PMUS);
    if (catalog_count(catalog).configuration_entries > CONFIGURATION_MAX_ENTRIES)
        return error_set(err, ERROR_LIMIT, "a catalogue may have at most %d configuration entries",
                         CONFIGURATION_MAX_ENTRIES);
    return 0;
}

/*
 * The search index holds no texts, so it forgets one by reading it again. Where that is more work
 * than reading those that stay, it starts afresh.
 */
static void delete_catalog(struct sql_writer *writer, int64_t id)
{
    bool is_most =
        sql_writer_get(writer, "SELECT 2 * sum(catalog = ?) > count(*) FROM event_text", id);

    if (!is_most)
        sql_write(writer,
                  "INSERT INTO event_search (event_search, rowid, " SEARCHED ")"
                  " SELECT 'delete', id, " SEARCHED " FROM event_text WHERE catalog = ?",
                  "l", id);
    sql_write(writer, "DELETE FROM catalog WHERE id = ?", "l", id);
    if (is_most)
        sql_write(writer, "INSERT INTO event_search (event_search) VALUES ('rebuild')", "");
}

static void insert_catalog(struct sql_writer *writer, const struct catalog *catalog)
{
    char now[TIMESTAMP_TEXT_MAX];

    timestamp_format(now, clock_unix_ns() / NS_PER_MS * NS_PER_MS);

    int64_t id = sql_write(writer,
                           "INSERT INTO catalog SELECT NULL, ?, ? * (generation + 1), ?, ?, ?, ?"
                           " FROM catalog_state",
                           "sissss", catalog->name, !text_equal(catalog->name, CATALOG_BUILTIN),
                           catalog->format, catalog->source, catalog->version, now);

    records_write(writer, catalog, id);
    sql_write(writer,
              "INSERT INTO event_search (rowid, " SEARCHED ")"
              " SELECT id, " SEARCHED " FROM event_text WHERE catalog = ?",
              "l", id);
}

/* Puts catalog, or nothing if it is NULL, in the place of name. Ends the open transaction. */
static int replace(struct store *store, const char *name, const struct catalog *catalog,
                   struct error *err)
{
    struct sql_writer writer = {.store = store, .err = err};
    int64_t old = 0;

    writer.failed = store_get_int(store, err, &old, FIND_SQL, "s", name) < 0;
    derived_clear(&writer);
    if (old != 0)
        delete_catalog(&writer, old);
    if (catalog)
        insert_catalog(&writer, catalog);
    derived_fill(&writer);
    sql_write(&writer, "UPDATE catalog_state SET generation = generation + 1", "");
    arena_free(&writer.arena);
    return store_finish(store, writer.failed ? -1 : 0, err);
}

int catalog_save(struct store *store, const struct catalog *catalog, struct error *err)
{
    if (catalog_check_name(catalog->name, err) < 0 || check_size(catalog, err) < 0 ||
        store_begin(store, err) < 0)
        return -1;
    return replace(store, catalog->name, catalog, err);
}

int catalog_remove(struct store *store, const char *name, struct error *err)
{
    if (text_equal(name, CATALOG_BUILTIN))
        return error_set(err, ERROR_INPUT, "the built-in catalogue cannot be removed");
    if (store_begin(store, err) < 0)
        return -1;
    if (catalog_find(store, name, err) < 0) {
        store_rollback(store);
        return -1;
    }
    return replace(store, name, NULL, err);
}

int64_t catalog_find(struct store *store, const char *name, struct error *err)
{
    int64_t id;
    int found = store_get_int(store, err, &id, FIND_SQL, "s", name);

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

int catalog_is_current(struct store *store, const char *name, const char *version,
                       struct error *err)
{
    int64_t id;

    return store_get_int(store, err, &id, "SELECT id FROM catalog WHERE name = ? AND version IS ?",
                         "ss", name, version);
}

int64_t catalog_generation(struct store *store, struct error *err)
{
    int64_t generation = 0;

    if (store_get_int(store, err, &generation, "SELECT generation FROM catalog_state", "") < 0)
        return -1;
    return generation;
}
