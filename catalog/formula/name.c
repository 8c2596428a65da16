/* Names in formulas: "quoted", bare, or in Linux's escaped pmu@event\,term\=1@ spelling. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/formula/internal.h"
#include "common/base/base.h"

bool name_starts_with(char c)
{
    return (isascii(c) && isalpha(c)) || c == '_';
}

bool name_continues_with(char c)
{
    return name_starts_with(c) || (c >= '0' && c <= '9') || c == '.' || c == ':';
}

static bool copy_quoted(const char **cursor, char *out)
{
    const char *at = *cursor + 1;

    for (; *at && *at != '"'; at++) {
        if (*at == '\\' && at[1])
            at++;
        *out++ = *at;
    }
    if (!*at)
        return false;
    *cursor = at + 1;
    return true;
}

static bool copy_bare(const char **cursor, char *out)
{
    const char *at = *cursor;
    bool in_terms = false;

    for (; *at; at++) {
        if (*at == '\\' && at[1]) {
            *out++ = *++at;
        } else if (*at == '@') {
            *out++ = '/';
            in_terms = !in_terms;
        } else if (name_continues_with(*at) || (in_terms && strchr("-=,", *at))) {
            *out++ = *at;
        } else {
            break;
        }
    }
    *cursor = at;
    return !in_terms;
}

/* Linux pins some events to a device's name that other machines do not share. Returns the portable
 * spelling, or NULL if the name is one already. */
static char *portable_name(const char *name)
{
    static const char software[] = "software/";
    static const char arm_pmu[] = "armv8_pmuv3";
    static const char raw_event[] = "/event=0x";
    const char *terms = strchr(name, '/');

    if (strncmp(name, software, strlen(software)) == 0) {
        size_t length = strcspn(terms + 1, ",/=");

        if (length > 0 && terms[1 + length] != '=')
            return xstrndup(terms + 1, length);
    }
    if (terms && strncmp(name, arm_pmu, strlen(arm_pmu)) == 0 &&
        strncmp(terms, raw_event, strlen(raw_event)) == 0) {
        const char *code = terms + strlen(raw_event);
        size_t length = strspn(code, "0123456789abcdefABCDEF");

        if (length > 0 && strcmp(code + length, "/") == 0)
            return xasprintf("r%.*s", (int)length, code);
    }
    return NULL;
}

char *name_scan(const char **cursor)
{
    bool quoted = **cursor == '"';
    char *name = xcalloc(strlen(*cursor) + 1, 1);
    bool closed = quoted ? copy_quoted(cursor, name) : copy_bare(cursor, name);

    if (!closed || !*name) {
        free(name);
        return NULL;
    }
    char *portable = quoted ? NULL : portable_name(name);
    if (!portable)
        return name;
    free(name);
    return portable;
}
