/* Reading procfs and sysfs once. */
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/io/io.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

/* A path that is too long becomes "", which names no file. */
#define FORMAT_PATH(path, format)                                             \
    do {                                                                      \
        va_list args;                                                         \
        va_start(args, format);                                               \
        if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path)) \
            (path)[0] = '\0';                                                 \
        va_end(args);                                                         \
    } while (0)

static char *read_text(const char *path)
{
    struct buffer text = {0};
    struct error err;
    bool is_read = file_read(path, SYSROOT_FILE_LIMIT, &text, &err) == 0;

    /* Device-tree strings end in a NUL. */
    const char *bytes = buffer_text(&text);
    size_t length = text.length;
    while (length > 0 && (!bytes[length - 1] || isspace((unsigned char)bytes[length - 1])))
        length--;
    char *result = is_read && !memchr(bytes, '\0', length) ? xstrndup(bytes, length) : NULL;
    buffer_free(&text);
    return result;
}

char *sysroot_read(const char *format, ...)
{
    char path[PATH_MAX];

    FORMAT_PATH(path, format);
    return read_text(path);
}

bool sysroot_read_int(int64_t *value, const char *format, ...)
{
    char path[PATH_MAX];

    FORMAT_PATH(path, format);
    char *text = read_text(path);
    uint64_t bits;
    bool is_hex = text && text_starts_with(text, "0x") && number_parse_u64(text, 16, &bits) &&
                  bits <= INT64_MAX;
    bool valid = is_hex || (text && number_parse_int(text, value));

    if (is_hex)
        *value = (int64_t)bits;
    free(text);
    return valid;
}

bool sysroot_read_cpus(struct cpu_list *cpus, const char *format, ...)
{
    char path[PATH_MAX];
    struct cpu_list parsed;

    FORMAT_PATH(path, format);
    char *text = read_text(path);
    if (!text)
        return false;
    /* cpufreq separates its lists with spaces. */
    for (char *space = strchr(text, ' '); space; space = strchr(space, ' '))
        *space = ',';
    bool valid = cpu_list_parse(&parsed, text);
    free(text);
    if (valid)
        *cpus = parsed;
    return valid;
}

bool sysroot_exists(const char *format, ...)
{
    char path[PATH_MAX];

    FORMAT_PATH(path, format);
    return access(path, F_OK) == 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

char **sysroot_list(const char *format, ...)
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;

    FORMAT_PATH(path, format);
    int count = scandir(path, &entries, is_visible, versionsort);
    char **names = xcalloc(count > 0 ? (size_t)count + 1 : 1, sizeof(*names));
    for (int i = 0; i < count; i++) {
        names[i] = xstrdup(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

void sysroot_list_free(char **names)
{
    for (char **name = names; *name; name++)
        free(*name);
    free(names);
}
