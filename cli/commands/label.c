/* `pmudb label`: changing the labels of stored captures. */
#include <inttypes.h>

#include "capture/select/select.h"
#include "cli/invocation/invocation.h"
#include "cli/print/print.h"

static const struct option_spec options[] = {
    {"remove", 0, "KEY", "take this label away; repeatable"},
    {"all", 0, NULL, "change every run of the name, not only the newest"},
    {0},
};

static int parse_changes(const struct invocation *call, struct arena *arena,
                         struct label_changes *changes, struct error *err)
{
    const char *key;

    for (int i = 1; i < call->n_args; i++)
        if (labels_add(&changes->set, arena, call->args[i], err) < 0)
            return -1;
    params_foreach(&call->options, "remove", key) {
        if (label_check_key(key, err) < 0)
            return -1;
        ARENA_APPEND(arena, &changes->removed, key);
    }
    if (changes->set.count + changes->removed.count == 0)
        return error_set(err, ERROR_USAGE, "give a KEY=VALUE, or --remove KEY");
    return 0;
}

static int relabel(struct store *store, const struct invocation *call,
                   const struct label_changes *changes, struct error *err)
{
    struct capture_ids runs;
    int rc = capture_resolve_all(store, call->args[0], &runs, err);
    size_t first = params_get(&call->options, "all") ? 0 : runs.count - 1;

    if (rc == 0)
        rc = captures_relabel(store, runs.ids + first, runs.count - first, changes, err);
    if (rc == 0 && runs.count - first > 1)
        terminal_note("labelled %zu captures", runs.count);
    else if (rc == 0)
        terminal_note("labelled capture %" PRId64, runs.ids[first]);
    if (rc == 0 && first > 0)
        terminal_note("that is the newest of %zu runs; --all labels them all", runs.count);
    free(runs.ids);
    return rc;
}

static int run(struct invocation *call, struct error *err)
{
    struct arena arena = {0};
    struct label_changes changes = {0};
    struct store *store = parse_changes(call, &arena, &changes, err) < 0
                              ? NULL
                              : database_open(call, DATABASE_WRITE, err);
    int rc = store ? relabel(store, call, &changes, err) : -1;

    store_close(store);
    arena_free(&arena);
    return rc;
}

const struct command cmd_label = {
    .name = "label",
    .group = GROUP_CAPTURES,
    .summary = "Add, change or remove a capture's labels",
    .usage = "CAPTURE [KEY=VALUE]...",
    .details = "Wherever a CAPTURE is asked for, NAME@KEY=VALUE,... is the runs of that name that "
               "have those labels.",
    .examples = "pmudb label latest commit=1234567\n"
                "pmudb label build@commit=1234567 --all release=2.0",
    .options = options,
    .min_args = 1,
    .max_args = ARGS_UNLIMITED,
    .run = run,
};
