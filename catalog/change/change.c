/* Adding, replacing and removing catalogues, each in one transaction. */
#include <ctype.h>
#include <string.h>

#include "catalog/change/internal.h"
#include "catalog/storage/storage.h"
#include "common/text/text.h"
#include "schema/schema.h"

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

/* Puts catalog, or nothing if it is NULL, in the place of name. */
static int replace(struct store *store, const char *name, const struct catalog *catalog,
                   struct error *err)
{
    struct sql_writer writer = {.store = store, .err = err};
    struct map lists = {0};
    int64_t old = 0;

    writer.failed =
        store_get_int(store, err, &old, "SELECT id FROM catalog WHERE name = ?", "s", name) < 0;
    /* Editions of the built-in catalogue share a recency, so sources cannot tell them apart. */
    derived_clear(&writer, text_equal(name, CATALOG_BUILTIN) ? NULL : &lists);
    if (old != 0)
        catalog_delete(&writer, old);
    if (catalog)
        catalog_insert(&writer, catalog);
    derived_fill(&writer, &lists);
    map_free(&lists);
    sql_write(&writer, "UPDATE catalog_state SET generation = generation + 1", "");
    arena_free(&writer.arena);
    return writer.failed ? -1 : 0;
}

int catalog_save(struct store *store, const struct catalog *catalog, struct error *err)
{
    if (catalog_check_name(catalog->name, err) < 0 || check_size(catalog, err) < 0)
        return -1;
    /* With SQLite's defaults, a large catalogue's pages would be written ten times over. */
    if (store_exec(store, "PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY", err) < 0)
        return -1;

    int rc = STORE_TRANSACT(store, err, replace(store, catalog->name, catalog, err));
    struct error ignored;

    store_exec(store, "PRAGMA cache_size = -2000; PRAGMA temp_store = DEFAULT", &ignored);
    return rc;
}

int catalog_remove(struct store *store, const char *name, struct error *err)
{
    if (text_equal(name, CATALOG_BUILTIN))
        return error_set(err, ERROR_INPUT, "the built-in catalogue cannot be removed");
    return STORE_TRANSACT(
        store, err, catalog_find(store, name, err) < 0 ? -1 : replace(store, name, NULL, err));
}
