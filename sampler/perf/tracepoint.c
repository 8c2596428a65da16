/* Tracepoints, as tracefs describes them. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "common/io/io.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/host.h"
#include "sampler/perf/perf.h"

enum {
    FORMAT_MAX_BYTES = 1 << 20
};

/* Appends "/ENTRY" to path, for the entry of that folder that is name in some letter case. */
static bool descend(struct buffer *path, const char *name, size_t length)
{
    char **entries = sysroot_list("%s", buffer_text(path)), **entry = entries;

    while (*entry && (strlen(*entry) != length || strncasecmp(*entry, name, length) != 0))
        entry++;
    bool found = *entry;

    if (found)
        buffer_printf(path, "/%s", *entry);
    sysroot_list_free(entries);
    return found;
}

/* The number between key and the next semicolon or line end. */
static bool number_after(const char *text, const char *key, uint64_t *value)
{
    const char *start = strstr(text, key);
    char *digits;
    bool ok;

    if (!start)
        return false;
    start += strlen(key);
    digits = xstrndup(start, strcspn(start, ";\n"));
    ok = number_parse_u64(digits, 10, value);
    free(digits);
    return ok;
}

/* A field's line is "field:size_t bytes_alloc; offset:24; size:8; signed:0;". */
static bool parse_field(const char *format, const char *name, struct tracepoint_field *field)
{
    char *ending = xasprintf(" %s;", name);
    const char *at = strcasestr(format, ending);
    const char *line = at ? memrchr(format, '\n', (size_t)(at - format)) : NULL;
    uint64_t offset, size, is_signed;

    free(ending);
    /* A string has an integer's size too, but holds only where its text is. */
    if (!line || memchr(line, '[', (size_t)(at - line)))
        return false;
    if (!number_after(at, "offset:", &offset) || !number_after(at, "size:", &size) ||
        !number_after(at, "signed:", &is_signed))
        return false;
    *field = (struct tracepoint_field){(size_t)offset, (size_t)size, is_signed != 0};
    return offset <= UINT16_MAX && (size == 1 || size == 2 || size == 4 || size == 8);
}

static int read_format(const char *path, const char *field, struct tracepoint *found,
                       struct error *err)
{
    struct buffer format = {0};
    int rc = file_read(path, FORMAT_MAX_BYTES, &format, err);

    if (rc == 0 && !number_after(buffer_text(&format), "\nID:", &found->id))
        rc = error_set(err, ERROR_INPUT, "%s gives no ID", path);
    if (rc == 0 && field && !parse_field(buffer_text(&format), field, &found->field))
        rc = error_set(err, ERROR_INPUT, "it has no integer field '%s'; see %s", field, path);
    buffer_free(&format);
    return rc;
}

int tracepoint_find(const struct host *host, const char *name, const char *field,
                    struct tracepoint *found, struct error *err)
{
    struct diagnosis diagnosis;
    char *tracefs = host_tracefs(host, &diagnosis);
    size_t group_length = strcspn(name, ":/");
    const char *rest = name + group_length + (name[group_length] != '\0');
    struct buffer path = {0};
    size_t events_length;
    int rc;

    if (!tracefs)
        return diagnosis_error(&diagnosis, err);
    buffer_printf(&path, "%s/events", tracefs);
    events_length = path.length;
    if (descend(&path, name, group_length) && descend(&path, rest, strlen(rest))) {
        *found = (struct tracepoint){0};
        snprintf(found->name, sizeof(found->name), "%.*s:%s", (int)group_length,
                 path.data + events_length + 1, path.data + path.length - strlen(rest));
        buffer_add_text(&path, "/format");
        rc = read_format(path.data, field, found, err);
    } else {
        rc = error_set(err, ERROR_NOT_FOUND,
                       "this kernel has no such tracepoint; %s/available_events lists them",
                       tracefs);
    }
    buffer_free(&path);
    free(tracefs);
    return rc;
}

/* Beside its tracepoints' folders, a group has the files "enable" and "filter". */
static void list_group(const char *tracefs, const char *group, const char *pattern,
                       struct arena *arena, struct tracepoint_names *out)
{
    char **names = sysroot_list("%s/events/%s", tracefs, group);

    for (char **name = names; *name; name++)
        if (fnmatch(pattern, *name, FNM_CASEFOLD) == 0 &&
            sysroot_exists("%s/events/%s/%s/format", tracefs, group, *name))
            ARENA_APPEND(arena, out, arena_printf(arena, "%s:%s", group, *name));
    sysroot_list_free(names);
}

int tracepoint_list(const struct host *host, const char *pattern, struct arena *arena,
                    struct tracepoint_names *out, struct error *err)
{
    struct diagnosis diagnosis;
    char *tracefs = host_tracefs(host, &diagnosis);
    size_t length = strcspn(pattern, ":");
    const char *group_pattern = arena_strndup(arena, pattern, length);

    *out = (struct tracepoint_names){0};
    if (!tracefs)
        return diagnosis_error(&diagnosis, err);

    char **groups = sysroot_list("%s/events", tracefs);

    for (char **group = groups; *group; group++)
        if (fnmatch(group_pattern, *group, FNM_CASEFOLD) == 0)
            list_group(tracefs, *group, pattern[length] ? pattern + length + 1 : "*", arena, out);
    sysroot_list_free(groups);
    free(tracefs);
    return 0;
}
