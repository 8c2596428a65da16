/* Opening the database that an invocation names, with the built-in catalogue in it. */
#ifndef PMUDB_CLI_DATABASE_H
#define PMUDB_CLI_DATABASE_H

#include "cli/command.h"
#include "schema/answer.h"

enum database_use {
    DATABASE_LOOK_UP, /* with no file, the built-in catalogue in memory */
    DATABASE_READ,    /* the file must exist */
    DATABASE_WRITE,   /* the file must exist */
    DATABASE_CREATE,
};

/* NULL on failure. Close it with store_close. */
struct store *database_open(const struct invocation *call, enum database_use use,
                            struct error *err);

/* Opens the database, and runs answer on the invocation's options in one snapshot. */
json_t *database_answer(const struct invocation *call, enum database_use use, answer_fn *answer,
                        struct error *err);

#endif
