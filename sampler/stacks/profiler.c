/* The two threads that take hits, and the hand-over from one to the other and on to the recorder.
 */
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/io/io.h"
#include "sampler/stacks/internal.h"

#define BATCH_NS (200 * NS_PER_MS)
#define CHORES_NS (500 * NS_PER_MS)

enum {
    DRAIN_MS = 50,
    BATCH_BYTES = 4 << 20,
    /* While the namer is behind, hits past the first lose their stacks; past the second, all. */
    STACK_BYTES = 96 << 20,
    QUEUE_BYTES = 128 << 20,
    HITS_AT_A_TIME = 256,
};

struct queue {
    struct snapshot *first, *last;
    size_t bytes;
    int64_t until_ns; /* it has every hit up to this time */
    bool is_final;
};

struct profiler {
    const struct plan *plan;
    int stop_fd, ready_fd;
    pthread_t threads[2];
    size_t thread_count;
    atomic_size_t held_bytes;

    /* The collector's. */
    struct lanes *lanes;
    struct spaces spaces;
    struct queue fresh;
    int64_t lost[PLAN_MAX_SAMPLED];
    const char *shut_out;

    struct namer namer;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    struct queue waiting;
    struct snapshot *ready; /* the next to be given; the namer waits until it is NULL */
    int64_t passed_ns;
    bool is_done, is_abandoned;
};

static void queue_join(struct queue *queue, struct queue *more)
{
    if (more->first) {
        *(queue->last ? &queue->last->next : &queue->first) = more->first;
        queue->last = more->last;
    }
    queue->bytes += more->bytes;
    *more = (struct queue){0};
}

static void add_snapshot(struct profiler *profiler, struct snapshot *snapshot)
{
    profiler->held_bytes += snapshot->size;
    queue_join(&profiler->fresh,
               &(struct queue){.first = snapshot, .last = snapshot, .bytes = snapshot->size});
}

static void add_notice(struct profiler *profiler, struct taken_hit hit)
{
    struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

    snapshot->size = sizeof(*snapshot);
    snapshot->hit = hit;
    add_snapshot(profiler, snapshot);
}

static void take_sample(struct profiler *profiler, const struct planned_event *event,
                        const struct feed_record *record)
{
    size_t held = profiler->held_bytes;
    struct snapshot *snapshot =
        held < QUEUE_BYTES ? snapshot_new(record, &event->sampling, held < STACK_BYTES) : NULL;

    if (!snapshot) {
        profiler->lost[event->slot]++;
        return;
    }
    snapshot->hit.event = event->slot;
    spaces_hold(&profiler->spaces, record->pid, record->tid, &snapshot->space, &snapshot->jit);
    add_snapshot(profiler, snapshot);
}

static void take_record(void *context, const struct feed_record *record)
{
    struct profiler *profiler = context;
    const struct planned_event *event = lanes_event(profiler->lanes, record->lane);

    if (!event) {
        spaces_take(&profiler->spaces, record);
    } else if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(profiler, event, record);
    } else if (record->type == PERF_RECORD_LOST) {
        uint64_t count = ((const uint64_t *)record->body)[1];

        lanes_note_loss(profiler->lanes, record->lane, count);
        profiler->lost[event->slot] += (int64_t)count;
    } else if (record->type == PERF_RECORD_THROTTLE && profiler->held_bytes < QUEUE_BYTES) {
        add_notice(profiler, (struct taken_hit){.time_ns = record->time_ns,
                                                .event = event->slot,
                                                .is_throttle = true});
    }
}

static int64_t drain(struct profiler *profiler, bool is_final)
{
    int64_t until_ns = feed_drain(lanes_feed(profiler->lanes), take_record, profiler);

    if (is_final)
        profiler->shut_out = lanes_find_losses(profiler->lanes, profiler->lost);
    for (size_t slot = 0; slot < profiler->plan->sampled_slots; slot++) {
        if (profiler->lost[slot] && (is_final || profiler->held_bytes < QUEUE_BYTES)) {
            add_notice(profiler, (struct taken_hit){.time_ns = until_ns,
                                                    .event = slot,
                                                    .lost = profiler->lost[slot]});
            profiler->lost[slot] = 0;
        }
    }
    return until_ns;
}

