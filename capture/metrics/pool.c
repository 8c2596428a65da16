/* The series that a formula may draw on, grouped by counter and found by a formula's names. */
#include <string.h>

#include "capture/metrics/metrics.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* How well a series fits a name, best first. */
enum fit {
    FITS_COUNTER,
    FITS_EVENT,
    FITS_OTHERWISE,
    FITS_NOT,
};

struct spellings {
    const char *written;
    const char *canonical;
    const char *synonym;
    bool is_raw;
    uint64_t code;
};

static int compare_indexes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_counter(const void *left, const void *right, void *series)
{
    const struct series *all = series;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = strcmp(all[a].counter, all[b].counter);

    return order ? order : compare_indexes(a, b);
}

static int by_first_slot(const void *left, const void *right)
{
    const struct selection *a = left, *b = right;

    return compare_indexes(a->series[0], b->series[0]);
}

void pool_init(struct pool *pool, const struct capture *capture, const struct selection *among)
{
    size_t count = among ? among->count : capture->series_count;

    *pool = (struct pool){.capture = capture, .series = xcalloc(count, sizeof *pool->series)};
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        pool->series[i] = among ? among->series[i] : i;
    qsort_r(pool->series, count, sizeof *pool->series, by_counter, capture->series);

    struct selection *run = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *counter = capture->series[pool->series[i]].counter;

        if (!run || strcmp(pool_first(pool, run)->counter, counter) != 0) {
            run = ARRAY_PUSH(pool->counters, pool->counter_count);
            run->series = &pool->series[i];
        }
        run->count++;
    }
    qsort(pool->counters, pool->counter_count, sizeof *pool->counters, by_first_slot);
}

void pool_free(struct pool *pool)
{
    free(pool->series);
    free(pool->counters);
}

bool series_excludes_user(const struct series *series)
{
    const char *colon = strrchr(series->counter, ':');
    const char *slash = strrchr(series->counter, '/');
    const char *end = !slash || (colon && colon > slash) ? colon : slash;

    return end && strspn(end + 1, "ukhIGHpPSDWe") == strlen(end + 1) && strpbrk(end, "kh") &&
           !strchr(end, 'u');
}

static enum fit fit(const struct series *series, const struct spellings *name)
{
    struct perf_name generic;

    if (text_equal_nocase(series->counter, name->written))
        return FITS_COUNTER;
    if (series_excludes_user(series))
        return FITS_NOT;
    if (text_equal_nocase(series->event, name->canonical))
        return FITS_EVENT;
    if (name->synonym && text_equal_nocase(series->event, name->synonym))
        return FITS_OTHERWISE;
    if (name->is_raw && series->has_code && series->code == name->code && series->cpuid &&
        !series->device && !perf_name_find(series->event, &generic))
        return FITS_OTHERWISE;
    return FITS_NOT;
}

/* Time and readings are the same in every mode, and a name with a modifier chooses its own. */
static bool suits_mode(const struct series *series, const char *name, enum pool_mode mode)
{
    if (mode == POOL_ANY_MODE || series->kind == SERIES_GAUGE || text_equal(series->unit, "ns") ||
        (strchr(name, ':') && text_equal_nocase(series->counter, name)))
        return true;
    return series->user_only == (mode == POOL_USER_MODE);
}

const struct selection *pool_find(const struct pool *pool, const char *name, enum pool_mode mode)
{
    struct perf_name generic;
    struct spellings spellings = {
        .written = name, .canonical = perf_name_find(name, &generic) ? generic.canonical : name};
    const struct selection *best = NULL;
    enum fit best_fit = FITS_NOT;

    spellings.synonym = arm_event_synonym(spellings.canonical);
    spellings.is_raw = name[0] == 'r' && number_parse_u64(name + 1, 16, &spellings.code);
    for (size_t i = 0; i < pool->counter_count; i++) {
        const struct series *series = pool_first(pool, &pool->counters[i]);
        enum fit this_fit = suits_mode(series, name, mode) ? fit(series, &spellings) : FITS_NOT;

        if (this_fit < best_fit) {
            best = &pool->counters[i];
            best_fit = this_fit;
        }
    }
    return best;
}

bool pool_is_ambiguous(const struct pool *pool, const char *name)
{
    size_t matches = 0;

    for (size_t i = 0; i < pool->counter_count; i++)
        matches += text_equal_nocase(pool_first(pool, &pool->counters[i])->counter, name);
    return matches > 1;
}
