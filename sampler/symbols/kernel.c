/* The names of the running kernel's functions, from /proc/kallsyms. */
#include <string.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/symbols/internal.h"

#define REFRESH_NS (60 * NS_PER_S)

/* The list has no sizes, so a function ends where the next symbol starts, if that is near. */
enum {
    LONGEST_FUNCTION = 128 << 10
};

/* Padding before a function, or a bound of a section, which may share a function's address. */
static bool is_marker(const char *name)
{
    return *name == '_' &&
           (text_starts_with(name, "__pfx_") || text_starts_with(name, "__cfi_") ||
            text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
            text_equal(name, "_etext") || text_equal(name, "_einittext"));
}

/* Not a BPF program: others come and go after one, unlisted. */
static bool is_function(char type, const char *name, const char *module)
{
    return (type == 't' || type == 'T' || type == 'w' || type == 'W') && !is_marker(name) &&
           !(module && text_equal(module, "[bpf]"));
}

/*
 * Among aliases as in perf, but that a system call is not named as 32-bit programs make it. It is
 * a rank's high half, and the low one tells modules apart.
 */
static uint64_t preference(char type, const char *name, size_t length)
{
    uint64_t binding = type == 'T' ? 3 : type == 't' ? 2 : 1;
    size_t underscores = 0;

    while (name[underscores] == '_')
        underscores++;
    if (underscores && text_starts_with(name, "__ia32_"))
        length = 0;
    return binding << 24 | (~underscores & 0xff) << 16 | (length & 0xffff);
}

/* A line is "ADDRESS TYPE NAME", with a tab and "[module]" if it has one. */
static void add_line(struct kernel_symbols *kernel, char *line, char *end)
{
    char *name = line;
    uint64_t address = 0;

    /* There are 100,000 lines, and strtoull is slow. */
    for (; text_is_digit(*name) | (*name >= 'a' && *name <= 'f'); name++)
        address = address << 4 | (unsigned)((*name & 0xf) + (*name >> 6) * 9);
    if (!address || end - name < 4)
        return;

    char type = name[1], *tab = end[-1] == ']' ? strchr(name + 3, '\t') : NULL;
    uint64_t rank = tab ? (uint32_t)hash_bytes(0, tab, (size_t)(end - tab)) | 1 : 0;

    name += 3;
    *(tab ? tab : end) = '\0';
    if (is_function(type, name, tab ? tab + 1 : NULL))
        rank |= preference(type, name, (size_t)((tab ? tab : end) - name)) << 32;
    else
        name = NULL;
    ranges_add(&kernel->ranges, address, address + 1, rank, name);
}

static const char *module_of(const struct range *symbol)
{
    return (uint32_t)symbol->rank ? symbol->name + strlen(symbol->name) + 1 : KERNEL_MODULE;
}

void kernel_symbols_parse(struct kernel_symbols *kernel, char *text)
{
    struct ranges *ranges = &kernel->ranges;
    const struct range *next = NULL;

    for (char *end; text && *text; text = end) {
        char *stop = strchrnul(text, '\n');

        end = stop + (*stop != '\0');
        *stop = '\0';
        add_line(kernel, text, stop);
    }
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
        struct error ignored;

        if (file_read("/proc/kallsyms", SYSROOT_FILE_LIMIT, &kernel->text, &ignored) == 0)
            kernel_symbols_parse(kernel, kernel->text.data);
        if (!kernel->ranges.count)
            buffer_free(&kernel->text);
        kernel->read_ns = clock_monotonic_ns();
    }
    const struct range *symbol = ranges_find(&kernel->ranges, address);

    *module = symbol && symbol->name ? module_of(symbol) : KERNEL_MODULE;
    return symbol ? symbol->name : NULL;
}

void kernel_symbols_refresh(struct kernel_symbols *kernel)
{
    if (kernel->ranges.count && clock_monotonic_ns() - kernel->read_ns > REFRESH_NS)
        kernel_symbols_free(kernel);
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
    buffer_free(&kernel->text);
    ranges_free(&kernel->ranges);
    kernel->read_ns = 0;
}
