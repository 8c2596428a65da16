/* The dashboard's files, embedded from service/web/. They hold no data, so they need no token. */
#include <string.h>

#include "common/text/text.h"
#include "service/http/internal.h"

static const char *content_type(const char *path)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},   {".svg", "image/svg+xml"},
        {".md", "text/plain; charset=utf-8"},
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_ends_with(path, types[i].suffix))
            return types[i].type;
    return NULL;
}

const struct asset *web_find(const char *target)
{
    int length = (int)strcspn(target, "?");
    /* Of docs/, the build embeds only the page from which the SQL view takes its examples. */
    char *path = text_starts_with(target, "/docs/") ? xasprintf("%.*s", length - 1, target + 1)
                                                    : xasprintf("service/web%.*s%s", length, target,
                                                                length == 1 ? "index.html" : "");
    const struct asset *file = target[0] == '/' && content_type(path) ? asset_find(path) : NULL;

    free(path);
    return file;
}

void web_reply(struct request *request, const struct asset *file)
{
    reply_asset(request, file, content_type(file->path));
}
