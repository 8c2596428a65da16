/* The part of a capture that is its hits, with their events and stacks. */
#include <string.h>

#include "capture/storage/internal.h"
#include "common/number/number.h"

enum {
    HITS_PER_BLOCK = 128, /* several rows fill a page, where one or two would leave a third empty */
    BLOCKS_PER_TURN = 1024, /* some milliseconds of the writers' lock */
    STACKS_PER_TURN = 20000,
    HIT_FIELDS = 5,
};
_Static_assert(HITS_PER_BLOCK <= HIT_BLOCK_SIZE, "a block fits in a run");

static void hit_fields(const struct stored_hit *hit, const struct stored_hit *least,
                       int64_t fields[HIT_FIELDS])
{
    fields[0] = hit->t_ns - least->t_ns;
    fields[1] = hit->cpu;
    fields[2] = hit->task;
    fields[3] = hit->weight - least->weight;
    fields[4] = hit->stack;
}

/* Gives the time of its last hit. */
static int64_t write_block(struct sql_writer *writer, int64_t capture, const struct hit_run *run)
{
    struct stored_hit least = run->hits[0];
    int64_t fields[HIT_FIELDS], to_ns = 0;
    size_t widths[HIT_FIELDS] = {0}, at[HIT_FIELDS] = {1};
    char number[NUMBER_TEXT_MAX];
    struct buffer text = {0};

    for (const struct stored_hit *hit = run->hits; hit < run->hits + run->count; hit++) {
        least.t_ns = hit->t_ns < least.t_ns ? hit->t_ns : least.t_ns;
        least.weight = hit->weight < least.weight ? hit->weight : least.weight;
        to_ns = hit->t_ns > to_ns ? hit->t_ns : to_ns;
    }
    for (size_t i = 0; i < run->count; i++) {
        hit_fields(&run->hits[i], &least, fields);
        for (size_t f = 0; f < HIT_FIELDS - 1; f++) {
            size_t width = number_format_int(number, fields[f]) + 1;

            widths[f] = width > widths[f] ? width : widths[f];
        }
    }
    for (size_t f = 1; f < HIT_FIELDS; f++)
        at[f] = at[f - 1] + widths[f - 1];
    for (size_t i = 0; i < run->count; i++) {
        hit_fields(&run->hits[i], &least, fields);
        buffer_add_text(&text, i ? "\",\"" : "[\"");
        for (size_t f = 0; f < HIT_FIELDS; f++) {
            size_t length = number_format_int(number, fields[f]);

            while (length < widths[f])
                number[length++] = ' ';
            buffer_add(&text, number, length);
        }
    }
    buffer_add_text(&text, "\"]");
    sql_write(writer, "INSERT INTO hit_block VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              "lilllliiiit", capture, (int)least.event, run->set, least.t_ns, to_ns, least.weight,
              (int)at[1], (int)at[2], (int)at[3], (int)at[4], text.data);
    buffer_free(&text);
    return to_ns;
}

static void write_blocks(struct sql_writer *writer, int64_t capture, int64_t id,
                         const struct queued_set *set)
{
    struct hit_run *run = xmalloc(sizeof *run);
    uint64_t events = 0;
    int64_t last_ns = 0;

    for (size_t i = 0; i < set->hit_count; i++)
        events |= UINT64_C(1) << set->hits[i].event;
    for (run->set = id; events; events &= events - 1) {
        for (size_t i = 0; i < set->hit_count;) {
            for (run->count = 0; i < set->hit_count && run->count < HITS_PER_BLOCK; i++)
                if (set->hits[i].event == (uint32_t)__builtin_ctzll(events))
                    run->hits[run->count++] = set->hits[i];

            int64_t to_ns = run->count ? write_block(writer, capture, run) : 0;

            last_ns = to_ns > last_ns ? to_ns : last_ns;
        }
    }
    sql_write(writer, "UPDATE stack_set SET last_ns = max(last_ns, ?) WHERE id = ?", "ll", last_ns,
              id);
    free(run);
}

