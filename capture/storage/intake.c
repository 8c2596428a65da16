/* Checks what a writer is given and queues it until a commit. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "capture/storage/internal.h"
#include "common/base/base.h"
#include "common/text/text.h"

/* A bulk writer commits when this much is queued: about 10 ms of the writers' lock. */
#define BULK_STEP_BYTES (2 << 20)
#define BULK_STEP_TICKS 4096

struct intake {
    intake_drain_fn *drain;
    void *context;
    pthread_mutex_t mutex;
    struct intake_batch batch;
    struct arena texts;
    struct series *series;
    size_t series_count;
    struct map counters; /* the slot of each counter's first series, as a size_t in `texts` */
    struct map keys;     /* the set of (counter, cpu, device) */
    int64_t last_ns, total_dt_ns;
    struct hit_interner interner;
};

struct intake *intake_new(const struct capture_info *info, intake_drain_fn *drain, void *context)
{
    struct intake *intake = xcalloc(1, sizeof *intake);

    pthread_mutex_init(&intake->mutex, NULL);
    intake->drain = drain;
    intake->context = context;
    intake->interner.keep_ns = info->keep_ns;
    intake->batch.started_ns = info->started_ns;
    intake->last_ns = info->kept_from_ns > 0 ? info->kept_from_ns : -1;
    return intake;
}

void batch_free(struct intake_batch *batch)
{
    free(batch->series);
    free(batch->ticks);
    free(batch->anchors);
    marks_free(batch->marks, batch->mark_count);
    arena_free(&batch->label_arena);
    buffer_free(&batch->samples);
    task_batch_free(&batch->tasks);
    hit_batch_free(&batch->hits);
    *batch = (struct intake_batch){0};
}

void intake_free(struct intake *intake)
{
    if (!intake)
        return;
    batch_free(&intake->batch);
    arena_free(&intake->texts);
    free(intake->series);
    map_free(&intake->counters);
    map_free(&intake->keys);
    hit_interner_free(&intake->interner);
    pthread_mutex_destroy(&intake->mutex);
    free(intake);
}

void intake_take(struct intake *intake, struct intake_batch *batch)
{
    struct buffer spare = batch->samples;

    batch->samples = (struct buffer){0};
    batch_free(batch);
    buffer_truncate(&spare, 0);
    pthread_mutex_lock(&intake->mutex);
    *batch = intake->batch;
    intake->batch = (struct intake_batch){.started_ns = batch->started_ns, .samples = spare};
    /* A step waits for its tick, so that tasks add up to the samples at every commit. */
    if (batch->tasks.step_count &&
        batch->tasks.steps[batch->tasks.step_count - 1].t_ns > intake->last_ns)
        task_batch_add_step(&intake->batch.tasks, &batch->tasks.steps[--batch->tasks.step_count]);
    pthread_mutex_unlock(&intake->mutex);
}

void intake_set_start(struct intake *intake, int64_t started_ns)
{
    pthread_mutex_lock(&intake->mutex);
    intake->batch.started_ns = started_ns;
    pthread_mutex_unlock(&intake->mutex);
}

/* Gives the series its own text, as valid UTF-8, and fills in the defaults. */
static int complete_series(struct intake *intake, struct series *series, struct error *err)
{
    const char **texts[] = {&series->counter, &series->event, &series->device, &series->unit,
                            &series->title,   &series->name,  &series->cpuid};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t length = *texts[i] ? strlen(*texts[i]) : 0;

        if (length > CAPTURE_MAX_TEXT)
            return error_set(err, ERROR_LIMIT, "a series' text is longer than %d bytes: %.40s...",
                             CAPTURE_MAX_TEXT, *texts[i]);

        char *valid = length > 0 ? text_repair(*texts[i], length) : NULL;

        *texts[i] = arena_strdup(&intake->texts, valid);
        free(valid);
    }
    if (!series->counter)
        return error_set(err, ERROR_INPUT, "a series needs a counter name");
    if (!series->event)
        series->event = series->counter;
    if (series->cpu < 0)
        series->cpu = SERIES_NO_CPU;
    if (series->agg == AGG_DEFAULT)
        series->agg = series->kind == SERIES_GAUGE ? AGG_MAX : AGG_SUM;
    series->average_cores = series->average_cores && series->kind == SERIES_GAUGE;
    series->slot = intake->series_count;
    return 0;
}

