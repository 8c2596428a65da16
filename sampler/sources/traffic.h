/* Bytes in and out of a changing set of named devices, as disks and network interfaces are. */
#ifndef PMUDB_SAMPLER_SOURCES_TRAFFIC_H
#define PMUDB_SAMPLER_SOURCES_TRAFFIC_H

#include "sampler/sources/kernel_file.h"

enum direction {
    TRAFFIC_IN,
    TRAFFIC_OUT,
    TRAFFIC_DIRECTIONS,
};

struct traffic_device {
    char *name;
    struct odometer totals[TRAFFIC_DIRECTIONS];
};

/* Starts zeroed. */
struct traffic {
    struct traffic_device *devices;
    size_t count;
    size_t next; /* where a look-up starts, since a file lists its devices in a steady order */
};

/* Begins a tick for every device. */
void traffic_begin(struct traffic *traffic);

/* For a name that is not there, traffic_find gives NULL, and traffic_get adds it at the end. */
struct traffic_device *traffic_find(struct traffic *traffic, const char *name, size_t name_length);
struct traffic_device *traffic_get(struct traffic *traffic, const char *name, size_t name_length);

/* Gives a device this tick's totals. */
void traffic_device_update(struct traffic_device *device, uint64_t in, uint64_t out);

/* Forgets the devices that this tick did not list. */
void traffic_prune(struct traffic *traffic);
void traffic_free(struct traffic *traffic);

#endif
