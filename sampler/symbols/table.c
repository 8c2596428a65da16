/* The symbol tables of an ELF file, and the names of its stubs for calling other files. */
#include <string.h>

#include "common/text/text.h"
#include "sampler/symbols/internal.h"

enum {
    MAX_SYMBOLS = 8 << 20,
    STUB_BYTES = 16,
    SHORT_STUB_BYTES = 8,
};

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            text_equal(elf_strptr(elf, names, header->sh_name), name))
            return section;
    return NULL;
}

/* The innermost wins; among aliases, the one that perf shows. */
static uint64_t symbol_rank(const GElf_Sym *symbol, const char *name)
{
    uint64_t size = symbol->st_size < UINT32_MAX ? symbol->st_size : UINT32_MAX;
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    size_t underscores = strspn(name, "_"), length = strcspn(name, "@");

    return ~size << 32 | (uint64_t)(binding != STB_WEAK) << 25 |
           (uint64_t)(binding == STB_GLOBAL) << 24 | (~underscores & 0xff) << 16 |
           (length & 0xffff);
}

static void add_table(struct ranges *symbols, Elf *elf, Elf_Data *data, size_t strings)
{
    GElf_Ehdr header;
    bool has_thumb = gelf_getehdr(elf, &header) && header.e_machine == EM_ARM;
    GElf_Sym symbol;

    for (int i = 0; symbols->count < MAX_SYMBOLS && gelf_getsym(data, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);

        if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
            symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
            continue;

        const char *name = elf_strptr(elf, strings, symbol.st_name);
        uint64_t start = symbol.st_value & ~(uint64_t)has_thumb;

        if (name && *name)
            ranges_add(symbols, start, start + symbol.st_size, symbol_rank(&symbol, name), name);
    }
}

void table_add_symbols(struct ranges *symbols, Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_table(symbols, elf, elf_getdata(section, NULL), header.sh_link);
}

/* Maps each slot of the global offset table to the function that a relocation puts there. */
static void add_slots(struct map *slots, Elf *elf, const char *section_name)
{
    GElf_Shdr header, table_header;
    Elf_Scn *section = elf_find_section(elf, section_name, &header);
    Elf_Scn *table = section ? elf_getscn(elf, header.sh_link) : NULL;
    GElf_Rela relocation;
    GElf_Sym symbol;

    if (!table || !gelf_getshdr(table, &table_header))
        return;

    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);

    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
        if (GELF_R_SYM(relocation.r_info) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            *map_slot(slots, &relocation.r_offset, sizeof(relocation.r_offset)) =
                elf_strptr(elf, table_header.sh_link, symbol.st_name);
}

static uint32_t word_at(const unsigned char *code)
{
    return code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24;
}

/* The slot that an x86-64 stub jumps through: [endbr64] [bnd] jmp *offset(%rip). Else 0. */
static uint64_t x86_slot(const unsigned char *code, size_t size, uint64_t address)
{
    size_t at = word_at(code) == 0xfa1e0ff3 ? 4 : 0;

    at += code[at] == 0xf2;
    if (at + 6 > size || code[at] != 0xff || code[at + 1] != 0x25)
        return 0;
    return address + at + 6 + (uint64_t)(int32_t)word_at(code + at + 2);
}

/* The same for arm64: adrp x16, page; ldr x17, [x16, offset]. */
static uint64_t arm_slot(const unsigned char *code, uint64_t address)
{
    uint32_t adrp = word_at(code), load = word_at(code + 4);
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;

    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    return (address & ~UINT64_C(0xfff)) + (((pages ^ sign) - sign) << 12) +
           (load >> 10 & 0xfff) * 8;
}

/* Linkers order their stubs as they like, so each one's own code is asked where it leads. */
static void add_stubs(struct ranges *symbols, Elf *elf, const char *section_name, bool is_arm,
                      const struct map *slots, struct arena *arena)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_find_section(elf, section_name, &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

    if (!data || !data->d_buf)
        return;

    size_t size = header.sh_entsize == SHORT_STUB_BYTES ? SHORT_STUB_BYTES : STUB_BYTES;

    for (size_t at = 0; at + size <= data->d_size; at += is_arm ? 4 : size) {
        const unsigned char *code = (const unsigned char *)data->d_buf + at;
        uint64_t address = header.sh_addr + at;
        uint64_t slot = is_arm ? arm_slot(code, address) : x86_slot(code, size, address);
        const char *name = map_get(slots, &slot, sizeof(slot));

        if (name && *name)
            ranges_add(symbols, address, address + size, 0, arena_printf(arena, "%s@plt", name));
    }
}

void table_add_stubs(struct ranges *symbols, Elf *elf, struct arena *arena)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    struct map slots = {0};
    GElf_Ehdr header;

    if (!gelf_getehdr(elf, &header) ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return;
    add_slots(&slots, elf, ".rela.plt");
    add_slots(&slots, elf, ".rela.dyn");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        add_stubs(symbols, elf, sections[i], header.e_machine == EM_AARCH64, &slots, arena);
    map_free(&slots);
}
