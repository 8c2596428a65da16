/* Hits, queued until a commit, with those of their stacks that have not been seen before. */
#include <inttypes.h>
#include <string.h>

#include "capture/storage/internal.h"
#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* A set ends at any of these, which bound a writer's memory. Fewer sets repeat fewer stacks. */
enum {
    SET_PATHS = 500000,
    SET_NAMES = 1 << 17, /* texts, or frames */
    SET_TEXT_BYTES = 4 << 20,
};
_Static_assert(2 * (SET_PATHS + HIT_MAX_DEPTH) < 1 << SET_BITS, "numbers fit in a set's ids");

/* Losses are added up over this long, since the kernel may throttle at every timer tick. */
#define LOSS_STEP_NS (10 * NS_PER_MS)

/* A path from a root. Number 0 is the empty one. */
struct stack_path {
    uint32_t caller, frame;
    uint32_t owner;     /* the first stack that had it */
    uint32_t ending[2]; /* the stack that is just this path, whole and cut; or 0 */
    uint32_t latest;    /* the path that last went on from it; or 0 */
};

struct known_text {
    uint32_t number;
    char text[];
};

void hit_interner_free(struct hit_interner *interner)
{
    map_free(&interner->texts);
    map_free(&interner->frames);
    free(interner->given);
    free(interner->paths);
    pair_index_free(&interner->known_paths);
    arena_free(&interner->arena);
    *interner =
        (struct hit_interner){.keep_ns = interner->keep_ns, .event_count = interner->event_count};
}

void hit_batch_free(struct hit_batch *batch)
{
    for (size_t i = 0; i < batch->set_count; i++) {
        free((void *)batch->sets[i].texts);
        free(batch->sets[i].frames);
        free(batch->sets[i].stacks);
        free(batch->sets[i].hits);
    }
    free(batch->sets);
    free(batch->events);
    free(batch->losses);
    arena_free(&batch->arena);
    *batch = (struct hit_batch){0};
}

int hit_batch_add_event(struct hit_batch *batch, struct hit_interner *interner,
                        const struct sampled_event *event, struct error *err)
{
    if (interner->event_count == CAPTURE_MAX_SAMPLED)
        return error_set(err, ERROR_LIMIT, "a capture cannot sample more than %d events",
                         CAPTURE_MAX_SAMPLED);

    struct sampled_event *copy = ARRAY_PUSH(batch->events, batch->event_count);

    *copy = *event;
    copy->name = arena_strdup(&batch->arena, event->name);
    copy->unit = arena_strdup(&batch->arena, event->unit);
    copy->slot = interner->event_count++;
    return (int)copy->slot;
}

static int check_place(const struct hit_interner *interner, size_t event, int64_t t_ns,
                       struct error *err)
{
    if (event >= interner->event_count)
        return error_set(err, ERROR_FAILED, "a hit is of an event that is not sampled");
    if (t_ns < 0 || t_ns > CAPTURE_MAX_TIME_NS)
        return error_set(err, ERROR_INPUT, "a hit must be within 73 years after the start");
    return 0;
}

int hit_batch_add_loss(struct hit_batch *batch, const struct hit_interner *interner,
                       const struct hit_loss *loss, struct error *err)
{
    if (check_place(interner, loss->event, loss->t_ns, err) < 0)
        return -1;

    struct hit_loss *copy = ARRAY_PUSH(batch->losses, batch->loss_count);

    *copy = *loss;
    copy->t_ns = (loss->t_ns + LOSS_STEP_NS - 1) / LOSS_STEP_NS * LOSS_STEP_NS;
    batch->bytes += sizeof *loss;
    return 0;
}

struct interning {
    struct hit_interner *known;
    struct hit_batch *batch;
    struct queued_set *set;
};

/* *kept becomes a copy that lasts as long as the set. */
static uint32_t intern_text(struct interning *in, const char *text, const char **kept)
{
    size_t length = text ? strnlen(text, CAPTURE_MAX_TEXT) : 0;

    *kept = NULL;
    if (!length)
        return 0;

    void **slot = map_slot(&in->known->texts, text, length);
    struct known_text *known = *slot;

    if (!known) {
        known = *slot = arena_alloc(&in->known->arena, sizeof *known + length + 1);
        known->number = (uint32_t)in->known->texts.count;
        memcpy(known->text, text, length);
        *ARRAY_PUSH(in->set->texts, in->set->text_count) =
            arena_strndup(&in->batch->arena, text, length);
        in->known->text_bytes += length;
        in->batch->bytes += length;
    }
    *kept = known->text;
    return known->number;
}

static uint32_t intern_function(struct interning *in, struct frame *frame)
{
    const char *made;

    if (frame->function && *frame->function)
        return intern_text(in, frame->function, &frame->function);
    frame->function = NULL;
    if (!frame->module || !*frame->module)
        return intern_text(in, FRAME_UNKNOWN, &made);

    char *name = xasprintf("%s+0x%" PRIx64, path_base(frame->module), frame->offset);
    uint32_t number = intern_text(in, name, &made);

    free(name);
    return number;
}

static uint32_t intern_frame(struct interning *in, struct frame frame)
{
    struct hit_interner *known = in->known;
    struct queued_frame key = {.function = intern_function(in, &frame),
                               .inlined = frame.is_inlined,
                               .kernel = frame.is_kernel};

    key.module = intern_text(in, frame.module, &frame.module);
    key.file = intern_text(in, frame.file, &frame.file);
    key.line = frame.line > 0 && frame.line <= INT32_MAX ? (uint32_t)frame.line : 0;

    size_t count = known->frames.count;
    void **slot = map_slot(&known->frames, &key, sizeof key);

    if (!*slot) {
        *ARRAY_PUSH(known->given, count) = frame;
        *slot = arena_alloc(&known->arena, sizeof(uint32_t));
        *(uint32_t *)*slot = (uint32_t)count;
        *ARRAY_PUSH(in->set->frames, in->set->frame_count) = key;
        in->batch->bytes += sizeof key;
    }
    return *(uint32_t *)*slot;
}

