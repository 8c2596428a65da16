/* The files that processes have mapped, held open so that deleting one does not cost its names. */
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/stacks/internal.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"
#define KEEP_NS (30 * NS_PER_S)

enum {
    MAX_UNUSED = 512
};

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static bool is_since(struct timespec time, int64_t since_ns)
{
    return since_ns && nanoseconds(time) > since_ns && nanoseconds(time) <= clock_unix_ns();
}

/*
 * Overlays and btrfs report other devices than the kernel's records do, and overlays use the top
 * of an inode's number. A number is soon used again, but then the file is newer than the mapping:
 * by the time of its inode, since a copy may keep that of its content. Only a file that is found
 * by its path is held to that, since renaming or removing one sets it too.
 */
static bool accept_file(struct binary *binary, const struct region *region, bool by_path, int fd)
{
    const struct stat *info = &binary->info;

    binary->fd = fd;
    if (fd >= 0 && ((uint32_t)info->st_ino != (uint32_t)region->key.inode ||
                    is_since(info->st_mtim, region->mapped_ns) ||
                    (by_path && is_since(info->st_ctim, region->mapped_ns))))
        descriptor_close(&binary->fd);
    return binary->fd >= 0;
}

/* The first way takes privilege, and only the last outlives the process. */
static void open_file(struct binary *binary, const struct region *region)
{
    char *mapped = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, (int)region->tid,
                             region->start, region->end);
    char *program = xasprintf("/proc/%d/exe", (int)region->tid);
    struct stat *info = &binary->info;

    if (!accept_file(binary, region, false, file_open_regular(mapped, info)) &&
        !accept_file(binary, region, true, file_open_in_root(region->tid, region->path, info)) &&
        !accept_file(binary, region, false, file_open_regular(program, info)))
        accept_file(binary, region, true, file_open_regular(region->path, info));
    free(mapped);
    free(program);
}

/* It is no file, but every process of our word size has the same one. */
static void open_vdso(struct binary *binary)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

    binary->fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (binary->fd >= 0 &&
        (file_write_all(binary->fd, header,
                        header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) < 0 ||
         fstat(binary->fd, &binary->info) < 0))
        descriptor_close(&binary->fd);
}

static void module_free(struct modules *modules, struct module *module)
{
    modules->open_count -= module->binary.fd >= 0;
    descriptor_close(&module->binary.fd);
    arena_free(&module->arena);
    free(module);
}

static void drop_unused(struct modules *modules, int64_t before_ns, size_t spared)
{
    size_t kept = 0;

    for (size_t i = 0; i < modules->count; i++) {
        struct module *module = modules->items[i];

        if (module->users)
            module->used_ns = clock_monotonic_ns();
        if (module->users || (module->used_ns > before_ns && spared && spared--))
            modules->items[kept++] = module;
        else
            module_free(modules, module);
    }
    if (kept == modules->count)
        return;
    modules->count = kept;
    map_free(&modules->by_key);
    for (size_t i = 0; i < kept; i++)
        *map_slot(&modules->by_key, &modules->items[i]->key, sizeof(struct module_key)) =
            modules->items[i];
}

static struct module *module_new(struct modules *modules, const struct region *region,
                                 struct module_key key, size_t path_length)
{
    struct module *module = xcalloc(1, sizeof(*module));
    const char *path = arena_strndup(&module->arena, region->path, path_length);

    module->key = key;
    module->binary =
        (struct binary){.serial = ++modules->serial, .fd = -1, .path = path, .pid = region->tid};
    module->name = name_clean(&module->arena, path_base(path), strlen(path_base(path)));
    if (modules->open_count >= modules->open_limit)
        drop_unused(modules, 0, 0);
    if (modules->open_count >= modules->open_limit)
        modules->was_full = true;
    else if (*path == '/')
        open_file(&module->binary, region);
    else if (text_equal(path, VDSO) && key.device == (sizeof(void *) > sizeof(uint32_t)))
        open_vdso(&module->binary);
    if (module->binary.fd >= 0) {
        binary_note_head(&module->binary);
        modules->open_count++;
    }
    *ARRAY_PUSH(modules->items, modules->count) = module;
    *map_slot(&modules->by_key, &key, sizeof(key)) = module;
    return module;
}

struct module *modules_get(struct modules *modules, const struct region *region)
{
    size_t length = strlen(region->path);
    struct module_key key = region->key;

    if (text_ends_with(region->path, DELETED))
        length -= strlen(DELETED);
    if (text_equal(region->path, VDSO))
        key = (struct module_key){.device = region->start > UINT32_MAX};
    else if (!key.inode || *region->path != '/' || text_starts_with(region->path, "/dev/zero") ||
             text_starts_with(region->path, "/anon_hugepage"))
        return NULL;

    struct module *module = map_get(&modules->by_key, &key, sizeof(key));

    /* One that could not be opened through its first process may be through this one. */
    if (!module || module->binary.fd < 0 || !binary_is_unchanged(&module->binary) ||
        binary_was_touched(&module->binary))
        module = module_new(modules, region, key, length);
    module->used_ns = clock_monotonic_ns();
    return module;
}

void modules_sweep(struct modules *modules)
{
    drop_unused(modules, clock_monotonic_ns() - KEEP_NS, MAX_UNUSED);
}

void modules_free(struct modules *modules)
{
    for (size_t i = 0; i < modules->count; i++)
        module_free(modules, modules->items[i]);
    free(modules->items);
    map_free(&modules->by_key);
}
