#include <stdlib.h>
#include <string.h>

#include "common/base/base.h"
#include "sampler/host/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever parses as a CPU list must come back the same from its own text. */
static void check_cpu_list(const char *text)
{
    struct cpu_list list;
    struct cpu_list again;

    if (!cpu_list_parse(&list, text))
        return;
    char *formatted = cpu_list_format(&list);
    if (!cpu_list_parse(&again, formatted) || memcmp(&list, &again, sizeof(list)) != 0)
        abort();
    free(formatted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    struct cpuinfo info;
    struct error err;

    if (cpuinfo_parse(text, "cpuinfo", &info, &err) == 0 &&
        info.cpu_count != (size_t)cpu_list_count(&info.listed))
        abort();
    cpuinfo_free(&info);
    check_cpu_list(text);
    free(text);
    return 0;
}
