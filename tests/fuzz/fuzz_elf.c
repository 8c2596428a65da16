#include <string.h>
#include <sys/mman.h>

#include "common/io/io.h"
#include "sampler/symbols/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
const char *__lsan_default_suppressions(void);

/* elfutils leaks a little on some damaged files, which only the worker process would feel. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libelf.so\nleak:libdw.so\n";
}

static int file_of(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", 0);

    if (fd < 0 || file_write_all(fd, data, size) < 0)
        abort();
    return fd;
}

/* Whatever a worker finds, its reader must accept. */
static void read_as_elf(const uint8_t *data, size_t size, struct arena *arena)
{
    struct site_name names[SITE_MAX_NAMES];
    struct site site = {.names = names}, again;
    struct debug_hints hints;
    struct buffer wire = {0};
    struct image *image = image_open(file_of(data, size), &hints);

    if (image)
        image_load(image, true);
    for (size_t offset = 0; image && offset < size; offset += 61) {
        image_describe(image, offset, arena, &site);
        buffer_truncate(&wire, 0);
        site_encode(&site, &wire);

        const char *at = wire.data;

        if (!site_decode(&at, at + wire.length, arena, &again) || at != wire.data + wire.length)
            abort();
    }
    buffer_free(&wire);
    image_close(image);
}

/* The same bytes also stand for a worker's answer, a JIT map and the kernel's list. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct jit_map map = {.fd = file_of(data, size)};
    struct kernel_symbols kernel = {0};
    const char *at = (const char *)data;
    struct site site;

    read_as_elf(data, size, &arena);
    site_decode(&at, at + size, &arena, &site);
    jit_map_update(&map);
    jit_map_find(&map, 0x1008);
    jit_map_free(&map);
    kernel_symbols_parse(&kernel, arena_strndup(&arena, (const char *)data, size));
    kernel_symbols_free(&kernel);
    arena_free(&arena);
    return 0;
}
