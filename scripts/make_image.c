/* make_image FILE: writes the database that every new one is a copy of. The build runs it. */
#include <stdio.h>

#include "catalog/builtin/builtin.h"

/* SOURCE_DATE_EPOCH, which may be NULL, makes the build reproducible. */
static int write_image(struct store *store, const char *path, const char *epoch, struct error *err)
{
    if (builtin_install(store, err) < 0 ||
        store_run(store, err,
                  "UPDATE catalog SET imported_at ="
                  " coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', ?, 'unixepoch'), imported_at)",
                  "s", epoch) < 0 ||
        store_exec(store, "INSERT INTO event_search (event_search) VALUES ('optimize')", err) < 0)
        return -1;
    return store_run(store, err, "VACUUM INTO ?", "s", path);
}

int main(int argc, char **argv)
{
    struct error err;

    if (argc != 2) {
        fputs("usage: make_image FILE\n", stderr);
        return 2;
    }

    struct store *store = store_open_memory(&err);
    int rc = store ? write_image(store, argv[1], getenv("SOURCE_DATE_EPOCH"), &err) : -1;

    store_close(store);
    if (rc < 0)
        fprintf(stderr, "%s\n", err.message);
    return rc < 0;
}
