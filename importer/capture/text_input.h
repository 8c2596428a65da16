/* A file or pipe as lines of UTF-8, which can be read again from the start. */
#ifndef PMUDB_IMPORTER_CAPTURE_TEXT_INPUT_H
#define PMUDB_IMPORTER_CAPTURE_TEXT_INPUT_H

#include "importer/capture/job.h"

enum {
    TEXT_MAX_LINE = 64 * 1024
};

struct text_input {
    char *line;         /* without its line end; the reader may change it */
    int64_t number;     /* of its first line, from 1 */
    bool unterminated;  /* the file ends without a line end here */
    int64_t written_ns; /* when the file was last written; for a pipe, when it ended */

    const struct import_job *job;
    int fd;
    int64_t size, offset; /* of the file, and of the next read */
    int64_t lines;
    char *data;
    size_t begin, next, end; /* in data: the line, what follows it, and the last byte read */
    size_t length;           /* of the line */
    char line_end;           /* what the line's terminator replaced */
};

/* "UTF-16" if the bytes start with its byte-order mark, else NULL. */
const char *text_encoding_marked(const char *bytes, size_t size);

/*
 * Takes over fd, even if it fails; call text_input_close either way. A pipe, or text to convert
 * from `encoding` (NULL: UTF-8, or as marked), is first copied to a scratch file.
 */
int text_input_open(struct text_input *input, const struct import_job *job, int fd,
                    const char *encoding, struct error *err);
void text_input_close(struct text_input *input);
void text_input_rewind(struct text_input *input);

/* Moves to the next line. Gives 1, 0 at the end, or -1. */
int text_input_next(struct text_input *input, struct error *err);
/* Adds the next line to this one, which must be unchanged. Gives 1, 0 at the end, or -1. */
int text_input_extend(struct text_input *input, struct error *err);

#endif
