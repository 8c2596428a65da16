/* A recorder's lag, when the wall clock is right and when it has been stepped. */
#include "capture/export/export.h"
#include "capture/storage/storage.h"
#include "tests/unit.h"

#define HOUR_NS (3600 * NS_PER_S)

/* A capture of a day, whose last tick the wall clock makes age_ns old. */
static struct capture aged(int64_t age_ns, const char *uid)
{
    return (struct capture){.id = 1,
                            .duration_ns = 24 * HOUR_NS,
                            .info = {.uid = uid,
                                     .interval_ns = 600 * NS_PER_S,
                                     .started_ns = clock_unix_ns() - 24 * HOUR_NS - age_ns}};
}

static void lag_is_how_long_the_next_tick_has_been_due(void **state)
{
    struct lag_meter *meter = lag_meter_new();
    struct capture late = aged(HOUR_NS, "late"), waiting = aged(300 * NS_PER_S, "waiting");

    (void)state;
    for (int i = 0; i < 2; i++) {
        struct lag lag = lag_measure(meter, &late);

        assert_true(lag.is_behind);
        assert_in_range(lag.ns / NS_PER_S, 3000, 3060);
    }
    assert_int_equal(lag_measure(meter, &waiting).ns, 0);
    lag_meter_free(meter);
}

static void a_clock_stepped_forward_misleads_only_until_the_next_tick(void **state)
{
    struct lag_meter *meter = lag_meter_new();
    struct capture capture = aged(HOUR_NS, "stepped");

    (void)state;
    assert_true(lag_measure(meter, &capture).is_behind);
    capture.duration_ns += NS_PER_MS;
    assert_false(lag_measure(meter, &capture).is_behind);
    lag_meter_free(meter);
}

static void a_clock_stepped_back_hides_no_lag(void **state)
{
    struct lag_meter *meter = lag_meter_new();
    struct capture capture = aged(-HOUR_NS, "stepped");

    (void)state;
    capture.info.interval_ns = NS_PER_MS;
    assert_int_equal(lag_measure(meter, &capture).ns, 0);
    clock_sleep_ns(20 * NS_PER_MS);
    assert_true(lag_measure(meter, &capture).ns >= 10 * NS_PER_MS);
    lag_meter_free(meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lag_is_how_long_the_next_tick_has_been_due),
        cmocka_unit_test(a_clock_stepped_forward_misleads_only_until_the_next_tick),
        cmocka_unit_test(a_clock_stepped_back_hides_no_lag),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
