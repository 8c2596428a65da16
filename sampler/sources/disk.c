/*
 * /proc/diskstats. Linux_block_rq_* has a series for each physical disk, so their sum counts no
 * byte twice. diskstats_NAME_reads and _writes give any line: a partition, a volume or a loop.
 */
#include <string.h>

#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

#define SECTOR_BYTES 512 /* whatever the device's own sector size */

/* Positions among the numbers that follow a device's name. */
#define SECTORS_READ 2
#define SECTORS_WRITTEN 6

static const struct series counters[TRAFFIC_DIRECTIONS] = {
    [TRAFFIC_IN] = {.event = "Linux_block_rq_rd",
                    .title = "Disk I/O",
                    .name = "Read",
                    .unit = "B",
                    .cpu = SERIES_NO_CPU},
    [TRAFFIC_OUT] = {.event = "Linux_block_rq_wr",
                     .title = "Disk I/O",
                     .name = "Write",
                     .unit = "B",
                     .cpu = SERIES_NO_CPU},
};

static const char *const suffixes[TRAFFIC_DIRECTIONS] = {"reads", "writes"};

struct disks {
    struct file_source source;
    struct traffic devices; /* those listed at the start */
};

static void update_device(struct traffic *devices, const char *text, bool add_new)
{
    uint64_t values[SECTORS_WRITTEN + 1];
    uint64_t major;
    uint64_t minor;

    if (!scan_number(&text, &major) || !scan_number(&text, &minor))
        return;
    const char *name = text + strspn(text, " ");
    size_t length = strcspn(name, " \n");
    if (!scan_numbers(name + length, values, COUNT_OF(values)))
        return;
    struct traffic_device *device =
        add_new ? traffic_get(devices, name, length) : traffic_find(devices, name, length);
    if (device)
        traffic_device_update(device, values[SECTORS_READ], values[SECTORS_WRITTEN]);
}

static struct disks *disks_open(const char *root, struct error *err)
{
    struct disks *disks = file_source_open(sizeof(*disks), root, "diskstats", err);

    if (!disks)
        return NULL;
    for (const char *line = buffer_text(&disks->source.file.text); line;
         line = scan_next_line(line))
        update_device(&disks->devices, line, true);
    return disks;
}

/*
 * Partitions are not in /sys/block, and dm, md, loop and zram have no device there. A multipath
 * NVMe namespace has one, with an iopolicy, but its paths are listed too and carry the same bytes.
 */
static bool is_physical(const char *root, const char *name)
{
    char *entry = xstrdup(name);

    for (char *slash = strchr(entry, '/'); slash; slash = strchr(slash, '/'))
        *slash = '!';
    bool physical = sysroot_exists("%s/sys/block/%s/device", root, entry) &&
                    !sysroot_exists("%s/sys/block/%s/device/iopolicy", root, entry);
    free(entry);
    return physical;
}

static void offer_device(struct disks *disks, size_t index, int direction,
                         const struct source_request *request, struct row *row)
{
    struct series series = counters[direction];
    const char *device = series.device = disks->devices.devices[index].name;
    char *own_name = xasprintf("diskstats_%s_%s", device, suffixes[direction]);
    bool family = text_equal_nocase(request->name, "diskstats");

    if (text_equal_nocase(request->name, series.event)) {
        if (is_physical(request->host->root, device))
            bindings_add(&disks->source.bindings, row, &series, direction, (int)index);
    } else if (family || text_equal_nocase(request->name, own_name)) {
        series.event = own_name;
        series.counter = family ? own_name : NULL;
        bindings_add(&disks->source.bindings, row, &series, direction, (int)index);
    }
    free(own_name);
}

static enum source_claim disk_claim(void **state, const struct source_request *request,
                                    struct row *row, struct error *err)
{
    bool total = series_index(counters, TRAFFIC_DIRECTIONS, request->name) >= 0;

    if (!total && !text_equal_nocase(request->name, "diskstats") &&
        !text_starts_with_nocase(request->name, "diskstats_"))
        return SOURCE_NOT_MINE;
    if (!*state)
        *state = disks_open(request->host->root, err);
    struct disks *disks = *state;
    if (!disks)
        return SOURCE_FAILED;

    size_t before = disks->source.bindings.count;
    for (size_t i = 0; i < disks->devices.count; i++)
        for (int direction = 0; direction < TRAFFIC_DIRECTIONS; direction++)
            offer_device(disks, i, direction, request, row);
    if (disks->source.bindings.count > before)
        return SOURCE_CLAIMED;
    if (total)
        return error_set(err, ERROR_FAILED, "/sys/block shows no physical disk");
    return error_set(
        err, ERROR_FAILED,
        "/proc/diskstats lists no such device; write diskstats_DEVICE_reads or _writes");
}

static void disk_read(void *state, int64_t dt_ns, struct row *row)
{
    struct disks *disks = state;

    (void)dt_ns;
    traffic_begin(&disks->devices);
    for (const char *line = kernel_file_read(&disks->source.file); line;
         line = scan_next_line(line))
        update_device(&disks->devices, line, false);
    for (size_t i = 0; i < disks->source.bindings.count; i++) {
        const struct binding *binding = &disks->source.bindings.items[i];
        const struct odometer *odometer =
            &disks->devices.devices[binding->part].totals[binding->counter];

        if (odometer->measured)
            row_set_int(row, binding->slot, odometer->increase * SECTOR_BYTES);
    }
}

static void disk_close(void *state)
{
    struct disks *disks = state;

    traffic_free(&disks->devices);
    file_source_close(state);
}

const struct source disk_source = {disk_claim, disk_read, disk_close};
