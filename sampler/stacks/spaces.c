/* The executable memory of each process, as it changes. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "common/text/text.h"
#include "sampler/stacks/internal.h"

/* The kernel never says what is unmapped, so after this many changes it is all read again. */
enum {
    MAX_CHANGES = 4096
};

struct mapped_process {
    pid_t pid;
    struct space *space; /* NULL until it is read */
    struct shared_jit *jit;
    int64_t born_ns; /* Unix time, or 0 */
    size_t changes;
    bool is_gone;
};

/* The bodies of PERF_RECORD_MMAP2 and FORK. */
struct mapping_record {
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct fork_record {
    uint32_t pid, ppid, tid, ptid;
};

const struct mapping *space_find(const struct space *space, uint64_t address)
{
    for (size_t low = 0, high = space ? space->count : 0; low < high;) {
        const struct mapping *middle = &space->items[low + (high - low) / 2];

        if (address < middle->start)
            high = (size_t)(middle - space->items);
        else if (address >= middle->end)
            low = (size_t)(middle - space->items) + 1;
        else
            return middle;
    }
    return NULL;
}

void space_release(struct space *space)
{
    if (!space || --space->users > 0)
        return;
    for (size_t i = 0; i < space->count; i++)
        if (space->items[i].module)
            space->items[i].module->users--;
    free(space);
}

void jit_release(struct shared_jit *jit)
{
    if (!jit || --jit->users > 0)
        return;
    jit_map_free(&jit->map);
    free(jit);
}

static struct space *space_new(size_t room)
{
    struct space *space = xcalloc(1, sizeof(*space) + room * sizeof(*space->items));

