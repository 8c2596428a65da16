#include <string.h>

#include "catalog/builtin/internal.h"
#include "catalog/formula/formula.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "tests/unit.h"

#define EVENTS \
    "table t\ntitle Cycles\n0x11 | CYC | Cycles\n0x01 | ONE | First | Says.\n0x02 | - | Second\n"
#define SET "set S | Acme | 1\npmu P | Acme-1 | 0x7f001 0x7f002\n"
#define METRIC "metric m | M | % | Says.\n"

static struct catalog *read_texts(const char *events, const char *pmus, const char *metrics,
                                  struct error *err)
{
    const struct asset files[] = {
        {"events/a", events, strlen(events), ""},
        {"metrics/a", metrics, strlen(metrics), ""},
        {"pmus/a", pmus, strlen(pmus), ""},
        {0},
    };

    return builtin_read(files, "", err);
}

TEST(a_set_takes_described_events_and_gets_defaults)
{
    struct error err;
    struct catalog *catalog = read_texts(
        EVENTS, "# A comment\r\n" SET "cycles t|0x11\r\n\r\n like t | 0x01-0x02 \ndefault 0x02", "",
        &err);

    assert_non_null(catalog);
    assert_int_equal(catalog->pmus.items[0]->cpuids.count, 2);

    const struct catalog_category *category = catalog->categories.items[0];
    const struct configuration *defaults = catalog->configurations.items[0];

    assert_int_equal(category->events.count, 3);
    assert_string_equal(category->events.items[0]->counter, "S_ccnt");
    assert_string_equal(category->events.items[0]->mnemonic, "CYC");
    assert_null(category->events.items[1]->mnemonic);
    assert_string_equal(category->events.items[1]->description, "Says.");
    assert_int_equal(defaults->entries.count, 2);
    assert_string_equal(defaults->entries.items[0]->counter, "P_ccnt");
    assert_string_equal(defaults->entries.items[1]->counter, "P_cnt0");
    assert_int_equal(defaults->entries.items[1]->code, 2);
    catalog_free(catalog);
}

TEST(a_formula_gets_its_scope_and_slots)
{
    struct error err;
    struct catalog *catalog = read_texts(
        EVENTS, SET, METRIC "for S=5 | 0x03\nformula m | #slots / #slots\nfor\nformula m | #slots",
        &err);

    assert_non_null(catalog);
    assert_int_equal(catalog->metrics.count, 2);
    assert_string_equal(catalog->metrics.items[0]->formula, "5 / 5");
    assert_string_equal(catalog->metrics.items[0]->counter_set, "S");
    assert_int_equal(catalog->metrics.items[0]->min_revision, 3);
    assert_string_equal(catalog->metrics.items[1]->formula, "#slots");
    assert_null(catalog->metrics.items[1]->counter_set);
    assert_int_equal(catalog->metrics.items[1]->min_revision, 0);
    catalog_free(catalog);
}

