/* One ELF file and its debug file: what is at an offset in it. */
#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/symbols/internal.h"

/* Keeps out libiberty's main header, whose allocators have the names of ours. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora puts it */
#endif

enum {
    MAX_SEGMENTS = 64,
    MAX_MINI_DEBUG_BYTES = 64 << 20,
    MAX_MANGLED_BYTES = 4096,
    ENTRY_BYTES = 128, /* the code at an entry point, which often has no unwind table */
    INDEX_HEADER_BYTES = 12,
};

struct elf_file {
    int fd;
    Elf *elf;
};

struct image {
    struct elf_file main, debug, mini;
    char *mini_bytes;
    struct debug_hints hints;
    GElf_Word link_checksum;
    GElf_Ehdr header;
    GElf_Phdr segments[MAX_SEGMENTS];
    size_t segment_count;
    struct arena arena;
    struct ranges symbols;
    struct lines *lines;
    Dwarf_CFI *table;
    Elf_Data *index; /* .eh_frame_hdr */
    uint64_t index_address;
};

/* The file is read and not mapped, since it may change or shrink at any time. */
static struct elf_file elf_file_open(int fd)
{
    elf_version(EV_CURRENT);
    return (struct elf_file){fd, elf_begin(fd, ELF_C_READ, NULL)};
}

static void elf_file_let_go(struct elf_file *file)
{
    elf_cntl(file->elf, ELF_C_FDDONE);
    descriptor_close(&file->fd);
}

static void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    file->elf = NULL;
    descriptor_close(&file->fd);
}

static void read_build_id(Elf *elf, char text[BUILD_ID_TEXT_SIZE])
{
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

    *text = '\0';
    for (ssize_t i = 0; 2 * size < BUILD_ID_TEXT_SIZE && i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

static void read_segments(struct image *image)
{
    GElf_Phdr segment;

    for (int i = 0; image->segment_count < MAX_SEGMENTS && i < UINT16_MAX &&
                    gelf_getphdr(image->main.elf, i, &segment);
         i++) {
        if (segment.p_type == PT_LOAD)
            image->segments[image->segment_count++] = segment;
        if (segment.p_type == PT_GNU_EH_FRAME && segment.p_filesz <= INT32_MAX && !image->index) {
            image->index = elf_getdata_rawchunk(image->main.elf, (int64_t)segment.p_offset,
                                                (size_t)segment.p_filesz, ELF_T_BYTE);
            image->index_address = segment.p_vaddr;
        }
    }
}

struct image *image_open(int fd, struct debug_hints *hints)
{
    struct image *image = xcalloc(1, sizeof(*image));

    image->main = elf_file_open(fd);
    image->debug.fd = image->mini.fd = -1;
    if (gelf_getehdr(image->main.elf, &image->header))
        read_segments(image);
    if (!image->segment_count) {
        image_close(image);
        return NULL;
    }
    const char *link = dwelf_elf_gnu_debuglink(image->main.elf, &image->link_checksum);

    read_build_id(image->main.elf, image->hints.build_id);
    snprintf(image->hints.link, sizeof(image->hints.link), "%s", link ? link : "");
    *hints = image->hints;
    return image;
}

static uLong checksum_of(int fd)
{
    unsigned char bytes[BUFSIZ];
    uLong sum = 0;
    ssize_t got;

    for (off_t at = 0; (got = pread(fd, bytes, sizeof(bytes), at)) > 0; at += got)
        sum = crc32(sum, bytes, (uInt)got);
    return sum;
}

bool image_offer_debug(struct image *image, int fd)
{
    char build_id[BUILD_ID_TEXT_SIZE];

    elf_file_close(&image->debug);
    image->debug = elf_file_open(fd);
    read_build_id(image->debug.elf, build_id);
    if (elf_kind(image->debug.elf) == ELF_K_ELF &&
        (*image->hints.build_id ? text_equal(build_id, image->hints.build_id)
                                : checksum_of(fd) == image->link_checksum))
        return true;
    elf_file_close(&image->debug);
    return false;
}

/* Fedora and its kin leave a stripped file's symbols in it, as another ELF file packed with xz. */
static void open_mini_debug(struct image *image)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_find_section(image->main.elf, ".gnu_debugdata", &header);
    Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
    uint64_t memory_limit = UINT32_MAX;
    size_t taken = 0, size = 0;

    if (!packed || !packed->d_buf)
        return;
    image->mini_bytes = xmalloc(MAX_MINI_DEBUG_BYTES); /* pages that stay untouched cost nothing */
    if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &taken, packed->d_size,
                                  (uint8_t *)image->mini_bytes, &size,
                                  MAX_MINI_DEBUG_BYTES) != LZMA_OK)
        size = 0;
    image->mini_bytes = xrealloc(image->mini_bytes, size + 1, 1);
    image->mini.elf = elf_memory(image->mini_bytes, size);
}

