/* The built-in catalogue, read from the embedded files of catalog/data. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "catalog/builtin/internal.h"
#include "catalog/change/change.h"

#define DATA_FOLDER "catalog/data/"

enum {
    /* Raise it when the reader makes something different of the same files. */
    READER_REVISION = 1,
    EDITION_SIZE = 32,
};

/* A hash of the digests that the build made, so no data is touched. */
static void edition(char out[EDITION_SIZE])
{
    uint64_t hash = 0;

    for (const struct asset *file = NULL; (file = asset_next(DATA_FOLDER, file));)
        hash = hash_bytes(hash, file->digest, strlen(file->digest));
    snprintf(out, EDITION_SIZE, "%d-%016" PRIx64, READER_REVISION, hash);
}

struct catalog *builtin_load(struct error *err)
{
    struct catalog *catalog = builtin_read(asset_table, DATA_FOLDER, err);
    char version[EDITION_SIZE];

    if (!catalog)
        return NULL;
    edition(version);
    catalog->version = catalog_text(catalog, version);
    return catalog;
}

int builtin_is_current(struct store *store, struct error *err)
{
    char version[EDITION_SIZE];

    edition(version);
    return store_get_int(store, err, &(int64_t){0},
                         "SELECT id FROM catalog WHERE name = ? AND version = ?", "ss",
                         CATALOG_BUILTIN, version);
}

int builtin_install(struct store *store, struct error *err)
{
    int current = builtin_is_current(store, err);

    if (current != 0)
        return current < 0 ? -1 : 0;

    struct catalog *catalog = builtin_load(err);
    int rc = catalog ? catalog_save(store, catalog, err) : -1;

    catalog_free(catalog);
    return rc;
}
