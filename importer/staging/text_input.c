/* A file or pipe as lines of UTF-8, which can be read again from the start. */
#include <errno.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

/* Reading writes nothing, so only these checks notice that the database has gone. */
enum {
    CHECK_EVERY_MS = 200,
    CHECK_EVERY_BYTES = 1 << 20,
};

static int receive(const struct import_job *job, int from, int to, struct error *err)
{
    struct pollfd input = {.fd = from, .events = POLLIN};
    char bytes[TEXT_MAX_LINE];

    for (int64_t done = 0; store_check_files(job->store, err) == 0;) {
        if (poll(&input, 1, CHECK_EVERY_MS) <= 0)
            continue;
        ssize_t size = UNINTERRUPTED(read(from, bytes, sizeof(bytes)));

        if (size == 0)
            return 0;
        if (size < 0 || file_write_all(to, bytes, (size_t)size) < 0)
            return error_errno(err, "cannot make a temporary copy");
        done += size;
        reporter_progress(job->reporter, "receiving", done, 0);
    }
    return -1;
}

/* Goes on with a copy in a scratch file, converted from `encoding` unless that is NULL. */
static int replace_with_copy(struct text_input *input, const char *encoding, struct error *err)
{
    int copy = scratch_open(store_path(input->job->store), err);
    if (copy < 0)
        return -1;
    FILE *from = fdopen(input->fd, "r"), *to = fdopen(dup(copy), "w");
    int rc;

    if (!from || !to)
        rc = error_errno(err, "cannot make a temporary copy");
    else
        rc = encoding ? text_convert(from, encoding, to, err)
                      : receive(input->job, input->fd, copy, err);
    if (from)
        fclose(from);
    if (to)
        fclose(to);
    input->fd = copy;
    input->size = lseek(copy, 0, SEEK_CUR);
    lseek(copy, 0, SEEK_SET);
    return rc < 0 ? job_locate(input->job, 0, err) : 0;
}

int text_input_open(struct text_input *input, const struct import_job *job, int fd,
                    const char *encoding, struct error *err)
{
    struct stat status;
    char first[4] = "";

    *input = (struct text_input){.job = job, .fd = fd};
    if (fstat(fd, &status) < 0)
        return error_errno(err, "cannot read %s", job->path);
    input->size = status.st_size;
    input->written_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
    if (!S_ISREG(status.st_mode)) {
        if (replace_with_copy(input, NULL, err) < 0)
            return -1;
        input->written_ns = clock_unix_ns();
    }
    if (!encoding && pread(input->fd, first, sizeof(first) - 1, 0) > 0)
        encoding = text_encoding_marked(first);
    return encoding ? replace_with_copy(input, encoding, err) : 0;
}

void text_input_rewind(struct text_input *input)
{
    if (input->stream)
        fclose(input->stream);
    input->stream = NULL;
    input->offset = input->end = input->lines = 0;
}

void text_input_close(struct text_input *input)
{
    text_input_rewind(input);
    close(input->fd);
    free(input->piece);
    buffer_free(&input->joined);
}

/* The file's own byte, or NUL. */
static char byte_at(const struct text_input *input, int64_t offset)
{
    char byte = '\0';

    if (offset < input->size && pread(input->fd, &byte, 1, offset) == 1)
        return byte;
    return '\0';
}

/*
 * What getline reads: the file with LF for each lone CR. It ends at the size on opening, so that a
 * file still being written reads the same twice, and inside a line that is already too long.
 */
static ssize_t supply(void *context, char *bytes, size_t room)
{
    struct text_input *input = context;

    if (input->offset - input->begin > 2L * TEXT_MAX_LINE)
        return 0;
    ssize_t size = pread(input->fd, bytes, (size_t)MIN((int64_t)room, input->size - input->offset),
                         input->offset);
    if (size <= 0)
        return size;
    input->offset += size;
    for (char *at = bytes, *end = bytes + size; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        if ((at + 1 < end ? at[1] : byte_at(input, input->offset)) != '\n')
            *at = '\n';
    reporter_progress(input->job->reporter, "reading", input->offset, input->size);
    return size;
}

/* Reads one more line of the file into `piece`. Gives 1, 0 at the end, or -1. */
static int read_piece(struct text_input *input, struct error *err)
{
    if (input->end == input->size)
        return 0;
    ssize_t size = getline(&input->piece, &input->capacity, input->stream);
    if (ferror_unlocked(input->stream))
        return error_errno(err, "cannot read %s", input->job->path);
    size = MAX(size, 0);
    input->lines++;
    if (size > 0 && memchr(input->piece, '\0', (size_t)size))
        return job_error(input->job, input->lines, err,
                         "a NUL byte: this is not text, or it needs --encoding");
    input->unterminated = size == 0 || input->piece[size - 1] != '\n';
    ssize_t length = size - !input->unterminated;
    length -= length > 0 && input->piece[length - 1] == '\r';
    if (input->end + length - input->begin > TEXT_MAX_LINE) {
        error_format(err, ERROR_LIMIT, "a row is longer than %d bytes, or a quote is not closed",
                     TEXT_MAX_LINE);
        return job_locate(input->job, input->number, err);
    }
    if ((input->end + size) / CHECK_EVERY_BYTES != input->end / CHECK_EVERY_BYTES &&
        store_check_files(input->job->store, err) < 0)
        return -1;
    input->end += size;
    if (input->unterminated && input->end < input->size)
        return job_error(input->job, 0, err, "it got shorter while it was being read");
    input->line_end = input->piece[length];
    input->piece[length] = '\0';
    return 1;
}

int text_input_next(struct text_input *input, struct error *err)
{
    if (!input->stream) {
        input->stream = fopencookie(input, "r", (cookie_io_functions_t){.read = supply});
        if (!input->stream)
            return error_errno(err, "cannot read %s", input->job->path);
        __fsetlocking(input->stream, FSETLOCKING_BYCALLER);
    }
    input->begin = input->end;
    input->number = input->lines + 1;
    int rc = read_piece(input, err);
    /* A mark may start any line, since files get joined with cat. */
    if (rc > 0)
        input->line = input->piece + text_mark_length(input->piece);
    return rc;
}

int text_input_extend(struct text_input *input, struct error *err)
{
    struct buffer *joined = &input->joined;

    if (input->line != joined->data) {
        buffer_truncate(joined, 0);
        buffer_add_text(joined, input->line);
    }
    /* A quoted cell keeps its line end as the file has it. */
    if (input->line_end == '\r')
        buffer_add_char(joined, '\r');
    buffer_add_char(joined, byte_at(input, input->end - 1));
    int rc = read_piece(input, err);
    if (rc > 0)
        buffer_add_text(joined, input->piece);
    input->line = joined->data;
    return rc;
}
