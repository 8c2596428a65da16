/*
 * Shows a file of an older format as today's, without writing to it. A name in `temp` hides the
 * same name in `main`, so whatever differs from a new database is made there.
 */
#include <string.h>

#include "common/text/text.h"
#include "schema/internal.h"

struct overlay {
    struct store *store, *model;
    struct arena arena;
    struct error *err;
};

/* Runs the text. Frees it, too. */
static int run_text(struct overlay *overlay, sqlite3_str *sql)
{
    char *text = sqlite3_str_finish(sql);
    int rc = text ? store_exec(overlay->store, text, overlay->err)
                  : error_set(overlay->err, ERROR_FAILED, "out of memory");

    sqlite3_free(text);
    return rc;
}

/* SQLite stores each definition as "CREATE [VIRTUAL|UNIQUE] TYPE name ...". */
static int create_in_temp(struct overlay *overlay, const char *type, const char *definition)
{
    const char *name = strcasestr(definition, type) + strlen(type) + 1;
    sqlite3_str *sql = sqlite3_str_new(NULL);

    sqlite3_str_appendf(sql, "%.*stemp.%s", (int)(name - definition), definition, name);
    return run_text(overlay, sql);
}

/* A new table starts with the rows that its migration gives it. */
static int copy_rows(struct overlay *overlay, const char *table)
{
    const char *select = arena_printf(&overlay->arena, "SELECT * FROM \"%s\"", table);
    struct scan row = SCAN(overlay->model, NULL, overlay->err, select, "");

    while (scan_next(&row)) {
        int count = sqlite3_column_count(row.statement);
        struct buffer sql = {0};

        buffer_printf(&sql, "INSERT INTO temp.\"%s\" VALUES (?", table);
        for (int i = 1; i < count; i++)
            buffer_add_text(&sql, ", ?");
        buffer_add_char(&sql, ')');

        sqlite3_stmt *insert = store_statement(overlay->store, sql.data, overlay->err);

        buffer_free(&sql);
        for (int i = 0; insert && i < count; i++)
            sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row.statement, i));
        if (store_step(overlay->store, insert, overlay->err) < 0)
            return -1;
    }
    return row.status;
}

/* A view in the table's place gives each added column its default. */
static int add_columns(struct overlay *overlay, const char *table)
{
    struct scan column =
        SCAN(overlay->model, &overlay->arena, overlay->err,
             "SELECT name, ifnull(dflt_value, 'NULL') FROM pragma_table_info(?)", "s", table);
    sqlite3_str *sql = sqlite3_str_new(NULL);

    sqlite3_str_appendf(sql, "CREATE TEMP VIEW \"%w\" AS SELECT *", table);
    while (scan_next(&column)) {
        const char *name = scan_text(&column), *fallback = scan_text(&column);

        if (sqlite3_table_column_metadata(overlay->store->db, "main", table, name, NULL, NULL, NULL,
                                          NULL, NULL) != SQLITE_OK)
            sqlite3_str_appendf(sql, ", %s AS \"%w\"", fallback, name);
    }
    sqlite3_str_appendf(sql, " FROM main.\"%w\"", table);
    return run_text(overlay, sql) < 0 ? -1 : column.status;
}

static int overlay_object(struct overlay *overlay, struct scan *object)
{
    const char *type = scan_text(object), *name = scan_text(object), *table = scan_text(object);
    const char *definition = scan_text(object);
    int64_t is_same = 0;

    /* Every view, since one in `main` would not see what is made here. */
    if (text_equal(type, "view"))
        return create_in_temp(overlay, type, definition);

    int has_table =
        store_get_int(overlay->store, overlay->err, &is_same,
                      "SELECT sql = ? FROM main.sqlite_schema WHERE type = 'table' AND name = ?",
                      "ss", definition, table);
    bool is_table = text_equal(type, "table");

    if (has_table < 0)
        return -1;
    if (has_table)
        return is_table && !is_same ? add_columns(overlay, name) : 0;
    if (create_in_temp(overlay, type, definition) < 0)
        return -1;
    return is_table ? copy_rows(overlay, name) : 0;
}

int overlay_install(struct store *store, int version, struct store *model, struct error *err)
{
    struct overlay overlay = {.store = store, .model = model, .err = err};

    /* Now, since changing temp_store drops all that is in `temp`, and the SQL sandbox sets it. */
    if (store_exec(store, "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = OFF", err) < 0)
        return -1;

    /* A virtual table makes its own shadow tables, and a reader fires no trigger. */
    struct scan object =
        SCAN(model, &overlay.arena, err,
             "SELECT type, name, tbl_name, sql FROM sqlite_schema"
             " WHERE type <> 'trigger' AND name NOT GLOB 'sqlite_*' AND tbl_name NOT IN"
             " (SELECT name FROM pragma_table_list WHERE type = 'shadow') ORDER BY rowid",
             "");
    int rc = 0;

    while (rc == 0 && scan_next(&object))
        rc = overlay_object(&overlay, &object);
    arena_free(&overlay.arena);
    store->overlaid_version = version;
    return rc < 0 ? -1 : object.status;
}

int overlay_remove_if_migrated(struct store *store, struct error *err)
{
    int64_t version = 0;
    struct buffer drops = {0};

    if (!store->overlaid_version)
        return 0;
    if (store_get_int(store, err, &version, "PRAGMA main.user_version", "") < 0)
        return -1;
    if (version == store->overlaid_version)
        return 0;

    struct scan drop = SCAN(store, NULL, err,
                            "SELECT printf('DROP %s IF EXISTS temp.\"%w\";', type, name)"
                            " FROM temp.sqlite_schema WHERE type IN ('table', 'view')"
                            " AND name NOT GLOB 'sqlite_*' ORDER BY rootpage",
                            "");

    while (scan_next(&drop))
        buffer_add_text(&drops, column_text(drop.statement, 0));
    statements_reset(store);

    int rc = drop.status < 0 ? -1 : store_exec(store, buffer_text(&drops), err);

    buffer_free(&drops);
    if (rc == 0)
        store->overlaid_version = 0;
    return rc;
}

bool store_is_outdated(const struct store *store)
{
    return store->overlaid_version != 0;
}
