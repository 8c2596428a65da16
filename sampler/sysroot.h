/*
 * Reading procfs and sysfs once. Every function takes a printf format for the path, which by
 * convention begins with the host's root: sysroot_read("%s/proc/version", host->root).
 */
#ifndef PMUDB_SAMPLER_SYSROOT_H
#define PMUDB_SAMPLER_SYSROOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "sampler/cpu_list.h"

/* The cpuinfo of 8,192 x86 CPUs is about half of this. */
#define SYSROOT_FILE_LIMIT ((size_t)32 * 1024 * 1024)

/*
 * The file's text without trailing white space, for the caller to free. NULL and errno on failure:
 * EFBIG past the limit, EILSEQ if it holds a NUL byte.
 */
char *sysroot_read(const char *format, ...) PRINTF_LIKE(1, 2);

/* These return false, and change nothing, unless the file is one number or one CPU list. */
bool sysroot_read_int(int64_t *value, const char *format, ...) PRINTF_LIKE(2, 3);
bool sysroot_read_cpus(struct cpu_list *cpus, const char *format, ...) PRINTF_LIKE(2, 3);

bool sysroot_exists(const char *format, ...) PRINTF_LIKE(1, 2);

/* A folder's entries in natural order (cpu2 before cpu10), ended by NULL; none if unreadable. */
char **sysroot_list(const char *format, ...) PRINTF_LIKE(1, 2);
void sysroot_list_free(char **names);

#endif
