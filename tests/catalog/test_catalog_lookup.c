/* The typed look-ups that no command reaches, and saving under faults. */
#include "catalog/change/change.h"
#include "catalog/lookup/lookup.h"
#include "catalog/storage/storage.h"
#include "schema/schema.h"
#include "tests/unit.h"

static void add_event(struct catalog *catalog, struct catalog_category *category,
                      const char *mnemonic, uint64_t code)
{
    struct catalog_event *event = catalog_add_event(catalog, category);

    event->mnemonic = mnemonic;
    event->has_code = true;
    event->code = code;
}

/* Adds a local PMU, and gives its one category. */
static struct catalog_category *add_pmu(struct catalog *catalog, enum pmu_kind kind, const char *id,
                                        struct catalog_pmu **pmu)
{
    *pmu = catalog_add_pmu(catalog, kind, id);
    (*pmu)->counter_set = id;
    (*pmu)->local = true;
    return catalog_add_category(catalog, id, id);
}

/* One core, 0x7e001, whose events all have the code 1. */
static struct catalog *one_core(const char *name, const char *first, const char *second)
{
    struct catalog *catalog = catalog_new(name);
    struct catalog_pmu *pmu;
    struct catalog_category *category = add_pmu(catalog, PMU_CORE, "core", &pmu);

    catalog_add_cpuid(catalog, pmu, 0x7e001, NULL);
    add_event(catalog, category, first, 1);
    if (second)
        add_event(catalog, category, second, 1);
    return catalog;
}

static void save(struct store *store, struct catalog *catalog)
{
    struct error err;

    assert_int_equal(catalog_save(store, catalog, &err), 0);
    catalog_free(catalog);
}

static int open_store(void **state)
{
    struct error err;

    *state = store_open_memory(&err);
    return *state ? 0 : -1;
}

static int close_store(void **state)
{
    store_close(*state);
    return 0;
}

static void like_names_pair_first_and_an_older_mnemonic_still_answers(void **state)
{
    struct error err;

    save(*state, one_core("old", "ALIAS", "SAME"));
    save(*state, one_core("new", "same", NULL));
    save(*state, one_core("newest", "Same", "RENAMED"));

    struct lookup *lookup = lookup_open(*state, NULL, &err);
    const struct lookup_pmu *core = lookup_core(lookup, "7e001", &err);

    assert_int_equal(lookup_events(lookup, core, &err)->count, 2);
    assert_string_equal(lookup_event(lookup, core, "alias", &err)->event->mnemonic, "RENAMED");
    assert_string_equal(lookup_event(lookup, core, "SAME", &err)->event->mnemonic, "Same");
    lookup_close(lookup);
}

static void a_device_needs_its_model_and_its_identifier(void **state)
{
    struct catalog *catalog = one_core("c", "A", NULL);
    struct catalog_pmu *pmu;
    struct error err;

    add_event(catalog, add_pmu(catalog, PMU_UNCORE, "l3", &pmu), "MISS", 6);
    pmu->device = "acme_l3";
    pmu->parent = "core";
    add_event(catalog, add_pmu(catalog, PMU_UNCORE, "ddr", &pmu), "READ", 7);
    pmu->compat = "v1;v2.*";
    save(*state, catalog);

    struct lookup *lookup = lookup_open(*state, NULL, &err);
    const struct lookup_pmu *core = lookup_core(lookup, "7e001", &err);
    const struct lookup_pmu *l3 = lookup_device(lookup, "acme_l3_2", core, NULL, &err);

    assert_int_equal(lookup_event(lookup, l3, "miss", &err)->code, 6);
    assert_null(lookup_device(lookup, "acme_l3", NULL, NULL, &err));
    assert_non_null(lookup_device(lookup, "ddr", NULL, "v25", &err));
    assert_null(lookup_device(lookup, "ddr", NULL, "v15", &err));
    assert_int_equal(lookup_uncores(lookup, core)->count, 1);
    lookup_close(lookup);
}

static void an_event_with_options_needs_one(void **state)
{
    struct catalog *catalog = one_core("c", "READ.ANY", NULL);
    struct catalog_category *category = catalog->categories.items[0];
    struct catalog_option *option =
        catalog_add_option(catalog, catalog_add_option_set(catalog, category, "Port"), "M0");
    struct error err;

    option->has_delta = true;
    option->delta = 0xa0;
    category->events.items[0]->option_set = "Port";
    save(*state, catalog);

    struct lookup *lookup = lookup_open(*state, NULL, &err);
    const struct lookup_pmu *core = lookup_core(lookup, "7e001", &err);

    assert_int_equal(lookup_event(lookup, core, "read.any:m0", &err)->code, 0xa1);
    assert_null(lookup_event(lookup, core, "READ.ANY", &err));
    assert_string_equal(err.near[0], "READ.ANY:M0");
    assert_null(lookup_code(lookup, core, 1, &err));
    lookup_close(lookup);
}

static void metrics_follow_the_revision(void **state)
{
    static const char *const cases[][2] = {
        {"0x7e0f0012", "early"}, {"0x7e0f0013", "late"}, {"0x7e001", "late"}};
    struct catalog *catalog = one_core("c", "A", NULL);
    struct catalog_metric *early = catalog_add_metric(catalog, "m", "early");
    struct catalog_metric *late = catalog_add_metric(catalog, "m", "late");
    struct error err;

    early->counter_set = late->counter_set = "core";
    early->max_revision = 2;
    late->min_revision = 3;
    save(*state, catalog);

    struct lookup *lookup = lookup_open(*state, NULL, &err);

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        const struct lookup_metrics *metrics =
            lookup_metrics(lookup, lookup_core(lookup, cases[i][0], &err), &err);

        assert_int_equal(metrics->count, 1);
        assert_string_equal(metrics->items[0]->metric.formula, cases[i][1]);
    }
    lookup_close(lookup);
}

/* A progress handler that interrupts SQLite once, when its steps run out. */
static int fail_when_due(void *steps)
{
    return --*(int *)steps == 0;
}

static void a_failure_at_any_step_leaves_the_old_catalogue(void **state)
{
    struct catalog *next = one_core("c", "NEW", "NEWER");
    struct error err;
    int failures = 0;

    save(*state, one_core("c", "OLD", NULL));
    for (int limit = 1;; limit += 7) {
        int steps = limit;

        sqlite3_progress_handler(store_db(*state), 1, fail_when_due, &steps);

        int status = catalog_save(*state, next, &err);

        sqlite3_progress_handler(store_db(*state), 0, NULL, NULL);
        if (status == 0)
            break;
        failures++;

        int64_t old = 0;

        store_get_int(*state, &err, &old, "SELECT min(mnemonic = 'OLD') FROM cpu_events", "");
        assert_int_equal(old, 1);
        assert_int_equal(catalog_generation(*state, &err), 1);
    }
    assert_true(failures > 10);
    assert_int_equal(catalog_generation(*state, &err), 2);
    catalog_free(next);
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(like_names_pair_first_and_an_older_mnemonic_still_answers),
        STORE_TEST(a_device_needs_its_model_and_its_identifier),
        STORE_TEST(an_event_with_options_needs_one),
        STORE_TEST(metrics_follow_the_revision),
        STORE_TEST(a_failure_at_any_step_leaves_the_old_catalogue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
