/* A file or pipe as lines of UTF-8, which can be read again from the start. */
#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "importer/staging/staging.h"
#include "schema/schema.h"

enum {
    BUFFER_SIZE = 4 * TEXT_MAX_LINE
};

static const char utf8_mark[] = "\xef\xbb\xbf";

const char *text_encoding_marked(const char *bytes, size_t size)
{
    bool marked =
        size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);

    return marked ? "UTF-16" : NULL;
}

/* Converts what it can of the *size bytes in data to `copy`, and keeps the rest in data. */
static int write_converted(char *data, size_t *size, iconv_t converter, int copy)
{
    char converted[16384];
    char *in = data;

    for (bool more = true; more;) {
        char *out = converted;
        size_t room = sizeof(converted);
        bool stopped = iconv(converter, &in, size, &out, &room) == (size_t)-1;
        if (stopped && errno == EILSEQ)
            return -1;
        more = stopped && errno == E2BIG;
        if (file_write_all(copy, converted, (size_t)(out - converted)) < 0)
            return -1;
    }
    memmove(data, in, *size);
    return 0;
}

/* `converter` may be NULL. */
static int copy_bytes(struct text_input *input, iconv_t converter, int copy, struct error *err)
{
    size_t kept = 0;

    for (int64_t done = 0;;) {
        ssize_t size = read(input->fd, input->data + kept, BUFFER_SIZE - kept);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return error_errno(err, "cannot read %s", input->job->path);
        if (size == 0)
            return kept ? job_error(input->job, 0, err, "it ends inside a character") : 0;
        kept += converter ? (size_t)size : 0;
        if ((converter ? write_converted(input->data, &kept, converter, copy)
                       : file_write_all(copy, input->data, (size_t)size)) < 0)
            return error_errno(err, "cannot make a temporary copy of %s", input->job->path);
        done += size;
        reporter_progress(input->job->reporter, "receiving", done, 0);
    }
}

static int replace_with_copy(struct text_input *input, iconv_t converter, struct error *err)
{
    int copy = scratch_open(store_path(input->job->store), err);
    if (copy < 0)
        return -1;
    int rc = copy_bytes(input, converter, copy, err);
    close(input->fd);
    input->fd = copy;
    input->size = lseek(copy, 0, SEEK_CUR);
    lseek(copy, 0, SEEK_SET);
    return rc;
}

static int convert(struct text_input *input, const char *encoding, struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_USAGE, "unknown encoding '%s'; `iconv -l` lists them",
                         encoding);
    int rc = replace_with_copy(input, converter, err);
    iconv_close(converter);
    return rc;
}

int text_input_open(struct text_input *input, const struct import_job *job, int fd,
                    const char *encoding, struct error *err)
{
    struct stat status;
    char first[2];

    *input = (struct text_input){.job = job, .fd = fd, .data = xmalloc(BUFFER_SIZE + 1)};
    if (fstat(fd, &status) < 0)
        return error_errno(err, "cannot read %s", job->path);
    input->size = status.st_size;
    input->written_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
    if (!S_ISREG(status.st_mode)) {
        if (replace_with_copy(input, NULL, err) < 0)
            return -1;
        input->written_ns = clock_unix_ns();
    }
    if (!encoding && pread(input->fd, first, sizeof(first), 0) == sizeof(first))
        encoding = text_encoding_marked(first, sizeof(first));
    if (encoding && convert(input, encoding, err) < 0)
        return -1;
    text_input_rewind(input);
    return 0;
}

void text_input_close(struct text_input *input)
{
    close(input->fd);
    free(input->data);
}

void text_input_rewind(struct text_input *input)
{
    input->offset = input->lines = 0;
    input->begin = input->next = input->end = 0;
    input->data[0] = '\0';
}

/* Moves the line to the front and reads more behind it. */
static int refill(struct text_input *input, struct error *err)
{
    input->end -= input->begin;
    input->next -= input->begin;
    memmove(input->data, input->data + input->begin, input->end);
    input->begin = 0;

    /* Only up to the size at opening, so that a file still being written reads the same twice. */
    size_t room = BUFFER_SIZE - input->end;
    if ((int64_t)room > input->size - input->offset)
        room = (size_t)(input->size - input->offset);
    ssize_t size = pread(input->fd, input->data + input->end, room, input->offset);
    if (size < 0)
        return error_errno(err, "cannot read %s", input->job->path);
    if (size == 0)
        return job_error(input->job, 0, err, "it got shorter while it was being read");
    input->offset += size;
    input->end += (size_t)size;
    input->data[input->end] = '\0';
    reporter_progress(input->job->reporter, "reading", input->offset, input->size);
    return 0;
}

/* Makes the line run from `begin` to the first line end at or after `next`. */
static int scan(struct text_input *input, struct error *err)
{
    size_t stop = 0;

    for (;;) {
        stop = input->next + strcspn(input->data + input->next, "\r\n");
        if (stop - input->begin > TEXT_MAX_LINE) {
            error_format(err, ERROR_LIMIT,
                         "a row is longer than %d bytes, or a quote is not closed", TEXT_MAX_LINE);
            return job_locate(input->job, input->number, err);
        }
        /* One byte more tells a CR from a CR LF. */
        if (stop + 1 < input->end || input->offset == input->size)
            break;
        if (refill(input, err) < 0)
            return -1;
    }
    if (input->next == input->end)
        return 0;
    input->lines++;
    input->unterminated = stop == input->end;
    input->line_end = input->data[stop];
    if (!input->line_end && !input->unterminated)
        return job_error(input->job, input->lines, err,
                         "a NUL byte: this is not text, or it needs --encoding");
    input->next = stop + !input->unterminated;
    input->next += input->line_end == '\r' && input->data[input->next] == '\n';
    input->data[stop] = '\0';
    input->line = input->data + input->begin;
    input->length = stop - input->begin;
    return 1;
}

int text_input_next(struct text_input *input, struct error *err)
{
    input->begin = input->next;
    input->number = input->lines + 1;
    int rc = scan(input, err);
    /* On any line, since files get joined with cat. */
    if (rc > 0 && *input->line == utf8_mark[0] &&
        strncmp(input->line, utf8_mark, strlen(utf8_mark)) == 0) {
        input->line += strlen(utf8_mark);
        input->begin += strlen(utf8_mark);
        input->length -= strlen(utf8_mark);
    }
    return rc;
}

int text_input_extend(struct text_input *input, struct error *err)
{
    input->line[input->length] = input->line_end;
    return scan(input, err);
}
