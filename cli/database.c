#include "cli/database.h"

struct store *database_open(const struct invocation *call, enum database_use use, struct error *err)
{
    static const enum store_mode modes[] = {
        [DATABASE_LOOK_UP] = STORE_READ,
        [DATABASE_READ] = STORE_READ,
        [DATABASE_WRITE] = STORE_WRITE,
        [DATABASE_CREATE] = STORE_CREATE,
    };
    struct store *store = store_open(call->db, modes[use], err);

    if (!store && use == DATABASE_LOOK_UP && err->kind == ERROR_NOT_FOUND)
        store = store_open_memory(err);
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
