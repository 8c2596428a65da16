/* The metrics that a request names. */
#include <string.h>

#include "capture/metrics/metrics.h"
#include "common/json/json.h"
#include "common/text/text.h"

enum {
    MAX_METRICS = 256
};

int metric_names_parse(const struct params *params, struct arena *arena, struct metric_names *names,
                       struct error *err)
{
    const char *list;

    params_foreach(params, "metric", list)
        for (char *rest = arena_strdup(arena, list); rest;) {
            const char *name = text_trim(strsep(&rest, ","));
            bool is_new = true;

            if (!*name)
                return error_set(err, ERROR_USAGE, "a name is missing in the metric list '%s'",
                                 list);
            if (names->count == MAX_METRICS)
                return error_set(err, ERROR_LIMIT, "there are more than %d metrics", MAX_METRICS);
            for (size_t i = 0; i < names->count; i++)
                is_new &= !text_equal_nocase(names->items[i], name);
            if (is_new)
                ARENA_APPEND(arena, names, name);
        }
    return 0;
}
