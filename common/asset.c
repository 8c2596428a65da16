#include "common/asset.h"

#include "common/text.h"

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