    space->users = 1;
    return space;
}

/* Appends the part of a mapping that lies between two addresses. */
static void space_append(struct space *space, struct mapping mapping, uint64_t from, uint64_t to)
{
    struct mapping *last = space->count ? &space->items[space->count - 1] : NULL;

    if (from > mapping.start) {
        mapping.offset += from - mapping.start;
        mapping.start = from;
    }
    mapping.end = mapping.end < to ? mapping.end : to;
    if (mapping.start >= mapping.end || (last && mapping.start < last->end))
        return;
    if (last && !last->module && !mapping.module && last->end == mapping.start) {
        last->end = mapping.end;
        return;
    }
    if (mapping.module)
        mapping.module->users++;
    space->items[space->count++] = mapping;
}

static struct mapping mapping_of(struct spaces *spaces, struct space *space,
                                 const struct region *region)
{
    struct module *module = modules_get(&spaces->modules, region);

    space->has_made_code |= module ? text_starts_with(region->path, "/memfd:")
                                   : !text_equal(region->path, "[vsyscall]");
    return (struct mapping){region->start, region->end, region->offset, module};
}

/* A new mapping replaces whatever it overlaps. */
static void add_region(struct spaces *spaces, struct mapped_process *process,
                       const struct region *region)
{
    struct space *old = process->space, *space = space_new(old->count + 2);

    space->has_made_code = old->has_made_code;
    for (size_t i = 0; i < old->count; i++)
        space_append(space, old->items[i], 0, region->start);
    space_append(space, mapping_of(spaces, space, region), 0, UINT64_MAX);
    for (size_t i = 0; i < old->count; i++)
        space_append(space, old->items[i], region->end, UINT64_MAX);
    space_release(old);
    process->space = space;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". False unless it is executable. */
static bool parse_region(char *line, struct region *region)
{
    region->start = strtoull(line, &line, 16);
    region->end = strtoull(line + (*line == '-'), &line, 16);
    if (strnlen(line, 6) < 6 || line[3] != 'x')
        return false;
    region->offset = strtoull(line + 6, &line, 16);
    region->key.device = strtoull(line, &line, 16) << 32;
    region->key.device |= strtoull(line + (*line == ':'), &line, 16);
    region->key.inode = strtoull(line, &line, 10);
    region->path = text_skip_spaces(line);
    return true;
}

/* NULL if it has no memory that we may see. A main thread that has ended shows none. */
static struct space *read_space(struct spaces *spaces, pid_t tid)
{
    char *text = sysroot_read("/proc/%d/maps", (int)tid);
    struct region region = {.tid = tid};
    struct space *space = NULL;
    size_t lines = 1;

    for (const char *at = text; at && (at = strchr(at, '\n')); at++)
        lines++;
    if (text && *text)
        space = space_new(lines);
    for (char *rest = space ? text : NULL; rest;)
        if (parse_region(strsep(&rest, "\n"), &region))
            space_append(space, mapping_of(spaces, space, &region), 0, UINT64_MAX);
    free(text);
    return space ? xrealloc(space, 1, sizeof(*space) + space->count * sizeof(*space->items)) : NULL;
}

static struct mapped_process *process_of(struct spaces *spaces, pid_t pid)
{
    void **slot = map_slot(&spaces->by_pid, &pid, sizeof(pid));

    if (!*slot) {
        struct mapped_process *process = xcalloc(1, sizeof(*process));

        process->pid = pid;
        *slot = *ARRAY_PUSH(spaces->processes, spaces->count) = process;
    }
    return *slot;
}

static void set_space(struct mapped_process *process, struct space *space)
{
    space_release(process->space);
    process->space = space;
    process->changes = 0;
}

static void begin_program(struct mapped_process *process, struct space *space, int64_t born_ns)
{
    set_space(process, space);
    jit_release(process->jit);
    process->jit = NULL;
    process->born_ns = born_ns;
    process->is_gone = false;
}

static struct mapped_process *process_with_space(struct spaces *spaces, pid_t pid, pid_t tid)
{
    struct mapped_process *process = process_of(spaces, pid);

    if (!process->space && !(process->space = read_space(spaces, tid)))
        process->space = space_new(0);
    return process;
}

void spaces_adopt(struct spaces *spaces, pid_t pid)
{
    set_space(process_of(spaces, pid), read_space(spaces, pid));
}

static int64_t unix_time_of(const struct feed_record *record)
{
    int64_t age_ns = clock_monotonic_ns() - record->time_ns;

    return clock_unix_ns() - age_ns;
}

static void take_mapping(struct spaces *spaces, const struct feed_record *record)
{
    const struct mapping_record *body = record->body;
    struct mapped_process *process = process_with_space(spaces, record->pid, record->tid);

    add_region(spaces, process,
               &(struct region){.tid = record->tid,
                                .start = body->start,
                                .end = body->start + body->size,
                                .offset = body->offset,
                                .key = {(uint64_t)body->major << 32 | body->minor, body->inode},
                                .path = body->path,
                                .mapped_ns = unix_time_of(record)});
    if (++process->changes > MAX_CHANGES)
        set_space(process, NULL);
}

static void take_fork(struct spaces *spaces, const struct feed_record *record)
{
    const struct fork_record *body = record->body;

    if (body->pid == body->ppid || !body->pid)
        return;

    struct space *space = process_of(spaces, (pid_t)body->ppid)->space;

    if (space)
        space->users++;
    begin_program(process_of(spaces, (pid_t)body->pid), space, unix_time_of(record));
}

void spaces_doubt(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->count; i++)
        set_space(spaces->processes[i], NULL);
}

void spaces_take(struct spaces *spaces, const struct feed_record *record)
{
    if (record->type == PERF_RECORD_LOST || record->type == FEED_WAS_FULL)
        spaces_doubt(spaces);
    else if (record->type == PERF_RECORD_FORK)
        take_fork(spaces, record);
    else if (record->type == PERF_RECORD_MMAP2 && record->pid > 0)
        take_mapping(spaces, record);
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC &&
             record->pid > 0)
        begin_program(process_of(spaces, record->pid), space_new(0), unix_time_of(record));
}

void spaces_hold(struct spaces *spaces, pid_t pid, pid_t tid, struct space **space,
                 struct shared_jit **jit)
{
    if (pid <= 0)
        return;

    struct mapped_process *process = process_with_space(spaces, pid, tid);

    if (process->space->has_made_code && !process->jit) {
        process->jit = xcalloc(1, sizeof(*process->jit));
        process->jit->users = 1;
        jit_map_init(&process->jit->map, pid, process->born_ns);
    }
    (*space = process->space)->users++;
    if ((*jit = process->jit))
        process->jit->users++;
}

static void process_free(struct mapped_process *process)
{
    begin_program(process, NULL, 0);
    free(process);
}

void spaces_sweep(struct spaces *spaces)
{
    size_t kept = 0;

    map_free(&spaces->by_pid);
    for (size_t i = 0; i < spaces->count; i++) {
        struct mapped_process *process = spaces->processes[i];

        if (process->is_gone) {
            process_free(process);
            continue;
        }
        process->is_gone = kill(process->pid, 0) < 0 && errno == ESRCH;
        spaces->processes[kept++] = process;
        *map_slot(&spaces->by_pid, &process->pid, sizeof(process->pid)) = process;
    }
    spaces->count = kept;
    modules_sweep(&spaces->modules);
}

void spaces_free(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->count; i++)
        process_free(spaces->processes[i]);
    free(spaces->processes);
    map_free(&spaces->by_pid);
    modules_free(&spaces->modules);
}
