/* gator's filesystem_* counters: a number from whatever file the catalogue's record names. */
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "sampler/sources/internal.h"

/* As in gator, only the start of a file is looked at. */
#define TEXT_LIMIT 4095

struct watched_file {
    struct watched_file *next;
    char *path;
    bool has_regex;
    regex_t regex;
    double multiplier;
    size_t slot;
};

/* Opens the file each time, since a program's own file is often replaced by renaming. */
static bool read_start(const char *path, char text[TEXT_LIMIT + 1])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    size_t length = 0;
    ssize_t got = 0;

    if (fd < 0)
        return false;
    while (length < TEXT_LIMIT && (got = read(fd, text + length, TEXT_LIMIT - length)) > 0)
        length += (size_t)got;
    int failure = errno;
    close(fd);
    errno = failure;
    text[length] = '\0';
    return got >= 0;
}

/* C's rules, so 0x10 is 16 and 010 is 8. */
static bool parse_integer(const char *text, int64_t *value)
{
    char *end;

    errno = 0;
    *value = strtoll(text, &end, 0);
    return !errno && end != text && !*text_skip_spaces(end);
}

/* With a group, its number; with none, 1 for a match. No match is 0 either way. */
static bool extract(const struct watched_file *file, char *text, int64_t *value)
{
    regmatch_t matches[2];

    if (!file->has_regex)
        return parse_integer(text, value);
    *value = regexec(&file->regex, text, COUNT_OF(matches), matches, 0) == 0;
    if (!*value || matches[1].rm_so < 0)
        return true;
    text[matches[1].rm_eo] = '\0';
    return parse_integer(text + matches[1].rm_so, value);
}

static void filesystem_close(void *state)
{
    for (struct watched_file *file = state, *next; file; file = next) {
        next = file->next;
        if (file->has_regex)
            regfree(&file->regex);
        free(file->path);
        free(file);
    }
}

static int prepare(struct watched_file *file, const char *regex, struct error *err)
{
    char text[TEXT_LIMIT + 1];
    int failure = regex ? regcomp(&file->regex, regex, REG_EXTENDED) : 0;

    if (failure) {
        regerror(failure, &file->regex, text, sizeof(text));
        return error_set(err, ERROR_INPUT, "its regex is not valid: %s", text);
    }
    file->has_regex = regex != NULL;
    return read_start(file->path, text) ? 0 : error_errno(err, "cannot read %s", file->path);
}

static enum source_claim filesystem_claim(void **state, const struct source_request *request,
                                          struct row *row, struct error *err)
{
    if (!text_starts_with_nocase(request->name, "filesystem_"))
        return SOURCE_NOT_MINE;
    if (!request->path)
        return error_set(err, ERROR_INPUT, "no catalogue gives it a path");

    struct watched_file *file = xcalloc(1, sizeof(*file));
    file->path = xasprintf("%s%s", request->host->root, request->path);
    file->multiplier = request->multiplier;
    if (prepare(file, request->regex, err) < 0) {
        filesystem_close(file);
        return SOURCE_FAILED;
    }
    /* Readings are never differenced, so whatever its class, adding them up would mean nothing. */
    file->slot = row_declare(row, &(struct series){.event = request->name,
                                                   .unit = request->unit,
                                                   .cpu = SERIES_NO_CPU,
                                                   .kind = SERIES_GAUGE});
    file->next = *state;
    *state = file;
    return SOURCE_CLAIMED;
}

static void filesystem_read(void *state, int64_t dt_ns, struct row *row)
{
    (void)dt_ns;
    for (const struct watched_file *file = state; file; file = file->next) {
        char text[TEXT_LIMIT + 1];
        int64_t value;

        if (!read_start(file->path, text) || !extract(file, text, &value))
            continue;
        if (file->multiplier == 1)
            row_set_int(row, file->slot, value);
        else
            row_set_real(row, file->slot, (double)value * file->multiplier);
    }
}

const struct source filesystem_source = {filesystem_claim, filesystem_read, filesystem_close};
