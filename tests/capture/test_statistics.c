#include <math.h>
#include <string.h>

#include "capture/report/internal.h"
#include "tests/unit.h"

#define SPREAD(...) \
    spread_of((const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static struct spread spread_of(const double *values, size_t count)
{
    struct spread spread = {0};

    for (size_t i = 0; i < count; i++)
        spread_add(&spread, values[i]);
    return spread;
}

static double p_value(struct spread a, struct spread b, double resolution)
{
    struct contrast contrast = contrast_of(&a, &b, NULL, resolution);

    return contrast_p_value(&contrast);
}

static void assert_near(double value, double expected)
{
    if (!(fabs(value - expected) <= 1e-3 * expected))
        fail_msg("%.8g is not %.8g", value, expected);
}

/* Student's distribution has a closed form for one and for two degrees of freedom. */
TEST(p_values_match_the_closed_forms)
{
    assert_near(p_value(SPREAD(0, 2), SPREAD(10), 0), 1 - 2 * atan(9 / sqrt(3)) / M_PI);
    assert_near(p_value(SPREAD(0, 2), SPREAD(10, 12), 0), 1 - sqrt(50) / sqrt(52));
    assert_near(p_value(SPREAD(0, 2), SPREAD(1e4, 1e4 + 2), 0), 1 - sqrt(5e7) / sqrt(5e7 + 2));
}

TEST(the_critical_value_of_eight_degrees_gives_five_percent)
{
    double t = 2.306;

    assert_near(p_value(SPREAD(1, 2, 3, 4, 5), SPREAD(1 + t, 2 + t, 3 + t, 4 + t, 5 + t), 0), 0.05);
}

TEST(no_spread_is_not_mistaken_for_proof)
{
    assert_true(isnan(p_value(SPREAD(1), SPREAD(100), 0)));
    assert_true(p_value(SPREAD(1, 1), SPREAD(2, 2), 1) > 0.05);
    assert_true(p_value(SPREAD(100, 100), SPREAD(200, 200), 1) < 0.001);
    assert_true(p_value(SPREAD(0.1, 0.1, 0.1), SPREAD(0.1, 0.1), 0) == 1);
}

TEST(holm_multiplies_by_the_tests_left)
{
    struct test tests[] = {{.p = 0.04}, {.p = NAN}, {.p = 0.01}, {.p = 0.03}};

    tests_adjust(tests, 4, false);
    assert_near(tests[2].p, 0.03);
    assert_near(tests[3].p, 0.06);
    assert_near(tests[0].p, 0.06);
    assert_true(isnan(tests[1].p));
}

/* Student's quantiles, as tables print them. */
TEST(intervals_reach_to_the_critical_values)
{
    static const double cases[][3] = {{1, 0.05, 12.706},  {2, 0.05, 4.303},  {8, 0.05, 2.306},
                                      {1, 0.001, 636.62}, {5, 0.001, 6.869}, {120, 0.001, 3.373},
                                      {400, 0.05, 1.966}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct contrast contrast = {
            .base = 50, .change = 5, .b_variance = 1, .variance = 1, .freedom = cases[i][0]};
        struct interval interval = contrast_interval(&contrast, cases[i][1]);

        assert_near(interval.high - 5, cases[i][2]);
        assert_near(interval.percent_high, 2 * interval.high);
    }
}

/* Simulations. Each has its own seed. */

static unsigned short generator[3];

static void seed(unsigned short value)
{
    generator[0] = generator[1] = generator[2] = value;
}

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - erand48(generator)));

    return radius * cos(2 * M_PI * erand48(generator));
}

static void assert_rate(const char *what, int hits, int trials, double least, double most)
{
    double rate = (double)hits / trials;

    print_message("%s: %.1f%%\n", what, 100 * rate);
    assert_true(rate >= least && rate <= most);
}

struct machine {
    double noise; /* of each run, skewed as times are */
    double drift; /* shared by the runs of a round */
    int rounds;
    bool paired;
};

static struct contrast simulate(struct machine machine, double ratio)
{
    struct spread a = {0}, b = {0}, differences = {0};