/* A counter's series are added together, which means something only if they are alike. */
static int match_counter(const struct series *first, struct series *series, struct error *err)
{
    if (series->kind != first->kind)
        return error_set(err, ERROR_INPUT, "counter '%s' cannot be both a delta and a gauge",
                         series->counter);
    if (!text_equal(series->unit, first->unit))
        return error_set(err, ERROR_INPUT, "counter '%s' has two units, '%s' and '%s'",
                         series->counter, first->unit ? first->unit : "",
                         series->unit ? series->unit : "");
    series->average_cores = first->average_cores;
    return 0;
}

static int claim_key(struct intake *intake, const struct series *series, struct error *err)
{
    char *key = xasprintf("%d %zu %s%s", series->cpu, strlen(series->counter), series->counter,
                          series->device ? series->device : "");
    void **entry = map_slot(&intake->keys, key, strlen(key));
    bool taken = *entry != NULL;

    *entry = intake;
    free(key);
    if (taken)
        return error_set(err, ERROR_INPUT, "counter '%s' is given twice for one CPU and device",
                         series->counter);
    return 0;
}

static int add_series(struct intake *intake, struct series series, struct error *err)
{
    if (intake->series_count == CAPTURE_MAX_SERIES)
        return error_set(err, ERROR_LIMIT, "a capture cannot have more than %d series",
                         CAPTURE_MAX_SERIES);
    if (complete_series(intake, &series, err) < 0)
        return -1;

    void **known = map_slot(&intake->counters, series.counter, strlen(series.counter));
    size_t first_slot = *known ? *(size_t *)*known : series.slot;

    if ((*known && match_counter(&intake->series[first_slot], &series, err) < 0) ||
        claim_key(intake, &series, err) < 0)
        return -1;
    if (!*known) {
        *known = arena_alloc(&intake->texts, sizeof first_slot);
        *(size_t *)*known = first_slot;
    }
    *ARRAY_PUSH(intake->series, intake->series_count) = series;
    *ARRAY_PUSH(intake->batch.series, intake->batch.series_count) =
        (struct queued_series){.series = series, .first_slot = first_slot};
    return (int)series.slot;
}

int intake_add_series(struct intake *intake, const struct series *series, struct error *err)
{
    pthread_mutex_lock(&intake->mutex);

    int slot = add_series(intake, *series, err);

    pthread_mutex_unlock(&intake->mutex);
    return slot;
}

int intake_mark(struct intake *intake, int64_t t_ns, const char *text, struct error *err)
{
    if (capture_check_mark(t_ns, text, err) < 0)
        return -1;
    pthread_mutex_lock(&intake->mutex);
    *ARRAY_PUSH(intake->batch.marks, intake->batch.mark_count) =
        (struct mark){.t_ns = t_ns, .text = xstrdup(text)};
    pthread_mutex_unlock(&intake->mutex);
    return 0;
}

void intake_anchor(struct intake *intake, struct anchor anchor)
{
    pthread_mutex_lock(&intake->mutex);
    *ARRAY_PUSH(intake->batch.anchors, intake->batch.anchor_count) = anchor;
    pthread_mutex_unlock(&intake->mutex);
}

void intake_label(struct intake *intake, const struct label *label)
{
    pthread_mutex_lock(&intake->mutex);
    labels_set(&intake->batch.labels, &intake->batch.label_arena, label->key, label->value);
    pthread_mutex_unlock(&intake->mutex);
}

static size_t queued_bytes(const struct intake_batch *batch)
{
    return batch->samples.length + batch->tick_count * sizeof *batch->ticks + batch->tasks.bytes +
           batch->hits.bytes;
}

static int check_room(const struct intake *intake, struct error *err)
{
    if (queued_bytes(&intake->batch) > WRITER_MAX_QUEUE)
        return error_set(err, ERROR_LIMIT, "%d MB of samples are waiting for the database",
                         WRITER_MAX_QUEUE >> 20);
    return 0;
}

void intake_set_task_counters(struct intake *intake, const struct task_counters *counters)
{
    pthread_mutex_lock(&intake->mutex);
    task_batch_set_counters(&intake->batch.tasks, counters);
    pthread_mutex_unlock(&intake->mutex);
}

void intake_put_task(struct intake *intake, const struct task *task)
{
    pthread_mutex_lock(&intake->mutex);
    task_batch_put(&intake->batch.tasks, task);
    pthread_mutex_unlock(&intake->mutex);
}

