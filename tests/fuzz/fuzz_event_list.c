#include <stdint.h>

#include "catalog/spelling/spelling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    struct event_list list = {0};
    struct error err;

    if (event_list_parse(&list, text, &err) == 0 && list.count == 0)
        abort();
    for (size_t i = 0; i < list.count; i++)
        if (!*list.items[i].label || !*list.items[i].name || list.items[i].group > list.group_count)
            abort();
    event_list_free(&list);
    free(text);
    return 0;
}
