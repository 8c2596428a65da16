/* Finding the catalogue files among the paths that the user gave. */
#include <dirent.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/export/export.h"
#include "common/text/text.h"
#include "importer/import/internal.h"
#include "importer/pmu_events/pmu_events.h"
#include "importer/reading/reading.h"

enum {
    PEEK_BYTES = 4096
};

struct walk {
    struct reading *reading;
    struct formats formats;
    struct map seen; /* files and folders, as keys */
    size_t entries;
};

/* Where a file or folder is. Symbolic links below the user's path stay unresolved. */
struct walk_place {
    const char *path, *absolute;
    int depth;
    bool in_gator; /* in or below a folder of gator's fragments */
};

static const char *const gator_names[] = {"events-*.xml", "events.xml",        "pmus.xml",
                                          "defaults.xml", "configuration.xml", NULL};
static const char *const gator_brackets[] = {"events_header.xml", "events_footer.xml", NULL};
static const char *const leftovers[] = {".*", "*~", "*.bak", "*.orig", "*.rej", "#*#", NULL};

static const char *join(struct walk *walk, const char *folder, const char *name)
{
    return arena_printf(&walk->reading->scratch, "%s%s%s", folder,
                        text_ends_with(folder, "/") ? "" : "/", name);
}

static bool has_entry(struct walk *walk, const struct walk_place *folder, const char *name)
{
    return access(join(walk, folder->path, name), F_OK) == 0;
}

static bool is_first_visit(struct walk *walk, const char *key)
{
    void **slot = map_slot(&walk->seen, key, strlen(key));
    bool is_first = !*slot;

    *slot = walk;
    return is_first;
}

/* Gives 1, or 0 to pass the file over: what looks like no catalogue may be huge or binary. */
static int load(struct reading *reading, struct document *document, struct error *err)
{
    bool is_claimed = document->expected;

    if (!is_claimed) {
        if (access(document->path, R_OK) < 0 &&
            (text_ends_with(document->path, ".xml") || text_ends_with(document->path, ".json")))
            return error_errno(err, "%s", document->path);
        if (!document_peek(document, PEEK_BYTES))
            return 0;
        is_claimed = formats_claim(document);
        if (!is_claimed && !formats_may_claim(document))
            return 0;
    }
    if (document_load(document, err) == 0)
        return 1;
    if (!is_claimed && err->kind == ERROR_LIMIT) {
        reading_enter(reading, document->path);
        reading_warn(reading, 0, "passed over: it is larger than the limit of %d MiB",
                     (int)(CATALOG_MAX_FILE_BYTES >> 20));
    }
    return is_claimed ? -1 : 0;
}

static int read_file(struct walk *walk, const struct walk_place *place, struct error *err)
{
    struct document document = {.path = place->path, .absolute = place->absolute};
    const char *name = document_name(&document);

    /* gator's build joins the fragments into events.xml, which would give each event twice. */
    if (text_matches_any(name, gator_brackets) ||
        (place->in_gator && text_equal(name, "events.xml")) ||
        !is_first_visit(walk, place->absolute))
        return 0;
    document.expected = place->depth == 0 || text_matches_any(name, gator_names);

    int result = load(walk->reading, &document, err);

    if (result > 0)
        result = formats_read(&walk->formats, walk->reading, &document, err);
    document_free(&document);
    return result;
}

static int read_folder(struct walk *walk, const struct walk_place *folder,
                       const struct stat *status, struct error *err);

static int read_entry(struct walk *walk, const struct walk_place *place, bool may_descend,
                      struct error *err)
{
    struct stat status;

    if (++walk->entries > WALK_MAX_ENTRIES)
        return error_set(err, ERROR_LIMIT, "%s: the folders hold more than the limit of %d files",
                         place->path, WALK_MAX_ENTRIES);
    if (stat(place->path, &status) < 0) {
        reading_enter(walk->reading, place->path);
        reading_warn(walk->reading, 0, "passed over: %m");
        return 0;
    }
    if (S_ISDIR(status.st_mode))
        return may_descend ? read_folder(walk, place, &status, err) : 0;
    return S_ISREG(status.st_mode) ? read_file(walk, place, err) : 0;
}

/* Its events.xml alone would make it seem imported. */
static int refuse_apc(struct walk *walk, const struct walk_place *folder, struct error *err)
{
    if (folder->depth == 0)
        return error_set(err, ERROR_INPUT,
                         "%s: this is a gator capture (.apc), whose samples only Arm Streamline "
                         "reads. Export its timeline from there and import it as CSV, or count the "
                         "same with `pmudb record --config configuration.xml`. For its catalogue "
                         "alone, import %s",
                         folder->path, join(walk, folder->path, "events.xml"));
    reading_enter(walk->reading, folder->path);
    reading_warn(walk->reading, 0, "passed over: it is a gator capture (.apc)");
    return 0;
}

static int read_folder(struct walk *walk, const struct walk_place *folder,
                       const struct stat *status, struct error *err)
{
    struct dirent **entries;
    int result = 0;

    if (folder->depth > READING_MAX_NESTING)
        return error_set(err, ERROR_LIMIT, "%s: folders nest deeper than the limit of %d",
                         folder->path, READING_MAX_NESTING);
    if (!is_first_visit(walk, arena_printf(&walk->reading->scratch, "%ju:%ju",
                                           (uintmax_t)status->st_dev, (uintmax_t)status->st_ino)))
        return 0;

    if (has_entry(walk, folder, "captured.xml") &&
        (has_entry(walk, folder, "0000000000") || text_ends_with(folder->absolute, ".apc")))
        return refuse_apc(walk, folder, err);

    /* The other folders of a checkout hold its builds and third-party code. */
    bool is_checkout = has_entry(walk, folder, "daemon/events_header.xml");
    bool in_gator = folder->in_gator || has_entry(walk, folder, "events_header.xml");
    int count = scandir(folder->path, &entries, NULL, versionsort);

    if (count < 0)
        return error_errno(err, "%s", folder->path);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct walk_place place = {join(walk, folder->path, name),
                                   join(walk, folder->absolute, name), folder->depth + 1, in_gator};

        if (result == 0 && !text_matches_any(name, leftovers))
            result = read_entry(walk, &place, !is_checkout || text_equal(name, "daemon"), err);
        free(entries[i]);
    }
    free((void *)entries);
    return result;
}

static int read_path(struct walk *walk, const char *path, struct error *err)
{
    struct arena *scratch = &walk->reading->scratch;
    const char *name = basename(arena_strdup(scratch, path));
    const char *parent = dirname(arena_strdup(scratch, path));
    struct stat status;

    if (stat(path, &status) < 0)
        return error_errno(err, "%s", path);
    /* A map file stands for its architecture. */
    if (S_ISREG(status.st_mode) && text_equal(name, TREE_MAP_FILE))
        return read_path(walk, parent, err);

    bool is_folder = S_ISDIR(status.st_mode);
    char *real = realpath(is_folder ? path : parent, NULL);

    if (!real)
        return error_errno(err, "%s", path);

    struct walk_place place = {.path = path, .absolute = is_folder ? real : join(walk, real, name)};
    int result = is_folder ? read_folder(walk, &place, &status, err) : read_file(walk, &place, err);

    free(real);
    return result;
}

int walk_paths(struct reading *reading, const char *const *paths, size_t count, struct error *err)
{
    struct walk walk = {.reading = reading};
    int result = 0;

    for (size_t i = 0; result == 0 && i < count; i++)
        result = read_path(&walk, paths[i], err);
    if (result == 0)
        formats_finish(&walk.formats, reading);
    map_free(&walk.seen);
    return result;
}
