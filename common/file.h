/* Whole files. Never use these on a database: closing it would drop SQLite's locks. */
#ifndef PMUDB_COMMON_FILE_H
#define PMUDB_COMMON_FILE_H

#include "common/buffer.h"
#include "common/error.h"

/*
 * Replaces out's content with the file, read to its end, so procfs and pipes work. More than limit
 * bytes is ERROR_LIMIT. Other failures leave errno set.
 */
int file_read(const char *path, size_t limit, struct buffer *out, struct error *err);
/* Creates or replaces a file. */
int file_write(const char *path, const void *bytes, size_t size, struct error *err);
/* Writes every byte. Gives -1 with errno set. */
int file_write_all(int fd, const void *bytes, size_t size);

#endif
