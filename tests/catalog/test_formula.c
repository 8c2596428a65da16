#include <math.h>
#include <string.h>

#include "catalog/formula/formula.h"
#include "common/base/base.h"
#include "common/text/text.h"
#include "tests/unit.h"

static struct formula *parse(const char *text)
{
    struct error err;
    struct formula *formula = formula_parse(text, &err);

    if (!formula)
        fail_msg("%s: %s", text, err.message);
    return formula;
}

/* The inputs are 6, 3 and a missing one, in order of first use, over 2 seconds. */
static double value_of(const char *text)
{
    struct formula *formula = parse(text);
    double value = formula_eval(formula, (const double[]){6, 3, NAN}, 2);

    formula_free(formula);
    return value;
}

TEST(values_follow_precedence)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + 2 * 3", 7},
        {"10 - 4 - 3", 3},
        {"24 / 4 / 2", 3},
        {"-a * -b", 18},
        {"a / b + A", 8},
        {"7 % 4 + 1e3 + 0x10 + .5", 1019.5},
        {"min(a, b) + 10 * MAX(a, b)", 63},
        {"d_ratio(a, b) + abs(-1)", 3},
        {"a / duration + a / duration_time", 6},
        {"1 + 1 if 0 else 2 + 2", 4},
        {"1 if 0 else 2 if 1 else 3", 2},
        {"1 | 1 ^ 1", 1},
        {"1 ^ 1 & 0", 1},
        {"2 + 1 > 2 & 1 <= 1 & 1 != 2 & 2 == 2 & 2 >= 3 - 1", 1},
        {"a if b > 0 else c", 6},
        {"a if 1 else 1 / 0", 6},
        {"iffy + elsewhere", 9},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (value_of(cases[i].text) != cases[i].value)
            fail_msg("%s gave %g", cases[i].text, value_of(cases[i].text));
}

TEST(what_has_no_value_is_null)
{
    static const char *const cases[] = {
        "a / 0",         "0 / 0",         "d_ratio(a, 0)", "a % 0",
        "a + b + 0 * c", "a + max(b, c)", "a + b > c",     "1 if #slots else 2",
        "1e308 * 10",    "#slots",        "1 / (1 / 0)",   "a + b if c else 1",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!isnan(value_of(cases[i])))
            fail_msg("%s gave %g", cases[i], value_of(cases[i]));
}

TEST(names_are_spelt_as_record_takes_them)
{
    static const char *const cases[][2] = {
        {"\"page-faults\"", "page-faults"},
        {"\"a \\\"b\\\"\"", "a \"b\""},
        {"\"duration\"", "duration"},
        {"page\\-faults", "page-faults"},
        {"sched:sched_switch", "sched:sched_switch"},
        {"UOPS.ANY:k", "UOPS.ANY:k"},
        {"msr@tsc@", "msr/tsc/"},
        {"cpu@A.B\\,cmask\\=1@", "cpu/A.B,cmask=1/"},
        {"software@task\\-clock\\,name\\=x@", "task-clock"},
        {"armv8_pmuv3_0@event\\=0x20a@", "r20a"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct formula *formula = parse(cases[i][0]);

        assert_int_equal(formula_input_count(formula), 1);
        assert_string_equal(formula_input(formula, 0), cases[i][1]);
        formula_free(formula);
    }
}

static void assert_refused(const char *text, enum error_kind kind, const char *cause)
{
    struct error err;

    assert_null(formula_parse(text, &err));
    assert_int_equal(err.kind, kind);
    if (!strstr(err.message, cause))
        fail_msg("%.40s: %s", text, err.message);
}

TEST(errors_give_the_cause_and_the_place)
{
    static const char *const cases[][2] = {
        {"", "at the end"},
        {"a +", "at the end"},
        {"a b", "an operator at column 3"},
        {"(a", "')'"},
        {"min(a)", "',' at column 6"},
        {"a if b", "'else'"},
        {"\"open", "quote"},
        {"msr@tsc", "'@'"},
        {"4k_pages", "starts with a digit"},
        {"1e999", "smaller"},
        {"source_count(a)", "source_count() is not known"},
        {"#system_tsc_freq", "#system_tsc_freq is not known"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], ERROR_INPUT, cases[i][1]);
}

static void assert_too_much(const char *piece, int times, const char *cause)
{
    struct buffer text = {0};

    while (times-- > 0)
        buffer_add_text(&text, piece);
    buffer_add_text(&text, "1");
    assert_refused(text.data, ERROR_LIMIT, cause);
    buffer_free(&text);
}

TEST(limits_are_enforced)
{
    assert_too_much("(", FORMULA_MAX_DEPTH + 1, "nested");
    assert_too_much("-", FORMULA_MAX_DEPTH + 1, "nested");
    assert_too_much("abs(", FORMULA_MAX_DEPTH + 1, "nested");
    assert_too_much("1 if 1 else ", FORMULA_MAX_DEPTH + 1, "nested");
    assert_too_much("1+", FORMULA_MAX_HEIGHT + 1, "chains");
    assert_too_much(" ", FORMULA_MAX_LENGTH, "longer");
}

static int expand_half(void *context, const char *name, struct formula **out, struct error *err)
{
    (void)context;
    if (text_equal(name, "half"))
        *out = formula_parse("x - y", err);
    return 0;
}

static double only_smt(void *context, const char *name)
{
    (void)context;
    return text_equal(name, "smt_on") ? 0 : NAN;
}

TEST(resolving_expands_and_drops_the_branch_not_taken)
{
    const struct formula_scope scope = {.expand = expand_half, .constant = only_smt};
    struct formula *formula = parse("unused / #slots if #SMT_on else \"a-b\" / half * (2 + 2)");
    struct error err;
    struct formula *resolved = formula_resolve(formula, &scope, 100, &err);
    char *text = formula_text(resolved);

    assert_string_equal(text, "\"a-b\" / (x - y) * 4 * 100");
    assert_int_equal(formula_input_count(resolved), 3);
    free(text);
    formula_free(resolved);
    formula_free(formula);

    formula = parse("a / #slots");
    assert_null(formula_resolve(formula, &scope, 1, &err));
    assert_non_null(strstr(err.message, "#slots"));
    formula_free(formula);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_follow_precedence),
        cmocka_unit_test(what_has_no_value_is_null),
        cmocka_unit_test(names_are_spelt_as_record_takes_them),
        cmocka_unit_test(errors_give_the_cause_and_the_place),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(resolving_expands_and_drops_the_branch_not_taken),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