static void write_stacks(struct sql_writer *writer, int64_t id, const struct queued_set *set)
{
    int64_t first = set_item_id(id, 1);

    for (size_t i = 0; i < set->text_count; i++)
        sql_write(writer, "INSERT INTO frame_text VALUES (?, ?)", "lu",
                  first + (int64_t)(set->texts_before + i), set->texts[i]);
    for (size_t i = 0; i < set->frame_count; i++) {
        const struct queued_frame *frame = &set->frames[i];

        sql_write(writer, "INSERT INTO stored_frame VALUES (?, ?, ?, ?, ?, ?, ?)", "liiiiii",
                  first + (int64_t)(set->frames_before + i), (int)frame->function,
                  (int)frame->module, (int)frame->file, (int)frame->line, (int)frame->inlined,
                  (int)frame->kernel);
    }
    for (size_t i = 0; i < set->stack_count; i++) {
        const struct queued_stack *stack = &set->stacks[i];

        sql_write(writer, "INSERT INTO stored_stack VALUES (?, ?, ?, ?, ?, ?)", "liiiit",
                  first + (int64_t)(set->stacks_before + i), (int)stack->back, (int)stack->shared,
                  (int)stack->depth, (int)stack->cut, stack->frames);
    }
}

static int hits_write(const struct destination *to, const struct intake_batch *batch,
                      struct error *err)
{
    const struct hit_batch *queued = &batch->hits;
    struct sql_writer writer = {.store = to->store, .err = err};

    for (size_t i = 0; i < queued->event_count; i++) {
        const struct sampled_event *event = &queued->events[i];

        sql_write(&writer, "INSERT INTO sampled_event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  "liuurriii", to->capture, (int)event->slot, event->name, event->unit,
                  event->period, event->frequency, (int)event->user_only, (int)event->is_timeless,
                  (int)event->is_imported);
    }
    for (size_t i = 0; !writer.failed && i < queued->set_count; i++) {
        const struct queued_set *set = &queued->sets[i];
        int64_t id = 0;
        int found = store_get_int(to->store, err, &id,
                                  "SELECT id FROM stack_set WHERE capture = ? AND number = ?", "ll",
                                  to->capture, set->number);

        if (found < 0)
            return -1;
        if (!found)
            id = sql_write(&writer, "INSERT INTO stack_set VALUES (NULL, ?, ?, 0)", "ll",
                           to->capture, set->number);
        write_stacks(&writer, id, set);
        write_blocks(&writer, to->capture, id, set);
    }
    for (size_t i = 0; i < queued->loss_count; i++) {
        const struct hit_loss *loss = &queued->losses[i];

        sql_write(&writer,
                  "INSERT INTO hit_loss VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                  " SET lost = lost + excluded.lost, throttled = throttled + excluded.throttled",
                  "llill", to->capture, loss->t_ns, (int)loss->event, loss->lost, loss->throttled);
    }
    return writer.failed ? -1 : 0;
}

/* Hits go as far back as the samples do. The last set stays, since its writer still refers to it.
 */
static int hits_prune(struct store *store, int64_t capture, int64_t until_ns, struct error *err)
{
    int found = store_get_int(store, err, &until_ns,
                              "SELECT kept_from_ns FROM stored_capture WHERE id = ?1"
                              " AND kept_from_ns > 0"
                              " AND EXISTS (SELECT 1 FROM sampled_event WHERE capture = ?1)",
                              "l", capture);

    if (found <= 0)
        return found;
    if (store_run(store, err, "DELETE FROM hit_loss WHERE capture = ? AND t_ns <= ?", "ll", capture,
                  until_ns) < 0 ||
        store_run(store, err,
                  "DELETE FROM stack_set WHERE capture = ?1 AND last_ns <= ?2"
                  " AND number < (SELECT max(number) FROM stack_set WHERE capture = ?1)",
                  "ll", capture, until_ns) < 0 ||
        store_run(store, err, "DELETE FROM hit_block WHERE capture = ? AND to_ns <= ?", "ll",
                  capture, until_ns) < 0)
        return -1;
    return tasks_drop_retired(store, capture, until_ns, err);
}

/* A copy goes a stretch of time at a go, and commits between stretches. */

struct hit_source {
    const struct copy_source *from; /* or NULL */
    struct stack_set set;
};

struct hit_copy {
    struct intake *into;
    struct hit_source sources[2], *reading;
    struct hit_range range;
    struct map taken; /* the hits and losses of the first source, if there are two */
    struct frame frames[HIT_MAX_DEPTH];
};

/* Whether it is of the second source, and the first had it too. */
static bool is_repeat(struct hit_copy *copy, const int64_t *key, size_t size)
{
    if (copy->reading != copy->sources)
        return map_get(&copy->taken, key, size);
    if (copy->sources[1].from)
        *map_slot(&copy->taken, key, size) = copy;
    return false;
}

static int copy_run(void *context, const struct hit_run *run, struct error *err)
{
    struct hit_copy *copy = context;
    struct hit_source *source = copy->reading;
    int rc = stack_set_cover(source->from->store, &source->set, run, err);

    for (size_t i = 0; rc == 0 && i < run->count; i++) {
        struct hit hit = stack_set_expand(&source->set, &run->hits[i], copy->frames);
        int64_t key[] = {(int64_t)hit.event, hit.t_ns, hit.cpu, hit.task, hit.weight};

        if (!is_repeat(copy, key, sizeof key))
            rc = intake_add_hit(copy->into, &hit, err);
    }
    return rc;
}

