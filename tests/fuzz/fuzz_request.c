/* A request's target, then a newline, then its body. */
#include <stdint.h>
#include <string.h>

#include "service/api/internal.h"
#include "service/http/http.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = {0};
    struct params params = {0};
    struct error err;

    buffer_add(&text, data, size);
    char *newline = strchr(text.data, '\n');
    if (newline) {
        *newline = '\0';
        url_parse_body(newline + 1, size - (size_t)(newline + 1 - text.data), &params, &err);
    }
    for (const struct route *route = routes; route->path; route++)
        url_match_path(route->path, text.data, &params);
    const char *query = strchr(text.data, '?');
    if (query)
        url_parse_query(query + 1, &params, &err);
    params_free(&params);
    buffer_free(&text);
    return 0;
}
