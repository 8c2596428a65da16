/* A capture's tables are found in the schema, so a new one is tested without being named here. */
#include "tests/unit.h"

#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "schema/schema.h"

/* Those that refer to a capture at any depth, by a foreign key, a `capture` column or a trigger. */
static const char capture_tables[] =
    "WITH RECURSIVE held (name) AS (SELECT 'stored_capture' UNION"
    " SELECT t.name FROM held, sqlite_schema t WHERE t.type = 'table' AND ("
    "  EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name) WHERE \"table\" = held.name) OR"
    "  EXISTS (SELECT 1 FROM pragma_table_info(t.name) c WHERE c.name = 'capture') OR"
    "  EXISTS (SELECT 1 FROM sqlite_schema g WHERE g.type = 'trigger' AND g.tbl_name = held.name"
    "          AND instr(g.sql, 'DELETE FROM ' || t.name))))"
    " SELECT name FROM held";

static struct error err;

/* It must put a row in every one of those tables. */
static int64_t write_everything(struct store *store)
{
    struct capture_constant constant = {.name = "num_cpus", .value = 4};
    struct label label = {"key", "value"};
    struct capture_info info = {.name = "all",
                                .interval_ns = 10,
                                .constants = &constant,
                                .constant_count = 1,
                                .labels = {&label, 1},
                                .facts = {&label, 1}};
    struct capture_writer *writer = capture_writer_open(store, &info, WRITER_BULK, &err);
    struct series series = {.counter = "c"};
    struct sample sample = sample_integer(7);

    assert_non_null(writer);
    assert_int_equal(capture_writer_add_series(writer, &series, &err), 0);
    assert_int_equal(capture_writer_mark(writer, 10, "start", &err), 0);
    capture_writer_anchor(writer, (struct anchor){20, 1000});
    capture_writer_set_task_counters(
        writer, &(struct task_counters){&(struct task_counter){.counter = "c"}, 1});
    capture_writer_put_task(writer, &(struct task){.comm = "task", .retired_ns = -1});
    assert_int_equal(
        capture_writer_add_task_step(writer, &(struct task_step){10, 10, "[[0,7]]"}, &err), 0);
    assert_int_equal(
        capture_writer_add_sampled_event(writer, &(struct sampled_event){.name = "c"}, &err), 0);
    assert_int_equal(capture_writer_add_hit(writer, &(struct hit){.t_ns = 5, .weight = 7}, &err),
                     0);
    assert_int_equal(capture_writer_add_hit_loss(writer, &(struct hit_loss){.lost = 1}, &err), 0);
    for (int64_t tick = 1; tick <= 600; tick++)
        assert_int_equal(capture_writer_append(writer, tick * 10, 10, &sample, 1, &err), 0);
    assert_int_equal(capture_writer_finish(writer, CAPTURE_COMPLETE, NULL, &err), 0);

    int64_t id = capture_writer_id(writer);

    capture_writer_close(writer);
    return id;
}

static int64_t count_rows(struct store *store, const char *table)
{
    char *sql = xasprintf("SELECT count(*) FROM %s", table);
    int64_t count = -1;

    assert_int_equal(store_get_int(store, &err, &count, sql, ""), 1);
    free(sql);
    return count;
}

/* Each table of `store` has the rows of that many captures like the one in `model`. */
static void assert_holds(struct store *store, int64_t captures, struct store *model)
{
    sqlite3_stmt *tables = store_statement(model, capture_tables, &err);
    int seen = 0;

    for (; store_step(model, tables, &err) > 0; seen++) {
        const char *table = column_text(tables, 0);

        if (count_rows(model, table) == 0)
            fail_msg("write_everything puts no row in %s", table);
        if (count_rows(store, table) != captures * count_rows(model, table))
            fail_msg("%s was forgotten", table);
    }
    assert_true(seen >= 9); /* as many as format 1 has */
}

TEST(copy_and_remove_forget_no_table)
{
    struct store *from = store_open_memory(&err), *to = store_open_memory(&err);
    struct capture *capture = capture_load(from, write_everything(from), &err);
    struct copy_source source = {.store = from, .capture = capture};
    struct copier *copier = copier_new(to, NULL);
    int64_t copy = copier_add(copier, &source, "copy", &err);

    assert_int_equal(copier_publish(copier, &err), 0);
    copier_free(copier);
    assert_holds(to, 1, from);

    int64_t neighbour = write_everything(to);

    assert_int_equal(capture_remove(to, copy, &err), 0);
    assert_holds(to, 1, from);
    assert_int_equal(capture_remove(to, neighbour, &err), 0);
    assert_holds(to, 0, from);
    capture_free(capture);
    store_close(from);
    store_close(to);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(copy_and_remove_forget_no_table)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
