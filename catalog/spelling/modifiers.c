/* perf's modifiers, and what they make of a series' event and mode. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

/* perf's other modifiers, which do not change what is counted. */
#define SAMPLING_LETTERS "pPSWeb"

bool event_flags_parse(const char *letters, unsigned *flags)
{
    unsigned found = 0;

    for (; *letters; letters++) {
        const char *known = strchr(EVENT_FLAG_LETTERS, *letters);

        if (!known && !strchr(SAMPLING_LETTERS, *letters))
            return false;
        found |= known ? 1U << (known - EVENT_FLAG_LETTERS) : EVENT_SAMPLING;
    }
    *flags |= found;
    return found != 0;
}

const char *event_flags_append(struct arena *arena, const char *name, unsigned flags)
{
    char letters[sizeof(EVENT_FLAG_LETTERS)];

    event_flags_format(flags, letters);
    return arena_printf(arena, "%s%s%s", name, *letters && !text_ends_with(name, "/") ? ":" : "",
                        letters);
}

void event_flags_format(unsigned flags, char letters[sizeof(EVENT_FLAG_LETTERS)])
{
    for (size_t i = 0; EVENT_FLAG_LETTERS[i]; i++)
        if (flags & 1U << i)
            *letters++ = EVENT_FLAG_LETTERS[i];
    *letters = '\0';
}

bool event_flags_user_only(unsigned flags)
{
    return (flags & (EVENT_USER | EVENT_KERNEL)) == EVENT_USER;
}

bool event_flags_exclude_user(unsigned flags)
{
    return flags & EVENT_LEVELS && !(flags & EVENT_USER);
}

unsigned event_flags_narrowing(unsigned flags)
{
    bool narrows = flags & (EVENT_NOT_IDLE | EVENT_GUEST) || event_flags_exclude_user(flags);

    return narrows ? flags & ~(unsigned)(EVENT_PINNED | EVENT_SAMPLING) : 0;
}

/* Gives the length of what stands before the modifiers, which is all if there are none. */
static size_t split_flags(const char *spelling, unsigned *flags)
{
    const char *colon = strrchr(spelling, ':');
    const char *slash = strrchr(spelling, '/');
    bool after_colon = colon && (!slash || colon > slash);

    *flags = 0;
    /* A user's own "bytes/h" has one slash, and a PMU's event two. */
    if ((after_colon ? colon == spelling : slash == strchr(spelling, '/')) ||
        !event_flags_parse((after_colon ? colon : slash) + 1, flags))
        return strlen(spelling);
    return (size_t)((after_colon ? colon : slash + 1) - spelling);
}

unsigned perf_spelling_flags(const char *spelling)
{
    unsigned flags;

    split_flags(spelling, &flags);
    return flags;
}

/* "cycles" for "cpu/cycles/", cut in place. Any other name is given back as it is. */
static const char *without_core_pmu(char *name)
{
    static const char core_pmu[] = "cpu/";

    if (!text_starts_with(name, core_pmu))
        return name;

    char *inner = name + strlen(core_pmu);
    size_t length = strcspn(inner, "/=,:");

    if (length == 0 || strcmp(inner + length, "/") != 0)
        return name;
    inner[length] = '\0';
    return inner;
}

char *perf_spelling_event(const char *spelling, bool *user_only)
{
    struct arena arena = {0};
    struct perf_name known;
    unsigned flags;
    char *name = arena_strndup(&arena, spelling, split_flags(spelling, &flags));
    const char *event = without_core_pmu(name);

    *user_only = event_flags_user_only(flags);
    if (perf_name_find(event, &known))
        event = known.canonical;
    /* With no sign that it is perf's, "queue:b" is somebody's own name. */
    if (event == name && !*user_only)
        event = spelling;
    else
        event = event_flags_append(&arena, event, event_flags_narrowing(flags));

    char *canonical = xstrdup(event);

    arena_free(&arena);
    return canonical;
}
