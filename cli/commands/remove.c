/* `pmudb remove`: deleting a capture or a catalogue. */
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "catalog/change/change.h"
#include "catalog/model/model.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static const struct option_spec options[] = {
    {"all", 0, NULL, "every run of the name, not only the newest"},
    {"older-than", 0, "AGE|DATE",
     "every capture, or run of CAPTURE, that ended before this, such as 30d"},
    {0},
};

struct removal {
    int64_t before_ns; /* Unix time; INT64_MAX for any age */
    bool is_many;
    size_t removed;
};

/* Gives -1 on failure. One that is being recorded is not old, however long its last tick took. */
static int remove_one(struct store *store, int64_t id, struct removal *removal, struct error *err)
{
    struct capture *capture = capture_load_header(store, id, err);
    int rc = capture ? 0 : -1;

    if (capture && (removal->before_ns == INT64_MAX ||
                    (capture->state != CAPTURE_RECORDING &&
                     capture_unix_ns(&capture->info, capture->duration_ns) < removal->before_ns))) {
        rc = capture_remove(store, id, err);
        removal->removed += rc == 0;
        if (rc == 0 && !removal->is_many)
            terminal_note("removed capture %lld '%s'", (long long)id, capture->info.name);
    }
    capture_free(capture);
    return rc;
}

/* A capture that cannot go yet does not save the others, and one that has gone is no failure. */
static int remove_many(struct store *store, const struct capture_ids *runs, struct removal *removal,
                       struct error *err)
{
    int rc = 0;

    for (size_t i = 0; i < runs->count; i++) {
        struct error failure;

        if (remove_one(store, runs->ids[i], removal, &failure) == 0 ||
            failure.kind == ERROR_NOT_FOUND)
            continue;
        *err = failure;
        rc = -1;
        if (failure.kind != ERROR_BUSY)
            break;
    }
    terminal_note("removed %zu capture%s", removal->removed, removal->removed == 1 ? "" : "s");
    return rc;
}

static int remove_captures(struct store *store, const char *reference, struct removal *removal,
                           struct error *err)
{
    struct capture_ids runs;
    int rc = reference ? capture_resolve_all(store, reference, &runs, err)
                       : capture_list(store, NULL, &runs.ids, &runs.count, err);

    if (rc == 0)
        rc = removal->is_many ? remove_many(store, &runs, removal, err)
                              : remove_one(store, runs.ids[runs.count - 1], removal, err);
    if (rc == 0 && !removal->is_many && runs.count > 1)
        terminal_note("that was the newest of %zu runs; --all removes them all", runs.count);
    free(runs.ids);
    return rc;
}

static int remove_catalog(struct store *store, const char *name, struct error *err)
{
    if (catalog_remove(store, name, err) < 0 || store_shrink(store, err) < 0)
        return -1;
    terminal_note("removed catalogue '%s'", name);
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    const char *age = params_get(&call->options, "older-than");
    struct removal removal = {.before_ns = INT64_MAX,
                              .is_many = age || params_get(&call->options, "all")};
    enum subject subject;

    if (subject_parse(call->args[0], &subject, err) < 0 ||
        (age && age_parse("--older-than", age, &removal.before_ns, err) < 0))
        return -1;
    if (subject == SUBJECT_CATALOG && removal.is_many)
        return error_set(err, ERROR_USAGE, "--all and --older-than are for captures");
    if (!call->args[1] && !age)
        return error_set(err, ERROR_USAGE, "missing argument: pmudb remove %s %s", call->args[0],
                         subject == SUBJECT_CAPTURE ? "CAPTURE" : "NAME");
    struct store *store = database_open(call, DATABASE_WRITE, err);
    if (!store)
        return -1;
    int rc = subject == SUBJECT_CAPTURE ? remove_captures(store, call->args[1], &removal, err)
                                        : remove_catalog(store, call->args[1], err);
    store_close(store);
    return rc;
}

const struct command cmd_remove = {
    .name = "remove",
    .group = GROUP_DATABASE,
    .summary = "Delete a capture or a catalogue, and give its space back",
    .usage = "capture CAPTURE [--all]\ncapture [CAPTURE] --older-than AGE\ncatalog NAME",
    .details = "A CAPTURE is an id, `latest`, or a name, which stands for its newest capture. One "
               "that is being recorded cannot be removed, nor can the built-in catalogue.",
    .examples = "pmudb remove capture 12\npmudb remove capture --older-than 30d\npmudb remove "
                "catalog gator",
    .options = options,
    .min_args = 1,
    .max_args = 2,
    .run = run,
};
