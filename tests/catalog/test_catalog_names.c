#include "catalog/spelling/spelling.h"
#include "tests/unit.h"

TEST(the_key_rule_links_releases_and_nothing_else)
{
    struct arena arena = {0};

    assert_string_equal(counter_key(&arena, "ARM_Cortex-A9"), "cortex_a9");
    assert_string_equal(counter_key(&arena, "ARMv7_Cortex_A9"), "cortex_a9");
    assert_string_equal(counter_key(&arena, "ARMv8R_Cortex_R52+"), "cortex_r52+");
    assert_string_equal(counter_key(&arena, "ARM_ARM11"), "arm11");
    assert_string_equal(counter_key(&arena, "Armada_X"), "armada_x");
    assert_string_equal(counter_set_stem(&arena, "Krait_cntX"), "Krait");
    assert_string_equal(counter_set_stem(&arena, "Krait_cnt0"), "Krait_cnt0");
    arena_free(&arena);
}

TEST(slots_and_cycle_counters_are_told_from_other_names)
{
    struct arena arena = {0};

    assert_int_equal(counter_name_parse(&arena, "a_b_CNT12").slot, 12);
    assert_string_equal(counter_name_parse(&arena, "a_b_cnt0").prefix, "a_b");
    assert_true(counter_name_parse(&arena, "a_ccnt").is_cycles);
    assert_null(counter_name_parse(&arena, "a_cnt").prefix);
    assert_null(counter_name_parse(&arena, "Linux_net_rx").prefix);
    arena_free(&arena);
}

TEST(wildcards_match_as_gators_do)
{
    assert_true(device_matches("mc%d", "MC0"));
    assert_true(device_matches("mc%d", "mc"));
    assert_false(device_matches("mc%d", "mcb0"));
    assert_true(device_matches("a%d_b%s", "a12_b_anything"));
    assert_false(device_matches("abc", "ab"));
}

TEST(a_pattern_must_match_the_whole_id)
{
    assert_true(pattern_matches("X-6-(4E|5E)", "x-6-5e"));
    assert_true(pattern_matches("X-(1|12)", "X-12"));
    assert_true(pattern_matches("X\\.[0-9]{2}", "X.12"));
    assert_true(pattern_matches("X-6-[4-9]E", "x-6-5e"));
    assert_true(pattern_matches("X-6-(4|.)E", "x-6-5e"));
    assert_true(pattern_matches("X-6-[^4][[:alpha:]]", "x-6-5e"));
    assert_true(pattern_matches("X-6-55?E", "x-6-5e"));
    assert_false(pattern_matches("X-6-(4E|5F)", "x-6-5e"));
    assert_false(pattern_matches("X-6-5", "X-6-5E"));
    assert_false(pattern_matches("X-(", "X-("));
}

TEST(a_midr_gives_its_cpuid_and_revision)
{
    uint32_t cpuid;
    int revision;

    assert_true(cpuid_parse("0xc03fac32", &cpuid, &revision));
    assert_int_equal(cpuid, 0xc0ac3);
    assert_int_equal(revision, 0x32);
    assert_true(cpuid_parse("41D03", &cpuid, &revision));
    assert_int_equal(revision, -1);
    assert_false(cpuid_parse("0x1410fd034", &cpuid, &revision));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_key_rule_links_releases_and_nothing_else),
        cmocka_unit_test(slots_and_cycle_counters_are_told_from_other_names),
        cmocka_unit_test(wildcards_match_as_gators_do),
        cmocka_unit_test(a_pattern_must_match_the_whole_id),
        cmocka_unit_test(a_midr_gives_its_cpuid_and_revision),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
