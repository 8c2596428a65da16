/* Dates and times as people and spreadsheets write them. */
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/number/number.h"
#include "common/text/text.h"

/* A third of a date: a number, or a month's name with no digits. */
struct date_part {
    int value;
    int digits;
};

static const char *skip_spaces(const char *p)
{
    /* Recent locales put a narrow no-break space before AM and PM. */
    static const char narrow[] = "\u202f";

    while (*p == ' ' || (*p == narrow[0] && strncmp(p, narrow, strlen(narrow)) == 0))
        p += *p == ' ' ? 1 : strlen(narrow);
    return p;
}

/* Returns how many digits it took, at most `most`. */
static int take_digits(const char **p, int most, int *value)
{
    int count = 0;

    for (*value = 0; count < most && text_is_digit(**p); count++)
        *value = *value * 10 + (*(*p)++ - '0');
    return count;
}

static bool take_word(const char **p, const char *word)
{
    if (strncasecmp(*p, word, strlen(word)) != 0)
        return false;
    *p += strlen(word);
    return true;
}

static bool take_part(const char **p, struct date_part *part)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t letters = 0;

    part->digits = take_digits(p, 4, &part->value);
    if (part->digits > 0)
        return !text_is_digit(**p);
    while (isalpha((unsigned char)(*p)[letters]))
        letters++;
    for (int i = 0; letters >= 3 && i < 12; i++) {
        if (strncasecmp(*p, months[i], letters) == 0) {
            *p += letters;
            part->value = i + 1;
            return true;
        }
    }
    return false;
}

/* Returns whether the first of two numbers is the day. */
static bool choose_day_first(int first, int second, char separator, enum date_order order,
                             struct date *date)
{
    /* Nobody who writes dates with dots puts the month first. */
    if (separator == '.' || first == second)
        return true;
    date->ambiguous = first <= 12 && second <= 12;
    if (date->ambiguous)
        date->order = order == DATE_UNKNOWN ? DATE_DAY_FIRST : order;
    else
        date->order = first > 12 ? DATE_DAY_FIRST : DATE_MONTH_FIRST;
    return date->order == DATE_DAY_FIRST;
}

static bool find_midnight(struct date_part year, int month, int day, struct date *date)
{
    struct tm calendar = {.tm_year = year.value - 1900, .tm_mon = month - 1, .tm_mday = day};

    date->short_year = year.digits == 2;
    if (date->short_year)
        calendar.tm_year = year.value + (year.value < 70 ? 100 : 0);

    int64_t midnight = timegm(&calendar);

    /* timegm carries a day that does not exist into another month. */
    return midnight != -1 && calendar.tm_mon == month - 1 && calendar.tm_mday == day &&
           !__builtin_mul_overflow(midnight, NS_PER_S, &date->ns);
}

static bool take_day(const char **p, enum date_order order, struct date *date)
{
    struct date_part parts[3];
    char separator = '\0';

    for (int i = 0; i < 3; i++) {
        if (i > 0) {
            separator = **p;
            if (!separator || !strchr("-/., ", separator))
                return false;
            *p = skip_spaces(*p + 1);
        }
        if (!take_part(p, &parts[i]))
            return false;
    }
    if (parts[0].digits == 4)
        return parts[2].digits && find_midnight(parts[0], parts[1].value, parts[2].value, date);
    if (!parts[0].digits && !parts[1].digits)
        return false;
    bool day_first = parts[0].digits && parts[1].digits
                         ? choose_day_first(parts[0].value, parts[1].value, separator, order, date)
                         : parts[0].digits > 0;
    return find_midnight(parts[2], parts[day_first].value, parts[!day_first].value, date);
}

static int64_t take_fraction(const char **p)
{
    int64_t ns = 0;

    if ((**p != '.' && **p != ',') || !text_is_digit((*p)[1]))
        return 0;
    (*p)++;
    for (int64_t place = NS_PER_S / 10; text_is_digit(**p); place /= 10)
        ns += (*(*p)++ - '0') * place;
    return ns;
}

/* A bare clock needs its seconds, since 01:30 could be minutes or hours. */
static bool take_clock(const char **p, bool bare, int64_t *ns)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    int64_t fraction = 0;

    if (!take_digits(p, bare ? 4 : 2, &hour) || !take_word(p, ":") ||
        take_digits(p, 2, &minute) != 2)
        return false;
    if (take_word(p, ":")) {
        if (take_digits(p, 2, &second) != 2)
            return false;
        fraction = take_fraction(p);
    } else if (bare) {
        return false;
    }
    *p = skip_spaces(*p);
    bool afternoon = !bare && take_word(p, "pm");
    if (afternoon || (!bare && take_word(p, "am"))) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
    }
    *ns = ((hour * 60 + minute) * 60 + second) * NS_PER_S + fraction;
    return (bare || hour < 24) && minute < 60 && second <= 60;
}

/* Z, UTC, GMT, +01, +0100, +01:00 or GMT+1. */
static bool take_zone(const char **p, int64_t *east_ns)
{
    int hours = 0;
    int minutes = 0;

    if (take_word(p, "z"))
        return true;

    bool named = take_word(p, "utc") || take_word(p, "gmt");

    if (**p != '+' && **p != '-')
        return named;

    int sign = *(*p)++ == '-' ? -1 : 1;

    if (!take_digits(p, 2, &hours))
        return false;
    take_word(p, ":");
    if (take_digits(p, 2, &minutes) == 1)
        return false;
    *east_ns = NS_PER_S * sign * (hours * 60 + minutes) * 60;
    return hours < 24 && minutes < 60;
}

bool time_of_day_parse(const char *text, int64_t *ns)
{
    const char *p = text_skip_spaces(text);

    return take_clock(&p, false, ns) && !*text_skip_spaces(p);
}

bool date_parse(const char *text, enum date_order order, struct date *date)
{
    const char *p = text_skip_spaces(text);
    int64_t clock_ns = 0, east_ns = 0;

    *date = (struct date){.bare_clock = p[strspn(p, "0123456789")] == ':'};
    if (date->bare_clock)
        return take_clock(&p, true, &date->ns) && !*p;
    if (!take_day(&p, order, date))
        return false;
    if (*p) {
        if (!strchr("Tt ,", *p))
            return false;
        p = skip_spaces(p + 1);
        if (!take_clock(&p, false, &clock_ns))
            return false;
    }
    p = skip_spaces(p);
    date->has_zone = *p != '\0';
    if (date->has_zone && !take_zone(&p, &east_ns))
        return false;
    return !*text_skip_spaces(p) &&
           !__builtin_add_overflow(date->ns, clock_ns - east_ns, &date->ns);
}
