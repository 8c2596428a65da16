/* Tells a capture's format from its first bytes. */
#include <string.h>
#include <unistd.h>

#include "common/base/base.h"
#include "common/text/text.h"
#include "importer/csv/csv.h"
#include "importer/import/internal.h"
#include "importer/perf_stat/perf_stat.h"
#include "importer/staging/staging.h"

static const char sqlite_magic[] = "SQLite format 3";

/* Every format shows itself in ASCII, so this is all the decoding that any encoding needs. */
static void keep_ascii(char *head, size_t size)
{
    char *out = head;

    for (size_t i = 0; i < size; i++)
        if (head[i] && !(head[i] & 0x80))
            *out++ = head[i];
    *out = '\0';
}

static bool has_perf_banner(const char *line)
{
    return text_starts_with(line, "# started on ") || strstr(line, "\"counter-value\"") ||
           strstr(line, "Performance counter stats") ||
           (*line == '#' && strstr(line, "counts unit events"));
}

static enum capture_format sniff_lines(char *head)
{
    enum capture_format near = CAPTURE_FORMAT_NONE;
    char *state = NULL;
    char *line = strtok_r(head, "\r\n", &state);

    for (int n = 0; line && n < READER_MAX_PREAMBLE; n++, line = strtok_r(NULL, "\r\n", &state)) {
        struct csv_layout layout;
        struct perf_line count;

        csv_layout_read(line, &layout);
        if (!csv_layout_missing(&layout))
            return CAPTURE_FORMAT_CSV;
        if (perf_line_parse(line, &count) == PERF_LINE_COUNT)
            return CAPTURE_FORMAT_PERF_STAT;
        if (has_perf_banner(line))
            near = CAPTURE_FORMAT_PERF_STAT;
        else if (layout.known >= 2 && near == CAPTURE_FORMAT_NONE)
            near = CAPTURE_FORMAT_CSV;
    }
    return near;
}

enum capture_format capture_sniff(int fd)
{
    char *head = xmalloc(TEXT_MAX_LINE + 1);
    ssize_t size = pread(fd, head, TEXT_MAX_LINE, 0);
    enum capture_format format = CAPTURE_FORMAT_NONE;

    if (size >= (ssize_t)sizeof(sqlite_magic) &&
        memcmp(head, sqlite_magic, sizeof(sqlite_magic)) == 0) {
        format = CAPTURE_FORMAT_DATABASE;
    } else if (size > 0) {
        keep_ascii(head, (size_t)size);
        if (*text_skip_spaces(head) != '<')
            format = sniff_lines(head);
    }
    free(head);
    return format;
}
