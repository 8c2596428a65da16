/*
 * The sensors in /sys/class/hwmon. "hwmon" asks for all of them, Linux_hwmon_KIND for one kind,
 * and hwmon_CHIP_CHANNEL (hwmon_coretemp_temp1) for one channel of the chips of that name.
 */
#include <string.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

#define EVENT_PREFIX "Linux_hwmon_"

static const struct sensor_kind {
    const char *event; /* ends in the prefix of its files */
    const char *title;
    const char *unit;
    int divisor;
    bool additive; /* over sensors */
    bool delta;
} kinds[] = {
    {EVENT_PREFIX "temp", "Temperature", "°C", 1000, false, false},
    {EVENT_PREFIX "in", "Voltage", "V", 1000, false, false},
    {EVENT_PREFIX "curr", "Current", "A", 1000, false, false},
    {EVENT_PREFIX "power", "Power", "W", 1000000, true, false},
    {EVENT_PREFIX "energy", "Energy", "J", 1000000, true, true},
    {EVENT_PREFIX "fan", "Fan", "RPM", 1, false, false},
    {EVENT_PREFIX "humidity", "Humidity", "%", 1000, false, false},
};

/* One walk over the chips. */
struct chip_search {
    void **state;
    const struct source_request *request;
    struct row *row;
    struct map taken; /* chips' and sensors' names */
    size_t declared;
};

struct chip {
    const char *folder;
    const char *name;
    const char *unique_name;
};

static const struct sensor_kind *kind_of_channel(const char *channel)
{
    size_t length = strcspn(channel, "0123456789");

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *prefix = kinds[i].event + strlen(EVENT_PREFIX);

        if (strlen(prefix) == length && strncmp(prefix, channel, length) == 0)
            return &kinds[i];
    }
    return NULL;
}

static void offer_channel(struct chip_search *search, const struct chip *chip,
                          const struct sensor_kind *kind, const char *channel, const char *file)
{
    const char *asked = search->request->name;
    bool family = text_equal_nocase(asked, "hwmon");
    char *own_name = xasprintf("hwmon_%s_%s", chip->name, channel);
    char *label = sysroot_read("%s/%s_label", chip->folder, channel);
    char *place = xasprintf("%s/%s", chip->unique_name, label && *label ? label : channel);
    char *key = xasprintf("%s:%s", kind->event, place);
    char *unique = sensors_unique_name(&search->taken, key);
    char *path = xasprintf("%s/%s", chip->folder, file);
    struct series series = {
        .event = kind->event,
        .counter = family ? kind->event : NULL,
        .title = kind->title,
        .name = "Sensor",
        .unit = kind->unit,
        .device = unique + strlen(kind->event) + 1,
        .cpu = SERIES_NO_CPU,
        .kind = kind->delta ? SERIES_DELTA : SERIES_GAUGE,
        .average_cores = !kind->additive,
        .agg = kind->delta ? AGG_DEFAULT : AGG_TIME_MEAN,
    };

    if (family || text_equal_nocase(asked, kind->event) || text_equal_nocase(asked, own_name)) {
        sensors_add(search->state, search->row, &series, path, kind->divisor);
        search->declared++;
    }
    free(path);
    free(unique);
    free(key);
    free(place);
    free(label);
    free(own_name);
}

static void search_channels(struct chip_search *search, const struct chip *chip)
{
    char **files = sysroot_list("%s", chip->folder);

    for (char **file = files; *file; file++) {
        char *channel = xstrndup(*file, strcspn(*file, "_"));
        const char *item = *file + strlen(channel);
        const struct sensor_kind *kind = kind_of_channel(channel);

        /* Some power meters give only an average. */
        if (kind && (strcmp(item, "_input") == 0 ||
                     (strcmp(item, "_average") == 0 &&
                      !sysroot_exists("%s/%s_input", chip->folder, channel))))
            offer_channel(search, chip, kind, channel, *file);
        free(channel);
    }
    sysroot_list_free(files);
}

static void search_chip(struct chip_search *search, const char *entry)
{
    const char *root = search->request->host->root;
    /* Older drivers keep their files in the parent device. */
    bool modern = sysroot_exists("%s/sys/class/hwmon/%s/name", root, entry);
    char *folder = xasprintf("%s/sys/class/hwmon/%s%s", root, entry, modern ? "" : "/device");
    char *name = sysroot_read("%s/name", folder);

    if (name) {
        char *unique_name = sensors_unique_name(&search->taken, name);

        search_channels(search, &(struct chip){folder, name, unique_name});
        free(unique_name);
    }
    free(name);
    free(folder);
}

static bool is_mine(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal_nocase(name, kinds[i].event))
            return true;
    return text_equal_nocase(name, "hwmon") || text_starts_with_nocase(name, "hwmon_");
}

static enum source_claim hwmon_claim(void **state, const struct source_request *request,
                                     struct row *row, struct error *err)
{
    if (!is_mine(request->name))
        return SOURCE_NOT_MINE;

    struct chip_search search = {.state = state, .request = request, .row = row};
    char **entries = sysroot_list("%s/sys/class/hwmon", request->host->root);
    bool any_chip = *entries != NULL;
    for (char **entry = entries; *entry; entry++)
        search_chip(&search, *entry);
    sysroot_list_free(entries);
    map_free(&search.taken);

    if (search.declared > 0)
        return SOURCE_CLAIMED;
    return error_set(err, ERROR_FAILED,
                     any_chip ? "this machine has no such sensor; \"hwmon\" records all that it has"
                              : "this machine has no hwmon sensor");
}

const struct source hwmon_source = {hwmon_claim, sensors_read, sensors_close};
