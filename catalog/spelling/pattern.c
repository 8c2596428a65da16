/* The regular expressions by which a catalogue matches CPU ids and devices. */
#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/spelling/spelling.h"

/* glibc copies what is repeated, so a short pattern can take minutes and gigabytes. */
static bool is_cheap(const char *pattern)
{
    unsigned long growth = 1, wildcards = 0;

    for (const char *at = pattern; *at; at++) {
        /* Back references and word anchors are no part of the standard, and are slow. */
        if (*at == '\\' && (isalnum((unsigned char)at[1]) || strchr("<>`'", at[1])))
            return false;
        wildcards += strchr("*?$^", *at) != NULL;
        if (*at == '+')
            growth *= 2;
        if (*at == '{' || *at == ',') {
            unsigned long count = strtoul(at + 1, NULL, 10);

            growth *= count > PATTERN_MAX_GROWTH ? PATTERN_MAX_GROWTH + 1 : count + 1;
        }
        if (growth > PATTERN_MAX_GROWTH || growth * wildcards > 4UL * PATTERN_MAX_WILDCARDS ||
            wildcards > PATTERN_MAX_WILDCARDS)
            return false;
    }
    return true;
}

static bool compile(regex_t *regex, const char *pattern)
{
    return *pattern && strlen(pattern) <= PATTERN_MAX_LENGTH && is_cheap(pattern) &&
           regcomp(regex, pattern, REG_EXTENDED | REG_ICASE) == 0;
}

bool pattern_is_usable(const char *pattern)
{
    regex_t regex;

    if (!compile(&regex, pattern))
        return false;
    regfree(&regex);
    return true;
}

/* With no range, class or wildcard, a pattern matches only characters that it spells out. */
static bool lacks_a_character(const char *pattern, const char *text)
{
    if (strpbrk(pattern, "-.^:="))
        return false;
    for (const unsigned char *at = (const unsigned char *)text; isascii(*at) && *at; at++)
        if (!strchr(pattern, tolower(*at)) && !strchr(pattern, toupper(*at)))
            return true;
    return false;
}

/* Whether a glance rules text out, which saves compiling most patterns. */
static bool is_ruled_out(const char *pattern, const char *text)
{
    size_t length = strcspn(pattern, "\\^$.[|()*+?{");
    const char *choice = strrchr(pattern, '|');

    if (choice && (pattern[length] != '(' || choice > pattern + strcspn(pattern, ")")))
        return false;
    if (length > 0 && pattern[length] && strchr("*+?{", pattern[length]))
        length--;
    return strncasecmp(pattern, text, length) != 0 ||
           lacks_a_character(pattern + length, text + length);
}

bool pattern_matches(const char *pattern, const char *text)
{
    regex_t regex;
    regmatch_t match;

    if (is_ruled_out(pattern, text) || !compile(&regex, pattern))
        return false;

    bool matches =
        regexec(&regex, text, 1, &match, 0) == 0 && match.rm_so == 0 && text[match.rm_eo] == '\0';

    regfree(&regex);
    return matches;
}
