/* What the files of this folder share. */
#ifndef PMUDB_SAMPLER_SOURCES_INTERNAL_H
#define PMUDB_SAMPLER_SOURCES_INTERNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/sources/sources.h"

/* A source is one file of this folder, and one row of the table in table.c. */
struct source {
    /*
     * Offers one request. *state is NULL at first; the source allocates it when it first needs
     * it, and gets it back with every later request. SOURCE_CLAIMED means that it declared at
     * least one series; otherwise it must have declared none.
     */
    enum source_claim (*claim)(void **state, const struct source_request *request, struct row *row,
                               struct error *err);
    /*
     * Reads one tick, dt_ns after the last. The first call (dt_ns 0) takes the baseline, and its
     * values are dropped. It cannot fail: what cannot be read is left unset. Called only when
     * state is not NULL, at up to 1,000 times a second, so keep files open.
     */
    void (*read)(void *state, int64_t dt_ns, struct row *row);
    void (*close)(void *state); /* called only when state is not NULL */
};

/* The series that a source declares, and their values. */

/*
 * Adds a series to the row, and returns the slot that row_set_* take for it. Its title and name
 * must be literals. Its counter is NULL for the name as it was asked for; set it when a request is
 * a family, such as "hwmon", that stands for several counters.
 */
size_t row_declare(struct row *row, const struct series *series);

/* Give a slot its value for this tick, in the series' unit. A slot that is not set is NULL. */
void row_set_int(struct row *row, size_t slot, int64_t value);
void row_set_real(struct row *row, size_t slot, double value);

/* Stores part of whole in percent, to two decimals. */
void row_set_percent(struct row *row, size_t slot, double part, double whole);

/* The index of the series with this event, in any letter case; else -1. */
int series_index(const struct series *table, size_t count, const char *name);

/* A declared series. What counter and part stand for is up to the source. */
struct binding {
    size_t slot;
    int counter;
    int part; /* a CPU number, or an index of a device */
};

struct bindings {
    struct binding *items; /* to be freed */
    size_t count;
};

void bindings_add(struct bindings *bindings, struct row *row, const struct series *series,
                  int counter, int part);

/* Declares the series once for each CPU in the request's scope, which becomes its part. */
void bindings_add_cpus(struct bindings *bindings, struct row *row, const struct series *series,
                       int counter, const struct source_request *request);

/* What the sources share: a file that is read on every tick, and the totals found in it. */

struct kernel_file {
    char *path;
    int fd; /* -1 until the first read, and after one that failed */
    struct buffer text;
};

/* Only notes the path. */
void kernel_file_init(struct kernel_file *file, const char *format, ...) PRINTF_LIKE(2, 3);
void kernel_file_close(struct kernel_file *file);

/*
 * The whole text, valid until the next read; or NULL and errno. After a failure the file is opened
 * afresh, so a device that comes back is found again.
 */
const char *kernel_file_read(struct kernel_file *file);

/* Checks a file before its counters are claimed. On failure it is closed, and err says why. */
int kernel_file_check(struct kernel_file *file, struct error *err);

/* The state, or the start of the state, of a source whose series all come from one file. */
struct file_source {
    struct kernel_file file;
    struct bindings bindings;
};

/* A zeroed state of size bytes, with root's /proc/name read once; NULL if that cannot be read. */
void *file_source_open(size_t size, const char *root, const char *name, struct error *err);
void file_source_close(void *state);

#define ONLINE_CPUS_PATH "/sys/devices/system/cpu/online"

/* Reads a file at ONLINE_CPUS_PATH. Without it, every CPU is taken to be online. */
void kernel_file_online_cpus(struct kernel_file *file, struct cpu_list *online);

/* The start of the next line, or NULL after the last. */
const char *scan_next_line(const char *text);
/* Reads the next unsigned decimal on this line and moves past it. */
bool scan_number(const char **text, uint64_t *value);
/* Whether the line goes on with count of them. */
bool scan_numbers(const char *text, uint64_t *values, size_t count);
/* What follows key on the first line that begins with it, or NULL. text may be NULL. */
const char *scan_key(const char *text, const char *key);

/* A running total of the kernel's, turned into the increase of each tick. Starts zeroed. */
struct odometer {
    uint64_t total;
    int64_t increase;
    bool seen;     /* total is from this tick */
    bool baseline; /* total is from the tick before */
    bool measured; /* increase is valid: both ticks were read, and the total did not fall */
};

/* Begins a tick; odometer_update follows if the total could be read. */
void odometer_begin(struct odometer *odometer);
void odometer_update(struct odometer *odometer, uint64_t total);

/* The state of a source whose every series is a file that holds one integer. */

/*
 * Declares a series whose value is the file's number, or for a delta series its increase, over
 * divisor. Allocates *state when it is NULL.
 */
void sensors_add(void **state, struct row *row, const struct series *series, const char *path,
                 int divisor);

/* A source's read and close. */
void sensors_read(void *state, int64_t dt_ns, struct row *row);
void sensors_close(void *state);

/* Labels repeat, so the second "nvme" is "nvme#2". taken holds those given so far. Free it. */
char *sensors_unique_name(struct map *taken, const char *name);

/* Bytes in and out of a changing set of named devices, as disks and network interfaces are. */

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
