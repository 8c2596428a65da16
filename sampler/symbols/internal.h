/* The parts that read symbols, lowest first: a file calls only those above it here. */
#ifndef PMUDB_SAMPLER_SYMBOLS_INTERNAL_H
#define PMUDB_SAMPLER_SYMBOLS_INTERNAL_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "sampler/symbols/symbols.h"

/* ranges.c */

/* An empty one is left out. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t rank,
                const char *name);
/* Call it between adding and finding. */
void ranges_sort(struct ranges *ranges);
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
void ranges_free(struct ranges *ranges);

/* table.c: symbol tables. Names live as long as the Elf and the arena. */

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
void table_add_symbols(struct ranges *symbols, Elf *elf);
void table_add_stubs(struct ranges *symbols, Elf *elf, struct arena *arena);

/* rules.c: unwind tables. */

/* False if the table has nothing for the address. */
bool rule_from_table(Dwarf_CFI *table, uint64_t address, struct rule *rule);
/* For code that has no table, but whose name tells what it does. */
void rule_from_name(const char *name, struct rule *rule);

/* lines.c: DWARF. */

struct lines;

/* NULL if the file has none that can be used. */
struct lines *lines_open(Elf *elf);
void lines_close(struct lines *lines); /* accepts NULL */
Dwarf_CFI *lines_unwind_table(struct lines *lines);
/* Fills at least one of SITE_MAX_NAMES names, and gives how many. They are still mangled. */
size_t lines_find(struct lines *lines, uint64_t address, struct site_name *names);

/* image.c: one ELF file, with its debug file. */

enum {
    BUILD_ID_TEXT_SIZE = 129,
    DEBUG_LINK_SIZE = 256,
};

/* How to find the debug file. Either may be empty. */
struct debug_hints {
    char build_id[BUILD_ID_TEXT_SIZE];
    char link[DEBUG_LINK_SIZE];
};

struct image;

/* Each takes over fd. NULL if it is no ELF program or library. */
struct image *image_open(int fd, struct debug_hints *hints);
/* Gives whether that is its debug file. */
bool image_offer_debug(struct image *image, int fd);
/* Reads all that it will ever need, and closes the files. */
void image_load(struct image *image, bool with_dwarf);
/* site->names must have room for SITE_MAX_NAMES. Their texts may be in the arena. */
void image_describe(struct image *image, uint64_t offset, struct arena *arena, struct site *site);
void image_close(struct image *image); /* accepts NULL */

/* wire.c: what passes between a reader and its worker. */

enum {
    WORKER_SLOTS = 256,
    REQUEST_MAX_OFFSETS = 256,
};

enum request_kind {
    REQUEST_OPEN,  /* with a file; the answer is its debug_hints, or empty */
    REQUEST_DEBUG, /* with a file; the answer is empty unless it is the one */
    REQUEST_LOAD,
    REQUEST_LOAD_SYMBOLS,
    REQUEST_DESCRIBE, /* the answer is a site for each offset */
    REQUEST_CLOSE,
};

/* Its offsets follow. An answer is its size in 32 bits, and then its bytes. */
struct request {
    uint32_t kind, slot, count;
};

void site_encode(const struct site *site, struct buffer *out);
/* Moves *at past the site. False if it is malformed. */
bool site_decode(const char **at, const char *end, struct arena *arena, struct site *site);

#endif
