/* A gator configuration of any revision: a wish list of counters for all hardware. */
#include <stdlib.h>

#include "catalog/model/model.h"
#include "common/base/base.h"

struct configuration *configuration_new(const char *file)
{
    struct configuration *configuration = xcalloc(1, sizeof(*configuration));

    configuration->file = arena_strdup(&configuration->arena, file);
    configuration->revision = -1;
    return configuration;
}

struct configuration_entry *configuration_add(struct configuration *configuration,
                                              const char *counter)
{
    struct configuration_entry *entry = arena_alloc(&configuration->arena, sizeof(*entry));

    entry->counter = arena_strdup(&configuration->arena, counter);
    entry->count = -1;
    entry->cores = -1;
    return ARENA_APPEND(&configuration->arena, &configuration->entries, entry);
}

void configuration_free(struct configuration *configuration)
{
    if (!configuration)
        return;
    arena_free(&configuration->arena);
    free(configuration);
}
