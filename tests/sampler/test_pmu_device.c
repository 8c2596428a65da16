#include "sampler/host/host.h"
#include "tests/sampler/scratch_root.h"

#define DEVICES "sys/bus/event_source/devices/"

static const char *const files[][2] = {
    {DEVICES "cpu/type", "4\n"},
    {DEVICES "cpu/format/event", "config:0-7,32-35\n"},
    {DEVICES "cpu/format/umask", "config:8-15\n"},
    {DEVICES "cpu/format/edge", "config:18\n"},
    {DEVICES "cpu/format/ldlat", "config1:0-15\n"},
    {DEVICES "cpu/format/broken", "config:60-70\n"},
    {DEVICES "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
    {DEVICES "cpu/caps/max_precise", "2\n"},
    {DEVICES "CCI_400_r1/type", "9\n"},
    {DEVICES "CCI_400_r1/cpumask", "1\n"},
    {DEVICES "CCI_400_r1/format/event", "config:0-4\n"},
    {DEVICES "CCI_400_r1/format/source", "config:5-7\n"},
    {DEVICES "CCI_400_r1/events/si_rrq_hs_any", "source=?,event=0x0\n"},
    {DEVICES "CCI_400_r1/events/cycles", "config=0xff\n"},
    {DEVICES "power/type", "10\n"},
    {DEVICES "power/cpumask", "\n"},
    {DEVICES "power/format/event", "config:0-7\n"},
    {DEVICES "power/events/energy-pkg", "event=0x02\n"},
    {DEVICES "power/events/energy-pkg.scale", "2.3283064365386962890625e-10\n"},
    {DEVICES "power/events/energy-pkg.unit", "Joules\n"},
    {DEVICES "power/events/garbled", "event=0x03\n"},
    {DEVICES "power/events/garbled.scale", "1,5\n"},
    {DEVICES "arm_spe_0/type", "11\n"},
    {DEVICES "arm_spe_0/cpumask", "0-1\n"},
    {DEVICES "software/type", "1\n"},
    {DEVICES "typeless/cpus", "0\n"},
};

static int set_up(void **state)
{
    char *root = root_create();
    struct error err;

    for (size_t i = 0; i < COUNT_OF(files); i++)
        root_write(root, files[i][0], files[i][1]);
    *state = host_discover(root, &err);
    root_destroy(root);
    return *state ? 0 : -1;
}

static int tear_down(void **state)
{
    host_free(*state);
    return 0;
}

static void assert_cpus(const struct cpu_list *list, const char *expected)
{
    char *text = cpu_list_format(list);

    assert_string_equal(text, expected);
    free(text);
}

TEST(devices_are_told_apart_by_their_files)
{
    static const struct {
        const char *name;
        enum pmu_device_kind kind;
        const char *cpus;
    } expected[] = {
        {"cpu", PMU_DEVICE_CORE, "0-1"},    {"cci_400_R1", PMU_DEVICE_UNCORE, "1"},
        {"power", PMU_DEVICE_UNCORE, "0"},  {"arm_spe_0", PMU_DEVICE_TRACE, "0-1"},
        {"software", PMU_DEVICE_OTHER, ""},
    };

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct pmu_device *device = host_device(*state, expected[i].name);

        assert_int_equal(device->kind, expected[i].kind);
        assert_cpus(&device->cpus, expected[i].cpus);
    }
    assert_null(host_device(*state, "typeless"));
    assert_string_equal(pmu_device_cap(host_device(*state, "cpu"), "max_precise"), "2");
}

TEST(terms_are_encoded_through_the_format)
{
    static const struct {
        const char *device, *terms;
        uint64_t config, config1;
    } cases[] = {
        {"cpu", "event=0x28f,umask=3", 0x20000038f, 0},
        {"cpu", "EVENT=010, edge", 0x4000a, 0},
        {"cpu", "mem-loads", 0x1cd, 3},
        {"cpu", "ldlat=30,mem-loads", 0x1cd, 30},
        {"cpu", "event=mem-loads", 0x1cd, 3},
        {"cpu", "config=0xffffffffffffffff,umask=0", 0xffffffffffff00ff, 0},
        {"CCI_400_r1", "si_rrq_hs_any,source=3", 0x60, 0},
        {"CCI_400_r1", "cycles", 0xff, 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pmu_config config = {0};
        struct error err;

        assert_int_equal(pmu_device_encode(host_device(*state, cases[i].device), cases[i].terms,
                                           &config, NULL, &err),
                         0);
        assert_int_equal(config.word[0], cases[i].config);
        assert_int_equal(config.word[1], cases[i].config1);
    }
}

TEST(bad_terms_are_refused_with_the_cause)
{
    static const char *const cases[][3] = {
        {"cpu", "event=0x1000", "does not fit the 12-bit field event"},
        {"cpu", "event=-1", "not a 64-bit number"},
        {"cpu", "event=", "not a 64-bit number"},
        {"cpu", "broken=1", "no event or field called \"broken\""},
        {"CCI_400_r1", "si_rrq_hs_any", "needs a value for source"},
        {"CCI_400_r1", "cycles,cycles", "two events"},
        {"power", "garbled", "no event or field"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pmu_config config = {0};
        struct error err;

        assert_int_equal(
            pmu_device_encode(host_device(*state, cases[i][0]), cases[i][1], &config, NULL, &err),
            -1);
        assert_non_null(strstr(err.message, cases[i][2]));
    }
}

TEST(a_named_event_has_its_scale_and_unit)
{
    const struct pmu_device *power = host_device(*state, "power");
    const struct pmu_event *event;
    struct pmu_config config = {0};
    struct error err;

    assert_int_equal(pmu_device_encode(power, "energy-pkg", &config, &event, &err), 0);
    assert_int_equal(power->event_count, 1);
    assert_string_equal(event->unit, "Joules");
    assert_true(event->scale == 0x1p-32);
}

TEST(cpu_lists_are_read_strictly)
{
    static const char *const bad[] = {"a", "1,", ",1", "3-1", "-1", "1-", "1 2", "8192", "0x1"};
    struct cpu_list list;

    assert_true(cpu_list_parse(&list, "8191, 0-2,2,63-65\n"));
    assert_cpus(&list, "0-2,63-65,8191");
    assert_int_equal(cpu_list_count(&list), 7);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(cpu_list_parse(&list, bad[i]));
        assert_int_equal(cpu_list_count(&list), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_told_apart_by_their_files),
        cmocka_unit_test(terms_are_encoded_through_the_format),
        cmocka_unit_test(bad_terms_are_refused_with_the_cause),
        cmocka_unit_test(a_named_event_has_its_scale_and_unit),
        cmocka_unit_test(cpu_lists_are_read_strictly),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
