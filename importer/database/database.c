/* Merges the captures of another pmudb database into ours. */
#include "importer/database/database.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

struct merge {
    struct import_job *job;
    struct store *other;
    struct copier *copier;
    int64_t *ids; /* of the other database's captures; each becomes ours once it is brought */
    const char **statuses;
    size_t count;
};

static int64_t add_capture(const struct merge *merge, const struct copy_source *theirs,
                           struct error *err)
{
    const char *given = merge->job->name;
    const char *own = theirs->capture->info.name;
    char *name =
        given && merge->count > 1 ? xasprintf("%s-%s", given, own) : xstrdup(given ? given : own);
    int64_t id = copier_add(merge->copier, theirs, name, err);

    free(name);
    return id;
}

/* Gives what became of the capture, or NULL on failure. */
static const char *bring(const struct merge *merge, int64_t *id, struct error *err)
{
    struct capture *capture = capture_load(merge->other, *id, err);
    if (!capture)
        return NULL;
    struct copy_source theirs = {.store = merge->other, .capture = capture};
    const char *status = NULL;

    *id = capture_find_uid(merge->job->store, capture->info.uid, err);
    if (*id > 0) {
        int changed = copier_update(merge->copier, id, &theirs, err);

        status = changed < 0 ? NULL : changed ? "updated" : "present";
    } else if (*id == 0 && (*id = add_capture(merge, &theirs, err)) > 0) {
        status = "imported";
    }
    capture_free(capture);
    return status;
}

static int bring_all(const struct merge *merge, struct error *err)
{
    if (merge->count == 0)
        return job_warn(merge->job, 0, err, "it holds no captures, and catalogues are not merged");
    for (size_t i = 0; i < merge->count; i++) {
        /* In one snapshot, or a recorder over there could drop ticks that are still to come. */
        if (store_begin_read(merge->other, err) == 0) {
            merge->statuses[i] = bring(merge, &merge->ids[i], err);
            store_end_read(merge->other);
        }
        if (!merge->statuses[i])
            return job_locate(merge->job, 0, err);
    }
    if (copier_publish(merge->copier, err) < 0)
        return -1;
    for (size_t i = 0; i < merge->count; i++)
        if (job_report(merge->job, merge->ids[i], merge->statuses[i], err) < 0)
            return -1;
    return 0;
}

static int database_import(struct import_job *job, struct text_input *input, struct error *err)
{
    (void)input;
    struct merge merge = {.job = job, .other = store_open(job->path, STORE_READ, err)};
    int rc = merge.other ? capture_list(merge.other, NULL, &merge.ids, &merge.count, err) : -1;

    if (rc == 0) {
        merge.copier = copier_new(job->store, job->reporter);
        copier_label(merge.copier, &job->labels);
        merge.statuses = xcalloc(merge.count, sizeof *merge.statuses);
        rc = bring_all(&merge, err);
        copier_free(merge.copier);
    }
    free(merge.ids);
    free(merge.statuses);
    store_close(merge.other);
    return rc;
}

const struct capture_format database_format = {
    .name = "pmudb", .magic = "SQLite format 3", .read = database_import};