static bool is_native(const struct image *image)
{
#ifdef UNWIND_MACHINE
    return image->header.e_machine == UNWIND_MACHINE &&
           image->header.e_ident[EI_CLASS] == ELFCLASS64;
#else
    (void)image;
    return false;
#endif
}

void image_load(struct image *image, bool with_dwarf)
{
    if (!image->debug.elf)
        open_mini_debug(image);
    table_add_symbols(&image->symbols, image->main.elf);
    table_add_symbols(&image->symbols, image->debug.elf ? image->debug.elf : image->mini.elf);
    table_add_stubs(&image->symbols, image->main.elf, &image->arena);
    ranges_sort(&image->symbols);
    if (is_native(image))
        image->table = dwarf_getcfi_elf(image->main.elf);
    if (with_dwarf && image->debug.elf)
        image->lines = lines_open(image->debug.elf);
    if (with_dwarf && !image->lines)
        image->lines = lines_open(image->main.elf);
    elf_file_let_go(&image->main);
    elf_file_let_go(&image->debug);
}

static bool address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
    for (const GElf_Phdr *at = image->segments; at < image->segments + image->segment_count; at++) {
        if (offset >= at->p_offset && offset - at->p_offset < at->p_filesz) {
            *address = offset - at->p_offset + at->p_vaddr;
            return true;
        }
    }
    return false;
}

/* Of an address that the unwind table covers. Its index lists where each function starts. */
static uint64_t function_start(const struct image *image, uint64_t address)
{
    /* The version, and the encodings of: the table's address, the count, and the entries. */
    static const unsigned char usual[] = {1, 0x1b, 0x03, 0x3b};
    const Elf_Data *index = image->index;
    uint64_t best = address;
    int32_t entry[2];

    if (!index || index->d_size < INDEX_HEADER_BYTES ||
        memcmp(index->d_buf, usual, sizeof(usual)) != 0)
        return address;
    for (size_t low = 0, high = (index->d_size - INDEX_HEADER_BYTES) / sizeof(entry); low < high;) {
        size_t middle = low + (high - low) / 2;

        memcpy(entry, (const char *)index->d_buf + INDEX_HEADER_BYTES + middle * sizeof(entry),
               sizeof(entry));
        if (image->index_address + (uint64_t)entry[0] <= address) {
            best = image->index_address + (uint64_t)entry[0];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return best;
}

/* Without a symbol's version and, as in perf, without parameters. */
static const char *demangle(struct arena *arena, const char *symbol)
{
    const char *bare = arena_strndup(arena, symbol, strcspn(symbol, "@"));
    char *plain = NULL;

    /* Rust's older names are valid C++ names too, so it goes first. */
    if (strlen(bare) <= MAX_MANGLED_BYTES && !(plain = rust_demangle(bare, DMGL_NO_OPTS)))
        plain = cplus_demangle_v3(bare, DMGL_NO_OPTS);
    symbol = arena_printf(arena, "%s%s", plain ? plain : bare,
                          text_ends_with(symbol, "@plt") ? "@plt" : "");
    free(plain);
    return symbol;
}

/* A handler returns to the first instruction of arm64's trampoline, so its "call" is before it. */
static const struct range *find_symbol(const struct image *image, uint64_t address)
{
    const struct range *symbol = ranges_find(&image->symbols, address);

    if (symbol)
        return symbol;
    symbol = ranges_find(&image->symbols, address + 1);
    return symbol && text_equal(symbol->name, "__kernel_rt_sigreturn") ? symbol : NULL;
}

void image_describe(struct image *image, uint64_t offset, struct arena *arena, struct site *site)
{
    uint64_t address;

    *site = (struct site){.start = offset, .name_count = 1, .names = site->names};
    site->names[0] = (struct site_name){0};
    if (!address_of(image, offset, &address))
        return;

    const struct range *symbol = find_symbol(image, address);

    site->start = address;
    site->name_count = lines_find(image->lines, address, site->names);
    if (symbol)
        site->names[site->name_count - 1].function = symbol->name;
    if (rule_from_table(image->table, address, &site->rule))
        site->start = function_start(image, address);
    else if (is_native(image) &&
             !rule_from_table(lines_unwind_table(image->lines), address, &site->rule) && symbol)
        rule_from_name(symbol->name, &site->rule);
    if (site->rule.kind == RULE_NONE && image->header.e_entry &&
        address - image->header.e_entry < ENTRY_BYTES &&
        (!symbol || symbol->start == image->header.e_entry))
        site->rule.kind = RULE_ROOT;
    for (size_t i = 0; i < site->name_count; i++)
        if (site->names[i].function)
            site->names[i].function = demangle(arena, site->names[i].function);
}

void image_close(struct image *image)
{
    if (!image)
        return;
    lines_close(image->lines);
    dwarf_cfi_end(image->table);
    ranges_free(&image->symbols);
    arena_free(&image->arena);
    elf_file_close(&image->main);
    elf_file_close(&image->debug);
    elf_file_close(&image->mini);
    free(image->mini_bytes);
    free(image);
}
