/* Bytes in and out of a changing set of named devices, as disks and network interfaces are. */
#include <string.h>

#include "sampler/sources/internal.h"

void traffic_begin(struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->count; i++) {
        odometer_begin(&traffic->devices[i].totals[TRAFFIC_IN]);
        odometer_begin(&traffic->devices[i].totals[TRAFFIC_OUT]);
    }
}

struct traffic_device *traffic_find(struct traffic *traffic, const char *name, size_t name_length)
{
    for (size_t i = 0; i < traffic->count; i++) {
        size_t at = (traffic->next + i) % traffic->count;
        struct traffic_device *device = &traffic->devices[at];

        if (strncmp(device->name, name, name_length) == 0 && !device->name[name_length]) {
            traffic->next = at + 1;
            return device;
        }
    }
    return NULL;
}

struct traffic_device *traffic_get(struct traffic *traffic, const char *name, size_t name_length)
{
    struct traffic_device *device = traffic_find(traffic, name, name_length);

    if (!device) {
        device = ARRAY_PUSH(traffic->devices, traffic->count);
        device->name = xstrndup(name, name_length);
    }
    return device;
}

void traffic_device_update(struct traffic_device *device, uint64_t in, uint64_t out)
{
    odometer_update(&device->totals[TRAFFIC_IN], in);
    odometer_update(&device->totals[TRAFFIC_OUT], out);
}

void traffic_prune(struct traffic *traffic)
{
    size_t kept = 0;

    for (size_t i = 0; i < traffic->count; i++) {
        if (traffic->devices[i].totals[TRAFFIC_IN].seen)
            traffic->devices[kept++] = traffic->devices[i];
        else
            free(traffic->devices[i].name);
    }
    traffic->count = kept;
}

void traffic_free(struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->count; i++)
        free(traffic->devices[i].name);
    free(traffic->devices);
}
