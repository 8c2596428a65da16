/* What an address is called, and how to get from its frame to its caller's. */
#ifndef PMUDB_SAMPLER_SYMBOLS_SYMBOLS_H
#define PMUDB_SAMPLER_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/base/base.h"

/* Registers, by DWARF's numbers. The spare one is the only other that a caller's rule needs. */
enum {
#if defined(__x86_64__)
#define UNWIND_MACHINE EM_X86_64
    REGISTER_SPARE = 3, /* rbx, the lazy binder's frame pointer */
    REGISTER_FP = 6,
    REGISTER_SP = 7,
#elif defined(__aarch64__)
#define UNWIND_MACHINE EM_AARCH64
    REGISTER_FP = 29,
    REGISTER_SPARE = 30, /* the link register */
    REGISTER_SP = 31,
#else
    REGISTER_SPARE,
    REGISTER_FP,
    REGISTER_SP,
#endif
    REGISTER_COUNT = 32,
    BASE_CFA = REGISTER_COUNT, /* the caller's stack pointer */
    BASE_CONSTANT,
    BASE_UNKNOWN,
};

/* base + offset; or, if it is loaded, the word at that address, plus `after`. */
struct location {
    uint8_t base;
    uint8_t is_loaded;
    int32_t offset, after;
};

enum rule_kind {
    RULE_NONE,
    RULE_CALL,
    RULE_SIGNAL, /* it returns to an instruction that was interrupted, and not to a call's end */
    RULE_ROOT,
};

/* Where the caller's values are. */
struct rule {
    uint8_t kind;
    struct location cfa, pc, fp, spare;
};

enum {
    SITE_MAX_NAMES = 32,
    NAME_MAX_BYTES = 1024,
};

struct site_name {
    const char *function; /* NULL outside every symbol */
    const char *file;     /* NULL, and line 0, without DWARF */
    uint32_t line;
};

/* One instruction of a file. */
struct site {
    struct rule rule;
    uint64_t start; /* of its function, if the unwind tables say; else its own address */
    size_t name_count;
    struct site_name *names; /* at least one: what was inlined, and last the function itself */
};

/* Valid UTF-8 of bounded length, with no control characters. */
const char *name_clean(struct arena *arena, const char *text, size_t length);

/* Files that another user may have put there. Only regular ones are opened; else these give -1. */

/* path is absolute, and cannot lead out of the process's root. */
int file_open_in_root(pid_t pid, const char *path, struct stat *info);
int file_open_regular(const char *path, struct stat *info);

/*
 * Reads ELF files in a child process that has no privileges, so that a damaged one can cost no
 * more than its own names. One thread uses it.
 */

#define SYMBOL_WORKER_COMMAND "symbol-worker"

enum binary_trust {
    TRUST_ALL,
    TRUST_SYMBOLS, /* reading its DWARF went wrong */
    TRUST_NOTHING,
};

struct binary {
    uint64_t serial; /* tells it from every other */
    int fd;
    struct stat info;
    uint64_t head; /* a hash of its first page, where a build id is */
    const char *path;
    pid_t pid; /* of a process that had it, in whose root its debug file may be */
    enum binary_trust trust;
};

/* Sets `head`, of a file that has just been opened. */
void binary_note_head(struct binary *binary);
/* Whether it still has the size, the time and the head that it had. */
bool binary_is_unchanged(const struct binary *binary);
/* Whether its inode has changed, as by a write whose time was put back; but not by its removal. */
bool binary_was_touched(const struct binary *binary);

struct reader *reader_new(void);
void reader_free(struct reader *reader); /* accepts NULL */
/* Fills a site for each offset in the file. What cannot be read has no name and no rule. */
void reader_describe(struct reader *reader, struct binary *binary, const uint64_t *offsets,
                     size_t count, struct arena *arena, struct site *sites);
/* Why the child could not be started, as an errno; or 0. */
int reader_failure(const struct reader *reader);

/* The child's whole life, on its standard input. */
_Noreturn void symbol_worker_run(void);

/* Stretches of addresses, which may overlap. Zeroed, there are none. */
struct ranges {
    struct range {
        uint64_t start, end;
        uint64_t rank; /* among those that hold an address, the highest wins */
        const char *name;
        uint64_t reach; /* the highest end so far */
    } * items;
    size_t count;
};

/* The running kernel's functions. Zeroed, they are yet to be read. */
struct kernel_symbols {
    struct buffer text;
    struct ranges ranges;
    int64_t read_ns;
};

#define KERNEL_MODULE "[kernel]"

/* NULL if it has no name that we may know. The texts last until kernel_symbols_refresh. */
const char *kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address,
                                const char **module);
/* Call it after an address had no name: a module may have been loaded. */
void kernel_symbols_refresh(struct kernel_symbols *kernel);
/* Takes the text of /proc/kallsyms, which it changes and goes on using. */
void kernel_symbols_parse(struct kernel_symbols *kernel, char *text);
void kernel_symbols_free(struct kernel_symbols *kernel);

/* The names that a JIT compiler gives its code, in /tmp/perf-PID.map. */
struct jit_map {
    pid_t pid, inner_pid; /* the second is what it calls itself */
    uid_t owner;
    int64_t born_ns; /* Unix time; an older file is another process's */
    int fd;
    off_t consumed, first;
    struct arena arena;
    struct ranges ranges;
};

/* born_ns may be 0. */
void jit_map_init(struct jit_map *map, pid_t pid, int64_t born_ns);
/* Takes what has been written since the last time. Names that were found before are then void. */
void jit_map_update(struct jit_map *map);
const char *jit_map_find(const struct jit_map *map, uint64_t address);
void jit_map_free(struct jit_map *map);

#endif
