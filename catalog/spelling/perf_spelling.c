/* What an event means as perf prints it, with its modifiers. */
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/text/text.h"

/* Those that choose a privilege level, and those that do not change what the host counts. */
#define LEVELS "ukh"
#define NEUTRAL "HpPSDWeb"

/* Cuts the modifiers off, unless they narrow the count to something other than user space. */
static void cut_modifiers(char *name, bool *user_only)
{
    char *colon = strrchr(name, ':');
    char *slash = strrchr(name, '/');
    bool after_colon = colon && (!slash || colon > slash);

    /* A user's own "bytes/h" has one slash, and a PMU's event two. */
    if (after_colon ? colon == name : slash == strchr(name, '/'))
        return;
    char *modifiers = (after_colon ? colon : slash) + 1;
    if (!*modifiers || modifiers[strspn(modifiers, LEVELS NEUTRAL)])
        return;
    bool user = strchr(modifiers, 'u');
    if (!user && strpbrk(modifiers, LEVELS))
        return;
    *user_only = user && !strchr(modifiers, 'k');
    *(after_colon ? colon : modifiers) = '\0';
}

char *perf_spelling_event(const char *spelling, bool *user_only)
{
    static const char core_pmu[] = "cpu/";
    char *name = xstrdup(spelling);
    const char *event = name;
    struct perf_name known;

    *user_only = false;
    cut_modifiers(name, user_only);
    if (text_starts_with(name, core_pmu)) {
        char *inner = name + strlen(core_pmu);
        size_t length = strcspn(inner, "/=,:");
        if (length > 0 && strcmp(inner + length, "/") == 0) {
            inner[length] = '\0';
            event = inner;
        }
    }
    /* With no sign that it is perf's, "queue:b" is somebody's own name. */
    if (perf_name_find(event, &known))
        event = known.canonical;
    else if (event == name && !*user_only)
        event = spelling;
    char *canonical = xstrdup(event);
    free(name);
    return canonical;
}
