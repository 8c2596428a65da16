/* One import: what every reader is given, and how it reports back. */
#ifndef PMUDB_IMPORTER_CAPTURE_JOB_H
#define PMUDB_IMPORTER_CAPTURE_JOB_H

#include <jansson.h>

#include "common/reporter.h"
#include "importer/capture/cell_date.h"
#include "importer/capture/cell_number.h"

struct store;

struct import_job {
    struct store *store;
    const char *path; /* as messages name it */
    const char *name; /* of the new capture; NULL keeps the names in a database */
    bool strict;
    enum decimal_mark decimal;
    enum date_order date_order;
    const struct reporter *reporter;
    int warnings;
    json_t *captures; /* the summary's list */
};

/* An ERROR_INPUT as `path:line: cause`; line 0 is the whole file. */
void job_format_error(const struct import_job *job, int64_t line, struct error *err,
                      const char *format, ...) PRINTF_LIKE(4, 5);
#define job_error(job, line, err, ...) \
    (job_format_error(job, line, err, __VA_ARGS__), error_result())

/* Puts `path:line: ` before an error that is already set, and gives -1. */
int job_locate(const struct import_job *job, int64_t line, struct error *err);

/* A warning in the same form. In a strict import it is an error, and gives -1. */
int job_warn(struct import_job *job, int64_t line, struct error *err, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Adds a stored capture to the summary. */
int job_report(struct import_job *job, int64_t id, const char *status, struct error *err);

#endif
