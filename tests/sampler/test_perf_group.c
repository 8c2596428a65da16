/* Replays what the kernel would return through a socket, into the code that reads real events. */
#include <sys/socket.h>
#include <unistd.h>

#include "sampler/perf/perf.h"
#include "tests/unit.h"

enum {
    INTERVAL = 1000
};

struct replay {
    struct group group;
    int kernel;
};

static const struct planned_event counted = {.method = METHOD_COUNT};
static const struct event_target on_cpu = {.pid = -1, .cpu = 0};
static const struct event_target on_task = {.pid = 7, .cpu = -1};
static const struct event_target on_cgroup = {.pid = 7, .cpu = 0, .cgroup = true};

static struct replay replay_open(struct event_target target, struct tally *tally, bool keeps_time)
{
    struct replay replay = {.group.target = target};
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends), 0);
    group_add(&replay.group, &counted, tally, keeps_time);
    replay.group.members[0].fd = ends[0];
    replay.kernel = ends[1];
    return replay;
}

static void replay_close(struct replay *replay)
{
    group_free(&replay->group);
    close(replay->kernel);
}

static void queue(const struct replay *replay, uint64_t value, uint64_t enabled, uint64_t running)
{
    uint64_t words[] = {1, enabled, running, value};

    assert_int_equal(write(replay->kernel, words, sizeof(words)), sizeof(words));
}

/* The arguments are totals, as the kernel's are. */
static bool feed(struct replay *replay, uint64_t value, uint64_t enabled, uint64_t running)
{
    queue(replay, value, enabled, running);
    return group_read(&replay->group, INTERVAL);
}

static void assert_sample(struct tally *tally, int64_t value, double coverage)
{
    struct sample sample = tally_take(tally);

    assert_int_equal(sample.value.type, VALUE_INTEGER);
    assert_int_equal(sample.value.integer, value);
    assert_true(sample.coverage == coverage);
}

static void assert_not_measured(struct tally *tally)
{
    struct sample sample = tally_take(tally);

    assert_int_equal(sample.value.type, VALUE_NULL);
    assert_true(sample.coverage == 0);
}

TEST(each_interval_is_scaled_by_its_own_share)
{
    struct tally tally = {.scale = 1};
    struct replay cpu = replay_open(on_cpu, &tally, true);

    feed(&cpu, 50, 1000, 500);
    assert_sample(&tally, 100, 0.5);
    feed(&cpu, 1050, 2000, 1500);
    assert_sample(&tally, 1000, 1);
    feed(&cpu, 1060, 3000, 1600);
    assert_sample(&tally, 100, 0.1);
    assert_true(feed(&cpu, 1060, 4000, 1600));
    assert_not_measured(&tally);
    replay_close(&cpu);
}

TEST(whole_counts_stay_exact_and_estimates_never_pass_for_them)
{
    struct tally tally = {.scale = 1};
    struct replay task = replay_open(on_task, &tally, true);
    int64_t huge = (INT64_C(1) << 60) + 1;

    feed(&task, (uint64_t)huge, 1000, 1000);
    assert_sample(&tally, huge, 1);
    feed(&task, (uint64_t)huge + 5, 1001000, 1000999);
    assert_sample(&tally, 5, 0.9999);
    feed(&task, (uint64_t)huge + 6, 2001000, 1001000);
    assert_sample(&tally, 1000000, 0.0001);
    replay_close(&task);
}

TEST(a_sleeping_task_or_cgroup_counts_zero)
{
    for (int i = 0; i < 2; i++) {
        struct tally tally = {.scale = 1};
        struct replay sleeper = replay_open(i ? on_cgroup : on_task, &tally, true);

        feed(&sleeper, 9, 100, 100);
        assert_sample(&tally, 9, 1);
        assert_true(feed(&sleeper, 9, 100, 100));
        assert_sample(&tally, 0, 1);
        replay_close(&sleeper);
    }
}

TEST(time_on_the_other_cluster_is_not_scaled_for)
{
    struct tally tally = {.scale = 1};
    struct replay little = replay_open(on_task, &tally, true);
    struct replay big = replay_open(on_task, &tally, false);

    feed(&little, 30, 1000, 300);
    feed(&big, 140, 1000, 700);
    assert_sample(&tally, 170, 1);
    /* All on the big cores, read 20 late, and then on time again. */
    feed(&little, 30, 2000, 300);
    feed(&big, 344, 2020, 1720);
    assert_sample(&tally, 204, 1);
    feed(&little, 30, 3000, 300);
    feed(&big, 540, 3000, 2700);
    assert_sample(&tally, 196, 1);
    /* Multiplexed: neither PMU counted for half of the time. */
    feed(&little, 50, 4000, 500);
    feed(&big, 600, 4000, 3000);
    assert_sample(&tally, 160, 0.5);
    replay_close(&little);
    replay_close(&big);
}

