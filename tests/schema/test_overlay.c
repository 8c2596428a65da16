/* The overlay is held to every kind of change that a migration may make, made up for the test. */
#include "tests/unit.h"

#include "schema/internal.h"

static const char migration[] =
    "CREATE TABLE note (id INTEGER PRIMARY KEY AUTOINCREMENT, capture INT REFERENCES span,"
    " text TEXT UNIQUE) STRICT;"
    "CREATE UNIQUE INDEX note_by_capture ON note (capture);"
    "CREATE TRIGGER note_delete AFTER DELETE ON note BEGIN SELECT 1; END;"
    "INSERT INTO note VALUES (7, NULL, 'seed');"
    "CREATE VIRTUAL TABLE note_search USING fts5 (text);"
    "CREATE INDEX capture_by_host ON stored_capture (host);"
    "ALTER TABLE stored_capture ADD COLUMN colour TEXT NOT NULL DEFAULT 'red';"
    "ALTER TABLE stored_capture ADD COLUMN weight INTEGER;"
    "DROP VIEW captures;"
    "CREATE VIEW captures AS SELECT id, name, colour, weight FROM stored_capture WHERE id > 1;"
    "CREATE VIEW notes AS SELECT text FROM note INDEXED BY note_by_capture";

static const char rows[] = "INSERT INTO stored_capture (name, state, started_ns)"
                           " VALUES ('a', 'complete', 0), ('b', 'complete', 0);"
                           "INSERT INTO stored_mark VALUES (1, 1, 0, 'x'), (2, 2, 0, 'y')";

static struct error err;

static int64_t ask(struct store *store, const char *sql)
{
    int64_t value = -1;

    if (store_begin_read(store, &err) < 0 || store_get_int(store, &err, &value, sql, "") < 0)
        fail_msg("%s: %s", sql, err.message);
    store_end_read(store);
    return value;
}

static void run(struct store *store, const char *script)
{
    if (store_exec(store, script, &err) < 0)
        fail_msg("%s", err.message);
}

static struct store *overlaid(void)
{
    struct store *store = store_open_memory(&err), *model = store_open_memory(&err);

    run(store, rows);
    run(model, migration);
    if (overlay_install(store, store_format_version(), model, &err) < 0)
        fail_msg("%s", err.message);
    store_close(model);
    return store;
}

TEST(new_tables_columns_and_views_are_there_and_the_file_is_as_it_was)
{
    struct store *store = overlaid();

    assert_true(store_is_outdated(store));
    assert_int_equal(ask(store, "SELECT id FROM note WHERE text = 'seed'"), 7);
    assert_int_equal(ask(store, "SELECT count(*) FROM notes"), 1);
    assert_int_equal(ask(store, "SELECT count(*) FROM note_search('word')"), 0);
    assert_int_equal(ask(store, "SELECT sum(id) FROM captures WHERE colour = 'red'"), 2);
    assert_int_equal(ask(store, "SELECT count(weight) FROM captures"), 0);
    /* An old view follows the one that was replaced. */
    assert_int_equal(ask(store, "SELECT count(*) FROM marks"), 1);
    assert_int_equal(ask(store, "SELECT count(*) FROM main.sqlite_schema WHERE name = 'note'"), 0);
    store_close(store);
}

TEST(it_goes_once_the_file_is_migrated)
{
    struct store *store = overlaid();

    assert_int_equal(ask(store, "SELECT max(id) FROM note"), 7);
    run(store, "CREATE TABLE main.note (id); INSERT INTO main.note VALUES (8);"
               "PRAGMA user_version = 99");
    assert_int_equal(ask(store, "SELECT max(id) FROM note"), 8);
    assert_int_equal(ask(store, "SELECT count(*) FROM marks"), 2);
    assert_false(store_is_outdated(store));
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_tables_columns_and_views_are_there_and_the_file_is_as_it_was),
        cmocka_unit_test(it_goes_once_the_file_is_migrated)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
