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

/* Copies the PMU of "PMU/event/" or "event [PMU]". False if there is none, or it is too long. */
static bool find_pmu(const char *spelling, char pmu[PERF_NAME_SIZE])
{
    const char *bracket = text_ends_with(spelling, "]") ? strstr(spelling, " [") : NULL;
    const char *start = bracket ? bracket + 2 : spelling;
    size_t length = strcspn(start, bracket ? "]" : "/");

    if (!start[length] || length >= PERF_NAME_SIZE)
        return false;
    *(char *)mempcpy(pmu, start, length) = '\0';
    return true;
}

bool perf_spelling_core(const char *spelling, char pmu[PERF_NAME_SIZE])
{
    static const char *const cores[] = {"cpu",         "cpu_core",    "cpu_atom", "cpu_lowpower",
                                        "armv[6-9]_*", "apple_*_pmu", "cpum_cf",  NULL};

    return find_pmu(spelling, pmu) && text_matches_any(pmu, cores);
}

bool perf_spelling_is_uncore(const char *spelling)
{
    static const char *const by_cpu[] = {"msr/*", "software/*", "tracepoint/*", NULL};
    static const char *const uncores[] = {"*/*",   "* [[]*]",           "unc_*",
                                          "umc_*", "l3_lookup_state.*", NULL};
    char pmu[PERF_NAME_SIZE];

    return text_matches_any(spelling, uncores) && !text_matches_any(spelling, by_cpu) &&
           !perf_spelling_core(spelling, pmu);
}

/* "cycles:u" for "cpu/cycles:u/", "cpu/cycles/u" or "cycles:u [cpu]". Else the spelling itself. */
static const char *without_core_pmu(struct arena *arena, const char *spelling)
{
    char pmu[PERF_NAME_SIZE];
    unsigned flags = 0;

    if (!perf_spelling_core(spelling, pmu))
        return spelling;
    if (text_ends_with(spelling, "]"))
        return arena_strndup(arena, spelling, (size_t)(strrchr(spelling, ' ') - spelling));

    const char *inner = spelling + strlen(pmu) + 1;
    size_t length = strcspn(inner, "/=,");
    const char *letters = inner + length + 1;

    if (length == 0 || inner[length] != '/' ||
        (*letters && !event_flags_parse(letters + (*letters == ':'), &flags)))
        return spelling;
    return event_flags_append(arena, arena_strndup(arena, inner, length), flags);
}

unsigned perf_spelling_flags(const char *spelling)
{
    struct arena arena = {0};
    unsigned flags;

    split_flags(without_core_pmu(&arena, spelling), &flags);
    arena_free(&arena);
    return flags;
}

char *perf_spelling_event(const char *spelling, bool *user_only)
{
    struct arena arena = {0};
    struct perf_name known;
    unsigned flags;
    const char *bare = without_core_pmu(&arena, spelling);
    const char *name = arena_strndup(&arena, bare, split_flags(bare, &flags));
    const char *event = name;

    *user_only = event_flags_user_only(flags);
    if (perf_name_find(event, &known))
        event = known.canonical;
    /* With no sign that it is perf's, "queue:b" is somebody's own name. */
    if (event == name && bare == spelling && !*user_only)
        event = spelling;
    else
        event = event_flags_append(&arena, event, event_flags_narrowing(flags));

    char *canonical = xstrdup(event);

    arena_free(&arena);
    return canonical;
}
