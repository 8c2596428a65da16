/* Files, scratch space, streams and embedded files. */
#ifndef PMUDB_COMMON_IO_IO_H
#define PMUDB_COMMON_IO_IO_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/base/base.h"

/* Whole files. Never use these on a database: closing it would drop SQLite's locks. */

/*
 * Replaces out's content with the file, read to its end, so procfs and pipes work. More than limit
 * bytes is ERROR_LIMIT. Other failures leave errno set.
 */
int file_read(const char *path, size_t limit, struct buffer *out, struct error *err);
/* Creates or replaces a file. */
int file_write(const char *path, const void *bytes, size_t size, struct error *err);
/* Writes every byte. Gives -1 with errno set. */
int file_write_all(int fd, const void *bytes, size_t size);
/* Whether two paths lead to one file that exists. It opens neither, so it suits a database too. */
bool file_is_same(const char *a, const char *b);
/* Creates a folder and those above it, unless they exist. */
int folder_make(const char *folder, struct error *err);

/* What follows the last slash, as GNU's basename gives. That of <libgen.h> changes its argument. */
char *path_base(const char *path);

/* Makes a system call again whenever a signal interrupts it. */
#define UNINTERRUPTED(call)                              \
    __extension__({                                      \
        long result_;                                    \
        while ((result_ = (call)) < 0 && errno == EINTR) \
            continue;                                    \
        result_;                                         \
    })

/* Closes it unless it is -1, and makes it -1. */
void descriptor_close(int *fd);

/*
 * Locks on a file's bytes; a count of 0 means all that follow. They belong to the open file
 * description, so they work between threads too, and go when their holder dies. Neither waits.
 */
bool bytes_lock(int fd, short type, int64_t first, int64_t count);
/* The first byte of a lock that another description holds among those, or -1. */
int64_t bytes_find_lock(int fd, int64_t first, int64_t count);

/* A name that had to be cut is still too long for the kernel, so it leads to no other file. */
struct file_name {
    char text[PATH_MAX + 1];
};

struct file_name file_name_with(const char *path, const char *suffix);

/* Room on disk for work that does not fit in memory. */

/* $TMPDIR, else /tmp. */
const char *scratch_folder(void);

/*
 * The descriptor of a new file with no name, or -1. It lies in the folder of the file `beside`, or
 * if that is NULL in scratch_folder().
 */
int scratch_open(const char *beside, struct error *err);
/*
 * Appends to such a file in scratch_folder(), which it opens if *fd is -1. It fails rather than
 * fill the disk, which a recorder may share.
 */
int scratch_append(int *fd, const struct buffer *bytes, struct error *err);

/* Temporary files and folders that have a name, and go even if a signal ends the process. */

/* Call it before making the file. Gives the path, as a copy that litter_remove frees. */
const char *litter_add(const char *path);
/* The same for PATH.PID.part, which is renamed to path once it is complete. */
const char *litter_add_partial(const char *path);
/* Removes the file, if it is still there. */
void litter_remove(const char *path);

/* Output that is pulled a piece at a time, so a long answer needs little memory. */

/* An implementation puts this first in its own struct. */
struct stream {
    const char *content_type;
    const char *filename; /* offered for a download, or NULL */
    uint64_t size;        /* of all of it, or 0 if that is not known */
    /* Appends the next piece. Gives 1 if more follows, 0 after the last piece, or -1. */
    int (*next)(struct stream *stream, struct buffer *out, struct error *err);
    /* Releases the stream itself too. */
    void (*close)(struct stream *stream);
};

/* A stream of one piece. Takes content's memory and leaves it empty. */
struct stream *stream_from_buffer(struct buffer *content, const char *content_type);
/* A stream of a regular file, from its start. It closes fd in the end. */
struct stream *stream_from_file(int fd, const char *content_type);
/* Accepts NULL. */
void stream_close(struct stream *stream);

/* Files of the source tree that are embedded in the binary, by scripts/embed.sh. */

struct asset {
    const char *path; /* from the root of the tree */
    const char *data; /* followed by a NUL */
    size_t size;
    const char *digest; /* of the content, in hex */
};

/* NULL if there is no such file. */
const struct asset *asset_find(const char *path);
/* The files whose path starts with prefix, in name order: pass NULL, then the last result. */
const struct asset *asset_next(const char *prefix, const struct asset *previous);

/* Generated; ends with a NULL path. */
extern const struct asset asset_table[];

#endif
