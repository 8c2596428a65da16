/*
 * Unwinds and names a batch of snapshots. Each goes as far as known instructions take it; then all
 * that are missing are read at once, so a slow answer makes batches larger and not more.
 */
#include <string.h>

#include "common/text/text.h"
#include "sampler/stacks/internal.h"

#define JIT_MODULE "[jit]"

struct walk {
    struct snapshot *snapshot;
    struct unwinder unwinder;
    enum unwound state;
    bool has_first; /* frame pointers have led to a thread's first function */
    bool is_between_programs;
    struct frame *frames;
    size_t count;
};

static void add_frame(struct walk *walk, struct frame frame)
{
    if (walk->count < HIT_MAX_DEPTH)
        *ARRAY_PUSH(walk->frames, walk->count) = frame;
}

/* An address that has no name is left out too, since it tells where the kernel was loaded. */
static void add_kernel_frames(struct namer *namer, struct walk *walk)
{
    const struct snapshot *snapshot = walk->snapshot;
    bool had_name = true;

    for (size_t i = 0; i < snapshot->kernel_count; i++) {
        const char *module;
        const char *name =
            kernel_symbols_find(&namer->kernel, snapshot->kernel[i] - (i > 0), &module);

        if (name || had_name)
            add_frame(walk, (struct frame){.function = name ? name : FRAME_UNKNOWN,
                                           .module = module,
                                           .is_kernel = true});
        had_name = name;
        namer->missed_kernel |= !name;
        walk->is_between_programs |=
            text_equal(name, "do_exit") || text_equal(name, "load_elf_binary");
    }
    if (snapshot->in_kernel && !walk->count)
        add_frame(walk, (struct frame){
                            .function = FRAME_UNKNOWN, .module = KERNEL_MODULE, .is_kernel = true});
}

static const char *jit_name(const struct namer *namer, struct shared_jit *jit, uint64_t address)
{
    if (!jit)
        return NULL;
    if (jit->batch != namer->batch)
        jit_map_update(&jit->map);
    jit->batch = namer->batch;
    return jit_map_find(&jit->map, address);
}

/* Gives the rule of the frame that it has added, or NULL if that must be read first. */
static const struct rule *add_user_frame(struct namer *namer, struct walk *walk,
                                         const struct mapping *mapping, uint64_t address)
{
    static const struct rule none;
    struct module *module = mapping->module;
    const struct known_site *site =
        module ? sites_find(&namer->sites, module, address - mapping->start + mapping->offset)
               : NULL;

    if (site && !site->frame_count)
        return NULL;

    const char *made = !module || module->binary.trust == TRUST_NOTHING
                           ? jit_name(namer, walk->snapshot->jit, address)
                           : NULL;

    if (made || !site) {
        add_frame(walk,
                  (struct frame){.function = made ? made : FRAME_UNKNOWN, .module = JIT_MODULE});
        return &none;
    }
    for (size_t i = 0; i < site->frame_count; i++)
        add_frame(walk, site->frames[i]);
    walk->has_first |=
        site->is_first && (walk->unwinder.by_pointer || walk->unwinder.mode == STACKS_FP);
    return &site->rule;
}

static void advance(struct namer *namer, struct walk *walk)
{
    while (walk->state == UNWOUND_CALLER) {
        uint64_t address = unwinder_address(&walk->unwinder);
        const struct mapping *mapping = space_find(walk->snapshot->space, address);

        if (!mapping || walk->count == HIT_MAX_DEPTH) {
            if (walk->unwinder.depth == 0)
                add_frame(walk, (struct frame){0});
            walk->state = UNWOUND_CUT;
            return;
        }
        const struct rule *rule = add_user_frame(namer, walk, mapping, address);

        if (!rule)
            return;
        walk->state = unwinder_step(&walk->unwinder, rule);
    }
}

/* In an exit or an exec the registers outlast the program, and the kernel's stack is all there is.
 */
static bool has_lost_program(const struct walk *walk)
{
    const struct snapshot *snapshot = walk->snapshot;

    return walk->is_between_programs &&
           ((snapshot->registers.known && !snapshot->stack_size) ||
            !space_find(snapshot->space, unwinder_address(&walk->unwinder)));
}

static void begin(struct namer *namer, struct walk *walk, enum stack_mode mode)
{
    add_kernel_frames(namer, walk);
    if (unwinder_start(&walk->unwinder, walk->snapshot, mode) && !has_lost_program(walk))
        return;
    walk->state = walk->snapshot->kernel_count ? UNWOUND_ROOT : UNWOUND_CUT;
    if (!walk->count)
        add_frame(walk, (struct frame){0});
}

/* A C library without frame pointers ends their chain just short of the entry point. */
static void finish(const struct walk *walk)
{
    struct taken_hit *hit = &walk->snapshot->hit;

    hit->frames = walk->frames;
    hit->frame_count = walk->count;
    hit->is_cut = walk->state == UNWOUND_CUT && !walk->has_first;
}

void namer_name(struct namer *namer, struct snapshot *first, enum stack_mode mode)
{
    struct walk *walks = NULL;
    size_t count = 0;

    namer->batch++;
    sites_trim(&namer->sites);
    if (namer->missed_kernel)
        kernel_symbols_refresh(&namer->kernel);
    namer->missed_kernel = false;
    for (struct snapshot *snapshot = first; snapshot; snapshot = snapshot->next) {
        if (snapshot->hit.lost || snapshot->hit.is_throttle)
            continue;

        struct walk *walk = ARRAY_PUSH(walks, count);

        walk->snapshot = snapshot;
        begin(namer, walk, mode);
    }
    while (count > 0) {
        size_t waiting = 0;

        for (size_t i = 0; i < count; i++) {
            advance(namer, &walks[i]);
            if (walks[i].state == UNWOUND_CALLER)
                walks[waiting++] = walks[i];
            else
                finish(&walks[i]);
        }
        count = waiting;
        sites_fetch(&namer->sites);
    }
    free(walks);
}

void namer_free(struct namer *namer)
{
    sites_free(&namer->sites);
    kernel_symbols_free(&namer->kernel);
}
