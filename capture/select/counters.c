/* Series grouped by counter, and the counters that a name stands for. */
#include <inttypes.h>
#include <string.h>

#include "capture/select/select.h"
#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* How well a series fits a name, best first. */
enum name_fit {
    FITS_EXACTLY,
    FITS_COUNTER, /* but for letter case */
    FITS_EVENT,
    FITS_OTHERWISE,
    FITS_WITHOUT_USER, /* the event, less its user mode: no stand-in for it in a formula */
    FITS_NOT,
};

struct spellings {
    const char *written;
    const char *canonical; /* may point into `generic` */
    struct perf_name generic;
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

/* As a counter that ends in ":k" does. */
static bool series_excludes_user(const struct series *series)
{
    return event_flags_exclude_user(perf_spelling_flags(series->counter));
}

static void spellings_init(struct spellings *name, const char *written)
{
    name->written = written;
    name->canonical = perf_name_find(written, &name->generic) ? name->generic.canonical : written;
    name->synonym = arm_event_synonym(name->canonical);
    name->is_raw = written[0] == 'r' && number_parse_u64(written + 1, 16, &name->code);
}

static enum name_fit fit_event(const struct series *series, const struct spellings *name)
{
    struct perf_name generic;

    if (text_equal_nocase(series->event, name->written) ||
        text_equal_nocase(series->event, name->canonical))
        return FITS_EVENT;
    if (name->synonym && text_equal_nocase(series->event, name->synonym))
        return FITS_OTHERWISE;
    if (name->is_raw && series->has_code && series->code == name->code && series->cpuid &&
        !series->device && !perf_name_find(series->event, &generic))
        return FITS_OTHERWISE;
    return FITS_NOT;
}

static enum name_fit fit(const struct series *series, const struct spellings *name)
{
    if (text_equal_nocase(series->counter, name->written))
        return text_equal(series->counter, name->written) ? FITS_EXACTLY : FITS_COUNTER;

    enum name_fit by_event = fit_event(series, name);

    if (by_event == FITS_NOT || !series_excludes_user(series) ||
        event_flags_exclude_user(perf_spelling_flags(name->written)))
        return by_event;
    return by_event == FITS_EVENT ? FITS_WITHOUT_USER : FITS_NOT;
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
    struct spellings spellings;
    const struct selection *best = NULL;
    enum name_fit best_fit = FITS_WITHOUT_USER;

    spellings_init(&spellings, name);
    for (size_t i = 0; i < pool->counter_count; i++) {
        const struct series *series = pool_first(pool, &pool->counters[i]);
        enum name_fit this_fit =
            suits_mode(series, name, mode) ? fit(series, &spellings) : FITS_NOT;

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

static int no_such_counter(const struct pool *pool, const char *name, struct error *err)
{
    struct near near = {.wanted = name};

    error_format(err, ERROR_NOT_FOUND, "capture %" PRId64 " has no counter '%.200s'%s",
                 pool->capture->id, name,
                 strchr(name, ',') ? "; for several, repeat the option" : "");
    for (size_t i = 0; i < pool->counter_count; i++)
        near_offer(&near, pool_first(pool, &pool->counters[i])->counter, NULL);
    near_report(&near, err);
    return -1;
}

static void add_member(struct counter_set *set, const char *counter)
{
    void **member = map_slot(&set->members, counter, strlen(counter));

    if (!*member) {
        *member = arena_strdup(&set->arena, counter);
        ARENA_APPEND(&set->arena, &set->names, *member);
    }
}

int counter_set_add(struct counter_set *set, const struct pool *pool, const char *name,
                    struct error *err)
{
    struct spellings spellings;
    const struct selection *best = pool_find(pool, name, POOL_ANY_MODE);
    bool found = false;

    spellings_init(&spellings, name);
    enum name_fit best_fit = best ? fit(pool_first(pool, best), &spellings) : FITS_NOT;
    for (size_t i = 0; i < pool->counter_count; i++) {
        const struct series *series = pool_first(pool, &pool->counters[i]);
        enum name_fit this_fit = fit(series, &spellings);
        /* An exact name stands alone, and a synonym or a code serves only for want of better. */
        bool outdone =
            this_fit > best_fit && (best_fit == FITS_EXACTLY || this_fit == FITS_OTHERWISE);

        if (this_fit != FITS_NOT && !outdone) {
            add_member(set, series->counter);
            found = true;
        }
    }
    return found ? 0 : no_such_counter(pool, name, err);
}

int counter_set_parse(struct counter_set *set, const struct capture *capture,
                      const struct params *params, struct error *err)
{
    struct pool pool;
    const char *name;
    int rc = 0;

    if (!params_get(params, "counter"))
        return 0;
    pool_init(&pool, capture, NULL);
    params_foreach(params, "counter", name)
        if (rc == 0)
            rc = counter_set_add(set, &pool, name, err);
    pool_free(&pool);
    return rc;
}

bool counter_set_keeps(const struct counter_set *set, const struct series *series)
{
    return set->names.count == 0 ||
           map_get(&set->members, series->counter, strlen(series->counter));
}

void counter_set_free(struct counter_set *set)
{
    map_free(&set->members);
    arena_free(&set->arena);
}
