/* Reads a capture's hits and their stacks. */
#include <string.h>

#include "capture/storage/internal.h"
#include "common/text/text.h"

int capture_read_sampled_events(struct store *store, int64_t id, struct arena *arena,
                                struct sampled_events *events, struct error *err)
{
    struct scan row = SCAN(store, arena, err,
                           "SELECT event, unit, period, frequency, user_only, timeless, imported"
                           " FROM sampled_event WHERE capture = ? ORDER BY slot LIMIT ?",
                           "li", id, CAPTURE_MAX_SAMPLED);

    *events = (struct sampled_events){0};
    while (scan_next(&row)) {
        events->items = arena_grow(arena, events->items, events->count, sizeof *events->items);

        struct sampled_event *event = &events->items[events->count];

        event->slot = events->count++;
        event->name = scan_text(&row);
        event->unit = scan_text(&row);
        event->period = scan_id(&row);
        event->frequency = scan_id(&row);
        event->user_only = scan_int(&row);
        event->is_timeless = scan_int(&row);
        event->is_imported = scan_int(&row);
    }
    return row.status;
}

int capture_read_losses(struct store *store, int64_t id, int64_t after_ns, int64_t until_ns,
                        struct hit_loss **losses, size_t *count, struct error *err)
{
    struct scan row = SCAN(store, NULL, err,
                           "SELECT t_ns, slot, lost, throttled FROM hit_loss"
                           " WHERE capture = ? AND t_ns > ? AND t_ns <= ? ORDER BY t_ns, slot",
                           "lll", id, after_ns, until_ns);

    while (scan_next(&row)) {
        struct hit_loss *loss = ARRAY_PUSH(*losses, *count);

        loss->t_ns = scan_id(&row);
        loss->event = (size_t)scan_id(&row);
        loss->lost = scan_id(&row);
        loss->throttled = scan_id(&row);
    }
    return row.status;
}

/* Reads a number of up to 19 digits, or -1, after any spaces. A bad one is -2, and stays unread. */
static inline int64_t take_number(const char **text)
{
    const char *at = *text;
    uint64_t number = 0;

    while (*at == ' ')
        at++;
    if (at[0] == '-' && at[1] == '1') {
        *text = at + 2;
        return -1;
    }

    const char *first = at;

    while (text_is_digit(*at))
        number = number * 10 + (uint64_t)(*at++ - '0');
    if (at == first || at - first > 19 || number > CAPTURE_MAX_TIME_NS)
        return -2;
    *text = at;
    return (int64_t)number;
}

/* Decodes those of a block's hits that are in the range. False if it is damaged. */
static bool decode_block(struct scan *row, const struct hit_range *range, struct hit_run *run)
{
    const char *at = column_text(row->statement, 5);
    uint32_t event = (uint32_t)scan_id(row);
    int64_t from_ns = scan_id(row), least = scan_id(row);

    run->set = scan_id(row);
    run->count = 0;
    if (!at || *at != '[' || from_ns < 0 || from_ns > CAPTURE_MAX_TIME_NS || least < 0 ||
        least > HIT_MAX_WEIGHT || event >= CAPTURE_MAX_SAMPLED)
        return false;
    do {
        if (at[1] != '"' || run->count == HIT_BLOCK_SIZE)
            return false;
        at += 2;

        int64_t t_ns = take_number(&at), cpu = take_number(&at), task = take_number(&at);
        int64_t weight = take_number(&at), stack = take_number(&at);

        if (t_ns < 0 || cpu > INT32_MAX || task > TASK_MAX_NUMBER || weight < 0 ||
            weight > HIT_MAX_WEIGHT || stack < 1 || stack >> SET_BITS || *at++ != '"')
            return false;
        t_ns += from_ns;
        run->hits[run->count] = (struct stored_hit){.t_ns = t_ns,
                                                    .task = task,
                                                    .weight = least + weight,
                                                    .cpu = (int)cpu,
                                                    .event = event,
                                                    .stack = (uint32_t)stack};
        run->count += t_ns > range->after_ns && t_ns <= range->until_ns;
    } while (*at == ',');
    return *at == ']';
}

int capture_walk_hits(struct store *store, const struct capture *capture, struct hit_range range,
                      hit_run_fn *visit, void *context, struct error *err)
{
    if (capture->info.kept_from_ns > 0 && range.after_ns < capture->info.kept_from_ns)
        range.after_ns = capture->info.kept_from_ns;

    /* Sets follow each other in the order of their blocks' ids. */
    struct scan row =
        SCAN(store, NULL, err,
             "SELECT slot, from_ns, least_weight, stack_set, id, vals FROM hit_block WHERE id IN"
             " (SELECT id FROM hit_block WHERE capture = ? AND to_ns > ? AND from_ns <= ?)"
             " AND ? >> slot & 1 ORDER BY id",
             "llll", capture->id, range.after_ns, range.until_ns, (int64_t)range.events);
    struct hit_run *run = xmalloc(sizeof *run);
    int rc = 0;

    while (rc == 0 && scan_next(&row)) {
        if (!decode_block(&row, &range, run))
            rc = rows_damaged("hit_block", sqlite3_column_int64(row.statement, 4), err);
        else if (run->count > 0 && (rc = store_check_wanted(store, err)) == 0)
            rc = visit(context, run, err);
    }
    sqlite3_reset(row.statement);
    free(run);
    return rc ? rc : row.status;
}

int capture_next_hits(struct store *store, int64_t id, int64_t after_ns, int64_t *until_ns,
                      struct error *err)
{
    return store_get_int(store, err, until_ns,
                         "SELECT max(to_ns) FROM (SELECT to_ns FROM hit_block"
                         " WHERE capture = ? AND to_ns > ? ORDER BY to_ns LIMIT 256)",
                         "ll", id, after_ns);
}

