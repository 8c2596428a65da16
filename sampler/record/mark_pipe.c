/* The pipe behind $PMUDB_MARKS, on which a recorded command writes a mark with each line. */
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/record/internal.h"

enum {
    MAX_MARKS = 100000,    /* of one capture */
    PIPE_BYTES = 64 << 10, /* what a pipe holds, so one read empties it */
    UNUSUAL_DESCRIPTOR = 999,
};

/*
 * A path under /proc leaves nothing behind a kill, where a FIFO would block its next writer for
 * ever. An unusual number keeps a writer that outlives us out of the next owner of our pid.
 */
static int open_in_proc(struct mark_pipe *marks)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return -1;
    marks->fd = ends[0];
    marks->write_fd = fcntl(ends[1], F_DUPFD_CLOEXEC, UNUSUAL_DESCRIPTOR);
    if (marks->write_fd < 0)
        marks->write_fd = ends[1];
    else
        close(ends[1]);
    marks->path = xasprintf("/proc/%d/fd/%d", (int)getpid(), marks->write_fd);
    return 0;
}

static int open_fifo(struct mark_pipe *marks)
{
    marks->folder = xasprintf("%s/pmudb-XXXXXX", scratch_folder());
    if (!mkdtemp(marks->folder))
        return -1;
    marks->path = xasprintf("%s/marks", marks->folder);
    if (mkfifo(marks->path, 0600) == 0)
        marks->fd = open(marks->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return marks->fd;
}

int mark_pipe_open(struct mark_pipe *marks, struct error *err)
{
    /* The kernel hides the descriptors of a program that has file capabilities. */
    int rc = prctl(PR_GET_DUMPABLE) == 1 ? open_in_proc(marks) : open_fifo(marks);

    return rc < 0 ? error_errno(err, "cannot make the pipe for $" MARKS_VARIABLE) : 0;
}

bool mark_pipe_read(struct mark_pipe *marks)
{
    ssize_t got = read(marks->fd, buffer_reserve(&marks->text, PIPE_BYTES), PIPE_BYTES);

    buffer_advance(&marks->text, got > 0 ? (size_t)got : 0);
    if (marks->count > MAX_MARKS)
        buffer_truncate(&marks->text, 0);
    return got > 0 && marks->count <= MAX_MARKS;
}

static void store_line(struct mark_pipe *marks, const char *line, size_t length,
                       struct capture_writer *writer, const struct reporter *reporter)
{
    char *repaired = text_repair(line, length);
    const char *text = text_trim(repaired);
    struct error err;

    if (*text && ++marks->count == MAX_MARKS + 1)
        reporter_warn(reporter, "$" MARKS_VARIABLE " takes %d marks; the rest are left out",
                      MAX_MARKS);
    if (*text && marks->count <= MAX_MARKS &&
        capture_writer_mark(writer, marks->line_ns, text, &err) < 0)
        reporter_warn(reporter, "a line of $" MARKS_VARIABLE " is left out: %s", err.message);
    free(repaired);
}

void mark_pipe_store(struct mark_pipe *marks, int64_t t_ns, bool is_last,
                     struct capture_writer *writer, const struct reporter *reporter)
{
    struct buffer *text = &marks->text;
    size_t at = 0;

    if (!text->length)
        return;
    if (is_last)
        buffer_add_char(text, '\n');
    if (!marks->line_is_open)
        marks->line_ns = t_ns;
    for (char *end; (end = memchr(text->data + at, '\n', text->length - at));) {
        store_line(marks, text->data + at, (size_t)(end - text->data) - at, writer, reporter);
        at = (size_t)(end - text->data) + 1;
        marks->line_ns = t_ns;
    }
    /* Of an open line, just enough to know that it is too long. */
    size_t rest = text->length - at > CAPTURE_MAX_TEXT ? CAPTURE_MAX_TEXT + 1 : text->length - at;

    memmove(text->data, text->data + at, rest);
    buffer_truncate(text, rest);
    marks->line_is_open = rest > 0;
}

void mark_pipe_close(struct mark_pipe *marks)
{
    if (marks->fd >= 0)
        close(marks->fd);
    if (marks->write_fd >= 0)
        close(marks->write_fd);
    if (marks->folder && marks->path) {
        unlink(marks->path);
        rmdir(marks->folder);
    }
    free(marks->folder);
    free(marks->path);
    buffer_free(&marks->text);
}