TEST(a_slip_in_the_data_is_named_with_its_line)
{
    static const struct {
        const char *events, *pmus, *metrics, *message;
    } cases[] = {
        {EVENTS "0x01 | - | Again", "", "", "events/a:6: table t has 0x01 twice"},
        {EVENTS "0x03 | THREE", "", "", "events/a:6: 0x03 has no name"},
        {EVENTS "0x03 | A | B | C | D", "", "", "events/a:6: more than 4 fields"},
        {EVENTS "0xg | - | B", "", "", "events/a:6: '0xg' is not a code such as 0x1b"},
        {EVENTS "attributes units", "", "", "events/a:6: 'units' is not NAME=VALUE"},
        {"table t\n0x01 | - | A", "", "", "events/a:2: an event needs a title line before it"},
        {"use t", "", "", "events/a:1: 'use' is no statement of this folder"},
        {EVENTS, "use t", "", "pmus/a:1: no set or category is open"},
        {EVENTS, "set S", "", "pmus/a:1: field 2 is missing"},
        {EVENTS, SET "use u", "", "pmus/a:3: there is no table u"},
        {EVENTS, SET "use t | 11", "", "pmus/a:3: '11' is not a code such as 0x1b"},
        {EVENTS, SET "use t | 0x01-0x03", "", "pmus/a:3: table t lacks 0x01 or a code up to 0x03"},
        {EVENTS, SET "use t | 0x01 0x01", "", "pmus/a:3: 0x01 is listed twice"},
        {EVENTS, SET "use t | - | Ports", "", "pmus/a:3: there are no options Ports"},
        {EVENTS, SET "default 0x01", "", "pmus/a:3: S has no event 0x01"},
        {EVENTS, SET "use t\ndefault 0x01 0x02", "", "pmus/a:4: S has no counter left for 0x02"},
        {EVENTS, SET "cycles t | 0x11\npmu Q | Q | 0x7f003", "",
         "pmus/a:4: a pmu line must come before the set's events"},
        {EVENTS, SET, "formula m | 1", "metrics/a:1: no metric line describes m"},
        {EVENTS, SET, "for T", "metrics/a:1: no PMU has the set T"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;

        assert_null(read_texts(cases[i].events, cases[i].pmus, cases[i].metrics, &err));
        assert_string_equal(err.message, cases[i].message);
    }
}

static bool is_called(const struct catalog_event *event, const char *name)
{
    uint64_t code;

    return text_equal(event->mnemonic, name) || text_equal(event->counter, name) ||
           (name[0] == 'r' && number_parse_u64(name + 1, 16, &code) && event->has_code &&
            event->code == code);
}

/* Among perf's, or in the set with that stem and its metrics, or anywhere for NULL. */
static bool has_event(const struct catalog *catalog, const char *stem, const char *name)
{
    char *set = xasprintf("%s_cnt", stem ? stem : "");
    bool found = text_starts_with(name, "topdown-"); /* the kernel names these */

    for (size_t i = 0; stem && i < catalog->metrics.count; i++)
        found |= text_equal(catalog->metrics.items[i]->counter_set, stem) &&
                 text_equal(catalog->metrics.items[i]->name, name);
    for (size_t i = 0; i < catalog->categories.count; i++) {
        const struct catalog_category *category = catalog->categories.items[i];

        if (stem && !text_equal(category->counter_set, set) &&
            !text_starts_with(category->name, "Perf "))
            continue;
        for (size_t k = 0; k < category->events.count; k++)
            found |= is_called(category->events.items[k], name);
    }
    free(set);
    return found;
}

TEST(every_formula_parses_and_reads_events_that_exist)
{
    struct error err;
    struct catalog *catalog = builtin_load(&err);

    assert_non_null(catalog);
    assert_true(catalog->metrics.count > 100);
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        const struct catalog_metric *metric = catalog->metrics.items[i];
        struct formula *formula = formula_parse(metric->formula, &err);

        if (!formula)
            fail_msg("%s: %s", metric->name, err.message);
        for (size_t k = 0; k < formula_input_count(formula); k++)
            if (!has_event(catalog, metric->counter_set, formula_input(formula, k)))
                fail_msg("%s for %s reads %s", metric->name,
                         metric->counter_set ? metric->counter_set : "any core",
                         formula_input(formula, k));
        formula_free(formula);
    }
    catalog_free(catalog);
}

TEST(perf_events_have_their_canonical_names_and_numbers)
{
    struct error err;
    struct catalog *catalog = builtin_load(&err);
    int checked = 0;

    assert_non_null(catalog);
    for (size_t i = 0; i < catalog->categories.count; i++) {
        const struct catalog_category *category = catalog->categories.items[i];

        if (!text_starts_with(category->name, "Perf "))
            continue;
        for (size_t k = 0; k < category->events.count; k++, checked++) {
            const struct catalog_event *event = category->events.items[k];
            const char *name = event->mnemonic ? event->mnemonic : event->counter;
            struct perf_name perf;

            assert_true(perf_name_find(name, &perf));
            assert_string_equal(perf.canonical, name);
            assert_true(!event->has_code || event->code == perf.config);
            assert_true(text_equal(attributes_get(&event->attributes, "units"), perf.unit));
        }
    }
    assert_int_equal(checked, 30);
    catalog_free(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_takes_described_events_and_gets_defaults),
        cmocka_unit_test(a_formula_gets_its_scope_and_slots),
        cmocka_unit_test(a_slip_in_the_data_is_named_with_its_line),
        cmocka_unit_test(every_formula_parses_and_reads_events_that_exist),
        cmocka_unit_test(perf_events_have_their_canonical_names_and_numbers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
