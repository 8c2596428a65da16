/* Drains a ring that the test fills as the kernel would. */

#include <string.h>

#include "sampler/perf/perf.h"
#include "tests/unit.h"

enum {
    RING_SIZE = 256
};

struct fake_ring {
    struct perf_event_mmap_page control;
    unsigned char data[RING_SIZE];
};

static void put(struct fake_ring *fake, const void *record, size_t size)
{
    for (size_t i = 0; i < size; i++)
        memcpy(&fake->data[fake->control.data_head++ % RING_SIZE], (const char *)record + i, 1);
}

static void put_sample(struct fake_ring *fake, uint64_t time, int32_t field)
{
    struct {
        struct perf_event_header header;
        uint64_t time, period;
        uint32_t raw_size;
        int32_t raw[3];
    } record = {{PERF_RECORD_SAMPLE, 0, sizeof(record)}, time, 1, 12, {0, 0, field}};

    put(fake, &record, sizeof(record));
}

static void put_switches(struct fake_ring *fake, int count)
{
    struct perf_event_header out = {PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, sizeof(out)};
    struct perf_event_header in = {PERF_RECORD_SWITCH, 0, sizeof(in)};

    for (int i = 0; i < count; i++) {
        put(fake, &out, sizeof(out));
        put(fake, &in, sizeof(in));
    }
}

/* hits is what the event's own count rose by. */
static struct sample drain(struct fake_ring *fake, enum event_method method, struct tally *tally,
                           uint64_t hits)
{
    struct planned_event event = {.method = method, .field = {8, 4, true}};
    struct ring ring = {&fake->control, fake->data, RING_SIZE};

    tally->read = true;
    tally->enabled = hits;
    ring_drain(&ring, &event, tally);
    assert_int_equal(fake->control.data_tail, fake->control.data_head);
    return tally_take(tally);
}

TEST(fields_add_up_across_the_wrap)
{
    struct fake_ring fake = {0};
    struct tally tally = {.scale = 1};

    for (int round = 0; round < RING_SIZE; round++) {
        put_sample(&fake, 1, 100000 + round);
        put_sample(&fake, 2, -7);
        put_sample(&fake, 3, 0);
        assert_int_equal(drain(&fake, METHOD_FIELD_SUM, &tally, 3).value.integer, 99993 + round);
    }
}

TEST(lost_records_are_made_up_and_lower_the_coverage)
{
    struct fake_ring fake = {0};
    struct tally tally = {.scale = 1};
    struct sample sample;

    put_sample(&fake, 1, 10);
    sample = drain(&fake, METHOD_FIELD_SUM, &tally, 4);
    assert_int_equal(sample.value.integer, 40);
    assert_true(sample.coverage == 0.25);
}

TEST(a_level_is_the_latest_and_is_held)
{
    struct fake_ring fake = {0};
    struct tally tally = {.scale = 1, .held = true};

    assert_int_equal(drain(&fake, METHOD_FIELD_LAST, &tally, 0).value.type, VALUE_NULL);
    put_sample(&fake, 9, 500);
    put_sample(&fake, 8, 300);
    assert_int_equal(drain(&fake, METHOD_FIELD_LAST, &tally, 0).value.integer, 500);
    assert_int_equal(drain(&fake, METHOD_FIELD_LAST, &tally, 0).value.integer, 500);
}

TEST(switches_are_unknown_once_the_ring_fills)
{
    struct fake_ring fake = {0};
    struct tally tally = {.scale = 1};

    put_switches(&fake, 3);
    assert_int_equal(drain(&fake, METHOD_SWITCHES, &tally, 0).value.integer, 3);
    put_switches(&fake, RING_SIZE / 16 - 1);
    assert_int_equal(drain(&fake, METHOD_SWITCHES, &tally, 0).value.type, VALUE_NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_add_up_across_the_wrap),
        cmocka_unit_test(lost_records_are_made_up_and_lower_the_coverage),
        cmocka_unit_test(a_level_is_the_latest_and_is_held),
        cmocka_unit_test(switches_are_unknown_once_the_ring_fills),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
