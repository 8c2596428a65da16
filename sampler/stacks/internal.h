/*
 * The parts that take hits, lowest first: a file calls only those above it here. The collector's
 * thread empties the kernel's rings into snapshots and does nothing slow. The namer's unwinds
 * those.
 */
#ifndef PMUDB_SAMPLER_STACKS_INTERNAL_H
#define PMUDB_SAMPLER_STACKS_INTERNAL_H

#include <stdatomic.h>

#include "sampler/stacks/stacks.h"
#include "sampler/symbols/symbols.h"

/* modules.c: the files that are mapped. The collector makes and frees them. */

struct module {
    struct binary binary; /* its trust is the namer's */
    const char *name;
    atomic_size_t users;
    int64_t used_ns;
    struct module_key {
        uint64_t device, inode;
    } key;
    struct arena arena;
};

struct modules {
    struct module **items;
    size_t count;
    struct map by_key; /* the latest of each */
    size_t open_count, open_limit;
    bool was_full;
    uint64_t serial;
};

/* Executable memory, as the kernel reports it. */
struct region {
    pid_t tid;
    uint64_t start, end, offset;
    struct module_key key;
    const char *path;
    int64_t mapped_ns; /* Unix time; 0 if it is not known */
};

/* NULL for memory that is no file's. The file is opened at once, since it may not stay. */
struct module *modules_get(struct modules *modules, const struct region *region);
/* Closes those that nothing has used for a while. */
void modules_sweep(struct modules *modules);
void modules_free(struct modules *modules);

/* spaces.c: what each process has mapped. */

struct mapping {
    uint64_t start, end, offset;
    struct module *module; /* NULL for code that was made in memory */
};

/* It never changes while it is shared, so a snapshot sees what was mapped at its time. */
struct space {
    atomic_size_t users;
    bool has_made_code;
    size_t count;
    struct mapping items[];
};

struct shared_jit {
    atomic_size_t users;
    uint64_t batch; /* in which the namer last updated it */
    struct jit_map map;
};

struct spaces {
    struct modules modules;
    struct mapped_process **processes;
    size_t count;
    struct map by_pid;
};

/* All three accept NULL. */
const struct mapping *space_find(const struct space *space, uint64_t address);
void space_release(struct space *space);
void jit_release(struct shared_jit *jit);

/* Reads what a running process has mapped. */
void spaces_adopt(struct spaces *spaces, pid_t pid);
/* Takes the kernel's news of a mapping, a fork, an exec or a loss. */
void spaces_take(struct spaces *spaces, const struct feed_record *record);
/* Has every process read again when it is next needed. */
void spaces_doubt(struct spaces *spaces);
/* Gives what the thread has now, to be released. Either may be NULL. */
void spaces_hold(struct spaces *spaces, pid_t pid, pid_t tid, struct space **space,
                 struct shared_jit **jit);
/* Forgets the processes that had ended by the last call. Take all records in between. */
void spaces_sweep(struct spaces *spaces);
void spaces_free(struct spaces *spaces);

/* snapshot.c: a hit as the kernel saw it. */

struct registers {
    uint64_t of[REGISTER_COUNT], pc;
    uint32_t known; /* a bit for each */
};

struct snapshot {
    struct snapshot *next;
    size_t size;
    struct taken_hit hit;
    bool in_kernel;
    struct space *space;
    struct shared_jit *jit;
    struct registers registers; /* of user space */
    /* Addresses that the kernel found, each list from its leaf. */
    const uint64_t *kernel, *chain;
    size_t kernel_count, chain_count;
    const unsigned char *stack; /* from the stack pointer up */
    size_t stack_size;
    uint64_t words[];
};

/* NULL if the record is malformed. */
struct snapshot *snapshot_new(const struct feed_record *record, const struct sampling *sampling,
                              bool keeps_stack);
void snapshot_free(struct snapshot *snapshot);

/* unwind.c: from a frame to its caller's. */

struct unwinder {
    const struct snapshot *snapshot;
    enum stack_mode mode;
    struct registers registers;
    bool is_return;  /* pc follows a call, and is not itself an instruction that was running */
    bool by_pointer; /* the last step followed a frame pointer */
    size_t depth;
    size_t chain_at; /* of pc, once the kernel's chain is followed; else SIZE_MAX */
};

enum unwound {
    UNWOUND_CALLER,
    UNWOUND_ROOT,
    UNWOUND_CUT,
};

/* False if the hit has no part in user space. */
bool unwinder_start(struct unwinder *unwinder, const struct snapshot *snapshot,
                    enum stack_mode mode);
/* Of an instruction of the current frame. */
uint64_t unwinder_address(const struct unwinder *unwinder);
/* rule is that address's. */
enum unwound unwinder_step(struct unwinder *unwinder, const struct rule *rule);

/* sites.c: what is known of the instructions that have been met. */

struct known_site {
    struct rule rule;
    bool is_first;      /* its function is the first of a thread that the program itself wrote */
    size_t frame_count; /* 0 while it is only wanted */
    struct frame *frames;
};

struct sites {
    struct reader *reader;
    struct arena arena;
    struct map known, texts;
    size_t bytes;
    struct wanted_site *wanted;
    size_t wanted_count;
};

const struct known_site *sites_find(struct sites *sites, struct module *module, uint64_t offset);
/* Reads all that are wanted. */
void sites_fetch(struct sites *sites);
/* Forgets all, if they have grown too many. */
void sites_trim(struct sites *sites);
void sites_free(struct sites *sites);

/* namer.c: turns snapshots into hits. */

struct namer {
    struct sites sites;
    struct kernel_symbols kernel;
    bool missed_kernel;
    uint64_t batch;
};

/* Gives each snapshot of a list its frames, whose texts last until the next call. */
void namer_name(struct namer *namer, struct snapshot *first, enum stack_mode mode);
void namer_free(struct namer *namer);

/* lanes.c: the sampled events and their rings. */

enum {
    PROFILER_DESCRIPTORS = 48 /* besides the events', and with a few for files */
};

struct lanes;

/* Rings and events are opened disabled, but for the news of mappings. */
struct lanes *lanes_open(const struct plan *plan, struct error *err);
void lanes_close(struct lanes *lanes); /* accepts NULL */
struct feed *lanes_feed(const struct lanes *lanes);
void lanes_enable(struct lanes *lanes, bool is_on);
/* The event whose ring a record came from, or NULL for news. */
const struct planned_event *lanes_event(const struct lanes *lanes, size_t lane);
/* Opens the events of CPUs that have come back. Gives whether there were any. */
bool lanes_revive(struct lanes *lanes);
/* Notes a loss that the kernel has told of. */
void lanes_note_loss(struct lanes *lanes, size_t lane, uint64_t count);
/*
 * Adds to lost, by slot, those that it has not: it tells of one only with the next hit. Gives the
 * name of an event that found no counter, or NULL.
 */
const char *lanes_find_losses(const struct lanes *lanes, int64_t *lost);

#endif
