/* Turns a row of the unwind tables into a rule that needs no interpreter. */
#include <dwarf.h>

#include "common/text/text.h"
#include "sampler/symbols/internal.h"

enum {
    MAX_OPERANDS = 8,
    X86_PC = 16,
};

/* A value while an expression is worked out: base + offset, or what is there plus `after`. */
struct term {
    unsigned base;
    bool is_loaded;
    uint64_t offset, after;
};

static const struct location unknown = {.base = BASE_UNKNOWN};

/* The instruction's own address is known, which is all that makes a stub's rule vary. */
static struct term register_term(uint64_t number, uint64_t offset, uint64_t address)
{
#ifdef __x86_64__
    if (number == X86_PC)
        return (struct term){.base = BASE_CONSTANT, .offset = address + offset};
#endif
    (void)address;
    return (struct term){.base = number < REGISTER_COUNT ? (unsigned)number : BASE_UNKNOWN,
                         .offset = offset};
}

static bool term_of(const Dwarf_Op *op, uint64_t address, struct term *term)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *term = (struct term){.base = BASE_CONSTANT, .offset = op->atom - DW_OP_lit0};
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *term = (struct term){.base = BASE_CONSTANT, .offset = op->number};
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        *term = register_term(op->atom - DW_OP_breg0, op->number, address);
    else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        *term = register_term(op->number, op->atom == DW_OP_bregx ? op->number2 : 0, address);
    else if (op->atom == DW_OP_call_frame_cfa)
        *term = (struct term){.base = BASE_CFA};
    else
        return false;
    return true;
}

static void term_add(struct term *term, uint64_t amount)
{
    *(term->is_loaded ? &term->after : &term->offset) += amount;
}

static bool term_load(struct term *term)
{
    return !term->is_loaded && (term->is_loaded = true);
}

static bool combine(unsigned atom, struct term *left, const struct term *right)
{
    bool is_constant = left->base == BASE_CONSTANT && !left->is_loaded;

    if (right->base != BASE_CONSTANT || right->is_loaded)
        return false;
    if (atom == DW_OP_plus || atom == DW_OP_minus)
        term_add(left, atom == DW_OP_plus ? right->offset : 0 - right->offset);
    else if (is_constant && atom == DW_OP_and)
        left->offset &= right->offset;
    else if (is_constant && atom == DW_OP_ge)
        left->offset = (int64_t)left->offset >= (int64_t)right->offset;
    else if (is_constant && atom == DW_OP_shl && right->offset < 64)
        left->offset <<= right->offset;
    else
        return false;
    return true;
}

static bool fits(uint64_t value)
{
    return (int64_t)value >= INT32_MIN && (int64_t)value <= INT32_MAX;
}

/* With is_address, the result is where the value is, unless the expression says otherwise. */
static struct location reduce(const Dwarf_Op *ops, size_t count, uint64_t address, bool is_address)
{
    struct term stack[MAX_OPERANDS];
    size_t depth = 0;

    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        is_address &= op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
        if (depth < MAX_OPERANDS && term_of(op, address, &stack[depth]))
            depth++;
        else if (depth > 0 && op->atom == DW_OP_plus_uconst)
            term_add(&stack[depth - 1], op->number);
        else if (depth > 1 && combine(op->atom, &stack[depth - 2], &stack[depth - 1]))
            depth--;
        else if (op->atom != DW_OP_stack_value &&
                 !(depth > 0 && op->atom == DW_OP_deref && term_load(&stack[depth - 1])))
            return unknown;
    }
    if (depth == 0)
        return unknown;

    struct term *top = &stack[depth - 1];

    if ((is_address && !term_load(top)) || !fits(top->offset) || !fits(top->after))
        return unknown;
    return (struct location){(uint8_t)top->base, top->is_loaded, (int32_t)top->offset,
                             (int32_t)top->after};
}

/* libdw calls some registers undefined that the ABI preserves, so that is only reported. */
static struct location saved_at(Dwarf_Frame *frame, int number, uint64_t address,
                                bool *is_undefined)
{
    Dwarf_Op room[3], *ops;
    size_t count;

    *is_undefined = false;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return unknown;
    if (count)
        return reduce(ops, count, address, true);
    *is_undefined = ops != NULL;
    return number < REGISTER_COUNT ? (struct location){.base = (uint8_t)number} : unknown;
}

bool rule_from_table(Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
    Dwarf_Frame *frame;
    Dwarf_Op *ops;
    size_t count;
    bool is_signal, is_root, ignored;

    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;

    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);

    rule->cfa =
        dwarf_frame_cfa(frame, &ops, &count) == 0 ? reduce(ops, count, address, false) : unknown;
    rule->pc = saved_at(frame, column, address, &is_root);
    rule->fp = saved_at(frame, REGISTER_FP, address, &ignored);
    rule->spare = saved_at(frame, REGISTER_SPARE, address, &ignored);
    rule->kind = is_root ? RULE_ROOT : is_signal ? RULE_SIGNAL : RULE_CALL;
    free(frame);
    return true;
}

#ifdef __aarch64__
/* Where the kernel's struct rt_sigframe has a register; 32 is the program counter. */
static struct location in_signal_frame(int number)
{
    return (struct location){REGISTER_SP, true, 312 + 8 * number, 0};
}
#endif

void rule_from_name(const char *name, struct rule *rule)
{
    /* A stub has pushed nothing yet, but for the first time that it is called. */
    if (text_ends_with(name, "@plt"))
        *rule = (struct rule){.kind = RULE_CALL,
                              .fp = {.base = REGISTER_FP},
                              .spare = {.base = REGISTER_SPARE},
#ifdef __x86_64__
                              .cfa = {REGISTER_SP, false, 8, 0},
                              .pc = {REGISTER_SP, true, 0, 0}};
#else
                              .cfa = {.base = REGISTER_SP},
                              .pc = {.base = REGISTER_SPARE}};
#endif
#ifdef __aarch64__
    if (text_equal(name, "__kernel_rt_sigreturn"))
        *rule = (struct rule){RULE_SIGNAL, in_signal_frame(REGISTER_SP), in_signal_frame(32),
                              in_signal_frame(REGISTER_FP), in_signal_frame(REGISTER_SPARE)};
#endif
}
