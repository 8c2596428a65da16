/* `pmudb remove`: deleting a capture or a catalogue. */
#include "capture/select/select.h"
#include "capture/storage/storage.h"
#include "catalog/change/change.h"
#include "catalog/model/model.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static int remove_capture(struct store *store, const char *reference, struct error *err)
{
    int64_t id = capture_resolve(store, reference, err);
    struct capture *capture = id < 0 ? NULL : capture_load_header(store, id, err);
    int rc = capture ? capture_remove(store, id, err) : -1;

    if (rc == 0)
        terminal_note("removed capture %lld '%s'", (long long)id, capture->info.name);
    capture_free(capture);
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
    enum subject subject;

    if (subject_parse(call->args[0], &subject, err) < 0)
        return -1;
    struct store *store = database_open(call, DATABASE_WRITE, err);
    if (!store)
        return -1;
    int rc = subject == SUBJECT_CAPTURE ? remove_capture(store, call->args[1], err)
                                        : remove_catalog(store, call->args[1], err);
    store_close(store);
    return rc;
}

const struct command cmd_remove = {
    .name = "remove",
    .group = GROUP_DATABASE,
    .summary = "Delete a capture or a catalogue, and give its space back",
    .usage = "capture CAPTURE\ncatalog NAME",
    .details = "A CAPTURE is an id, `latest`, or a name, which stands for its newest capture. One "
               "that is being recorded cannot be removed, nor can the built-in catalogue.",
    .examples = "pmudb remove capture 12\npmudb remove catalog gator",
    .min_args = 2,
    .max_args = 2,
    .run = run,
};