/* Each of these reads the rows that the set lacks, since a live one grows. */

static int read_texts(struct store *store, struct stack_set *set, struct error *err)
{
    struct scan row = SCAN(
        store, &set->arena, err,
        "SELECT text FROM frame_text WHERE id > (?1 << 20) + ?2 AND id <= (?1 << 20) + 0xfffff",
        "ll", set->id, (int64_t)set->text_count);

    while (scan_next(&row))
        *ARRAY_PUSH(set->texts, set->text_count) = scan_text(&row);
    return row.status;
}

static const char *scan_frame_text(struct scan *row, const struct stack_set *set)
{
    uint64_t number = (uint64_t)scan_id(row);

    return number - 1 < set->text_count ? set->texts[number - 1] : NULL;
}

static int read_frames(struct store *store, struct stack_set *set, struct error *err)
{
    struct scan row = SCAN(store, NULL, err,
                           "SELECT function, module, file, line, inlined, kernel FROM stored_frame"
                           " WHERE id > (?1 << 20) + ?2 AND id <= (?1 << 20) + 0xfffff",
                           "ll", set->id, (int64_t)set->frame_count);
    bool is_whole = true;

    while (scan_next(&row)) {
        struct frame *frame = ARRAY_PUSH(set->frames, set->frame_count);

        frame->function = scan_frame_text(&row, set);
        frame->module = scan_frame_text(&row, set);
        frame->file = scan_frame_text(&row, set);
        frame->line = scan_id(&row);
        frame->is_inlined = scan_int(&row);
        frame->is_kernel = scan_int(&row);
        is_whole = is_whole && frame->function;
    }
    return is_whole ? row.status : rows_damaged("stack_set", set->id, err);
}

/* A stack's own frames become a run of nodes, leaf first. */
static bool decode_stack(struct scan *row, struct stack_set *set)
{
    uint64_t back = (uint64_t)scan_id(row), shared = (uint64_t)scan_id(row);
    struct set_stack stack = {.leaf = (uint32_t)set->node_count, .is_cut = scan_int(row)};
    const char *at = column_text(row->statement, 3);
    uint32_t caller = NO_NODE;

    if (shared > 0) {
        if (back - 1 >= set->stack_count)
            return false;

        const struct set_stack *base = &set->stacks[set->stack_count - back];

        if (shared > base->depth || shared <= base->shared)
            return false;
        caller = base->leaf + base->depth - (uint32_t)shared;
    }
    if (!at || *at != '[')
        return false;
    if (set->node_count + HIT_MAX_DEPTH > set->node_room) {
        set->node_room = 2 * (set->node_count + HIT_MAX_DEPTH);
        set->nodes = xrealloc(set->nodes, set->node_room, sizeof *set->nodes);
    }
    stack.depth = stack.shared = (uint16_t)shared;
    do {
        at++;

        uint64_t frame = (uint64_t)take_number(&at) - 1;

        if (frame >= set->frame_count || stack.depth++ == HIT_MAX_DEPTH)
            return false;
        set->nodes[set->node_count] =
            (struct set_node){(uint32_t)frame, *at == ',' ? (uint32_t)set->node_count + 1 : caller};
        set->node_count++;
    } while (*at == ',');
    *ARRAY_PUSH(set->stacks, set->stack_count) = stack;
    return true;
}

static int read_stacks(struct store *store, struct stack_set *set, struct error *err)
{
    struct scan row = SCAN(store, NULL, err,
                           "SELECT back, shared, cut, frames FROM stored_stack"
                           " WHERE id > (?1 << 20) + ?2 AND id <= (?1 << 20) + 0xfffff",
                           "ll", set->id, (int64_t)set->stack_count);

    while (scan_next(&row)) {
        if (!decode_stack(&row, set)) {
            sqlite3_reset(row.statement);
            return rows_damaged("stack_set", set->id, err);
        }
    }
    return row.status;
}

int stack_set_cover(struct store *store, struct stack_set *set, const struct hit_run *run,
                    struct error *err)
{
    uint32_t last = 0;

    if (set->id != run->set) {
        stack_set_free(set);
        set->id = run->set;
    }
    for (size_t i = 0; i < run->count; i++)
        last = run->hits[i].stack > last ? run->hits[i].stack : last;
    if (last <= set->stack_count)
        return 0;
    if (read_texts(store, set, err) < 0 || read_frames(store, set, err) < 0 ||
        read_stacks(store, set, err) < 0)
        return -1;
    return last <= set->stack_count ? 0 : rows_damaged("stack_set", set->id, err);
}

void stack_set_free(struct stack_set *set)
{
    free((void *)set->texts);
    free(set->frames);
    free(set->nodes);
    free(set->stacks);
    arena_free(&set->arena);
    *set = (struct stack_set){0};
}

struct hit stack_set_expand(const struct stack_set *set, const struct stored_hit *stored,
                            struct frame frames[HIT_MAX_DEPTH])
{
    const struct set_stack *stack = &set->stacks[stored->stack - 1];
    struct hit hit = {.event = stored->event,
                      .t_ns = stored->t_ns,
                      .cpu = stored->cpu,
                      .task = stored->task,
                      .weight = stored->weight,
                      .frames = frames,
                      .is_cut = stack->is_cut};

    for (uint32_t node = stack->leaf; node != NO_NODE; node = set->nodes[node].caller)
        frames[hit.frame_count++] = set->frames[set->nodes[node].frame];
    return hit;
}
