/*
 * Steps from a frame to its caller's: by its rule, or else by its frame pointer. Where the copy of
 * the stack ends, it goes on along the chain of frame pointers that the kernel followed.
 */
#include <string.h>

#include "sampler/stacks/internal.h"

enum {
    WORD = sizeof(uint64_t),
    RECORD_BYTES = 2 * WORD, /* at a frame pointer: the caller's, and the return address */
};

static bool knows(const struct registers *registers, unsigned number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static void set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->of[number] = value;
    registers->known |= UINT32_C(1) << number;
}

static bool load(const struct snapshot *snapshot, uint64_t address, uint64_t *value)
{
    uint64_t at = address - snapshot->registers.of[REGISTER_SP];

    if (at >= snapshot->stack_size || snapshot->stack_size - at < WORD)
        return false;
    memcpy(value, snapshot->stack + at, WORD);
    return true;
}

/* Takes off arm64's pointer authentication, by an instruction that older cores ignore. */
static uint64_t without_signature(uint64_t address)
{
#ifdef __aarch64__
    register uint64_t link __asm__("x30") = address;

    __asm__("hint #7" : "+r"(link)); /* xpaclri */
    address = link;
#endif
    return address;
}

static bool evaluate(const struct unwinder *unwinder, const struct location *location,
                     const uint64_t *cfa, uint64_t *value)
{
    if (location->base == BASE_CFA ? !cfa : !knows(&unwinder->registers, location->base))
        return false;
    *value = (location->base == BASE_CFA ? *cfa : unwinder->registers.of[location->base]) +
             (uint64_t)location->offset;
    if (location->is_loaded && !load(unwinder->snapshot, *value, value))
        return false;
    *value += (uint64_t)location->after;
    return true;
}

static bool is_saved(const struct location *location)
{
    return location->base == BASE_CFA && location->is_loaded;
}

static bool has_frame_record(const struct rule *rule)
{
#ifdef __aarch64__
    return is_saved(&rule->fp) && is_saved(&rule->pc) &&
           rule->pc.offset == (int64_t)rule->fp.offset + WORD;
#else
    return rule->cfa.base == REGISTER_FP;
#endif
}

static void restore(const struct unwinder *unwinder, const struct location *location,
                    unsigned number, uint64_t cfa, struct registers *caller)
{
    const struct registers *own = &unwinder->registers;
    uint64_t value;

    /* In an epilogue, tables go on naming the place that a register has been popped from. */
    if (is_saved(location) && knows(own, REGISTER_SP) && knows(own, number) &&
        cfa + (uint64_t)location->offset < own->of[REGISTER_SP])
        set(caller, number, own->of[number]);
    else if (evaluate(unwinder, location, &cfa, &value))
        set(caller, number, value);
}

static bool find_cfa(const struct unwinder *unwinder, const struct rule *rule, uint64_t *cfa)
{
    if (evaluate(unwinder, &rule->cfa, NULL, cfa))
        return true;
    /* On arm64 a frame pointer does not give the caller's stack pointer, but does its record. */
    *cfa = unwinder->registers.of[REGISTER_FP] - (uint64_t)rule->fp.offset;
    return has_frame_record(rule) && knows(&unwinder->registers, REGISTER_FP) &&
           !knows(&unwinder->registers, REGISTER_SP);
}

static bool step_by_rule(struct unwinder *unwinder, const struct rule *rule)
{
    const struct registers *own = &unwinder->registers;
    struct registers caller;
    uint64_t cfa;

    caller.known = 0;
    if (!find_cfa(unwinder, rule, &cfa) || !evaluate(unwinder, &rule->pc, &cfa, &caller.pc))
        return false;
    /* Only a function that was running can have left nothing on the stack. */
    if (knows(own, REGISTER_SP) && rule->kind != RULE_SIGNAL &&
        cfa < own->of[REGISTER_SP] + unwinder->is_return)
        return false;
    set(&caller, REGISTER_SP, cfa);
    restore(unwinder, &rule->fp, REGISTER_FP, cfa, &caller);
    restore(unwinder, &rule->spare, REGISTER_SPARE, cfa, &caller);
    unwinder->registers = caller;
    unwinder->by_pointer = false;
    return true;
}