static void hand_over(struct profiler *profiler, int64_t until_ns, bool is_final)
{
    pthread_mutex_lock(&profiler->lock);
    queue_join(&profiler->waiting, &profiler->fresh);
    profiler->waiting.until_ns = until_ns;
    profiler->waiting.is_final = is_final;
    pthread_cond_broadcast(&profiler->changed);
    pthread_mutex_unlock(&profiler->lock);
}

static void *collect(void *context)
{
    struct profiler *profiler = context;
    struct pollfd watches[] = {{.fd = profiler->stop_fd, .events = POLLIN},
                               {.fd = feed_fd(lanes_feed(profiler->lanes)), .events = POLLIN}};
    int64_t handed_ns = clock_monotonic_ns(), chores_ns = handed_ns;

    priority_raise();
    for (bool is_final = false; !is_final;) {
        poll(watches, COUNT_OF(watches), DRAIN_MS);
        is_final = watches[0].revents;
        if (is_final)
            lanes_enable(profiler->lanes, false);

        int64_t now_ns = drain(profiler, is_final);

        if (is_final || now_ns - handed_ns >= BATCH_NS || profiler->fresh.bytes >= BATCH_BYTES)
            hand_over(profiler, handed_ns = now_ns, is_final);
        if (!is_final && now_ns - chores_ns >= CHORES_NS) {
            chores_ns = now_ns;
            spaces_sweep(&profiler->spaces);
            if (lanes_revive(profiler->lanes))
                spaces_doubt(&profiler->spaces);
        }
    }
    return NULL;
}

static struct queue await_batch(struct profiler *profiler)
{
    pthread_mutex_lock(&profiler->lock);
    while (!profiler->waiting.until_ns && !profiler->is_abandoned)
        pthread_cond_wait(&profiler->changed, &profiler->lock);

    struct queue batch = profiler->waiting;

    profiler->waiting = (struct queue){0};
    batch.is_final |= profiler->is_abandoned;
    pthread_mutex_unlock(&profiler->lock);
    return batch;
}

static void offer_batch(struct profiler *profiler, const struct queue *batch)
{
    pthread_mutex_lock(&profiler->lock);
    if ((profiler->ready = batch->first))
        eventfd_write(profiler->ready_fd, 1);
    while (profiler->ready && !profiler->is_abandoned)
        pthread_cond_wait(&profiler->changed, &profiler->lock);
    profiler->passed_ns = batch->until_ns;
    if ((profiler->is_done = batch->is_final))
        eventfd_write(profiler->ready_fd, 1);
    pthread_mutex_unlock(&profiler->lock);
}

static void free_snapshots(struct snapshot *snapshot)
{
    for (struct snapshot *next; snapshot; snapshot = next) {
        next = snapshot->next;
        snapshot_free(snapshot);
    }
}

static void *name(void *context)
{
    struct profiler *profiler = context;
    struct queue batch;

    do {
        batch = await_batch(profiler);
        namer_name(&profiler->namer, batch.first, profiler->plan->sampled->sampling.stacks);
        offer_batch(profiler, &batch);
        free_snapshots(batch.first);
        profiler->held_bytes -= batch.bytes;
    } while (!batch.is_final);
    return NULL;
}

/* Only new mappings are reported, so the old ones are read once the news is being kept. */
static void adopt_running(struct profiler *profiler)
{
    const struct scope *scope = &profiler->plan->scope;
    size_t count = 0;
    pid_t *all = scope_is_task(scope) ? NULL : proc_list_ids(0, &count);

    for (size_t i = 0; i < count; i++)
        spaces_adopt(&profiler->spaces, all[i]);
    for (size_t i = 0; i < scope->id_count; i++)
        spaces_adopt(&profiler->spaces, proc_process_of(scope->ids[i]));
    free(all);
}

struct profiler *profiler_open(const struct plan *plan, struct error *err)
{
    struct profiler *profiler = xcalloc(1, sizeof(*profiler));

