/* Hits through retention, the end of a set of stacks, a dead writer, merging and damage. */
#include "tests/unit.h"

#include <string.h>

#include "capture/profile/profile.h"
#include "common/json/json.h"
#include "schema/schema.h"

#define TICK 1000000000L

static struct error err;

static int64_t value(struct store *store, const char *sql)
{
    int64_t found = 0;

    if (store_get_int(store, &err, &found, sql, "") < 0)
        fail_msg("%s", err.message);
    return found;
}

static int64_t answered(struct store *store, const char *key)
{
    json_t *body = answer_run(capture_answer_profile, store, &(struct params){0}, &err);

    assert_non_null(body);

    int64_t found = json_get_integer(body, key);

    json_decref(body);
    return found;
}

static struct capture_writer *start(struct store *store, int64_t keep_ns)
{
    struct capture_info info = {.name = "p", .interval_ns = TICK, .keep_ns = keep_ns};
    struct capture_writer *writer = capture_writer_open(store, &info, WRITER_LIVE, &err);

    assert_int_equal(
        capture_writer_add_sampled_event(writer, &(struct sampled_event){.name = "e"}, &err), 0);
    return writer;
}

/* Each tick has a task and a function of its own, two hits, of which one is cut, and a loss. */
static void write_ticks(struct capture_writer *writer, int64_t first, int64_t last)
{
    for (int64_t tick = first; tick <= last; tick++) {
        struct frame frames[] = {{.module = "/lib/m.so", .offset = (uint64_t)tick},
                                 {.function = "main"}};
        struct hit hit = {.t_ns = tick * TICK, .task = tick, .weight = tick, .frames = frames};

        capture_writer_put_task(writer, &(struct task){.number = tick,
                                                       .comm = "t",
                                                       .start_ns = hit.t_ns - TICK,
                                                       .retired_ns = hit.t_ns});
        for (hit.frame_count = 1; hit.frame_count <= 2; hit.frame_count++, hit.t_ns--) {
            hit.is_cut = hit.frame_count == 1;
            assert_int_equal(capture_writer_add_hit(writer, &hit, &err), 0);
        }
        assert_int_equal(
            capture_writer_add_hit_loss(writer, &(struct hit_loss){0, hit.t_ns, 3, 1}, &err), 0);
        assert_int_equal(capture_writer_append(writer, tick * TICK, TICK, NULL, 0, &err), 0);
        assert_int_equal(capture_writer_commit(writer, &err), 0);
    }
}

static void assert_ticks(struct store *store, int64_t ticks)
{
    assert_int_equal(value(store, "SELECT count(*) FROM hits"), 2 * ticks);
    assert_int_equal(value(store, "SELECT count(*) FROM hits WHERE comm = 't'"
                                  " AND function = printf('m.so+0x%x', weight)"),
                     2 * ticks);
    assert_int_equal(value(store, "SELECT sum(lost) FROM lost_hits"), 3 * ticks);
    assert_int_equal(answered(store, "hits"), 2 * ticks);
    assert_int_equal(answered(store, "cut"), ticks);
    assert_int_equal(answered(store, "lost"), 3 * ticks);
    assert_int_equal(answered(store, "throttled"), ticks);
}

TEST(retention_keeps_hits_level_with_ticks_and_drops_their_stacks_and_tasks)
{
    struct store *store = store_open_memory(&err);
    struct capture_writer *writer = start(store, 20 * TICK);

    write_ticks(writer, 1, 300);
    capture_writer_close(writer); /* as if it had been killed */

    int64_t kept = 300 - value(store, "SELECT kept_from_ns FROM captures") / TICK;

    assert_in_range(kept, 20, 26);
    assert_ticks(store, kept);
    assert_int_equal(value(store, "SELECT count(*) FROM tasks"), kept);
    assert_in_range(value(store, "SELECT count(*) FROM frame_text"), kept, 60);
    assert_in_range(value(store, "SELECT count(*) FROM stored_stack"), 2 * kept, 100);
    store_close(store);
}

