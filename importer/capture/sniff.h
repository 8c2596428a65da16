/* Tells a capture's format from its first bytes. */
#ifndef PMUDB_IMPORTER_CAPTURE_SNIFF_H
#define PMUDB_IMPORTER_CAPTURE_SNIFF_H

enum capture_format {
    CAPTURE_FORMAT_NONE,
    CAPTURE_FORMAT_CSV,
    CAPTURE_FORMAT_PERF_STAT,
    CAPTURE_FORMAT_DATABASE,
};

/* A near miss counts, so that its reader can say what is wrong. fd must be able to seek. */
enum capture_format capture_sniff(int fd);

#endif
