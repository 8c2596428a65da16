#include "cli/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/json.h"
#include "common/text.h"

void output_json(const json_t *body)
{
    struct buffer text = {0};

    json_write(&text, body, true);
    puts(buffer_text(&text));
    buffer_free(&text);
}

int output_answer(const struct invocation *call, json_t *body,
                  void (*print_text)(const json_t *body))
{
    if (!body)
        return -1;
    if (call->json)
        output_json(body);
    else
        print_text(body);
    json_decref(body);
    return 0;
}

static int copy_stream(struct stream *stream, int fd, const char *name, struct error *err)
{
    struct buffer piece = {0};
    int more;

    do {
        buffer_truncate(&piece, 0);
        more = stream->next(stream, &piece, err);
        if (more >= 0 && file_write_all(fd, piece.data, piece.length) < 0)
            more = error_errno(err, "cannot write %s", name);
    } while (more > 0);
    buffer_free(&piece);
    return more;
}

static int write_file(struct stream *stream, const char *path, const char *name, int flags,
                      struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);

    if (fd < 0)
        return error_errno(err, "cannot write %s", name);
    int rc = copy_stream(stream, fd, name, err);
    if (close(fd) < 0 && rc == 0)
        rc = error_errno(err, "cannot write %s", name);
    return rc;
}

/* By way of a temporary name, so a failure leaves neither half a file nor a lost one. */
static int replace_file(struct stream *stream, const char *path, struct error *err)
{
    struct stat status;

    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_file(stream, path, path, O_TRUNC, err);
    char *partial = xasprintf("%s.%ld.part", path, (long)getpid());
    int rc = write_file(stream, partial, path, O_EXCL, err);
    if (rc == 0 && rename(partial, path) < 0)
        rc = error_errno(err, "cannot write %s", path);
    if (rc < 0)
        unlink(partial);
    free(partial);
    return rc;
}

int output_stream(struct stream *stream, const char *path, struct error *err)
{
    if (!stream)
        return -1;
    fflush(stdout);
    int rc = path && !text_equal(path, "-") ? replace_file(stream, path, err)
                                            : copy_stream(stream, STDOUT_FILENO, "the output", err);
    stream_close(stream);
    return rc;
}
