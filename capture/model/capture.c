/* What describes a capture and its series. */
#include <string.h>

#include "capture/model/model.h"
#include "common/base/base.h"
#include "common/text/text.h"

static const char *const agg_names[] = {
    [AGG_DEFAULT] = "default", [AGG_SUM] = "sum",
    [AGG_RATE] = "rate",       [AGG_MEAN] = "mean",
    [AGG_MIN] = "min",         [AGG_MAX] = "max",
    [AGG_LAST] = "last",       [AGG_TIME_MEAN] = "time_mean",
};

/* These words are part of the database format. */
static const char *const scope_words[] = {
    [CAPTURE_SCOPE_MACHINE] = "machine", [CAPTURE_SCOPE_CPUS] = "cpus",
    [CAPTURE_SCOPE_COMMAND] = "command", [CAPTURE_SCOPE_PROCESS] = "pid",
    [CAPTURE_SCOPE_CGROUP] = "cgroup",   [CAPTURE_SCOPE_THREAD] = "tid",
};

const char *series_kind_name(enum series_kind kind)
{
    return kind == SERIES_GAUGE ? "gauge" : "delta";
}

const char *capture_state_name(enum capture_state state)
{
    static const char *const names[] = {
        [CAPTURE_RECORDING] = "recording",
        [CAPTURE_COMPLETE] = "complete",
        [CAPTURE_INTERRUPTED] = "interrupted",
    };

    return names[state];
}

const char *agg_name(enum agg agg)
{
    return agg_names[agg];
}

enum agg agg_from_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(agg_names); i++)
        if (text_equal_nocase(name, agg_names[i]))
            return (enum agg)i;
    return AGG_DEFAULT;
}

enum agg agg_from_display(const char *display, enum series_kind kind)
{
    if (text_equal(display, "maximum"))
        return AGG_MAX;
    if (text_equal(display, "minimum"))
        return AGG_MIN;
    if (text_equal(display, "average"))
        return kind == SERIES_GAUGE ? AGG_TIME_MEAN : AGG_MEAN;
    if (text_equal(display, "hertz") && kind == SERIES_DELTA)
        return AGG_RATE;
    return AGG_DEFAULT;
}

char *capture_scope_format(enum capture_scope kind, const char *subject)
{
    if (kind == CAPTURE_SCOPE_UNKNOWN)
        return NULL;
    return subject ? xasprintf("%s %s", scope_words[kind], subject) : xstrdup(scope_words[kind]);
}

enum capture_scope capture_scope_parse(const char *stored)
{
    for (size_t i = CAPTURE_SCOPE_MACHINE; stored && i < COUNT_OF(scope_words); i++)
        if (strcspn(stored, " ") == strlen(scope_words[i]) &&
            text_starts_with(stored, scope_words[i]))
            return (enum capture_scope)i;
    return CAPTURE_SCOPE_UNKNOWN;
}

bool capture_is_id(const char *reference)
{
    return *reference && reference[strspn(reference, "0123456789")] == '\0';
}

int capture_check_name(const char *name, struct error *err)
{
    if (!name || !*text_skip_spaces(name))
        return error_set(err, ERROR_INPUT, "a capture's name cannot be empty");
    if (strlen(name) > CAPTURE_MAX_NAME)
        return error_set(err, ERROR_INPUT, "a capture's name cannot be longer than %d bytes",
                         CAPTURE_MAX_NAME);
    if (!text_is_printable(name))
        return error_set(err, ERROR_INPUT,
                         "a capture's name must be UTF-8 text without control characters");
    if (capture_is_id(name))
        return error_set(err, ERROR_INPUT,
                         "a capture cannot be named '%s': a number stands for a capture's id; "
                         "keep it in a label, as with --label commit=%s",
                         name, name);
    if (text_equal_nocase(name, "latest"))
        return error_set(err, ERROR_INPUT,
                         "a capture cannot be named '%s': that stands for the newest capture",
                         name);
    return 0;
}

int capture_check_mark(int64_t t_ns, const char *text, struct error *err)
{
    if (!text || !*text_skip_spaces(text))
        return error_set(err, ERROR_INPUT, "a mark needs some text");
    if (strlen(text) > CAPTURE_MAX_TEXT)
        return error_set(err, ERROR_LIMIT, "a mark cannot be longer than %d bytes",
                         CAPTURE_MAX_TEXT);
    if (t_ns < 0)
        return error_set(err, ERROR_INPUT, "a mark cannot be before the start of its capture");
    return 0;
}
