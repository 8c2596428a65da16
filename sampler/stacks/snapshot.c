/* Copies a hit out of the kernel's ring: its chains of addresses, its registers and its stack. */
#include <string.h>

#include "sampler/stacks/internal.h"

struct words {
    const uint64_t *at, *end;
};

/* NULL if there are not that many. */
static const uint64_t *take(struct words *words, uint64_t count)
{
    if (count > (uint64_t)(words->end - words->at))
        return NULL;
    words->at += count;
    return words->at - count;
}

/* Markers part the kernel's addresses from user space's. */
static bool take_chains(struct words *words, struct snapshot *snapshot)
{
    const uint64_t *count = take(words, 1), *at = count ? take(words, *count) : NULL;
    uint64_t context = 0;

    for (; at && at < words->at; at++) {
        if (*at >= (uint64_t)PERF_CONTEXT_MAX)
            context = *at;
        else if (context == (uint64_t)PERF_CONTEXT_KERNEL && !snapshot->kernel_count++)
            snapshot->kernel = at;
        else if (context == (uint64_t)PERF_CONTEXT_USER && !snapshot->chain_count++)
            snapshot->chain = at;
    }
    return at;
}

/* They come in the order of SAMPLED_REGISTERS. */
static void set_registers(struct registers *registers, const uint64_t *values)
{
#ifdef __x86_64__
    static const int numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, -1, 8, 9, 10, 11, 12, 13, 14, 15};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *(numbers[i] < 0 ? &registers->pc : &registers->of[numbers[i]]) = values[i];
    registers->known = UINT16_MAX;
#else
    memcpy(registers->of, values, sizeof(registers->of));
    registers->pc = values[REGISTER_COUNT];
    registers->known = UINT32_MAX;
#endif
}

static bool take_user_state(struct words *words, struct snapshot *snapshot)
{
    const uint64_t *abi = take(words, 1);
    const uint64_t *values =
        abi ? take(words, *abi ? (uint64_t)__builtin_popcountll(SAMPLED_REGISTERS) : 0) : NULL;
    const uint64_t *size = values ? take(words, 1) : NULL;

    if (!size)
        return false;
    if (*abi != PERF_SAMPLE_REGS_ABI_64)
        return true;
    set_registers(&snapshot->registers, values);

    /* The room is followed by how much of it the kernel could fill. */
    const uint64_t *stack = *size ? take(words, *size / sizeof(*size) + 1) : NULL;

    if (stack && words->at[-1] <= *size) {
        snapshot->stack = (const unsigned char *)stack;
        snapshot->stack_size = (size_t)words->at[-1];
    }
    return true;
}

static const void *append(unsigned char **out, const void *bytes, size_t size)
{
    if (size)
        memcpy(*out, bytes, size);
    *out += size;
    return *out - size;
}

struct snapshot *snapshot_new(const struct feed_record *record, const struct sampling *sampling,
                              bool keeps_stack)
{
    struct words words = {record->body,
                          (const uint64_t *)record->body + record->size / sizeof(uint64_t)};
    const uint64_t *weight = sampling_is_weighed(sampling) ? take(&words, 1) : &sampling->period;
    struct snapshot seen = {.in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
                                         PERF_RECORD_MISC_USER};

    if (!weight || !take_chains(&words, &seen) ||
        (sampling_stack_bytes(sampling) && !take_user_state(&words, &seen)))
        return NULL;
    seen.hit = (struct taken_hit){.time_ns = record->time_ns,
                                  .cpu = record->cpu,
                                  .pid = record->pid,
                                  .tid = record->tid,
                                  .weight = (int64_t)(*weight & INT64_MAX)};
    seen.stack_size = keeps_stack ? seen.stack_size : 0;
    seen.size =
        sizeof(seen) + (seen.kernel_count + seen.chain_count) * sizeof(uint64_t) + seen.stack_size;

    struct snapshot *snapshot = xmalloc(seen.size);
    unsigned char *out = (unsigned char *)snapshot->words;

    *snapshot = seen;
    snapshot->kernel = append(&out, seen.kernel, seen.kernel_count * sizeof(uint64_t));
    snapshot->chain = append(&out, seen.chain, seen.chain_count * sizeof(uint64_t));
    snapshot->stack = append(&out, seen.stack, seen.stack_size);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    space_release(snapshot->space);
    jit_release(snapshot->jit);
    free(snapshot->hit.frames);
    free(snapshot);
}