    profiler->plan = plan;
    pthread_mutex_init(&profiler->lock, NULL);
    pthread_cond_init(&profiler->changed, NULL);
    profiler->lanes = lanes_open(plan, err);
    profiler->stop_fd = eventfd(0, EFD_CLOEXEC);
    profiler->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (profiler->lanes && profiler->stop_fd >= 0 && profiler->ready_fd >= 0) {
        profiler->spaces.modules.open_limit = descriptors_spare() / 3;
        adopt_running(profiler);
        return profiler;
    }
    if (profiler->lanes)
        error_errno(err, "cannot start sampling");
    profiler_close(profiler);
    return NULL;
}

int profiler_start(struct profiler *profiler, struct error *err)
{
    void *(*const bodies[])(void *) = {name, collect};

    if (!profiler)
        return 0;
#ifdef M_TRIM_THRESHOLD
    /* Or glibc would give each batch's memory back, and every copy would fault it in again. */
    mallopt(M_TRIM_THRESHOLD, 4 * BATCH_BYTES);
#endif
    lanes_enable(profiler->lanes, true);
    for (size_t *count = &profiler->thread_count; *count < COUNT_OF(bodies); ++*count)
        if ((errno = pthread_create(&profiler->threads[*count], NULL, bodies[*count], profiler)))
            return error_errno(err, "cannot start the threads that take hits");
    return 0;
}

void profiler_stop(struct profiler *profiler)
{
    if (profiler && profiler->stop_fd >= 0)
        eventfd_write(profiler->stop_fd, 1);
}

void profiler_close(struct profiler *profiler)
{
    if (!profiler)
        return;
    profiler_stop(profiler);
    pthread_mutex_lock(&profiler->lock);
    profiler->is_abandoned = true;
    pthread_cond_broadcast(&profiler->changed);
    pthread_mutex_unlock(&profiler->lock);
    for (size_t i = 0; i < profiler->thread_count; i++)
        pthread_join(profiler->threads[i], NULL);
    free_snapshots(profiler->waiting.first);
    namer_free(&profiler->namer);
    spaces_free(&profiler->spaces);
    lanes_close(profiler->lanes);
    descriptor_close(&profiler->stop_fd);
    descriptor_close(&profiler->ready_fd);
    pthread_cond_destroy(&profiler->changed);
    pthread_mutex_destroy(&profiler->lock);
    free(profiler);
}

int profiler_fd(const struct profiler *profiler)
{
    return profiler ? profiler->ready_fd : -1;
}

int profiler_take(struct profiler *profiler, hit_fn *take, void *context, struct error *err)
{
    eventfd_t ignored;
    int rc = 0;

    if (!profiler)
        return 0;
    pthread_mutex_lock(&profiler->lock);

    struct snapshot *next = profiler->ready;
    bool is_done = profiler->is_done;

    pthread_mutex_unlock(&profiler->lock);
    if (!next)
        return !is_done;
    for (int i = 0; rc == 0 && next && i < HITS_AT_A_TIME; i++, next = next->next)
        rc = take(context, &next->hit, err);
    pthread_mutex_lock(&profiler->lock);
    if (!(profiler->ready = next)) {
        eventfd_read(profiler->ready_fd, &ignored);
        pthread_cond_broadcast(&profiler->changed);
    }
    pthread_mutex_unlock(&profiler->lock);
    return rc < 0 ? -1 : 1;
}

int64_t profiler_passed_ns(struct profiler *profiler)
{
    if (!profiler)
        return INT64_MAX;
    pthread_mutex_lock(&profiler->lock);

    int64_t passed_ns = profiler->passed_ns;

    pthread_mutex_unlock(&profiler->lock);
    return passed_ns;
}

void profiler_warn(const struct profiler *profiler)
{
    if (!profiler)
        return;

    const struct reporter *reporter = profiler->plan->reporter;
    const struct reader *reader = profiler->namer.sites.reader;

    if (reader && reader_failure(reader))
        reporter_warn(reporter, "some functions have no names: cannot start their reader: %s",
                      strerror(reader_failure(reader)));
    if (profiler->spaces.modules.was_full)
        reporter_warn(reporter, "some functions have no names: too many programs ran at once for "
                                "the limit on open files (ulimit -Hn)");
    if (profiler->shut_out)
        reporter_warn(reporter, "%s stopped being sampled, since other programs hold the counters",
                      profiler->shut_out);
}
