#include <math.h>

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
    return spread_p_value(&a, &b, resolution);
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
    double p[] = {0.04, NAN, 0.01, 0.03};

    p_values_adjust(p, 4);
    assert_near(p[2], 0.03);
    assert_near(p[3], 0.06);
    assert_near(p[0], 0.06);
    assert_true(isnan(p[1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_values_match_the_closed_forms),
        cmocka_unit_test(the_critical_value_of_eight_degrees_gives_five_percent),
        cmocka_unit_test(no_spread_is_not_mistaken_for_proof),
        cmocka_unit_test(holm_multiplies_by_the_tests_left),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