TEST(an_event_of_one_cluster_is_left_unscaled)
{
    struct tally tally = {.scale = 1, .unscaled = true};
    struct replay big = replay_open(on_task, &tally, true);

    feed(&big, 40, 1000, 250);
    assert_sample(&tally, 40, 0.25);
    feed(&big, 40, 2000, 250);
    assert_not_measured(&tally);
    replay_close(&big);
}

TEST(a_cpu_whose_clock_stands_still_is_dead)
{
    struct tally tally = {.scale = 1};
    struct replay cpu = replay_open(on_cpu, &tally, true);

    /* Short of the interval but still going. */
    queue(&cpu, 5, 500, 500);
    assert_true(feed(&cpu, 6, 501, 501));
    assert_sample(&tally, 6, 1);
    /* Stopped within the interval. */
    queue(&cpu, 8, 900, 900);
    assert_false(feed(&cpu, 8, 900, 900));
    assert_not_measured(&tally);
    /* Stopped all through it. */
    assert_false(feed(&cpu, 6, 501, 501));
    assert_not_measured(&tally);
    replay_close(&cpu);
}

TEST(a_group_that_hotplug_split_is_dead)
{
    struct tally first = {.scale = 1}, second = {.scale = 1};
    struct replay cpu = replay_open(on_cpu, &first, true);

    group_add(&cpu.group, &counted, &second, true);
    assert_false(feed(&cpu, 5, 1000, 1000));
    assert_not_measured(&first);
    assert_not_measured(&second);
    replay_close(&cpu);
}

TEST(a_total_that_dips_is_not_counted_twice)
{
    struct tally tally = {.scale = 1};
    struct replay task = replay_open(on_task, &tally, true);

    feed(&task, 100, 1000, 1000);
    assert_sample(&tally, 100, 1);
    feed(&task, 60, 2000, 2000);
    assert_sample(&tally, 0, 1);
    feed(&task, 110, 3000, 3000);
    assert_sample(&tally, 10, 1);
    replay_close(&task);
}

TEST(a_doubted_event_has_no_zero_until_it_has_counted)
{
    struct tally tally = {.scale = 64, .doubted = true};
    struct replay cpu = replay_open(on_cpu, &tally, true);

    feed(&cpu, 0, 1000, 1000);
    assert_not_measured(&tally);
    feed(&cpu, 2, 2000, 2000);
    assert_sample(&tally, 128, 1);
    feed(&cpu, 2, 3000, 3000);
    assert_sample(&tally, 0, 1);
    replay_close(&cpu);
}

TEST(top_down_events_are_led_by_slots)
{
    static const struct planned_event share = {.needs_slots = true}, slots = {.is_slots = true};
    struct group group = {0};

    group_add(&group, &counted, NULL, true);
    group_add(&group, &share, NULL, true);
    group_add(&group, &share, NULL, true);
    assert_int_equal(group.count, 4);
    assert_true(group.members[0].is_stand_in);
    group_add(&group, &slots, NULL, true);
    assert_int_equal(group.count, 4);
    assert_ptr_equal(group.members[0].event, &slots);
    for (size_t i = 0; i < group.count; i++)
        assert_false(group.members[i].is_stand_in);
    group_free(&group);
}

TEST(the_count_of_an_added_leader_goes_to_no_series)
{
    static const struct planned_event share = {.needs_slots = true};
    const uint64_t words[] = {2, 1000, 1000, 400, 100};
    struct tally tally = {.scale = 1};
    struct replay cpu = replay_open(on_cpu, &tally, true);
    int fd = cpu.group.members[0].fd;

    cpu.group.count = 0;
    group_add(&cpu.group, &share, &tally, true);
    cpu.group.members[0].fd = fd;
    assert_int_equal(write(cpu.kernel, words, sizeof(words)), sizeof(words));
    assert_true(group_read(&cpu.group, INTERVAL));
    assert_sample(&tally, 100, 1);
    replay_close(&cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_interval_is_scaled_by_its_own_share),
        cmocka_unit_test(whole_counts_stay_exact_and_estimates_never_pass_for_them),
        cmocka_unit_test(a_sleeping_task_or_cgroup_counts_zero),
        cmocka_unit_test(time_on_the_other_cluster_is_not_scaled_for),
        cmocka_unit_test(an_event_of_one_cluster_is_left_unscaled),
        cmocka_unit_test(a_cpu_whose_clock_stands_still_is_dead),
        cmocka_unit_test(a_group_that_hotplug_split_is_dead),
        cmocka_unit_test(a_total_that_dips_is_not_counted_twice),
        cmocka_unit_test(a_doubted_event_has_no_zero_until_it_has_counted),
        cmocka_unit_test(top_down_events_are_led_by_slots),
        cmocka_unit_test(the_count_of_an_added_leader_goes_to_no_series),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