static int copy_stretch(struct hit_copy *copy, struct error *err)
{
    const struct copy_source *from = copy->reading->from;
    const struct capture *capture = from->capture;
    struct hit_range range = copy->range;
    struct hit_loss *losses = NULL;
    size_t count = 0;

    if (capture->state == CAPTURE_RECORDING && range.until_ns > capture->duration_ns)
        range.until_ns = capture->duration_ns;
    if (store_begin_read(from->store, err) < 0)
        return -1;

    int rc = capture_walk_hits(from->store, capture, range, copy_run, copy, err);

    if (rc == 0)
        rc = capture_read_losses(from->store, capture->id, range.after_ns, range.until_ns, &losses,
                                 &count, err);
    store_end_read(from->store);
    for (size_t i = 0; rc == 0 && i < count; i++)
        if (!is_repeat(copy, (int64_t[]){(int64_t)losses[i].event, losses[i].t_ns},
                       2 * sizeof(int64_t)))
            rc = intake_add_hit_loss(copy->into, &losses[i], err);
    free(losses);
    return rc;
}

static int copy_next_stretch(struct hit_copy *copy, struct error *err)
{
    struct hit_source *end = copy->sources + 1 + (copy->sources[1].from != NULL);

    copy->range.after_ns = copy->range.until_ns;
    copy->range.until_ns = INT64_MAX;
    for (const struct hit_source *source = copy->sources; source < end; source++) {
        int64_t until_ns = INT64_MAX;

        if (capture_next_hits(source->from->store, source->from->capture->id, copy->range.after_ns,
                              &until_ns, err) < 0)
            return -1;
        if (until_ns < copy->range.until_ns)
            copy->range.until_ns = until_ns;
    }
    for (copy->reading = copy->sources; copy->reading < end; copy->reading++)
        if (copy_stretch(copy, err) < 0)
            return -1;
    map_free(&copy->taken);
    return intake_settle(copy->into, err);
}

static int hits_copy(const struct splice *from, struct intake *into, struct error *err)
{
    bool own_is_late = from->late == from->own->capture;
    const struct copy_source *late = own_is_late ? from->own : from->other;
    struct hit_copy *copy = xcalloc(1, sizeof *copy);
    struct sampled_events events;
    struct arena arena = {0};
    int rc = capture_read_sampled_events(late->store, late->capture->id, &arena, &events, err);

    copy->into = into;
    copy->sources[0].from = late;
    copy->sources[1].from = own_is_late ? from->other : from->own;
    copy->range = (struct hit_range){.until_ns = -1, .events = UINT64_MAX};
    for (size_t i = 0; rc >= 0 && i < events.count; i++)
        rc = intake_add_sampled_event(into, &events.items[i], err);
    while (rc >= 0 && events.count > 0 && copy->range.until_ns < INT64_MAX)
        rc = copy_next_stretch(copy, err);
    stack_set_free(&copy->sources[0].set);
    stack_set_free(&copy->sources[1].set);
    map_free(&copy->taken);
    arena_free(&arena);
    free(copy);
    return rc < 0 ? -1 : 0;
}

static int hits_remove(struct store *store, int64_t capture, struct error *err)
{
    if (store_run(store, err,
                  "DELETE FROM hit_block"
                  " WHERE id IN (SELECT id FROM hit_block WHERE capture = ? LIMIT ?)",
                  "li", capture, BLOCKS_PER_TURN) < 0)
        return -1;
    if (sqlite3_changes(store_db(store)) == 0 &&
        store_run(store, err,
                  "DELETE FROM stored_stack WHERE id IN (SELECT s.id FROM stack_set g"
                  " CROSS JOIN stored_stack s ON s.id BETWEEN g.id << 20 AND (g.id << 20) + 0xfffff"
                  " WHERE g.capture = ? LIMIT ?)",
                  "li", capture, STACKS_PER_TURN) < 0)
        return -1;
    if (sqlite3_changes(store_db(store)) == 0 &&
        store_run(store, err,
                  "DELETE FROM stack_set WHERE id = (SELECT id FROM stack_set WHERE capture = ?)",
                  "l", capture) < 0)
        return -1;
    return sqlite3_changes(store_db(store)) > 0;
}

const struct capture_part hits_part = {
    .write = hits_write, .prune = hits_prune, .copy = hits_copy, .remove = hits_remove};
