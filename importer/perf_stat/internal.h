/* One line of `perf stat -I`, in its -x or its -j form. */
#ifndef PMUDB_IMPORTER_PERF_STAT_INTERNAL_H
#define PMUDB_IMPORTER_PERF_STAT_INTERNAL_H

#include "capture/model/model.h"
#include "importer/perf_stat/perf_stat.h"

enum perf_line_kind {
    PERF_LINE_COUNT,
    PERF_LINE_EXTRA,   /* perf's own, with no count of an interval: a metric, a summary, a remark */
    PERF_LINE_FOREIGN, /* such as the command's output */
    PERF_LINE_BROKEN,  /* it starts like a count, and is none */
};

enum {
    PERF_LINE_TEXT_SIZE = 512
};

struct perf_line {
    int64_t t_ns;
    int cpu;                          /* or SERIES_NO_CPU */
    char device[PERF_LINE_TEXT_SIZE]; /* the core, socket, thread or cgroup; or "" */
    char event[PERF_LINE_TEXT_SIZE];
    char unit[PERF_LINE_TEXT_SIZE]; /* of the sample: milliseconds have become "ns" */
    struct sample sample;
};

/* Fills *line only for a count. */
enum perf_line_kind perf_line_parse(const char *text, struct perf_line *line);

#endif
