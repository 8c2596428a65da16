/* The numbers, dates and names of capture files, and the sorter that their rows pass through. */
#include "tests/unit.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <time.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "importer/staging/staging.h"

TEST(numbers_have_one_value_or_are_ambiguous)
{
    static const struct {
        const char *text;
        double with_point, with_comma;
    } cases[] = {
        {"1.234", 1.234, 1234},
        {"-12,345", -12345, -12.345},
        {"0.123", 0.123, 0.123},
        {"1234,567", 1234.567, 1234.567},
        {"1.234,5", 1234.5, 1234.5},
        {"1 234.567", 1234.567, 1234.567},
        {"1'000'000", 1e6, 1e6},
        {"12,34,567.5", 1234567.5, 1234567.5},
        {"1,234e3", 1234, 1234},
        {".5", 0.5, 0.5},
        {"123456789012345678901234", 123456789012345678901234.0, 123456789012345678901234.0},
    };
    struct cell_number number;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(cell_number_parse(cases[i].text, DECIMAL_POINT, &number));
        assert_true(value_as_double(cell_number_value(&number, 0)) == cases[i].with_point);
        assert_true(cell_number_parse(cases[i].text, DECIMAL_COMMA, &number));
        assert_true(value_as_double(cell_number_value(&number, 0)) == cases[i].with_comma);
        assert_int_equal(number.ambiguous, cases[i].with_point != cases[i].with_comma);
    }
}

TEST(near_numbers_are_refused)
{
    static const char *const texts[] = {"",      "-",   "1.2.3", "1,2,456",
                                        "12 34", "1e",  "1e2.5", "1,234.5,6",
                                        "0x10",  "inf", "5-",    "1.234.5"};
    struct cell_number number;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(cell_number_parse(texts[i], DECIMAL_POINT, &number));
}

TEST(seconds_round_to_the_nearest_nanosecond)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {{"0.30000000000000004", 300000000},
                 {"0.7999999999999999", 800000000},
                 {"5e-10", 1},
                 {"9e-11", 0},
                 {"1700000000.123456789", INT64_C(1700000000123456789)}};
    struct cell_number number;
    int64_t ns = 0;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(cell_number_parse(cases[i].text, DECIMAL_POINT, &number));
        assert_true(cell_number_ns(&number, &ns));
        assert_int_equal(ns, cases[i].ns);
    }
}

TEST(every_day_agrees_with_libc)
{
    static const char *const formats[] = {"%FT%TZ", "%d.%m.%Y %T", "%b %d, %Y %I:%M:%S %p"};
    int64_t end = sizeof(time_t) > 4 ? INT64_C(7000000000) : INT32_MAX;
    struct date date;
    struct tm parts;
    char text[64];

    for (int64_t seconds = 0; seconds < end; seconds += 86399) {
        time_t when = (time_t)seconds;
        strftime(text, sizeof(text), formats[seconds % 3], gmtime_r(&when, &parts));
        assert_true(date_parse(text, DATE_UNKNOWN, &date));
        assert_int_equal(date.ns, seconds * 1000000000);
    }
}

static void check_sorted(size_t count, size_t run_rows, int64_t (*time_of)(int64_t))
{
    struct sorter *sorter = sorter_new(NULL, run_rows);
    struct staged_row previous = {.t_ns = -1};
    struct staged_row row;
    struct error err;

    for (int64_t i = 0; i < (int64_t)count; i++) {
        row = (struct staged_row){
            .t_ns = time_of(i), .dt_ns = i % 3 - 1, .line = i, .slot = i % 32768};
        row.sample = (struct sample){value_integer(INT64_MIN + i), i % 2 ? 1 : 0.3};
        assert_int_equal(sorter_add(sorter, &row, &err), 0);
    }
    assert_int_equal(sorter_finish(sorter, &err), 0);
    for (size_t i = 0; i < count; i++, previous = row) {
        assert_int_equal(sorter_next(sorter, &row, &err), 1);
        assert_true(row.t_ns > previous.t_ns ||
                    (row.t_ns == previous.t_ns && row.line > previous.line));
        assert_true(row.t_ns == time_of(row.line) && row.dt_ns == row.line % 3 - 1);
        assert_true(row.sample.value.integer == INT64_MIN + row.line);
        assert_true(row.sample.coverage == (row.line % 2 ? 1 : 0.3));
    }
    assert_int_equal(sorter_next(sorter, &row, &err), 0);
    sorter_free(sorter);
}

static int64_t rising(int64_t i)
{
    return i / 7;
}

static int64_t falling(int64_t i)
{
    return INT64_MAX - i * 1000003;
}

static int64_t scattered(int64_t i)
{
    return i * i * 7919 % 1009;
}

TEST(the_sorter_is_stable_across_runs)
{
    static const size_t run_rows[] = {1, 999, 5000, 20000};

    for (size_t i = 0; i < COUNT_OF(run_rows); i++) {
        size_t count = run_rows[i] == 1 ? 100 : 10000;
        check_sorted(count, run_rows[i], rising);
        check_sorted(count, run_rows[i], falling);
        check_sorted(count, run_rows[i], scattered);
    }
}

TEST(perf_names_and_configs_lead_to_each_other)
{
    struct perf_name name;
    struct perf_name found;

    for (size_t i = 0; perf_name_at(i, &name); i++) {
        assert_true(perf_name_find(name.canonical, &found));
        assert_true(found.type == name.type && found.config == name.config);
        assert_true(perf_name_from_config(name.type, name.config, &found));
        assert_string_equal(found.canonical, name.canonical);
    }
    assert_true(perf_name_find("L1D-write-miss", &found));
    assert_string_equal(found.canonical, "L1-dcache-store-misses");
    assert_true(found.type == PERF_TYPE_HW_CACHE && found.config == 0x10100);
    assert_false(perf_name_find("iTLB-stores", &found));
}

TEST(only_perfs_modifiers_are_cut)
{
    static const struct {
        const char *spelling, *event;
        bool user_only;
    } cases[] = {{"CS:u", "context-switches", true},
                 {"cycles:ukpp", "cycles", false},
                 {"cycles:k", "cycles:k", false},
                 {"inst_retired:u", "inst_retired", true},
                 {"msr/tsc/u", "msr/tsc/", true},
                 {"cpu/cpu-cycles/", "cycles", false},
                 {"sched:sched_switch", "sched:sched_switch", false},
                 {"queue:b", "queue:b", false},
                 {"bytes/u", "bytes/u", false}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool user_only = false;
        char *event = perf_spelling_event(cases[i].spelling, &user_only);
        assert_string_equal(event, cases[i].event);
        assert_int_equal(user_only, cases[i].user_only);
        free(event);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_one_value_or_are_ambiguous),
        cmocka_unit_test(near_numbers_are_refused),
        cmocka_unit_test(seconds_round_to_the_nearest_nanosecond),
        cmocka_unit_test(every_day_agrees_with_libc),
        cmocka_unit_test(the_sorter_is_stable_across_runs),
        cmocka_unit_test(perf_names_and_configs_lead_to_each_other),
        cmocka_unit_test(only_perfs_modifiers_are_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
