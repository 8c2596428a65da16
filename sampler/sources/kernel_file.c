/* What the sources share: a file that is read on every tick, and the totals found in it. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sampler/host/host.h"
#include "sampler/sources/internal.h"

#define READ_SIZE 4096

void kernel_file_init(struct kernel_file *file, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    *file = (struct kernel_file){.path = xvasprintf(format, args), .fd = -1};
    va_end(args);
}

static void release_descriptor(struct kernel_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

void kernel_file_close(struct kernel_file *file)
{
    release_descriptor(file);
    buffer_free(&file->text);
    free(file->path);
    file->path = NULL;
}

/* procfs hands out a page of lines at a time, so a short read is not the end. */
static int read_to_end(struct kernel_file *file)
{
    struct buffer *text = &file->text;

    buffer_truncate(text, 0);
    while (text->length <= SYSROOT_FILE_LIMIT) {
        size_t size = READ_SIZE + text->length;
        ssize_t got = pread(file->fd, buffer_reserve(text, size), size, (off_t)text->length);

        if (got < 0 && errno != EINTR)
            return errno;
        buffer_advance(text, got > 0 ? (size_t)got : 0);
        if (got == 0)
            return 0;
    }
    return EFBIG;
}

const char *kernel_file_read(struct kernel_file *file)
{
    if (file->fd < 0)
        file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0)
        return NULL;
    int failure = read_to_end(file);
    if (!failure)
        return buffer_text(&file->text);
    release_descriptor(file);
    errno = failure;
    return NULL;
}

int kernel_file_check(struct kernel_file *file, struct error *err)
{
    if (kernel_file_read(file))
        return 0;
    error_errno(err, "cannot read %s", file->path);
    kernel_file_close(file);
    return -1;
}

void *file_source_open(size_t size, const char *root, const char *name, struct error *err)
{
    struct file_source *source = xcalloc(1, size);

    kernel_file_init(&source->file, "%s/proc/%s", root, name);
    if (kernel_file_check(&source->file, err) == 0)
        return source;
    free(source);
    return NULL;
}

void file_source_close(void *state)
{
    struct file_source *source = state;

    kernel_file_close(&source->file);
    free(source->bindings.items);
    free(source);
}

void kernel_file_online_cpus(struct kernel_file *file, struct cpu_list *online)
{
    const char *text = kernel_file_read(file);

    if (!text || !cpu_list_parse(online, text))
        memset(online, 0xff, sizeof(*online));
}

const char *scan_next_line(const char *text)
{
    const char *end = strchr(text, '\n');

    return end && end[1] ? end + 1 : NULL;
}

bool scan_number(const char **text, uint64_t *value)
{
    const char *at = *text + strspn(*text, " \t");

    if (*at < '0' || *at > '9')
        return false;
    for (*value = 0; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return false;
    *text = at;
    return true;
}

bool scan_numbers(const char *text, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!scan_number(&text, &values[i]))
            return false;
    return true;
}

const char *scan_key(const char *text, const char *key)
{
    size_t length = strlen(key);

    for (const char *line = text; line; line = scan_next_line(line))
        if (strncmp(line, key, length) == 0)
            return line + length;
    return NULL;
}

void odometer_begin(struct odometer *odometer)
{
    odometer->baseline = odometer->seen;
    odometer->seen = odometer->measured = false;
    odometer->increase = 0;
}

void odometer_update(struct odometer *odometer, uint64_t total)
{
    /* No real interval comes near the bound, which leaves room to scale and sum increases. */
    const uint64_t plausible = UINT64_C(1) << 50;

    odometer->measured =
        odometer->baseline && total >= odometer->total && total - odometer->total < plausible;
    odometer->increase = odometer->measured ? (int64_t)(total - odometer->total) : 0;
    odometer->total = total;
    odometer->seen = true;
}
