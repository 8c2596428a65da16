/* Opening the database that an invocation names, with the built-in catalogue in it. */
#include <signal.h>

#include "capture/storage/storage.h"
#include "catalog/builtin/builtin.h"
#include "cli/invocation/invocation.h"

/* Takes the store over, and closes it on failure. Accepts NULL. */
static struct store *prepare_for_writing(struct store *store, struct error *err)
{
    if (store && (builtin_install(store, err) < 0 || capture_recover(store, err) < 0)) {
        store_close(store);
        return NULL;
    }
    return store;
}

/* A file that cannot be written still answers, from the edition that it has. */
static void try_to_refresh(const char *path)
{
    struct error ignored;
    struct store *store = store_open(path, STORE_WRITE, &ignored);

    if (store)
        builtin_install(store, &ignored);
    store_close(store);
}

static struct store *open_for_reading(const char *path, struct error *err)
{
    struct store *store = store_open(path, STORE_READ, err);
    int current = store ? builtin_is_current(store, err) : -1;

    if (current < 0) {
        store_close(store);
        return NULL;
    }
    bool outdated = store_is_outdated(store);
    if (current && !outdated)
        return store;

    char *real_path = xstrdup(store_path(store));

    store_close(store);
    /* An older pmudb that is recording or serving could not open the file again once migrated. */
    if (!outdated || !store_is_in_use(real_path))
        try_to_refresh(path);
    free(real_path);
    return store_open(path, STORE_READ, err);
}

struct store *database_open(const struct invocation *call, enum database_use use, struct error *err)
{
    if (use == DATABASE_WRITE || use == DATABASE_CREATE) {
        enum store_mode mode = use == DATABASE_CREATE ? STORE_CREATE : STORE_WRITE;

        signal_survive(SIGPIPE); /* the work matters more than its messages */
        return prepare_for_writing(store_open(call->db, mode, err), err);
    }

    struct store *store = open_for_reading(call->db, err);

    if (!store && use == DATABASE_LOOK_UP && err->kind == ERROR_NOT_FOUND)
        return store_open_image(err);
    return store;
}

json_t *database_answer(const struct invocation *call, enum database_use use, answer_fn *answer,
                        struct error *err)
{
    struct store *store = database_open(call, use, err);
    json_t *body = store ? answer_run(answer, store, &call->options, err) : NULL;

    store_close(store);
    return body;
}
