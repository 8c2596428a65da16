/* What the sources share: a file that is read on every tick, and the totals found in it. */
#ifndef PMUDB_SAMPLER_SOURCES_KERNEL_FILE_H
#define PMUDB_SAMPLER_SOURCES_KERNEL_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"
#include "sampler/cpu_list.h"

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

#define ONLINE_CPUS_PATH "/sys/devices/system/cpu/online"

/* Reads a file at ONLINE_CPUS_PATH. Without it, every CPU is taken to be online. */
void kernel_file_online_cpus(struct kernel_file *file, struct cpu_list *online);

/* The start of the next line, or NULL after the last. */
const char *scan_next_line(const char *text);
/* Reads the next unsigned decimal on this line and moves past it. */
bool scan_number(const char **text, uint64_t *value);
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

#endif
