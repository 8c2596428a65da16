#include "capture/select/select.h"
#include "tests/unit.h"

#include <pthread.h>
#include <stdatomic.h>

#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "schema/schema.h"

#define INTERVAL_NS INT64_C(1000000)
#define MAX_CPUS 8

struct fixture {
    struct store *store;
    struct capture_writer *writer;
    int64_t id;
    size_t cpus;
    int64_t ticks, total;
    struct error err;
};

static int set_up(void **state)
{
    struct fixture *f = *state = xcalloc(1, sizeof *f);

    f->store = store_open_memory(&f->err);
    return f->store ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;

    capture_writer_close(f->writer);
    store_close(f->store);
    free(f);
    return 0;
}

static void add_cpu(struct fixture *f)
{
    struct series series = {.counter = "c", .cpu = (int)f->cpus};

    assert_int_equal(capture_writer_add_series(f->writer, &series, &f->err), f->cpus++);
}

static void start(struct fixture *f, enum writer_mode mode, size_t cpus, int64_t keep_ticks)
{
    struct capture_info info = {
        .name = "run", .interval_ns = INTERVAL_NS, .keep_ns = keep_ticks * INTERVAL_NS};

    f->writer = capture_writer_open(f->store, &info, mode, &f->err);
    assert_non_null(f->writer);
    f->id = capture_writer_id(f->writer);
    while (f->cpus < cpus)
        add_cpu(f);
}

/* Each tick is a little late, as a real one is. */
static void append(struct fixture *f, int64_t count)
{
    struct sample samples[MAX_CPUS];

    for (; count > 0; count--) {
        f->ticks++;
        for (size_t cpu = 0; cpu < f->cpus; cpu++) {
            samples[cpu] = sample_integer((f->ticks * 7919 + (int64_t)cpu * 31) % 1000);
            f->total += samples[cpu].value.integer;
        }
        assert_int_equal(capture_writer_append(f->writer,
                                               f->ticks * INTERVAL_NS + f->ticks % 97 + 1,
                                               INTERVAL_NS, samples, f->cpus, &f->err),
                         0);
    }
}

static void commit(struct fixture *f)
{
    assert_int_equal(capture_writer_commit(f->writer, &f->err), 0);
}

static void finish(struct fixture *f)
{
    assert_int_equal(capture_writer_finish(f->writer, CAPTURE_COMPLETE, NULL, &f->err), 0);
}

static int64_t ask(struct fixture *f, const char *sql)
{
    int64_t value = -1;

    assert_int_equal(store_get_int(f->store, &f->err, &value, sql, ""), 1);
    return value;
}

static void merge_bucket(void *merged, size_t bucket, const struct summary *summaries)
{
    (void)bucket;
    summary_merge(merged, summaries);
}

/* Of all the CPUs, over the whole capture, cut into that many buckets and merged again. */
static struct summary summarise(struct fixture *f, size_t bucket_count)
{
    static const size_t indexes[MAX_CPUS] = {0, 1, 2, 3, 4, 5, 6, 7};
    struct capture *capture = capture_load(f->store, f->id, &f->err);

    assert_non_null(capture);

    struct selection all = {.series = indexes, .count = capture->series_count};
    struct buckets buckets = buckets_over(0, capture->duration_ns, bucket_count);
    struct summary merged = {0};
    struct aggregate_job job = {
        .inputs = &all, .input_count = 1, .emit = merge_bucket, .context = &merged};

    assert_int_equal(aggregate_run(f->store, capture, &buckets, &job, 1, &f->err), 0);
    capture_free(capture);
    return merged;
}

static void assert_totals(struct fixture *f, int64_t total)
{
    struct summary whole = summarise(f, 1), cut = summarise(f, 500);

    assert_int_equal(sum_value(&whole.sum).integer, total);
    assert_int_equal(sum_value(&cut.sum).integer, total);
    assert_int_equal(ask(f, "SELECT sum(total) FROM totals"), total);
    assert_int_equal(ask(f, "SELECT sum(total) FROM summaries"), total);
    assert_int_equal(ask(f, "SELECT sum(value) FROM samples"), total);
    assert_int_equal(ask(f, "SELECT ticks FROM captures"), whole.ticks);
    assert_int_equal(ask(f, "SELECT count(*) FROM tick"), whole.ticks);
}

