/* /proc/meminfo: how the machine's memory is used. */
#include "sampler/sources/internal.h"

enum {
    USED,
    FREE,
    AVAILABLE,
    BUFFERS,
    CACHED,
    SLAB,
    SWAP,
    COUNTER_COUNT
};

#define MEMORY(counter, label, rule)                                                           \
    .event = (counter), .title = "Memory", .name = (label), .unit = "B", .cpu = SERIES_NO_CPU, \
    .kind = SERIES_GAUGE, .agg = (rule)

static const struct series counters[COUNTER_COUNT] = {
    /* All that is not free, so buffers, cache and slab too. */
    [USED] = {MEMORY("Linux_meminfo_memused", "Used", AGG_MAX)},
    [FREE] = {MEMORY("Linux_meminfo_memfree", "Free", AGG_MIN)},
    [AVAILABLE] = {MEMORY("Linux_meminfo_memavailable", "Available", AGG_MIN)},
    [BUFFERS] = {MEMORY("Linux_meminfo_bufferram", "Buffer", AGG_MAX)},
    [CACHED] = {MEMORY("Linux_meminfo_cached", "Cached", AGG_MAX)},
    [SLAB] = {MEMORY("Linux_meminfo_slab", "Slab", AGG_MAX)},
    [SWAP] = {MEMORY("Linux_meminfo_swapused", "Swap", AGG_MAX)},
};

static const char *const keys[COUNTER_COUNT] = {
    [USED] = "MemTotal:",   [FREE] = "MemFree:",  [AVAILABLE] = "MemAvailable:",
    [BUFFERS] = "Buffers:", [CACHED] = "Cached:", [SLAB] = "Slab:",
    [SWAP] = "SwapTotal:",
};

/* What is taken from a total to leave the part in use. */
static const char *const free_keys[COUNTER_COUNT] = {[USED] = "MemFree:", [SWAP] = "SwapFree:"};

/* The size in bytes, or -1. */
static int64_t read_size(const char *text, const char *key)
{
    uint64_t kilobytes;

    text = scan_key(text, key);
    if (!text || !scan_number(&text, &kilobytes) || kilobytes > INT64_MAX / 1024)
        return -1;
    return (int64_t)kilobytes * 1024;
}

static enum source_claim memory_claim(void **state, const struct source_request *request,
                                      struct row *row, struct error *err)
{
    int counter = series_index(counters, COUNTER_COUNT, request->name);
    struct file_source *memory = *state;

    if (counter < 0)
        return SOURCE_NOT_MINE;
    if (!memory)
        *state = memory = file_source_open(sizeof(*memory), request->host->root, "meminfo", err);
    if (!memory)
        return SOURCE_FAILED;
    if (read_size(buffer_text(&memory->file.text), keys[counter]) < 0)
        return error_set(err, ERROR_FAILED, "%s has no \"%s\" line", memory->file.path,
                         keys[counter]);
    bindings_add(&memory->bindings, row, &counters[counter], counter, -1);
    return SOURCE_CLAIMED;
}

static void memory_read(void *state, int64_t dt_ns, struct row *row)
{
    struct file_source *memory = state;
    const char *text = kernel_file_read(&memory->file);

    (void)dt_ns;
    for (size_t i = 0; i < memory->bindings.count; i++) {
        const struct binding *binding = &memory->bindings.items[i];
        int64_t size = read_size(text, keys[binding->counter]);
        const char *free_key = free_keys[binding->counter];
        int64_t less = free_key ? read_size(text, free_key) : 0;

        if (less >= 0 && size >= less)
            row_set_int(row, binding->slot, size - less);
    }
}

const struct source memory_source = {memory_claim, memory_read, file_source_close};