static bool is_same_frame(const struct frame *a, const struct frame *b)
{
    return a->line == b->line && a->offset == b->offset && a->is_inlined == b->is_inlined &&
           a->is_kernel == b->is_kernel && text_equal(a->function, b->function) &&
           text_equal(a->module, b->module) && text_equal(a->file, b->file);
}

/* A caller mostly goes on as it last did, and seeing that takes no look-up. */
static uint32_t intern_path(struct interning *in, uint32_t caller, const struct frame *frame)
{
    struct hit_interner *known = in->known;
    uint32_t latest = known->paths[caller].latest;

    if (latest && is_same_frame(&known->given[known->paths[latest].frame - 1], frame))
        return latest;

    struct stack_path path = {
        .caller = caller, .frame = intern_frame(in, *frame), .owner = known->stack_count + 1};
    uint32_t found =
        pair_index_place(&known->known_paths, known->paths, known->path_count, sizeof path, &path);

    if (found == known->path_count)
        known->paths[known->path_count++] = path;
    return known->paths[caller].latest = found;
}

static void queue_stack(struct interning *in, struct queued_stack stack, const uint32_t *frames)
{
    struct buffer text = {0};

    for (size_t i = 0; i < stack.depth - stack.shared; i++) {
        buffer_add_char(&text, i ? ',' : '[');
        buffer_add_int(&text, frames[i]);
    }
    buffer_add_char(&text, ']');
    stack.frames = arena_strdup(&in->batch->arena, text.data);
    *ARRAY_PUSH(in->set->stacks, in->set->stack_count) = stack;
    in->batch->bytes += sizeof stack + text.length;
    buffer_free(&text);
}

static uint32_t intern_stack(struct interning *in, const struct frame *frames, size_t count,
                             bool is_cut)
{
    struct hit_interner *known = in->known;
    struct queued_stack stack = {.depth = (uint32_t)count, .cut = is_cut};
    uint32_t numbers[HIT_MAX_DEPTH], next = known->stack_count + 1, at = 0;

    /* All at once: untouched pages cost nothing, and growing again for each set would fragment. */
    if (!known->paths) {
        known->paths = xrealloc(NULL, SET_PATHS + HIT_MAX_DEPTH, sizeof *known->paths);
        known->paths[known->path_count++] = (struct stack_path){0};
    }

    struct stack_path *path = known->paths;

    for (size_t i = count; i-- > 0;) {
        at = intern_path(in, at, &frames[i]);
        path = &known->paths[at];
        numbers[i] = path->frame;
        /* A leaf is never shared, so that SQL finds it in one step. */
        if (i > 0 && path->owner != next) {
            stack.back = next - path->owner;
            stack.shared++;
        }
    }
    if (!path->ending[is_cut]) {
        path->ending[is_cut] = known->stack_count = next;
        queue_stack(in, stack, numbers);
    }
    return path->ending[is_cut];
}

static struct queued_set *current_set(struct hit_batch *batch, struct hit_interner *known,
                                      int64_t t_ns)
{
    if (known->path_count >= SET_PATHS || known->texts.count >= SET_NAMES ||
        known->frames.count >= SET_NAMES || known->text_bytes >= SET_TEXT_BYTES ||
        (known->keep_ns > 0 && t_ns - known->first_ns > known->keep_ns)) {
        int64_t next = known->set + 1;

        hit_interner_free(known);
        known->set = next;
        known->first_ns = t_ns;
    }
    if (batch->set_count == 0 || batch->sets[batch->set_count - 1].number != known->set)
        *ARRAY_PUSH(batch->sets, batch->set_count) =
            (struct queued_set){.number = known->set,
                                .texts_before = known->texts.count,
                                .frames_before = known->frames.count,
                                .stacks_before = known->stack_count};
    return &batch->sets[batch->set_count - 1];
}

int hit_batch_add(struct hit_batch *batch, struct hit_interner *interner, const struct hit *hit,
                  struct error *err)
{
    static const struct frame unknown = {0};

    if (check_place(interner, hit->event, hit->t_ns, err) < 0)
        return -1;
    if (hit->weight < 0 || hit->weight > HIT_MAX_WEIGHT)
        return error_set(err, ERROR_LIMIT, "a hit's weight must be from 0 to %" PRId64,
                         HIT_MAX_WEIGHT);

    struct interning in = {interner, batch, current_set(batch, interner, hit->t_ns)};
    size_t depth = hit->frame_count < HIT_MAX_DEPTH ? hit->frame_count : HIT_MAX_DEPTH;
    uint32_t stack =
        depth ? intern_stack(&in, hit->frames, depth, hit->is_cut || depth < hit->frame_count)
              : intern_stack(&in, &unknown, 1, true);

    *ARRAY_PUSH(in.set->hits, in.set->hit_count) =
        (struct stored_hit){.t_ns = hit->t_ns,
                            .task = hit->task < 0 ? -1 : hit->task,
                            .weight = hit->weight,
                            .cpu = hit->cpu < 0 ? -1 : hit->cpu,
                            .event = (uint32_t)hit->event,
                            .stack = stack};
    batch->bytes += sizeof(struct stored_hit);
    return 0;
}
