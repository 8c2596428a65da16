/* A command's data, on stdout. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/print/print.h"
#include "common/io/io.h"
#include "common/json/json.h"
#include "common/text/text.h"

void output_json(const json_t *body)
{
    struct buffer text = {0};

    json_write(&text, body, true);
    puts(buffer_text(&text));
    buffer_free(&text);
}

int output_answer(bool as_json, json_t *body, void (*print_text)(const json_t *body))
{
    if (!body)
        return -1;
    if (as_json)
        output_json(body);
    else
        print_text(body);
    json_decref(body);
    return 0;
}

static int settle_shorthand(struct params *options, const char *format, struct error *err)
{
    const char *given = params_get(options, "format");

    if (given && !text_equal_nocase(given, format))
        return error_set(err, ERROR_USAGE, "give one format, not both %s and %s", given, format);
    params_set(options, "format", format);
    return 0;
}

int output_settle_format(struct params *options, bool as_json, struct error *err)
{
    if (params_get(options, "csv") && settle_shorthand(options, "csv", err) < 0)
        return -1;
    return as_json ? settle_shorthand(options, "json", err) : 0;
}

/* SQLite keeps side files beside a link's target. */
static struct file_name follow_links(const char *path)
{
    struct file_name name;

    return realpath(path, name.text) ? name : file_name_with(path, "");
}

/* By name too, since a side file that is not there yet would be overwritten later. */
static bool is_file_of(const char *database, const char *suffix, const char *path)
{
    struct file_name stem = file_name_with(path, "");

    if (file_is_same(path, file_name_with(follow_links(database).text, suffix).text))
        return true;
    if (!text_ends_with(stem.text, suffix))
        return false;
    stem.text[strlen(stem.text) - strlen(suffix)] = '\0';
    return file_is_same(stem.text, database);
}

int output_check_path(const char *database, const char *path, struct error *err)
{
    static const char *const log_suffixes[] = {"-wal", "-journal"};

    if (!path)
        return 0;
    for (size_t i = 0; i < STORE_FILE_COUNT; i++)
        if (is_file_of(database, store_file_suffixes[i], path))
            return error_set(err, ERROR_USAGE, "%s is %sthe database itself", path,
                             i ? "part of " : "");
    /* SQLite would replay another database's log into the new file. */
    for (size_t i = 0; i < COUNT_OF(log_suffixes); i++) {
        struct file_name log = file_name_with(follow_links(path).text, log_suffixes[i]);

        if (access(log.text, F_OK) == 0)
            return error_set(err, ERROR_FAILED,
                             "%s is a database that may be in use, since %s exists; remove both, "
                             "or choose another name",
                             path, log.text);
    }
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
                      mode_t mode, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);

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
    bool exists = lstat(path, &status) == 0;

    if (exists && !S_ISREG(status.st_mode))
        return write_file(stream, path, path, O_TRUNC, 0666, err);
    const char *partial = litter_add_partial(path);
    int rc = write_file(stream, partial, path, O_EXCL, exists ? status.st_mode & 0777 : 0666, err);
    if (rc == 0 && rename(partial, path) < 0)
        rc = error_errno(err, "cannot write %s", path);
    litter_remove(partial);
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
