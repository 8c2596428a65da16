/* Remembers the rule and the frames of each instruction, and asks for many new ones at a time. */
#include <string.h>

#include "common/text/text.h"
#include "sampler/stacks/internal.h"

enum {
    MAX_BYTES = 32 << 20,
    ENTRY_BYTES = 160, /* about what a site takes in the map and the arena, without its frames */
};

struct wanted_site {
    struct module *module;
    uint64_t offset;
    struct known_site *site;
};

const struct known_site *sites_find(struct sites *sites, struct module *module, uint64_t offset)
{
    uint64_t key[] = {module->binary.serial, offset};
    void **slot = map_slot(&sites->known, key, sizeof(key));

    if (!*slot) {
        *slot = arena_alloc(&sites->arena, sizeof(struct known_site));
        *ARRAY_PUSH(sites->wanted, sites->wanted_count) =
            (struct wanted_site){module, offset, *slot};
    }
    return *slot;
}

/* One copy of each text. */
static const char *intern(struct sites *sites, const char *text)
{
    if (!text)
        return NULL;

    void **slot = map_slot(&sites->texts, text, strlen(text));

    if (!*slot) {
        *slot = arena_strdup(&sites->arena, text);
        sites->bytes += 2 * strlen(text) + ENTRY_BYTES;
    }
    return *slot;
}

static bool is_first_function(const char *name)
{
    return text_equal(name, "main") || text_equal(name, "start_thread") ||
           text_starts_with(name, "runtime.goexit");
}

static void learn(struct sites *sites, const struct wanted_site *wanted, const struct site *site)
{
    struct known_site *known = wanted->site;
    const char *module = intern(sites, wanted->module->name);

    known->rule = site->rule;
    known->frame_count = site->name_count;
    known->frames = arena_alloc(&sites->arena, site->name_count * sizeof(*known->frames));
    sites->bytes += ENTRY_BYTES + site->name_count * sizeof(*known->frames);
    for (size_t i = 0; i < site->name_count; i++) {
        const struct site_name *name = &site->names[i];

        known->frames[i] = (struct frame){.function = intern(sites, name->function),
                                          .module = module,
                                          .file = intern(sites, name->file),
                                          .line = name->line,
                                          .offset = name->function ? 0 : site->start,
                                          .is_inlined = i + 1 < site->name_count};
        known->is_first = name->function && is_first_function(name->function);
    }
}

static int by_module(const void *a, const void *b)
{
    uint64_t first = ((const struct wanted_site *)a)->module->binary.serial;
    uint64_t second = ((const struct wanted_site *)b)->module->binary.serial;

    return (first > second) - (first < second);
}

static void fetch_module(struct sites *sites, const struct wanted_site *wanted, size_t count)
{
    struct arena scratch = {0};
    uint64_t *offsets = arena_alloc(&scratch, count * sizeof(*offsets));
    struct site *found = arena_alloc(&scratch, count * sizeof(*found));

    for (size_t i = 0; i < count; i++)
        offsets[i] = wanted[i].offset;
    if (!sites->reader)
        sites->reader = reader_new();
    reader_describe(sites->reader, &wanted->module->binary, offsets, count, &scratch, found);
    for (size_t i = 0; i < count; i++)
        learn(sites, &wanted[i], &found[i]);
    arena_free(&scratch);
}

void sites_fetch(struct sites *sites)
{
    if (sites->wanted_count)
        qsort(sites->wanted, sites->wanted_count, sizeof(*sites->wanted), by_module);
    for (size_t first = 0, end = 0; first < sites->wanted_count; first = end) {
        while (end < sites->wanted_count &&
               sites->wanted[end].module == sites->wanted[first].module)
            end++;
        fetch_module(sites, &sites->wanted[first], end - first);
    }
    free(sites->wanted);
    sites->wanted = NULL;
    sites->wanted_count = 0;
}

static void forget(struct sites *sites)
{
    map_free(&sites->known);
    map_free(&sites->texts);
    arena_free(&sites->arena);
    sites->bytes = 0;
}

void sites_trim(struct sites *sites)
{
    if (sites->bytes > MAX_BYTES)
        forget(sites);
}

void sites_free(struct sites *sites)
{
    forget(sites);
    reader_free(sites->reader);
}
