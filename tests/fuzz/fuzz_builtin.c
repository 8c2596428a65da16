/* The built-in catalogue's format. Form feeds split the input into its three kinds of file. */
#include <stdint.h>
#include <string.h>

#include "catalog/builtin/internal.h"
#include "common/base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct asset files[] = {{.path = "events/a"}, {.path = "pmus/a"}, {.path = "metrics/a"}, {0}};
    char *text = xstrndup((const char *)data, size);
    char *rest = text;
    struct error err;

    for (struct asset *file = files; file->path; file++) {
        file->data = rest ? strsep(&rest, "\f") : "";
        file->size = strlen(file->data);
    }
    catalog_free(builtin_read(files, "", &err));
    free(text);
    return 0;
}