/* Code without tables may be a leaf that has made no frame. */
static bool step_from_bare_leaf(struct unwinder *unwinder)
{
    const struct snapshot *snapshot = unwinder->snapshot;
    struct registers *registers = &unwinder->registers;
    uint64_t word;

#ifdef __aarch64__
    /* With a frame, the link register is in its record, or points back into the same code. */
    uint64_t link = without_signature(registers->of[REGISTER_SPARE]);
    const struct mapping *target = space_find(snapshot->space, link);

    if (!target || target == space_find(snapshot->space, registers->pc) ||
        (load(snapshot, registers->of[REGISTER_FP] + WORD, &word) &&
         without_signature(word) == link))
        return false;
    registers->pc = link;
    registers->known = UINT32_C(1) << REGISTER_FP;
#else
    /* glibc's tables leave out the system call in clone. */
    if (!snapshot->in_kernel || !load(snapshot, registers->of[REGISTER_SP], &word) ||
        !space_find(snapshot->space, word))
        return false;
    registers->pc = word;
    registers->of[REGISTER_SP] += WORD;
#endif
    return true;
}

static bool step_by_pointer(struct unwinder *unwinder)
{
    struct registers *registers = &unwinder->registers;
    uint64_t record = registers->of[REGISTER_FP], next, pc;

    if (!knows(registers, REGISTER_FP) || record % WORD ||
        (knows(registers, REGISTER_SP) && record < registers->of[REGISTER_SP]) ||
        !load(unwinder->snapshot, record, &next) || !load(unwinder->snapshot, record + WORD, &pc))
        return false;
    registers->known = 0;
    registers->pc = pc;
    if (!next || next > record)
        set(registers, REGISTER_FP, next);
#ifndef __aarch64__
    set(registers, REGISTER_SP, record + RECORD_BYTES);
#endif
    unwinder->by_pointer = true;
    return true;
}

/* Finds the current frame's record among those that the kernel went through. */
static bool join_chain(struct unwinder *unwinder)
{
    const struct snapshot *snapshot = unwinder->snapshot;
    uint64_t record = snapshot->registers.of[REGISTER_FP];

    for (size_t at = 0; knows(&unwinder->registers, REGISTER_FP) && at < snapshot->chain_count;
         at++) {
        if (record == unwinder->registers.of[REGISTER_FP]) {
            unwinder->chain_at = at;
            return true;
        }
        if (!load(snapshot, record, &record))
            break;
    }
    return false;
}

static bool step_along_chain(struct unwinder *unwinder)
{
    if ((unwinder->chain_at == SIZE_MAX && !join_chain(unwinder)) ||
        unwinder->chain_at + 1 >= unwinder->snapshot->chain_count)
        return false;
    unwinder->registers.pc = unwinder->snapshot->chain[++unwinder->chain_at];
    unwinder->registers.known = 0;
    unwinder->by_pointer = true;
    return true;
}

static bool step(struct unwinder *unwinder, const struct rule *rule)
{
    bool is_leaf = unwinder->depth == 0 && unwinder->chain_at == SIZE_MAX;

    if (!unwinder->snapshot->registers.known)
        return step_along_chain(unwinder);
    /* Past a function that keeps no frame pointer, the chain would skip its caller. */
    if (rule->kind != RULE_NONE)
        return step_by_rule(unwinder, rule) ||
               (has_frame_record(rule) && step_along_chain(unwinder));
    return (is_leaf && step_from_bare_leaf(unwinder)) || step_by_pointer(unwinder) ||
           step_along_chain(unwinder);
}

bool unwinder_start(struct unwinder *unwinder, const struct snapshot *snapshot,
                    enum stack_mode mode)
{
    *unwinder = (struct unwinder){
        .snapshot = snapshot, .mode = mode, .registers = snapshot->registers, .chain_at = SIZE_MAX};
    if (snapshot->registers.known)
        return true;
    unwinder->chain_at = 0;
    unwinder->registers.pc = snapshot->chain_count ? snapshot->chain[0] : 0;
    return snapshot->chain_count > 0;
}

uint64_t unwinder_address(const struct unwinder *unwinder)
{
    return unwinder->registers.pc - unwinder->is_return;
}

enum unwound unwinder_step(struct unwinder *unwinder, const struct rule *rule)
{
    const struct registers *registers = &unwinder->registers;

    if (rule->kind == RULE_ROOT || unwinder->mode == STACKS_NONE ||
        (rule->kind == RULE_NONE && unwinder->by_pointer && knows(registers, REGISTER_FP) &&
         !registers->of[REGISTER_FP]))
        return UNWOUND_ROOT;
    if (!step(unwinder, rule))
        return UNWOUND_CUT;
    unwinder->registers.pc = without_signature(registers->pc);
    unwinder->is_return = rule->kind != RULE_SIGNAL || unwinder->by_pointer;
    unwinder->depth++;
    return UNWOUND_CALLER;
}
