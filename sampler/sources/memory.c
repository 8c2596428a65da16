/* /proc/meminfo. */
#include "sampler/sources/internal.h"

enum {
    USED,
    FREE,
    AVAILABLE,
    BUFFERS,
    CACHED,
    SLAB,
    COUNTER_COUNT
};

#define MEMORY(counter, label, text, rule)                                             \
    {                                                                                  \
        .event = (counter), .title = "Memory", .name = (label), .description = (text), \
        .unit = "B", .cpu = -1, .gauge = true, .display = (rule)                       \
    }

static const struct counter counters[COUNTER_COUNT] = {
    [USED] = {MEMORY("Linux_meminfo_memused", "Used",
                     "All memory that is not free, so buffers, cache and slab too", "maximum"),
              {"Linux_meminfo_memused2"}},
    [FREE] = {.series =
                  MEMORY("Linux_meminfo_memfree", "Free", "Memory that holds nothing", "minimum")},
    [AVAILABLE] = {.series = MEMORY("Linux_meminfo_memavailable", "Available",
                                    "Memory that could be had without swapping", "minimum")},
    [BUFFERS] = {.series = MEMORY("Linux_meminfo_bufferram", "Buffer",
                                  "Memory that caches block devices", "maximum")},
    [CACHED] = {.series = MEMORY("Linux_meminfo_cached", "Cached", "Memory that caches files",
                                 "maximum")},
    [SLAB] = {.series = MEMORY("Linux_meminfo_slab", "Slab", "Memory that holds kernel objects",
                               "maximum")},
};

static const char *const keys[COUNTER_COUNT] = {
    [USED] = "MemTotal:",   [FREE] = "MemFree:",  [AVAILABLE] = "MemAvailable:",
    [BUFFERS] = "Buffers:", [CACHED] = "Cached:", [SLAB] = "Slab:",
};

struct memory {
    struct kernel_file file;
    struct bindings bindings;
};

/* The size in bytes, or -1. */
static int64_t read_size(const char *text, int counter)
{
    uint64_t kilobytes;

    text = scan_key(text, keys[counter]);
    if (!text || !scan_number(&text, &kilobytes) || kilobytes > INT64_MAX / 1024)
        return -1;
    return (int64_t)kilobytes * 1024;
}

static enum source_claim memory_claim(void **state, const struct source_request *request,
                                      struct row *row, struct error *err)
{
    int counter = counter_find(counters, COUNTER_COUNT, request->name);
    struct memory *memory = *state;

    if (counter < 0)
        return SOURCE_NOT_MINE;
    if (!memory) {
        struct kernel_file file;

        kernel_file_init(&file, "%s/proc/meminfo", request->root);
        if (kernel_file_check(&file, err) < 0)
            return SOURCE_FAILED;
        *state = memory = xcalloc(1, sizeof(*memory));
        memory->file = file;
    }
    if (read_size(buffer_text(&memory->file.text), counter) < 0)
        return error_set(err, ERROR_FAILED, "%s has no \"%s\" line", memory->file.path,
                         keys[counter]);
    bindings_add(&memory->bindings, row, &counters[counter].series, counter, -1);
    return SOURCE_CLAIMED;
}

static void memory_read(void *state, int64_t dt_ns, struct row *row)
{
    struct memory *memory = state;
    const char *text = kernel_file_read(&memory->file);

    (void)dt_ns;
    for (size_t i = 0; i < memory->bindings.count; i++) {
        const struct binding *binding = &memory->bindings.items[i];
        int64_t size = read_size(text, binding->counter);
        int64_t less = binding->counter == USED ? read_size(text, FREE) : 0;

        if (less >= 0 && size >= less)
            row_set_int(row, binding->slot, size - less);
    }
}

static void memory_close(void *state)
{
    struct memory *memory = state;

    kernel_file_close(&memory->file);
    free(memory->bindings.items);
    free(memory);
}

const struct source memory_source = {"memory", memory_claim, memory_read, memory_close};