int intake_add_task_step(struct intake *intake, const struct task_step *step, struct error *err)
{
    pthread_mutex_lock(&intake->mutex);

    int rc = check_room(intake, err);

    if (rc == 0)
        task_batch_add_step(&intake->batch.tasks, step);
    pthread_mutex_unlock(&intake->mutex);
    return rc;
}

int intake_add_sampled_event(struct intake *intake, const struct sampled_event *event,
                             struct error *err)
{
    pthread_mutex_lock(&intake->mutex);

    int slot = hit_batch_add_event(&intake->batch.hits, &intake->interner, event, err);

    pthread_mutex_unlock(&intake->mutex);
    return slot;
}

int intake_add_hit(struct intake *intake, const struct hit *hit, struct error *err)
{
    pthread_mutex_lock(&intake->mutex);

    int rc = check_room(intake, err);

    if (rc == 0)
        rc = hit_batch_add(&intake->batch.hits, &intake->interner, hit, err);
    pthread_mutex_unlock(&intake->mutex);
    return rc;
}

int intake_add_hit_loss(struct intake *intake, const struct hit_loss *loss, struct error *err)
{
    pthread_mutex_lock(&intake->mutex);

    int rc = hit_batch_add_loss(&intake->batch.hits, &intake->interner, loss, err);

    pthread_mutex_unlock(&intake->mutex);
    return rc;
}

int intake_settle(struct intake *intake, struct error *err)
{
    /* Only a writer of one thread drains, so this needs no lock. */
    if (!intake->drain || (intake->batch.tick_count < BULK_STEP_TICKS &&
                           queued_bytes(&intake->batch) < BULK_STEP_BYTES))
        return 0;
    return intake->drain(intake->context, err);
}

static int check_tick(const struct intake *intake, const struct queued_tick *tick,
                      struct error *err)
{
    if (tick->count > intake->series_count)
        return error_set(err, ERROR_FAILED, "a tick has more samples than there are series");
    if (tick->t_ns < 0 || tick->dt_ns < 0)
        return error_set(err, ERROR_INPUT, "a sample's time and interval cannot be negative");
    if (tick->t_ns <= intake->last_ns)
        return error_set(err, ERROR_INPUT, "the tick at %.9g s is not after the one before it",
                         (double)tick->t_ns / 1e9);
    if (tick->t_ns > CAPTURE_MAX_TIME_NS || tick->dt_ns > CAPTURE_MAX_TIME_NS - intake->total_dt_ns)
        return error_set(err, ERROR_LIMIT, "a capture cannot be longer than 73 years");
    return check_room(intake, err);
}

/* Puts a sample in the one form that storage expects. */
static int clean_sample(struct sample *sample, const struct series *series, struct error *err)
{
    if (sample->value.type == VALUE_REAL) {
        sample->value = value_real(sample->value.real);
        if (fabs(value_as_double(sample->value)) > CAPTURE_MAX_VALUE)
            return error_set(err, ERROR_LIMIT, "counter '%s' has a value beyond %g",
                             series->counter, CAPTURE_MAX_VALUE);
    }
    if (sample->value.type == VALUE_NULL)
        *sample = sample_null();
    else if (!(sample->coverage >= 0 && sample->coverage <= 1))
        return error_set(err, ERROR_INPUT, "counter '%s' has a coverage outside 0 to 1",
                         series->counter);
    return 0;
}

static int append(struct intake *intake, const struct queued_tick *tick,
                  const struct sample *samples, struct error *err)
{
    struct intake_batch *batch = &intake->batch;

    if (check_tick(intake, tick, err) < 0)
        return -1;

    void *room = buffer_reserve(&batch->samples, tick->count * sizeof *samples);
    struct sample *copies = room;

    for (size_t slot = 0; slot < tick->count; slot++) {
        copies[slot] = samples[slot];
        if (clean_sample(&copies[slot], &intake->series[slot], err) < 0)
            return -1;
    }
    buffer_advance(&batch->samples, tick->count * sizeof *samples);
    *ARRAY_PUSH(batch->ticks, batch->tick_count) = *tick;
    intake->last_ns = tick->t_ns;
    intake->total_dt_ns += tick->dt_ns;
    return 0;
}

int intake_append(struct intake *intake, const struct queued_tick *tick,
                  const struct sample *samples, struct error *err)
{
    pthread_mutex_lock(&intake->mutex);

    int rc = append(intake, tick, samples, err);

    pthread_mutex_unlock(&intake->mutex);
    return rc == 0 ? intake_settle(intake, err) : rc;
}
