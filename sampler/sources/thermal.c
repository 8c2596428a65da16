/* The temperature of each zone in /sys/class/thermal. */
#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

#define THERMAL_FOLDER "%s/sys/class/thermal"

static const struct series temperature = {
    .event = "Linux_thermal_temp",
    .title = "Temperature",
    .name = "Thermal zone",
    .unit = "°C",
    .cpu = SERIES_NO_CPU,
    .kind = SERIES_GAUGE,
    .average_cores = true,
    .agg = AGG_MAX,
};

static enum source_claim thermal_claim(void **state, const struct source_request *request,
                                       struct row *row, struct error *err)
{
    bool family = text_equal_nocase(request->name, "thermal");
    struct series series = temperature;

    if (!family && !text_equal_nocase(request->name, series.event))
        return SOURCE_NOT_MINE;
    series.counter = family ? series.event : NULL;

    char **zones = sysroot_list(THERMAL_FOLDER, request->host->root);
    struct map taken = {0};
    for (char **zone = zones; *zone; zone++) {
        if (!sysroot_exists(THERMAL_FOLDER "/%s/temp", request->host->root, *zone))
            continue;
        char *path = xasprintf(THERMAL_FOLDER "/%s/temp", request->host->root, *zone);
        char *type = sysroot_read(THERMAL_FOLDER "/%s/type", request->host->root, *zone);
        char *device = sensors_unique_name(&taken, type && *type ? type : *zone);

        series.device = device;
        sensors_add(state, row, &series, path, 1000);
        free(device);
        free(type);
        free(path);
    }
    bool found = taken.count > 0;
    map_free(&taken);
    sysroot_list_free(zones);
    return found ? SOURCE_CLAIMED
                 : error_set(err, ERROR_FAILED, "this machine has no thermal zone");
}

const struct source thermal_source = {thermal_claim, sensors_read, sensors_close};
