/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

#include "common/text/text.h"
#include "sampler/symbols/internal.h"

enum {
    MAX_NESTING = 128,
    MAX_DWARF_BYTES = 1 << 30, /* unpacked */
};

/* The rank of each of these ranges is the offset of its entry. */
struct lines {
    Dwarf *dwarf;
    struct ranges units;
    struct map functions; /* by a unit's offset, once it is needed: struct ranges */
    struct ranges **indexes;
    size_t index_count;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *entry)
{
    Dwarf_Addr base, start, end;

    /* A linker leaves what it has discarded at 0. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start > 1)
            ranges_add(ranges, start, end, dwarf_dieoffset(entry), NULL);
}

/* libdw reads and unpacks every section that it knows, so those about variables are hidden. */
static bool trim_sections(Elf *elf)
{
    static const char *const unneeded[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                           ".debug_macinfo", ".debug_pubnames", ".debug_aranges"};
    GElf_Shdr header;
    GElf_Chdr packed;
    Elf_Scn *section;

    for (size_t i = 0; i < COUNT_OF(unneeded); i++) {
        if ((section = elf_find_section(elf, unneeded[i], &header))) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
    section = elf_find_section(elf, ".debug_info", &header);
    return !section || (header.sh_size <= MAX_DWARF_BYTES &&
                        !(header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &packed) &&
                          packed.ch_size > MAX_DWARF_BYTES));
}

/* dwz moves shared names to another file, which libdw finds by a path and does not check. */
static bool has_wrong_supplement(Dwarf *dwarf)
{
    const char *path;
    const void *wanted, *found;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &wanted);
    Dwarf *supplement = size > 0 ? dwarf_getalt(dwarf) : NULL;

    return supplement && (dwelf_elf_gnu_build_id(dwarf_getelf(supplement), &found) != size ||
                          memcmp(wanted, found, (size_t)size) != 0);
}

struct lines *lines_open(Elf *elf)
{
    Dwarf *dwarf = trim_sections(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die unit;

    if (!dwarf || has_wrong_supplement(dwarf)) {
        dwarf_end(dwarf);
        return NULL;
    }
    struct lines *lines = xcalloc(1, sizeof(*lines));

    lines->dwarf = dwarf;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (unit.addr)
            add_ranges(&lines->units, &unit);
    ranges_sort(&lines->units);
    return lines;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    for (size_t i = 0; i < lines->index_count; i++) {
        ranges_free(lines->indexes[i]);
        free(lines->indexes[i]);
    }
    free(lines->indexes);
    map_free(&lines->functions);
    ranges_free(&lines->units);
    dwarf_end(lines->dwarf);
    free(lines);
}

Dwarf_CFI *lines_unwind_table(struct lines *lines)
{
    return lines ? dwarf_getcfi(lines->dwarf) : NULL;
}

/* A lambda's or a local class's code is described inside the function that declares it. */
static void index_functions(struct ranges *functions, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;

    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);

        if (tag == DW_TAG_subprogram)
            add_ranges(functions, &child);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_lexical_block)
            index_functions(functions, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* dwarf_getscopes would search the whole unit for each address. */
static bool find_function(struct lines *lines, Dwarf_Die *unit, uint64_t address, Dwarf_Die *found)
{
    Dwarf_Off offset = dwarf_dieoffset(unit);
    void **functions = map_slot(&lines->functions, &offset, sizeof(offset));

    if (!*functions) {
        *functions = xcalloc(1, sizeof(struct ranges));
        *ARRAY_PUSH(lines->indexes, lines->index_count) = *functions;
        index_functions(*functions, unit, 0);
        ranges_sort(*functions);
    }
    const struct range *range = ranges_find(*functions, address);

    return range && dwarf_offdie(lines->dwarf, range->rank, found);
}

/* Moves scope to the block or inlined call within it that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    if (dwarf_child(scope, scope) != 0)
        return false;
    do {
        int tag = dwarf_tag(scope);

        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(scope, address) > 0)
            return true;
    } while (dwarf_siblingof(scope, scope) == 0);
    return false;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* In C, a linkage name is only an alias such as glibc's __GI_memcpy. */
static const char *function_name(Dwarf_Die *entry)
{
    const char *linkage = text_of(entry, DW_AT_linkage_name);

    linkage = linkage ? linkage : text_of(entry, DW_AT_MIPS_linkage_name);
    if (linkage && (text_starts_with(linkage, "_Z") || text_starts_with(linkage, "_R")))
        return linkage;
    return text_of(entry, DW_AT_name);
}

static void take_call_site(Dwarf_Die *unit, Dwarf_Die *call, struct site_name *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file, line;

    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
        (caller->file = dwarf_filesrc(files, (size_t)file, NULL, NULL)))
        caller->line = (uint32_t)line;
}

static void take_line(Dwarf_Die *unit, uint64_t address, struct site_name *name)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;

    if (line && dwarf_lineno(line, &number) == 0 && number > 0 &&
        (name->file = dwarf_linesrc(line, NULL, NULL)))
        name->line = (uint32_t)number;
}

size_t lines_find(struct lines *lines, uint64_t address, struct site_name *names)
{
    const struct range *range = lines ? ranges_find(&lines->units, address) : NULL;
    struct site_name outermost_first[SITE_MAX_NAMES] = {0};
    size_t count = 1;
    bool is_innermost = true;
    Dwarf_Die unit, scope;

    names[0] = outermost_first[0];
    if (!range || !dwarf_offdie(lines->dwarf, range->rank, &unit))
        return 1;
    if (find_function(lines, &unit, address, &scope)) {
        outermost_first[0].function = function_name(&scope);
        for (int depth = 0; is_innermost && depth < MAX_NESTING && descend(&scope, address);
             depth++) {
            if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
                continue;
            take_call_site(&unit, &scope, &outermost_first[count - 1]);
            is_innermost = count < SITE_MAX_NAMES && function_name(&scope);
            if (is_innermost)
                outermost_first[count++].function = function_name(&scope);
        }
    }
    if (is_innermost)
        take_line(&unit, address, &outermost_first[count - 1]);
    for (size_t i = 0; i < count; i++)
        names[i] = outermost_first[count - 1 - i];
    return count;
}
