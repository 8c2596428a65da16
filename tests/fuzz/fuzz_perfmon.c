/* The input is a checkout's map file, a form feed, and one file of events. */
#include <string.h>
#include <unistd.h>

#include "common/text/text.h"
#include "tests/fuzz/catalog_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/pmudb-fuzz-XXXXXX";
static char *map_path, *events_path;

static void remove_checkout(void)
{
    unlink(map_path);
    rmdir(folder);
}

static void write_map(const uint8_t *data, size_t size)
{
    if (!map_path) {
        if (!mkdtemp(folder))
            abort();
        map_path = xasprintf("%s/mapfile.csv", folder);
        events_path = xasprintf("%s/A/a_core.json", folder);
        atexit(remove_checkout);
    }

    FILE *file = fopen(map_path, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);

    if (feed) {
        write_map(data, (size_t)(feed - data));
        fuzz_catalog(events_path, feed + 1, size - (size_t)(feed + 1 - data));
    }
    return 0;
}
