/* The model that a folder stands for, by its path. */
#include <string.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "importer/pmu_events/internal.h"

char *path_parent(struct arena *arena, const char *path)
{
    size_t length = (size_t)(path_base(path) - path);

    return arena_strndup(arena, path, length > 0 ? length - 1 : 0);
}

static enum model_kind kind_of(const struct architecture *architecture, const char *folder)
{
    if (!architecture)
        return text_ends_with(folder, "/common/common") ? MODEL_COMMON : MODEL_STRAY;
    if (!*folder)
        return MODEL_STANDARD;
    return text_equal(path_base(folder), "sys") ? MODEL_SYSTEM : MODEL_STRAY;
}

struct model *model_add(struct tree *tree, struct reading *reading,
                        struct architecture *architecture, const char *folder)
{
    /* From the end, as a folder's files come together. */
    for (size_t i = tree->models.count; i-- > 0;)
        if (tree->models.items[i]->architecture == architecture &&
            text_equal(tree->models.items[i]->folder, folder))
            return tree->models.items[i];

    struct arena *scratch = &reading->scratch;
    struct model *model = arena_alloc(scratch, sizeof(*model));

    model->kind = kind_of(architecture, folder);
    model->architecture = architecture;
    model->folder = arena_strdup(scratch, folder);
    model->name = reading_repair(
        reading, path_base(model->kind == MODEL_SYSTEM ? path_parent(scratch, folder) : folder));
    model->stem = reading_repair(
        reading, architecture ? arena_printf(scratch, "linux:%s/%s", architecture->name, folder)
                              : arena_printf(scratch, "linux:%s", model->name));
    model->is_x86 = architecture && text_equal(architecture->name, "x86");
    model->counters = -1;
    return ARENA_APPEND(scratch, &tree->models, model);
}
