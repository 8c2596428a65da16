/* What the files of this folder share. */
#ifndef PMUDB_IMPORTER_IMPORT_INTERNAL_H
#define PMUDB_IMPORTER_IMPORT_INTERNAL_H

#include "importer/import/import.h"
#include "importer/staging/staging.h"

/* Finding the catalogue files among the paths that the user gave. */

enum {
    WALK_MAX_ENTRIES = 100000
};

/* Reads each file once, and each folder in name order, then finishes the formats. */
int walk_paths(struct reading *reading, const char *const *paths, size_t count, struct error *err);

/* The states of the formats that an import has met. Zeroed, it has met none. */
struct formats {
    void **states;
};

/* Whether the start of a file, from document_peek(), shows that it is a catalogue. */
bool formats_claim(const struct document *start);
/* Whether the rest of the file could still show that. */
bool formats_may_claim(const struct document *start);
/* Reads a loaded file. One of no known format is passed over, unless it is expected. */
int formats_read(struct formats *formats, struct reading *reading, struct document *document,
                 struct error *err);
/* After the last file. Sets the catalogue's format. */
void formats_finish(struct formats *formats, struct reading *reading);

#define CAPTURE_FORMATS                                                                       \
    "a capture is the output of `perf stat` or `perf script`, folded stacks (named *.folded " \
    "if none has a `;`), a pmudb database, "                                                  \
    "or CSV with a header such as time,counter,cpu,value within its first 100 lines"

/* A capture's format by its start and end, or NULL. fd must be able to seek. */
const struct capture_format *capture_sniff(int fd);

#endif