    for (int i = 0; i < machine.rounds; i++) {
        double load = exp(machine.drift * normal());
        double of_a = load * exp(machine.noise * normal());
        double of_b = load * exp(machine.noise * normal()) * ratio;

        spread_add(&a, of_a);
        spread_add(&b, of_b);
        spread_add(&differences, of_b - of_a);
    }
    return contrast_of(&a, &b, machine.paired ? &differences : NULL, 0);
}

TEST(intervals_cover_the_true_change_95_times_in_100)
{
    static const struct machine machines[] = {
        {0.05, 0, 5, false}, {0.2, 0, 30, false}, {0.05, 0, 3, true}, {0.05, 0.2, 20, true}};
    const int trials = 1000;

    seed(1);
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        struct machine machine = machines[i];
        double change = 0.5 * exp((pow(machine.noise, 2) + pow(machine.drift, 2)) / 2);
        int changes = 0, percents = 0;

        for (int trial = 0; trial < trials; trial++) {
            struct contrast contrast = simulate(machine, 1.5);
            struct interval interval = contrast_interval(&contrast, 0.05);

            changes += interval.low <= change && change <= interval.high;
            percents += interval.percent_low <= 50 && 50 <= interval.percent_high;
        }
        assert_rate("changes covered", changes, trials, 0.93, 0.97);
        assert_rate("percentages covered", percents, trials, 0.93, 0.97);
    }
}

enum {
    TABLE_ROWS = 20
};

/* A table whose first row has that ratio, and whose others have not changed. */
static void simulate_table(struct machine machine, double ratio, struct contrast *contrasts,
                           struct test *tests)
{
    for (int i = 0; i < TABLE_ROWS; i++) {
        contrasts[i] = simulate(machine, i ? 1 : ratio);
        tests[i].p = contrast_p_value(&contrasts[i]);
    }
    tests_adjust(tests, TABLE_ROWS, machine.paired);
}

TEST(one_table_in_twenty_has_a_false_alarm)
{
    struct contrast contrasts[TABLE_ROWS];
    struct test tests[TABLE_ROWS];
    const int trials = 400;

    seed(2);
    for (int paired = 0; paired < 2; paired++) {
        int alarms = 0;

        for (int trial = 0; trial < trials; trial++) {
            bool any = false;

            simulate_table((struct machine){0.1, paired ? 0.3 : 0, 10, paired}, 1, contrasts,
                           tests);
            for (int i = 0; i < TABLE_ROWS; i++)
                any |= tests[i].p < COMPARE_SIGNIFICANCE;
            alarms += any;
        }
        assert_rate("tables with a false alarm", alarms, trials, 0.02, 0.075);
    }
}

TEST(pairing_finds_what_drift_hides_and_intervals_agree)
{
    struct contrast contrasts[TABLE_ROWS];
    struct test tests[TABLE_ROWS];
    const int trials = 40;

    seed(3);
    for (int paired = 0; paired < 2; paired++) {
        int found = 0;

        for (int trial = 0; trial < trials; trial++) {
            simulate_table((struct machine){0.05, 0.3, 20, paired}, 1.1, contrasts, tests);
            found += tests[0].p < COMPARE_SIGNIFICANCE;
            for (int i = 0; i < TABLE_ROWS; i++) {
                struct interval interval = contrast_interval(&contrasts[i], tests[i].significance);
                bool significant = tests[i].p < COMPARE_SIGNIFICANCE;

                assert_int_equal(interval.low > 0 || interval.high < 0, significant);
                assert_int_equal(interval.percent_low > 0 || interval.percent_high < 0,
                                 significant);
            }
        }
        assert_rate("10% found", found, trials, paired ? 0.95 : 0, paired ? 1 : 0.1);
    }
}

enum {
    MOST_POINTS = 60
};

/* Each character of `levels` is a commit, which is 10% slower for each digit more. Five runs each,
 * with 1% of noise. Gives whether the steps are found just where the level changes. */
