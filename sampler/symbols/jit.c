/* A JIT compiler's map file: a line of "START SIZE name", in hex, for each piece of its code. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/symbols/internal.h"

/* A file's times come from a coarser clock. */
#define CLOCK_SLACK_NS (20 * NS_PER_MS)

/* Of a longer file the end is kept, since later lines replace earlier ones. */
enum {
    MAX_BYTES = 32 << 20
};

/* The last number on a line of /proc/PID/status. */
static long last_number(const char *status, const char *key, long otherwise)
{
    const char *line = status ? strstr(status, key) : NULL;
    const char *tab = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;

    return tab ? strtol(tab, NULL, 10) : otherwise;
}

void jit_map_init(struct jit_map *map, pid_t pid, int64_t born_ns)
{
    char *status = sysroot_read("/proc/%d/status", (int)pid);

    *map = (struct jit_map){.pid = pid,
                            .inner_pid = (pid_t)last_number(status, "\nNStgid:", pid),
                            .owner = (uid_t)last_number(status, "\nUid:", (long)geteuid()),
                            .born_ns = born_ns,
                            .fd = -1};
    free(status);
}

static void open_file(struct jit_map *map)
{
    char path[NUMBER_TEXT_MAX];
    struct stat info;

    snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)map->inner_pid);
    map->fd = file_open_in_root(map->pid, path, &info);
    if (map->fd < 0 && map->pid == map->inner_pid)
        map->fd = file_open_regular(path, &info);
    if (map->fd >= 0 &&
        (info.st_uid != map->owner ||
         info.st_mtim.tv_sec * NS_PER_S + info.st_mtim.tv_nsec + CLOCK_SLACK_NS < map->born_ns))
        descriptor_close(&map->fd);
}

static void add_line(struct jit_map *map, char *line)
{
    char *name = text_trim(line + text_mark_length(line));
    const char *start_text = strsep(&name, " \t");
    uint64_t start, size;

    name = name ? text_trim(name) : NULL;

    const char *size_text = strsep(&name, " \t");

    if (name && number_parse_u64(start_text, 16, &start) &&
        number_parse_u64(size_text, 16, &size)) {
        name = text_trim(name);
        ranges_add(&map->ranges, start, start + size, map->ranges.count,
                   name_clean(&map->arena, name, strlen(name)));
    }
}

void jit_map_update(struct jit_map *map)
{
    struct stat info;

    if (map->fd < 0)
        open_file(map);
    if (map->fd < 0 || fstat(map->fd, &info) < 0 || info.st_size == map->consumed)
        return;
    if (info.st_size < map->consumed || info.st_size - map->first > MAX_BYTES) {
        arena_free(&map->arena);
        ranges_free(&map->ranges);
        map->consumed = map->first = info.st_size > MAX_BYTES ? info.st_size - MAX_BYTES / 2 : 0;
    }
    size_t size = (size_t)(info.st_size - map->consumed);
    char *text = xmalloc(size + 1), *line = text;
    ssize_t got = pread(map->fd, text, size, map->consumed);

    /* A line without its end is still being written. */
    for (char *end; got > 0 && (end = memchr(line, '\n', (size_t)(text + got - line)));
         line = end + 1) {
        *end = '\0';
        if (line > text || !map->first || map->consumed > map->first)
            add_line(map, line);
    }
    map->consumed += line - text;
    free(text);
    ranges_sort(&map->ranges);
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
    const struct range *range = ranges_find(&map->ranges, address);

    return range ? range->name : NULL;
}

void jit_map_free(struct jit_map *map)
{
    descriptor_close(&map->fd);
    arena_free(&map->arena);
    ranges_free(&map->ranges);
}
