/* Files of the source tree that are embedded in the binary, by scripts/embed.sh. */
#include "common/io/io.h"
#include "common/text/text.h"

const struct asset *asset_find(const char *path)
{
    for (const struct asset *asset = asset_table; asset->path; asset++)
        if (text_equal(asset->path, path))
            return asset;
    return NULL;
}

const struct asset *asset_next(const char *prefix, const struct asset *previous)
{
    for (const struct asset *asset = previous ? previous + 1 : asset_table; asset->path; asset++)
        if (text_starts_with(asset->path, prefix))
            return asset;
    return NULL;
}
