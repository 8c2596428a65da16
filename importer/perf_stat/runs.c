/* A file's runs on their way to captures. */
#include <string.h>

#include "capture/metrics/metrics.h"
#include "common/text/text.h"
#include "importer/perf_stat/internal.h"

enum {
    MAX_REPEATS = 1000 /* of one event in an interval */
};

/* An event that perf counted twice, as it does in two groups, becomes NAME and NAME#2. */
static int find_slot(struct perf_run *run, const struct perf_count *count, int64_t t_ns,
                     struct error *err)
{
    struct series_table *table = &run->staging.series;
    char repeat[CAPTURE_MAX_TEXT + 16];
    const char *counter = count->event;

    for (int n = 2; n <= MAX_REPEATS + 1; n++) {
        int slot = series_table_find(table, counter, count->cpu, count->device);
        if (slot < 0) {
            struct series series = {.counter = counter,
                                    .cpu = count->cpu,
                                    .device = count->device,
                                    .unit = count->unit};
            *ARRAY_PUSH(run->seen_ns, run->seen_count) = t_ns;
            return series_table_add(table, &series, err);
        }
        if (!text_equal(table->items[slot].unit, count->unit))
            return error_set(err, ERROR_INPUT, "the unit of %s changes", counter);
        if (run->seen_ns[slot] != t_ns) {
            run->seen_ns[slot] = t_ns;
            return slot;
        }
        snprintf(repeat, sizeof(repeat), "%s#%d", count->event, n);
        counter = repeat;
    }
    return error_set(err, ERROR_LIMIT, "%s comes more than %d times in one interval", count->event,
                     MAX_REPEATS);
}

/* Makes the count the run's last row, once the one before it is staged. */
static int stage(struct perf_runs *runs, const struct perf_count *count, int64_t t_ns,
                 int64_t dt_ns, struct error *err)
{
    struct perf_run *run = &runs->run;

    if (!run->staging.job)
        staging_init(&run->staging, runs->job);
    else if (staging_add(&run->staging, &run->last, err) < 0)
        return -1;

    int slot = find_slot(run, count, t_ns, err);
    if (slot < 0)
        return job_locate(runs->job, count->line, err);
    run->last = (struct staged_row){.t_ns = t_ns,
                                    .dt_ns = dt_ns,
                                    .sample = count->sample,
                                    .line = count->line,
                                    .slot = (uint32_t)slot};
    return 0;
}

static void clear_staging(struct perf_run *run)
{
    staging_free(&run->staging);
    free(run->seen_ns);
    run->staging = (struct staging){0};
    run->seen_ns = NULL;
    run->seen_count = 0;
}

static int store_staged(struct perf_runs *runs, struct error *err)
{
    struct perf_run *run = &runs->run;
    struct staging *staging = &run->staging;

    if (runs->count == PERF_MAX_RUNS) {
        error_format(err, ERROR_LIMIT, "it holds more than the limit of %d runs", PERF_MAX_RUNS);
        return job_locate(runs->job, run->last.line, err);
    }
    if (!runs->copier)
        runs->copier = copier_new(runs->job->store, runs->job->reporter);
    staging->one_clock = true;
    staging->started_ns = run->started_ns;
    staging->command = run->command;
    staging->scope = run->scope;
    staging->copier = runs->copier;
    if (staging_add(staging, &run->last, err) < 0 ||
        staging_store(staging, CAPTURE_SOURCE_PERF_STAT, runs->ended_ns, err) < 0)
        return -1;
    *ARRAY_PUSH(runs->ids, runs->count) = staging->id;
    clear_staging(run);
    return 0;
}

static bool is_same_series(const struct perf_count *a, const struct perf_count *b)
{
    return a->cpu == b->cpu && text_equal(a->event, b->event) && text_equal(a->device, b->device);
}

/* perf's standard error has nothing between two runs of -x or -j, but that its lines come again. */
static size_t find_period(const struct perf_run *run)
{
    for (size_t period = 1; !run->is_marked && period < run->total_count; period++) {
        size_t i = period;

        while (run->total_count % period == 0 && i < run->total_count &&
               is_same_series(&run->totals[i], &run->totals[i - period]))
            i++;
        if (i == run->total_count)
            return period;
    }
    return run->total_count;
}

