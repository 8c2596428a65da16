/* Merges the captures of another pmudb database into ours. */
#include "importer/database/database.h"
#include "capture/storage/storage.h"
#include "common/base/base.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

/* One of the other database's captures, and what became of it. */
struct arrival {
    int64_t their_id, our_id;
    const char *status;
};

struct merge {
    struct import_job *job;
    struct store *other;
    struct copier *copier;
    struct arrival *arrivals;
    size_t count;
};

static int list_arrivals(struct merge *merge, struct error *err)
{
    int64_t *ids = NULL;
    size_t count = 0;

    if (capture_list(merge->other, NULL, &ids, &count, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(merge->arrivals, merge->count)->their_id = ids[i];
    free(ids);
    return 0;
}

static int add_capture(const struct merge *merge, struct arrival *arrival,
                       const struct copy_source *theirs, struct error *err)
{
    const char *given = merge->job->name;
    const char *own = theirs->capture->info.name;
    char *name =
        given && merge->count > 1 ? xasprintf("%s-%s", given, own) : xstrdup(given ? given : own);

    arrival->our_id = copier_add(merge->copier, theirs, name, err);
    arrival->status = "imported";
    free(name);
    return arrival->our_id < 0 ? -1 : 0;
}

static int update_capture(const struct merge *merge, struct arrival *arrival,
                          const struct copy_source *theirs, struct error *err)
{
    int rc = copier_update(merge->copier, &arrival->our_id, theirs, err);

    arrival->status = rc > 0 ? "updated" : "present";
    return rc < 0 ? -1 : 0;
}

static int bring(const struct merge *merge, struct arrival *arrival, struct error *err)
{
    struct capture *capture = capture_load(merge->other, arrival->their_id, err);
    if (!capture)
        return -1;
    struct copy_source theirs = {.store = merge->other, .capture = capture};
    int rc = 0;

    arrival->our_id = capture_find_uid(merge->job->store, capture->info.uid, err);
    if (arrival->our_id < 0)
        rc = -1;
    else if (arrival->our_id == 0)
        rc = add_capture(merge, arrival, &theirs, err);
    else
        rc = update_capture(merge, arrival, &theirs, err);
    capture_free(capture);
    return rc;
}

static int bring_all(const struct merge *merge, struct error *err)
{
    for (size_t i = 0; i < merge->count; i++)
        if (bring(merge, &merge->arrivals[i], err) < 0)
            return job_locate(merge->job, 0, err);
    if (copier_publish(merge->copier, err) < 0)
        return -1;
    for (size_t i = 0; i < merge->count; i++)
        if (job_report(merge->job, merge->arrivals[i].our_id, merge->arrivals[i].status, err) < 0)
            return -1;
    return 0;
}

static int database_import(struct import_job *job, struct text_input *input, struct error *err)
{
    (void)input;
    struct merge merge = {.job = job, .other = store_open(job->path, STORE_READ, err)};
    if (!merge.other)
        return -1;
    merge.copier = copier_new(job->store, job->reporter);
    int rc = list_arrivals(&merge, err);
    if (rc == 0 && merge.count == 0)
        rc = job_warn(job, 0, err, "it holds no captures, and catalogues are not merged");
    if (rc == 0)
        rc = bring_all(&merge, err);
    copier_free(merge.copier);
    free(merge.arrivals);
    store_close(merge.other);
    return rc;
}

const struct capture_format database_format = {
    .name = "pmudb", .magic = "SQLite format 3", .read = database_import};
