/* A capture as a database of its own. */
#include <fcntl.h>
#include <unistd.h>

#include "capture/export/internal.h"
#include "capture/storage/storage.h"
#include "catalog/builtin/builtin.h"
#include "common/io/io.h"
#include "schema/schema.h"

struct sqlite_export {
    int fd; /* of the finished file, which has no name any more */
};

static int fill_database(const struct export_job *job, const char *path, struct error *err)
{
    struct copy_source source = {.store = job->store, .capture = job->capture};
    struct store *store = store_open(path, STORE_CREATE, err);
    if (!store)
        return -1;
    struct copier *copier = copier_new(store, NULL);
    bool failed = copier_add(copier, &source, job->capture->info.name, err) < 0 ||
                  copier_publish(copier, err) < 0;
    copier_free(copier);
    /* Out of WAL mode the file is whole by itself, and opens in a read-only folder. */
    failed = failed || builtin_install(store, err) < 0 ||
             store_exec(store, "PRAGMA journal_mode = DELETE", err) < 0;
    store_close(store);
    return failed ? -1 : 0;
}

static void remove_database(const char *path)
{
    for (size_t i = 0; store_file_suffixes[i]; i++)
        unlink(file_name_with(path, store_file_suffixes[i]).text);
}

static int build_in(const struct export_job *job, const char *folder, struct error *err)
{
    char *path = xasprintf("%s/export.db", folder);
    int fd = -1;

    if (fill_database(job, path, err) == 0) {
        fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            error_format_errno(err, "cannot open %s", path);
    }
    remove_database(path);
    free(path);
    return fd;
}

static int sqlite_open(struct export_job *job, struct error *err)
{
    struct sqlite_export *file = job->state = xmalloc(sizeof(*file));
    char *folder = xasprintf("%s/pmudb-export-XXXXXX", scratch_folder());

    if (mkdtemp(folder)) {
        file->fd = build_in(job, folder, err);
        rmdir(folder);
    } else {
        file->fd = error_errno(err, "cannot create a folder in %s; set TMPDIR", scratch_folder());
    }
    free(folder);
    return file->fd < 0 ? -1 : 0;
}

static int sqlite_next(struct export_job *job, struct buffer *out, struct error *err)
{
    const struct sqlite_export *file = job->state;
    ssize_t size = read(file->fd, buffer_reserve(out, EXPORT_PIECE_SIZE), EXPORT_PIECE_SIZE);

    if (size < 0)
        return error_errno(err, "cannot read the exported file");
    buffer_advance(out, (size_t)size);
    return size > 0;
}

static void sqlite_close(void *state)
{
    struct sqlite_export *file = state;

    if (file->fd >= 0)
        close(file->fd);
    free(file);
}

const struct export_format export_sqlite = {.name = "sqlite",
                                            .content_type = "application/vnd.sqlite3",
                                            .extension = "db",
                                            .open = sqlite_open,
                                            .next = sqlite_next,
                                            .close = sqlite_close};