static void every_commit_is_readable_from_few_open_spans(void **state)
{
    struct fixture *f = *state;

    start(f, WRITER_LIVE, 4, 0);
    for (int i = 0; i < 330; i++) {
        append(f, i < 280 ? 1 : 330 - i);
        commit(f);
        assert_totals(f, f->total);
        assert_in_range(ask(f, "SELECT count(*) FROM span WHERE NOT sealed"), 1, 8);
    }
    finish(f);
    assert_totals(f, f->total);
    assert_int_equal(ask(f, "SELECT count(*) FROM span WHERE NOT sealed"), 0);
    assert_int_equal(ask(f, "SELECT count(*) FROM block WHERE id / 65536 NOT IN "
                            "(SELECT id FROM span)"),
                     0);
}

static void spans_line_up_with_time_though_ticks_are_late(void **state)
{
    struct fixture *f = *state;

    start(f, WRITER_BULK, 1, 0);
    append(f, 5000);
    finish(f);
    assert_int_equal(ask(f, "SELECT count(*) FROM span"), 21);
    assert_int_equal(ask(f, "SELECT max(n) FROM (SELECT count(DISTINCT (t_ns - 1) / 250000000) AS n"
                            " FROM tick GROUP BY span)"),
                     1);
}

static void a_late_series_is_missing_before_it_came(void **state)
{
    struct fixture *f = *state;

    start(f, WRITER_LIVE, 4, 0);
    append(f, 1100);
    commit(f);
    append(f, 100);
    add_cpu(f);
    append(f, 1200);
    finish(f);
    assert_totals(f, f->total);
    assert_int_equal(ask(f, "SELECT count(*) FROM samples WHERE value IS NULL AND coverage = 0"),
                     1200);

    struct summary from_digests = summarise(f, 1), from_blocks = summarise(f, 500);

    assert_float_equal(summary_coverage(&from_digests), 0.9, 1e-6);
    assert_float_equal(summary_coverage(&from_blocks), 0.9, 1e-6);
}

static void an_averaged_gauge_is_the_mean_of_the_cpus_measured(void **state)
{
    struct fixture *f = *state;
    struct sample samples[] = {sample_integer(1000), sample_integer(2000), sample_null(),
                               sample_real(1500.5)};

    start(f, WRITER_BULK, 0, 0);
    for (int cpu = 0; cpu < 4; cpu++) {
        struct series series = {
            .counter = "MHz", .cpu = cpu, .kind = SERIES_GAUGE, .average_cores = true};

        assert_int_equal(capture_writer_add_series(f->writer, &series, &f->err), cpu);
    }
    for (int64_t tick = 1; tick <= 600; tick++)
        assert_int_equal(
            capture_writer_append(f->writer, tick * INTERVAL_NS, INTERVAL_NS, samples, 4, &f->err),
            0);
    finish(f);
    for (size_t buckets = 1; buckets <= 100; buckets *= 100) {
        struct summary summary = summarise(f, buckets);

        assert_true(summary_value(&summary, AGG_MEAN, SERIES_GAUGE).real == 4500.5 / 3);
        assert_true(summary_coverage(&summary) == 0.75);
    }
}

static void retention_stops_the_growth_and_remembers_what_it_dropped(void **state)
{
    struct fixture *f = *state;
    int64_t early_pages = 0;

    start(f, WRITER_LIVE, MAX_CPUS, 2000);
    for (int i = 1; i <= 800; i++) {
        append(f, 100);
        commit(f);
        if (i == 200)
            early_pages = ask(f, "PRAGMA page_count");
        if (i % 77 == 0)
            assert_totals(f, f->total - ask(f, "SELECT sum(dropped) FROM stored_series"));
    }
    assert_in_range(ask(f, "SELECT ticks FROM captures"), 2000, 2256);
    assert_in_range(ask(f, "SELECT count(*) FROM chapter"), 0, 2);
    assert_in_range(ask(f, "PRAGMA page_count"), 1, early_pages + 2);
}

static void a_short_window_is_kept_closely(void **state)
{
    struct fixture *f = *state;

    start(f, WRITER_LIVE, 1, 20);
    for (int i = 0; i < 50; i++) {
        append(f, 3);
        commit(f);
    }
    assert_in_range(ask(f, "SELECT count(*) FROM samples"), 20, 26);
}

static int64_t count_all_rows(struct fixture *f)
{
    return ask(f, "SELECT (SELECT count(*) FROM stored_capture) + (SELECT count(*) FROM block)"
                  " + (SELECT count(*) FROM stored_series) + (SELECT count(*) FROM tick)"
                  " + (SELECT count(*) FROM span) + (SELECT count(*) FROM chapter)"
                  " + (SELECT count(*) FROM digest) + (SELECT count(*) FROM stored_mark)");
}

