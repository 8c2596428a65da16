/* The names of the running kernel's functions, from /proc/kallsyms. */
#include <string.h>

#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/symbols/internal.h"

#define REFRESH_NS (60 * NS_PER_S)

/* The list has no sizes, so a function ends where the next symbol starts, if that is near. */
enum {
    LONGEST_FUNCTION = 128 << 10
};

/* Not padding, nor a marker, nor a BPF program: others come and go after one, unlisted. */
static bool is_function(char type, const char *name, const char *module)
{
    return strchr("tTwW", type) && !text_equal(module, "[bpf]") &&
           !(*name == '_' && (text_starts_with(name, "__pfx_") || text_equal(name, "_etext") ||
                              text_equal(name, "_einittext")));
}

/* Among aliases, as in perf. It is a rank's high half, and the low one tells modules apart. */
static uint64_t preference(char type, const char *name)
{
    uint64_t binding = type == 'T' ? 3 : type == 't' ? 2 : 1;

    return binding << 24 | (~strspn(name, "_") & 0xff) << 16 | (strlen(name) & 0xffff);
}

/* A line is "ADDRESS TYPE NAME", with a tab and "[module]" if it has one. */
static void add_line(struct kernel_symbols *kernel, char *line)
{
    char *name = line;
    uint64_t address = 0;

    /* There are 100,000 lines, and strtoull is slow. */
    for (; text_is_digit(*name) || (*name >= 'a' && *name <= 'f'); name++)
        address = address << 4 | (unsigned)((*name & 0xf) + (*name >> 6) * 9);
    if (!address || strnlen(name, 4) < 4)
        return;

    char type = name[1], *module = strchr(name += 3, '\t');
    size_t size = strlen(name) + 1;
    char *copy = NULL;

    if (module)
        *module++ = '\0';
    /* The copy has the module after the name. */
    if (is_function(type, name, module))
        copy = memcpy(arena_alloc(&kernel->arena, size + 1), name, size);

    uint32_t owner = module ? (uint32_t)hash_bytes(0, module, strlen(module)) : 0;

    ranges_add(&kernel->ranges, address, address + 1,
               (copy ? preference(type, name) << 32 : 0) | owner, copy);
}

static const char *module_of(const struct range *symbol)
{
    return symbol->name + strlen(symbol->name) + 1;
}

void kernel_symbols_parse(struct kernel_symbols *kernel, char *text)
{
    struct ranges *ranges = &kernel->ranges;
    const struct range *next = NULL;

    while (text)
        add_line(kernel, strsep(&text, "\n"));
    ranges_sort(ranges);
    for (size_t i = ranges->count; i-- > 1;) {
        struct range *symbol = &ranges->items[i - 1];

        next = symbol[1].start > symbol->start ? symbol + 1 : next;
        if (symbol->name && next && next->start - symbol->start <= LONGEST_FUNCTION &&
            (uint32_t)next->rank == (uint32_t)symbol->rank)
            symbol->end = next->start;
    }
    ranges_sort(ranges);
}

const char *kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address,
                                const char **module)
{
    if (!kernel->read_ns) {
        char *text = sysroot_read("/proc/kallsyms");

        kernel_symbols_parse(kernel, text);
        free(text);
        kernel->read_ns = clock_monotonic_ns();
    }
    const struct range *symbol = ranges_find(&kernel->ranges, address);

    *module = symbol && symbol->name && *module_of(symbol) ? module_of(symbol) : KERNEL_MODULE;
    return symbol ? symbol->name : NULL;
}

void kernel_symbols_refresh(struct kernel_symbols *kernel)
{
    if (kernel->ranges.count && clock_monotonic_ns() - kernel->read_ns > REFRESH_NS)
        kernel_symbols_free(kernel);
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
    arena_free(&kernel->arena);
    ranges_free(&kernel->ranges);
    kernel->read_ns = 0;
}
