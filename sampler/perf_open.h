/* The perf_event_open system call, for which libc has no wrapper. */
#ifndef PMUDB_SAMPLER_PERF_OPEN_H
#define PMUDB_SAMPLER_PERF_OPEN_H

#include <linux/perf_event.h>
#include <sys/types.h>

/* The event that needs the least privilege: a software clock, in user space. */
extern const struct perf_event_attr perf_least_event;

/* Adds PERF_FLAG_FD_CLOEXEC to flags. Returns a descriptor, or -1 and errno. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
              unsigned long flags);

/* Opens an event on its own and closes it again. Returns the errno, or 0 if it opened. */
int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);

#endif
