/* Sharing records out among files, and putting those in a folder without harming what is there. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/export/internal.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "common/text/text.h"

/* How a file of ours starts, in every release. */
#define COMMENT " Exported by pmudb. "
#define HEADING "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!--" COMMENT "-->\n"

struct export_file {
    char *path;
    struct buffer text;
};

struct export_folder {
    const char *folder;
    struct export_file *files;
    size_t count;
    struct xml_writer out; /* the file being written */
    const char *stem;      /* of the newest file's name */
    int part;              /* how many files have had that stem */
};

static void begin_file(struct export_folder *export, const char *stem)
{
    export->part = text_equal(export->stem, stem) ? export->part + 1 : 1;
    export->stem = stem;
    xml_begin(&export->out, COMMENT);
}

/* events.xml, events_2.xml...: an import reads them in this order. */
static void end_file(struct export_folder *export)
{
    struct export_file *file = ARRAY_PUSH(export->files, export->count);

    file->path = export->part == 1
                     ? xasprintf("%s/%s.xml", export->folder, export->stem)
                     : xasprintf("%s/%s_%d.xml", export->folder, export->stem, export->part);
    file->text = xml_end(&export->out);
}

static int version_of(const struct catalog *catalog, size_t index)
{
    bool is_known = index < catalog->pmus.count && catalog->pmus.items[index]->version > 0;

    return is_known ? catalog->pmus.items[index]->version : 2;
}

/* The version is the root's, so each run of PMUs of one version gets a file. */
static void render_pmus(struct export_folder *export, const struct catalog *catalog)
{
    size_t i = 0;

    do {
        int version = version_of(catalog, i);

        begin_file(export, "pmus");
        xml_open(&export->out, "pmus");
        if (version != 1)
            xml_int(&export->out, "version", version);
        for (; i < catalog->pmus.count && version_of(catalog, i) == version; i++)
            gator_render_pmu(&export->out, catalog->pmus.items[i]);
        if (i == catalog->pmus.count)
            xml_elements(&export->out, &catalog->pmu_elements);
        end_file(export);
    } while (i < catalog->pmus.count);
}

/* Where the next record goes. A new file starts well before one is too large to import. */
static struct xml_writer *events_file(struct export_folder *export)
{
    if (export->out.text.length > CATALOG_MAX_FILE_BYTES / 3)
        end_file(export);
    if (!export->out.xml) {
        begin_file(export, "events");
        xml_open(&export->out, "events");
    }
    return &export->out;
}

static void render_events(struct export_folder *export, const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->counter_sets.count; i++)
        if (!catalog->counter_sets.items[i]->category)
            gator_render_set(events_file(export), catalog->counter_sets.items[i]);
    for (size_t i = 0; i < catalog->categories.count; i++)
        gator_render_category(events_file(export), catalog, catalog->categories.items[i]);
    for (size_t i = 0; i < catalog->metric_groups.count; i++)
        gator_render_metric_group(events_file(export), catalog->metric_groups.items[i]);
    for (size_t i = 0; i < catalog->metrics.count; i++)
        gator_render_metric(events_file(export), catalog->metrics.items[i]);
    if (catalog->elements.count > 0)
        xml_elements(events_file(export), &catalog->elements);
    if (export->out.xml)
        end_file(export);
}

static void render(struct export_folder *export, const struct catalog *catalog)
{
    if (catalog->pmus.count + catalog->pmu_elements.count > 0)
        render_pmus(export, catalog);
    render_events(export, catalog);
    for (size_t i = 0; i < catalog->configurations.count; i++) {
        begin_file(export, "configuration");
        gator_render_configuration(&export->out, catalog->configurations.items[i]);
        end_file(export);
    }
}

static bool is_ours(const char *path)
{
    char start[sizeof(HEADING)] = "";
    struct stat status;
    FILE *file = lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;

    if (!file)
        return false;
    bool ours = fread(start, strlen(HEADING), 1, file) == 1 && text_equal(start, HEADING);
    fclose(file);
    return ours;
}

static bool has_export_name(const char *name)
{
    static const char *const stems[] = {"pmus", "events", "configuration"};

    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (!text_starts_with(name, stems[i]))
            continue;
        name += strlen(stems[i]);
        return text_equal(name + strspn(name, "_0123456789"), ".xml");
    }
    return false;
}

/* What is left of a larger export would be imported along with this one. */
static int remove_earlier(const char *folder, struct error *err)
{
    DIR *entries = opendir(folder);
    int result = 0;

    if (!entries)
        return error_errno(err, "%s", folder);
    for (struct dirent *entry; result == 0 && (entry = readdir(entries));) {
        char *path = xasprintf("%s/%s", folder, entry->d_name);

        if (has_export_name(entry->d_name) && is_ours(path) && unlink(path) < 0)
            result = error_errno(err, "cannot replace %s", path);
        free(path);
    }
    closedir(entries);
    return result;
}

static int write_files(const struct export_folder *export, struct error *err)
{
    struct stat status;

    if (!*export->folder)
        return error_set(err, ERROR_USAGE, "the folder's name is empty");
    for (size_t i = 0; i < export->count; i++)
        if (lstat(export->files[i].path, &status) == 0 && !is_ours(export->files[i].path))
            return error_set(err, ERROR_INPUT,
                             "%s exists and is not an earlier export; choose another folder",
                             export->files[i].path);
    if (folder_make(export->folder, err) < 0 || remove_earlier(export->folder, err) < 0)
        return -1;
    for (size_t i = 0; i < export->count; i++) {
        const struct export_file *file = &export->files[i];

        if (file_write(file->path, file->text.data, file->text.length, err) == 0)
            continue;
        /* Part of a catalogue must not pass for the whole. */
        for (size_t j = 0; j <= i; j++)
            unlink(export->files[j].path);
        return -1;
    }
    return 0;
}

json_t *gator_export(const struct catalog *catalog, const char *folder, struct error *err)
{
    struct export_folder export = {.folder = folder};
    json_t *paths = json_array(), *summary = NULL;

    render(&export, catalog);
    if (write_files(&export, err) == 0)
        summary = json_pack("{so so sO}", "name", json_text(catalog->name), "folder",
                            json_text(folder), "files", paths);
    for (size_t i = 0; i < export.count; i++) {
        json_array_append_new(paths, json_text(export.files[i].path));
        free(export.files[i].path);
        buffer_free(&export.files[i].text);
    }
    free(export.files);
    json_decref(paths);
    return summary;
}
