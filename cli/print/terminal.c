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

static void clean(struct buffer *out, const char *text, bool keep_newlines)
{
    char *valid = text_repair(text, strlen(text));

    for (const unsigned char *c = (unsigned char *)valid; *c; c++) {
        bool c1_control = c[0] == 0xc2 && c[1] < 0xa0;
        bool control = c1_control || *c == 0x7f || (*c < ' ' && !(keep_newlines && *c == '\n'));

        buffer_add_char(out, (char)(control ? ' ' : *c));
        c += c1_control;
    }
    free(valid);
}

void terminal_clean(struct buffer *out, const char *text)
{
    clean(out, text, false);
}

/* Walks text while it fits in *columns, which it lowers. Gives the bytes passed. */
static size_t advance(const char *text, int *columns)
{
    size_t at = 0;

    while (text[at]) {
        mbstate_t state = {0};
        wchar_t wide = L' ';
        size_t length = mbrtowc(&wide, text + at, strnlen(text + at, 4), &state);
        int width = wcwidth(wide) < 0 ? 1 : wcwidth(wide);

        if (width > *columns)
            break;
        *columns -= width;
        at += length > 4 ? 1 : length;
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

void terminal_status(const char *text)
{
    int width = terminal_width(stderr);
    struct buffer line = {0};

    terminal_clean(&line, text ? text : "");
    flockfile(stderr);
    if (width && (text || status_shown))
        fprintf(stderr, "\r%.*s\033[K", (int)terminal_text_fit(buffer_text(&line), width - 1),
                buffer_text(&line));
    status_shown = text != NULL;
    funlockfile(stderr);
    buffer_free(&line);
}

void terminal_line(FILE *out, const char *format, ...)
{
    struct buffer line = {0};
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    terminal_clean(&line, text);
    fprintf(out, "%s\n", buffer_text(&line));
    buffer_free(&line);
    free(text);
}

static void print_message(const char *prefix, const char *message)
{
    struct buffer line = {0};

    clean(&line, message, true);
    flockfile(stderr);
    terminal_status(NULL);
    fprintf(stderr, "%s%s\n", prefix, buffer_text(&line));
    funlockfile(stderr);
    buffer_free(&line);
}

static void print_formatted(const char *prefix, const char *format, va_list args) PRINTF_LIKE(2, 0);
static void print_formatted(const char *prefix, const char *format, va_list args)
{
    char *message = xvasprintf(format, args);

    print_message(prefix, message);
    free(message);
}

void terminal_note(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_formatted("", format, args);
    va_end(args);
}

void terminal_warn(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_formatted("pmudb: warning: ", format, args);
    va_end(args);
}

void terminal_error(const struct error *err)
{
    struct buffer message = {0};

    buffer_add_text(&message, err->message);
    for (int i = 0; i < err->n_near; i++)
        buffer_printf(&message, "%s%s%s", i ? ", " : "\nDid you mean ", err->near[i],
                      i + 1 == err->n_near ? "?" : "");
    print_message("pmudb: ", buffer_text(&message));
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
