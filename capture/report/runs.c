/* The runs that a comparison or a history is made of, and what a reader should know about them. */
#include <string.h>

#include "capture/report/internal.h"
#include "capture/select/select.h"
#include "common/text/text.h"

int runs_load(struct store *store, const int64_t *ids, size_t count, struct runs *runs,
              struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct capture *capture = capture_load_header(store, ids[i], err);

        if (!capture)
            return -1;
        *ARRAY_PUSH(runs->items, runs->count) = capture;
    }
    return 0;
}

void runs_free(struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        capture_free(runs->items[i]);
    free(runs->items);
    *runs = (struct runs){0};
}

bool run_is_unfinished(const struct capture *run)
{
    return run->state != CAPTURE_COMPLETE;
}

bool run_has_failed(const struct capture *run)
{
    return run->info.has_exit_status && run->info.exit_status != 0;
}

bool run_was_cut_short(const struct capture *run)
{
    return run->state == CAPTURE_COMPLETE && text_equal(run->info.source, "record") &&
           run->info.command && !run->info.has_exit_status;
}

size_t runs_count(const struct runs *runs, bool (*test)(const struct capture *run))
{
    size_t count = 0;

    for (size_t i = 0; i < runs->count; i++)
        count += test(runs->items[i]);
    return count;
}

size_t runs_drop(struct runs *runs, bool (*test)(const struct capture *run))
{
    size_t before = runs->count;

    runs->count = 0;
    for (size_t i = 0; i < before; i++)
        if (test(runs->items[i]))
            capture_free(runs->items[i]);
        else
            runs->items[runs->count++] = runs->items[i];
    return before - runs->count;
}

bool runs_are_recorded(const struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        if (!text_equal(runs->items[i]->info.source, "record"))
            return false;
    return true;
}

json_t *runs_ids_json(const struct runs *runs)
{
    json_t *ids = json_array();

    for (size_t i = 0; i < runs->count; i++)
        json_array_append_new(ids, json_integer(runs->items[i]->id));
    return ids;
}

static bool series_are_alike(const struct series *a, const struct series *b)
{
    return text_equal(a->counter, b->counter) && text_equal(a->event, b->event) &&
           text_equal(a->device, b->device) && text_equal(a->unit, b->unit) &&
           text_equal(a->cpuid, b->cpuid) && a->midr == b->midr && a->code == b->code &&
           a->has_code == b->has_code && a->cpu == b->cpu && a->kind == b->kind &&
           a->agg == b->agg && a->user_only == b->user_only && a->average_cores == b->average_cores;
}

/* In all that decides a report's rows. */
static bool runs_are_alike(const struct capture *a, const struct capture *b)
{
    bool alike = a->series_count == b->series_count && a->info.scope_kind == b->info.scope_kind &&
                 a->info.constant_count == b->info.constant_count &&
                 text_equal(a->info.source, b->info.source);

    for (size_t i = 0; alike && i < a->info.constant_count; i++)
        alike = text_equal(a->info.constants[i].name, b->info.constants[i].name) &&
                a->info.constants[i].value == b->info.constants[i].value;
    for (size_t i = 0; alike && i < a->series_count; i++)
        alike = series_are_alike(&a->series[i], &b->series[i]);
    return alike;
}

const struct report *run_reader_read(struct run_reader *reader, struct store *store, int64_t id,
                                     const struct params *params, struct error *err)
{
    struct capture *run = capture_load(store, id, err);
    int rc = -1;

    if (run && reader->model && runs_are_alike(reader->model, run)) {
        capture_free(reader->run);
        reader->run = run;
        rc = report_remake(store, run, params, &reader->report, err);
    } else if (run) {
        run_reader_free(reader);
        reader->model = run;
        rc = report_make(store, run, params, 1, &reader->report, err);
    }
    if (rc == 0)
        return &reader->report;
    run_reader_free(reader);
    return NULL;
}

void run_reader_free(struct run_reader *reader)
{
    report_free(&reader->report);
    capture_free(reader->model);
    capture_free(reader->run);
    *reader = (struct run_reader){0};
}

static bool share_label(const struct capture *a, const struct capture *b, const char *key)
{
    const char *value = labels_get(&a->info.labels, key);

    return value && text_equal(value, labels_get(&b->info.labels, key));
}

bool runs_pair_up(const struct runs *a, struct runs *b)
{
    if (a->count != b->count || a->count < 2)
        return false;

    struct capture **order = xcalloc(b->count, sizeof(struct capture *));
    size_t paired = 0;

    memcpy(order, b->items, b->count * sizeof(struct capture *));
    for (size_t i = 0; i < b->count;) {
        struct capture *ours = a->items[paired], *theirs = order[i];

        if (ours->id == theirs->id || !share_label(ours, theirs, LABEL_BENCH) ||
            !share_label(ours, theirs, LABEL_ROUND)) {
            i++;
            continue;
        }
        order[i] = order[paired];
        order[paired] = theirs;
        i = ++paired;
    }
    if (paired == b->count)
        memcpy(b->items, order, b->count * sizeof(struct capture *));
    free(order);
    return paired == b->count;
}

struct turn {
    int64_t started_ns;
    enum side side;
};

static int by_start(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;

    return (a->started_ns > b->started_ns) - (a->started_ns < b->started_ns);
}

/* Shuffled runs change sides at about every other one, and two blocks of runs only once. */
bool runs_are_interleaved(const struct runs sides[SIDES])
{
    struct turn *turns = NULL;
    size_t count = 0, changes = 0;

    for (enum side side = SIDE_A; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            *ARRAY_PUSH(turns, count) = (struct turn){sides[side].items[i]->info.started_ns, side};
    if (!turns)
        return false;
    qsort(turns, count, sizeof *turns, by_start);
    for (size_t i = 1; i < count; i++)
        changes += turns[i].side != turns[i - 1].side;
    free(turns);
    return changes >= 2 && 3 * changes >= count;
}

bool runs_next_difference(const struct capture *a, const struct capture *b, size_t *at,
                          struct difference *difference)
{
    const struct labels *facts = &a->info.facts;

    while (*at <= facts->count) {
        const struct label *fact = *at ? &facts->items[*at - 1] : NULL;

        ++*at;
        *difference = fact ? (struct difference){fact->key, fact->value,
                                                 labels_get(&b->info.facts, fact->key)}
                           : (struct difference){"host", a->info.host, b->info.host};
        if (difference->a && difference->b && !text_equal(difference->a, difference->b))
            return true;
    }
    return false;
}