static void merge(struct store *into, struct store *from)
{
    struct capture *capture = capture_load(from, 1, &err);
    struct copy_source source = {.store = from, .capture = capture};
    struct copier *copier = copier_new(into, NULL);
    int64_t id = value(into, "SELECT id FROM captures");

    assert_true(id ? copier_update(copier, &id, &source, &err) > 0
                   : copier_add(copier, &source, "p", &err) > 0);
    assert_int_equal(copier_publish(copier, &err), 0);
    copier_free(copier);
    capture_free(capture);
}

TEST(copies_that_overlap_or_leave_a_hole_merge_to_each_hit_once)
{
    struct store *live = store_open_memory(&err), *archive = store_open_memory(&err);
    struct capture_writer *writer = start(live, 50 * TICK);

    for (int64_t tick = 0; tick < 120; tick += 40) {
        write_ticks(writer, tick + 1, tick + 40);
        merge(archive, live);
        assert_ticks(archive, tick + 40);
    }
    write_ticks(writer, 121, 300);
    merge(archive, live);
    assert_ticks(archive, 120 + 300 - value(live, "SELECT kept_from_ns FROM captures") / TICK);
    capture_writer_close(writer);
    store_close(live);
    store_close(archive);
}

TEST(stacks_past_one_set_and_past_the_deepest_are_all_counted)
{
    static struct frame frames[HIT_MAX_DEPTH + 1];
    struct store *store = store_open_memory(&err);
    struct capture_writer *writer = start(store, 0);
    struct hit hit = {.weight = 2, .task = -1, .frames = frames};

    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i].function = "f";
    for (hit.t_ns = 0; hit.t_ns < 500; hit.t_ns++) {
        frames[HIT_MAX_DEPTH - 1].line = hit.t_ns;
        hit.frame_count = HIT_MAX_DEPTH + (hit.t_ns == 7);
        assert_int_equal(capture_writer_add_hit(writer, &hit, &err), 0);
    }
    assert_int_equal(capture_writer_finish(writer, CAPTURE_COMPLETE, NULL, &err), 0);
    capture_writer_close(writer);
    assert_int_equal(value(store, "SELECT count(*) FROM stack_set"), 2);
    assert_int_equal(value(store, "SELECT count(*) FROM hits JOIN stacks s USING (stack)"
                                  " WHERE depth = 1023 AND ifnull(s.line, 0) = t_ns"),
                     500);
    assert_int_equal(answered(store, "weight"), 1000);
    assert_int_equal(answered(store, "cut"), 1);
    store_close(store);
}

TEST(damaged_rows_are_an_error)
{
    static const char *const damage[] = {
        "UPDATE hit_block SET vals = '[\"0 0 0 0 99\"]'",
        "UPDATE hit_block SET vals = substr(vals, 1, 5)",
        "UPDATE stored_stack SET frames = '[99]'",
        "UPDATE stored_stack SET back = 99, shared = 1",
        "UPDATE stored_stack SET shared = 9 WHERE shared",
        "DELETE FROM frame_text",
    };

    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        struct store *store = store_open_memory(&err);
        struct capture_writer *writer = start(store, 0);

        write_ticks(writer, 1, 2);
        capture_writer_close(writer);
        assert_int_equal(STORE_TRANSACT(store, &err, store_exec(store, damage[i], &err)), 0);
        assert_null(answer_run(capture_answer_profile, store, &(struct params){0}, &err));
        assert_non_null(strstr(err.message, "damaged"));
        store_close(store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retention_keeps_hits_level_with_ticks_and_drops_their_stacks_and_tasks),
        cmocka_unit_test(copies_that_overlap_or_leave_a_hole_merge_to_each_hit_once),
        cmocka_unit_test(stacks_past_one_set_and_past_the_deepest_are_all_counted),
        cmocka_unit_test(damaged_rows_are_an_error)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
