/* One reader for each format. Each stores what it reads and adds it to the summary, or gives -1. */
#ifndef PMUDB_IMPORTER_CAPTURE_READERS_H
#define PMUDB_IMPORTER_CAPTURE_READERS_H

#include "importer/capture/text_input.h"

/* A format must show itself within this many lines: titles or a command's output may come first. */
enum {
    READER_MAX_PREAMBLE = 100
};

int csv_import(struct import_job *job, struct text_input *input, struct error *err);
int perf_stat_import(struct import_job *job, struct text_input *input, struct error *err);
int database_import(struct import_job *job, struct error *err);

#endif
