/* Where a file stands in Linux's tools/perf/pmu-events. */
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/pmu_events/internal.h"
#include "importer/reading/reading.h"

enum {
    MAX_MODEL_DEPTH = 3 /* vendor/model/sys */
};

static void add_standard(struct architecture *architecture, json_t *entry, const char *key)
{
    char *name = xstrdup(json_get_text(entry, key));

    if (name)
        json_object_set(architecture->standards, text_lower(text_trim(name)), entry);
    free(name);
}

static int load_standard_file(struct reading *reading, struct architecture *architecture,
                              const char *name, struct error *err)
{
    struct document document = {
        .path = arena_printf(&reading->scratch, "%s/%s", architecture->path, name)};
    int duplicate_line, result = -1;
    json_t *entry;
    size_t i;

    if (document_load(&document, err) == 0 &&
        json_input_parse(&document, &duplicate_line, err) == 0)
        result = reading_charge(reading, document.text.length, json_array_size(document.json), err);
    json_array_foreach(document.json, i, entry) {
        add_standard(architecture, entry, "EventName");
        add_standard(architecture, entry, "MetricName");
    }
    document_free(&document);
    return result;
}

static int is_json_entry(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".json");
}

static int load_standards(struct reading *reading, struct architecture *architecture,
                          struct error *err)
{
    struct dirent **entries;
    int count = scandir(architecture->path, &entries, is_json_entry, versionsort), result = 0;

    if (count < 0)
        return error_errno(err, "%s", architecture->path);
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = load_standard_file(reading, architecture, entries[i]->d_name, err);
        free(entries[i]);
    }
    free((void *)entries);
    return result;
}

static struct architecture *open_architecture(struct tree *tree, struct reading *reading,
                                              const struct document *document, const char *root,
                                              struct error *err)
{
    for (size_t i = 0; i < tree->architectures.count; i++)
        if (text_equal(tree->architectures.items[i]->absolute, root))
            return tree->architectures.items[i];

    struct arena *scratch = &reading->scratch;
    struct architecture *architecture = arena_alloc(scratch, sizeof(*architecture));
    const char *below = document->absolute + strlen(root), *file = reading->file;

    architecture->absolute = root;
    /* Messages use the user's spelling of the path, where it reaches up this far. */
    architecture->path =
        text_ends_with(document->path, below)
            ? arena_strndup(scratch, document->path, strlen(document->path) - strlen(below))
            : root;
    architecture->name = path_base(root);
    architecture->standards = reading_hold(reading, json_object());
    ARENA_APPEND(scratch, &tree->architectures, architecture);

    bool failed = map_load(tree, reading, architecture, err) < 0 ||
                  load_standards(reading, architecture, err) < 0;

    reading->file = file;
    return failed ? NULL : architecture;
}

struct model *tree_model(struct tree *tree, struct reading *reading,
                         const struct document *document, struct error *err)
{
    struct arena *scratch = &reading->scratch;

    if (!document->absolute)
        return model_add(tree, reading, NULL, "");

    const char *folder = path_parent(scratch, document->absolute);
    const char *root = folder;

    for (int depth = 0; *root && depth <= MAX_MODEL_DEPTH; depth++) {
        if (access(arena_printf(scratch, "%s/" TREE_MAP_FILE, root), F_OK) == 0) {
            struct architecture *architecture =
                open_architecture(tree, reading, document, root, err);
            const char *below = folder + strlen(root);

            return architecture ? model_add(tree, reading, architecture, below + (depth > 0))
                                : NULL;
        }
        root = path_parent(scratch, root);
    }
    return model_add(tree, reading, NULL, folder);
}

json_t *tree_standard(const struct model *model, const char *name)
{
    char *key = text_lower(xstrdup(name));
    json_t *entry =
        model->architecture ? json_object_get(model->architecture->standards, key) : NULL;

    free(key);
    return entry;
}