static bool finds_the_steps(const char *levels, double drift)
{
    struct spread points[MOST_POINTS] = {0};
    struct step steps[MOST_POINTS];
    size_t count = strlen(levels);
    bool exact = true;

    for (size_t i = 0; i < count; i++) {
        double level = pow(1.1, levels[i] - '0') * exp(drift * normal());

        for (int run = 0; run < 5; run++)
            spread_add(&points[i], level * exp(0.01 * normal()));
    }
    steps_find(points, count, 0, COMPARE_SIGNIFICANCE, steps);
    for (size_t i = 0; i < count; i++)
        exact &= steps[i].changed == (i > 0 && levels[i] != levels[i - 1]);
    return exact;
}

TEST(a_history_marks_its_steps_and_not_its_drift)
{
    static const struct {
        const char *levels;
        double drift;
    } cases[] = {
        {"00", 0},
        {"0000", 0},
        {"00000", 0.05},
        {"0000000000", 0.05},
        {"00000000000000000000", 0.05},
        {"000000000000000000000000000000000000000000000000000000000000", 0.05},
        {"01", 0},
        {"0011", 0},
        {"000111", 0.005},
        {"00000000000001111111", 0.01},
        {"00000000000000000001", 0.01},
        {"000000111111000000", 0.01},
        {"000011112222", 0.005},
        {"000000000500000", 0.01},
    };
    const int trials = 500;

    seed(4);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int exact = 0;

        for (int trial = 0; trial < trials; trial++)
            exact += finds_the_steps(cases[i].levels, cases[i].drift);
        assert_rate(cases[i].levels, exact, trials, 0.93, 1);
    }
}

static double mostly_zero(void)
{
    return erand48(generator) < 0.6 ? 0 : -log(1 - erand48(generator));
}

static double whole_count(void)
{
    return round(137 + 1.5 * normal());
}

static double nearly_exact(void)
{
    return 1000 + (erand48(generator) < 0.2 ? round(3 * normal()) : 0);
}

/* One run for each commit, of which the second half are `rise` higher. */
static bool finds_the_rise(double (*draw)(void), double resolution, double rise)
{
    struct spread points[20] = {0};
    struct step steps[COUNT_OF(points)];
    bool exact = true;

    for (size_t i = 0; i < COUNT_OF(points); i++)
        spread_add(&points[i], draw() + (i >= 10 ? rise : 0));
    steps_find(points, COUNT_OF(points), resolution, COMPARE_SIGNIFICANCE, steps);
    for (size_t i = 0; i < COUNT_OF(points); i++)
        exact &= steps[i].changed == (i == 10 && rise > 0);
    return exact;
}

TEST(rows_that_tie_do_not_make_steps_of_all_the_others)
{
    static const struct {
        const char *name;
        double (*draw)(void), resolution;
    } cases[] = {{"mostly zero", mostly_zero, 0},
                 {"whole counts", whole_count, 1},
                 {"nearly exact", nearly_exact, 1}};
    const int trials = 500;

    seed(5);
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        int exact = 0;

        for (int trial = 0; trial < trials; trial++)
            exact += finds_the_rise(cases[i / 2].draw, cases[i / 2].resolution, i % 2 ? 20 : 0);
        assert_rate(cases[i / 2].name, exact, trials, 0.85, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_values_match_the_closed_forms),
        cmocka_unit_test(the_critical_value_of_eight_degrees_gives_five_percent),
        cmocka_unit_test(no_spread_is_not_mistaken_for_proof),
        cmocka_unit_test(holm_multiplies_by_the_tests_left),
        cmocka_unit_test(intervals_reach_to_the_critical_values),
        cmocka_unit_test(intervals_cover_the_true_change_95_times_in_100),
        cmocka_unit_test(one_table_in_twenty_has_a_false_alarm),
        cmocka_unit_test(pairing_finds_what_drift_hides_and_intervals_agree),
        cmocka_unit_test(a_history_marks_its_steps_and_not_its_drift),
        cmocka_unit_test(rows_that_tie_do_not_make_steps_of_all_the_others),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