/* 0 if nothing tells it, which leaves the tick no length and so no rates. */
static int64_t find_elapsed(const struct perf_run *run, const struct perf_count *totals,
                            size_t count)
{
    static const char *const clocks[] = {"duration_time", "duration_time:*", "tool/duration_time/*",
                                         NULL};

    for (size_t i = 0; !run->elapsed_ns && i < count; i++) {
        struct value value = totals[i].sample.value;

        if (value.type == VALUE_INTEGER && value.integer > 0 &&
            text_matches_any(totals[i].event, clocks))
            return value.integer;
    }
    return run->elapsed_ns;
}

static int store_totals(struct perf_runs *runs, struct error *err)
{
    const struct perf_run *run = &runs->run;
    size_t period = find_period(run);

    if (period < run->total_count &&
        job_warn(runs->job, run->totals[period].line, err,
                 "the same events come %zu times, and are taken for as many runs; perf's -o FILE "
                 "--append marks where each begins",
                 run->total_count / period) < 0)
        return -1;
    for (size_t first = 0; first < run->total_count; first += period) {
        int64_t elapsed_ns = find_elapsed(run, run->totals + first, period);

        for (size_t i = first; i < first + period; i++)
            if (stage(runs, &run->totals[i], elapsed_ns, elapsed_ns, err) < 0)
                return -1;
        if (store_staged(runs, err) < 0)
            return -1;
    }
    return 0;
}

static void clear_run(struct perf_run *run)
{
    clear_staging(run);
    free(run->totals);
    arena_free(&run->texts);
    *run = (struct perf_run){0};
}

int perf_runs_end(struct perf_runs *runs, struct error *err)
{
    int rc = runs->run.has_intervals ? store_staged(runs, err) : store_totals(runs, err);

    clear_run(&runs->run);
    return rc;
}

static struct sample *add_total(struct perf_runs *runs, const struct perf_count *count,
                                struct error *err)
{
    struct perf_run *run = &runs->run;

    if (run->total_count == PERF_MAX_TOTALS) {
        error_format(err, ERROR_LIMIT, "past the limit of %d totals in a row", PERF_MAX_TOTALS);
        job_locate(runs->job, count->line, err);
        return NULL;
    }

    struct perf_count *copy = ARRAY_PUSH(run->totals, run->total_count);
    *copy = *count;
    copy->device = arena_strdup(&run->texts, count->device);
    copy->event = arena_strdup(&run->texts, count->event);
    copy->unit = arena_strdup(&run->texts, count->unit);
    return &copy->sample;
}

/* Rows that were sorted go back in time too, but not to where the run began, with its first series.
 */
static bool starts_again(const struct perf_run *run, const struct perf_count *count, int64_t t_ns)
{
    const struct staging *staging = &run->staging;

    return staging->first_ns < run->last.t_ns && t_ns / 3 < staging->first_ns / 2 &&
           series_table_find(&staging->series, count->event, count->cpu, count->device) == 0;
}

struct sample *perf_runs_add(struct perf_runs *runs, const struct perf_count *count, int64_t t_ns,
                             struct error *err)
{
    struct perf_run *run = &runs->run;
    bool goes_back = run->has_intervals && t_ns < run->last.t_ns;

    if (t_ns == PERF_NO_TIME)
        return add_total(runs, count, err);
    if (goes_back && !starts_again(run, count, t_ns)) {
        job_format_error(runs->job, count->line, err,
                         "the time goes back; keep the lines in perf's order, and if a second run "
                         "begins here, import it from a file of its own");
        return NULL;
    }
    if ((goes_back || run->total_count > 0) && perf_runs_end(runs, err) < 0)
        return NULL;
    run->has_intervals = true;
    return stage(runs, count, t_ns, ROW_NO_DT, err) < 0 ? NULL : &run->last.sample;
}

int perf_runs_publish(struct perf_runs *runs, struct error *err)
{
    if (copier_publish(runs->copier, err) < 0)
        return -1;
    for (size_t i = 0; i < runs->count; i++)
        if (job_report(runs->job, runs->ids[i], "imported", err) < 0)
            return -1;
    return 0;
}

void perf_runs_free(struct perf_runs *runs)
{
    clear_run(&runs->run);
    if (runs->copier)
        copier_free(runs->copier);
    free(runs->ids);
}