static void an_unfinished_import_is_hidden_and_leaves_nothing(void **state)
{
    struct fixture *f = *state;

    start(f, WRITER_BULK, 4, 0);
    assert_int_equal(capture_writer_mark(f->writer, 0, "start", &f->err), 0);
    append(f, 13000);
    assert_true(ask(f, "SELECT count(*) FROM digest") > 0);
    assert_int_equal(ask(f, "SELECT (SELECT count(*) FROM captures) + (SELECT count(*) FROM marks)"
                            " + (SELECT count(*) FROM series) + (SELECT count(*) FROM samples)"
                            " + (SELECT count(*) FROM totals) + (SELECT count(*) FROM summaries)"),
                     0);
    assert_int_equal(capture_resolve(f->store, "run", &f->err), -1);
    capture_writer_close(f->writer);
    f->writer = NULL;
    assert_int_equal(count_all_rows(f), 0);
}

static void a_reader_learns_that_its_capture_was_removed(void **state)
{
    struct fixture *f = *state;
    struct span span;

    start(f, WRITER_BULK, 4, 0);
    append(f, 600);
    finish(f);
    assert_int_equal(capture_next_span(f->store, f->id, -1, &span, &f->err), 1);
    assert_int_equal(capture_remove(f->store, f->id, &f->err), 0);
    assert_int_equal(capture_next_span(f->store, f->id, span.t_ns[0], &span, &f->err), -1);
    assert_int_equal(f->err.kind, ERROR_NOT_FOUND);
    assert_int_equal(count_all_rows(f), 0);
}

static void bad_input_is_refused_and_the_capture_goes_on(void **state)
{
    struct fixture *f = *state;
    const struct series series[] = {
        {.counter = "c", .cpu = 0},
        {.counter = "c", .cpu = 1, .kind = SERIES_GAUGE},
        {.counter = "c", .cpu = 1, .unit = "bytes"},
        {.counter = ""},
    };
    const struct sample good = sample_integer(1), huge = sample_real(1e300);
    const struct sample overcovered = {.value = value_integer(1), .coverage = 2};
    const int64_t later = 20 * INTERVAL_NS;

    start(f, WRITER_LIVE, 1, 0);
    append(f, 10);
    for (size_t i = 0; i < COUNT_OF(series); i++)
        assert_int_equal(capture_writer_add_series(f->writer, &series[i], &f->err), -1);
    assert_int_equal(capture_writer_append(f->writer, INTERVAL_NS, 1, &good, 1, &f->err), -1);
    assert_int_equal(capture_writer_append(f->writer, later, -1, &good, 1, &f->err), -1);
    assert_int_equal(capture_writer_append(f->writer, INT64_MAX, 1, &good, 1, &f->err), -1);
    assert_int_equal(capture_writer_append(f->writer, later, 1, &huge, 1, &f->err), -1);
    assert_int_equal(capture_writer_append(f->writer, later, 1, &overcovered, 1, &f->err), -1);
    append(f, 10);
    finish(f);
    assert_totals(f, f->total);
}

struct committer {
    struct capture_writer *writer;
    atomic_bool stop;
    int failures;
};

static void *keep_committing(void *context)
{
    struct committer *committer = context;
    struct error err;

    while (!atomic_load(&committer->stop))
        committer->failures += capture_writer_commit(committer->writer, &err) < 0;
    return NULL;
}

static void one_thread_appends_while_another_commits(void **state)
{
    struct fixture *f = *state;
    pthread_t thread;

    start(f, WRITER_LIVE, 1, 0);

    struct committer committer = {.writer = f->writer};

    assert_int_equal(pthread_create(&thread, NULL, keep_committing, &committer), 0);
    while (f->cpus < MAX_CPUS) {
        append(f, 3000);
        add_cpu(f);
    }
    atomic_store(&committer.stop, true);
    pthread_join(thread, NULL);
    assert_int_equal(committer.failures, 0);
    finish(f);
    assert_totals(f, f->total);
}

#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(every_commit_is_readable_from_few_open_spans),
        WITH_STORE(spans_line_up_with_time_though_ticks_are_late),
        WITH_STORE(a_late_series_is_missing_before_it_came),
        WITH_STORE(an_averaged_gauge_is_the_mean_of_the_cpus_measured),
        WITH_STORE(retention_stops_the_growth_and_remembers_what_it_dropped),
        WITH_STORE(a_short_window_is_kept_closely),
        WITH_STORE(an_unfinished_import_is_hidden_and_leaves_nothing),
        WITH_STORE(a_reader_learns_that_its_capture_was_removed),
        WITH_STORE(bad_input_is_refused_and_the_capture_goes_on),
        WITH_STORE(one_thread_appends_while_another_commits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
