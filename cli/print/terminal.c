/* What a person sees on stderr, and facts about the terminal. */
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/print/print.h"
#include "common/number/number.h"
#include "common/text/text.h"

enum {
    DEFAULT_WIDTH = 80,
    NARROWEST_WRAP = 20, /* below this, wrapping would help nobody */
    PROGRESS_EVERY_MS = 200
};

/* Both are guarded by stderr's lock. */
static bool status_shown;
static int64_t next_progress_ns;

int terminal_width(FILE *stream)
{
    struct winsize size;

    if (ioctl(fileno(stream), TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

bool terminal_is_styled(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR");

    return isatty(fileno(stream)) && !(no_color && *no_color) &&
           !text_equal(getenv("TERM"), "dumb");
}

bool terminal_is_utf8(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *locale = getenv(names[i]);

        if (locale && *locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

/* A copy to be freed. Data must not steer the terminal, so control characters become spaces. */
static char *clean(const char *text, bool keep_newlines)
{
    char *valid = text_repair(text, strlen(text)), *out = valid;

    for (const unsigned char *c = (unsigned char *)valid; *c; c++) {
        bool c1_control = c[0] == 0xc2 && c[1] < 0xa0;
        bool control = c1_control || *c == 0x7f || (*c < ' ' && !(keep_newlines && *c == '\n'));

        *out++ = (char)(control ? ' ' : *c);
        c += c1_control;
    }
    *out = '\0';
    return valid;
}

char *terminal_clean(const char *text)
{
    return clean(text ? text : "", false);
}

/* Walks text while it fits in *columns, which it lowers. Gives the bytes passed. */
static size_t advance(const char *text, int *columns)
{
    size_t at = 0;

    /* Nearly all text is plain ASCII, which needs no decoding. */
    for (; *columns > 0 && text[at] >= ' ' && text[at] <= '~'; at++)
        --*columns;
    while (text[at]) {
        mbstate_t state = {0};
        wchar_t wide = L' ';
        size_t length = text_utf8_length(text + at, strnlen(text + at, 4));

        /* A board may have no locale. Each character then takes one column. */
        mbrtowc(&wide, text + at, length, &state);
        int width = wcwidth(wide) < 0 ? 1 : wcwidth(wide);

        if (width > *columns)
            break;
        *columns -= width;
        at += length ? length : 1;
    }
    return at;
}

int terminal_text_width(const char *text)
{
    int left = INT32_MAX;

    advance(text, &left);
    return INT32_MAX - left;
}

size_t terminal_text_fit(const char *text, int columns)
{
    return advance(text, &columns);
}

void terminal_wrap(FILE *out, const char *text, int indent, int width)
{
    for (int room = width - indent;;) {
        const char *end = strchrnul(text, '\n');
        size_t fit = room < NARROWEST_WRAP ? SIZE_MAX : terminal_text_fit(text, room);
        const char *space = fit < (size_t)(end - text) ? memrchr(text, ' ', fit + 1) : NULL;

        end = space ? space : end;
        fprintf(out, "%.*s\n", (int)(end - text), text);
        if (!end[0] || !end[1])
            return;
        fprintf(out, "%*s", indent, "");
        text = end + 1;
    }
}

void terminal_status(const char *text)
{
    int width = terminal_width(stderr);
    char *line = terminal_clean(text);

    flockfile(stderr);
    if (width && (text || status_shown))
        fprintf(stderr, "\r%.*s\033[K", (int)terminal_text_fit(line, width - 1), line);
    status_shown = text != NULL;
    funlockfile(stderr);
    free(line);
}

void terminal_print(FILE *out, bool is_message, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args), *line = clean(text, is_message);
    va_end(args);
    flockfile(stderr);
    if (is_message)
        terminal_status(NULL);
    fprintf(out, "%s\n", line);
    funlockfile(stderr);
    free(line);
    free(text);
}

void terminal_error(const struct error *err)
{
    struct buffer message = {0};

    buffer_add_text(&message, err->message);
    for (int i = 0; i < err->n_near; i++)
        buffer_printf(&message, "%s%s%s", i ? ", " : "\nDid you mean ", err->near[i],
                      i + 1 == err->n_near ? "?" : "");
    terminal_note("pmudb: %s", buffer_text(&message));
    buffer_free(&message);
}

static void report_warning(void *context, const char *message)
{
    (void)context;
    terminal_warn("%s", message);
}

static void report_progress(void *context, const char *activity, int64_t done, int64_t total)
{
    int64_t now = clock_monotonic_ns();

    (void)context;
    flockfile(stderr);
    if (!activity) {
        terminal_status(NULL);
        next_progress_ns = 0;
    } else if (now >= next_progress_ns) {
        char *line = total > 0
                         ? xasprintf("%s: %.0f%%", activity, 100.0 * (double)done / (double)total)
                         : xasprintf("%s: %" PRId64, activity, done);

        if (next_progress_ns)
            terminal_status(line);
        next_progress_ns = now + PROGRESS_EVERY_MS * NS_PER_MS;
        free(line);
    }
    funlockfile(stderr);
}

const struct reporter terminal_reporter = {.warn = report_warning, .progress = report_progress};
