/* A capture as a database of its own. */
#include <fcntl.h>
#include <unistd.h>

#include "capture/export/internal.h"
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "catalog/builtin/builtin.h"
#include "common/io/io.h"
#include "schema/schema.h"

static int copy_run(struct copier *copier, struct store *store, int64_t id, struct error *err)
{
    struct capture *capture = capture_load(store, id, err);
    struct copy_source source = {.store = store, .capture = capture};
    bool copied = capture && copier_add(copier, &source, capture->info.name, err) > 0;

    capture_free(capture);
    return copied ? 0 : -1;
}

/* With `all`, the runs before the job's own. */
static int copy_earlier_runs(const struct export_job *job, struct copier *copier, struct error *err)
{
    struct capture_ids runs = {0};
    bool all = false;

    if (params_bool(job->params, "all", &all, err) < 0)
        return -1;

    int rc =
        all ? capture_resolve_all(job->store, params_get(job->params, "capture"), &runs, err) : 0;

    for (size_t i = 0; rc == 0 && i + 1 < runs.count; i++)
        rc = copy_run(copier, job->store, runs.ids[i], err);
    free(runs.ids);
    return rc;
}

static int fill_database(const struct export_job *job, const char *path, struct error *err)
{
    struct copy_source source = {.store = job->store, .capture = job->capture};
    struct store *store = store_open(path, STORE_CREATE, err);
    if (!store)
        return -1;
    struct copier *copier = copier_new(store, NULL);
    bool failed = copy_earlier_runs(job, copier, err) < 0 ||
                  copier_add(copier, &source, job->capture->info.name, err) < 0 ||
                  copier_publish(copier, err) < 0;
    copier_free(copier);
    /* Out of WAL mode the file is whole by itself, and opens in a read-only folder. */
    failed = failed || builtin_install(store, err) < 0 ||
             store_exec(store, "PRAGMA journal_mode = DELETE", err) < 0;
    store_close(store);
    return failed ? -1 : 0;
}

static struct stream *open_stream(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        return stream_from_file(fd, NULL);
    error_errno(err, "cannot open %s", path);
    return NULL;
}

/* The state is a stream of the finished file, which has no name any more. */
static int sqlite_open(struct export_job *job, struct error *err)
{
    char *folder = xasprintf("%s/pmudb-export-XXXXXX", scratch_folder());

    if (mkdtemp(folder)) {
        char *path = xasprintf("%s/export.db", folder);
        const char *litter = litter_add(folder);
        struct store_litter files = store_litter_add(path);

        if (fill_database(job, path, err) == 0)
            job->state = open_stream(path, err);
        store_litter_remove(&files);
        litter_remove(litter);
        free(path);
    } else {
        error_errno(err, "cannot create a folder in %s; set TMPDIR", scratch_folder());
    }
    free(folder);
    return job->state ? 0 : -1;
}

static int sqlite_next(struct export_job *job, struct buffer *out, struct error *err)
{
    struct stream *file = job->state;

    return file->next(file, out, err);
}

static void sqlite_close(void *state)
{
    stream_close(state);
}

const struct export_format export_sqlite = {.name = "sqlite",
                                            .content_type = "application/vnd.sqlite3",
                                            .extension = "db",
                                            .opens_whole = true,
                                            .open = sqlite_open,
                                            .next = sqlite_next,
                                            .close = sqlite_close};
