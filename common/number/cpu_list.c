/* A set of CPU numbers, and the kernel's way of writing one: "0-3,8". */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define WORD_BITS 64
#define WORD_COUNT (CPU_LIST_LIMIT / WORD_BITS)

void cpu_list_add(struct cpu_list *list, int cpu)
{
    if (cpu >= 0 && cpu < CPU_LIST_LIMIT)
        list->words[cpu / WORD_BITS] |= UINT64_C(1) << (cpu % WORD_BITS);
}

bool cpu_list_has(const struct cpu_list *list, int cpu)
{
    return cpu >= 0 && cpu < CPU_LIST_LIMIT &&
           (list->words[cpu / WORD_BITS] >> (cpu % WORD_BITS) & 1);
}

int cpu_list_count(const struct cpu_list *list)
{
    int count = 0;

    for (size_t i = 0; i < WORD_COUNT; i++)
        count += __builtin_popcountll(list->words[i]);
    return count;
}

int cpu_list_next(const struct cpu_list *list, int cpu)
{
    for (cpu++; cpu < CPU_LIST_LIMIT; cpu = (cpu / WORD_BITS + 1) * WORD_BITS) {
        uint64_t rest = list->words[cpu / WORD_BITS] >> (cpu % WORD_BITS);

        if (rest)
            return cpu + __builtin_ctzll(rest);
    }
    return -1;
}

void cpu_list_unite(struct cpu_list *list, const struct cpu_list *other)
{
    for (size_t i = 0; i < COUNT_OF(list->words); i++)
        list->words[i] |= other->words[i];
}

int cpu_list_first_shared(const struct cpu_list *a, const struct cpu_list *b)
{
    struct cpu_list shared = *a;

    cpu_list_intersect(&shared, b);
    return cpu_list_next(&shared, -1);
}

void cpu_list_intersect(struct cpu_list *list, const struct cpu_list *other)
{
    for (size_t i = 0; i < WORD_COUNT; i++)
        list->words[i] &= other->words[i];
}

/* Returns -1, and does not move, if text is not at a number. */
static int64_t take_number(const char **text)
{
    const char *start = text_skip_spaces(*text);
    char *end;

    if (!isdigit((unsigned char)*start))
        return -1;
    int64_t number = strtoll(start, &end, 10);
    *text = text_skip_spaces(end);
    return number;
}

bool cpu_range_parse(const char **text, struct cpu_range *range)
{
    range->first = range->last = take_number(text);
    if (**text == '-') {
        (*text)++;
        range->last = take_number(text);
    }
    if (range->first < 0 || range->last < range->first || (**text && **text != ','))
        return false;
    *text = **text ? *text + 1 : NULL;
    return true;
}

bool cpu_list_parse(struct cpu_list *list, const char *text)
{
    struct cpu_range range;

    memset(list, 0, sizeof(*list));
    if (!*text_skip_spaces(text))
        return true;
    while (text) {
        if (!cpu_range_parse(&text, &range) || range.last >= CPU_LIST_LIMIT) {
            memset(list, 0, sizeof(*list));
            return false;
        }
        for (int cpu = (int)range.first; cpu <= range.last; cpu++)
            cpu_list_add(list, cpu);
    }
    return true;
}

char *cpu_list_format(const struct cpu_list *list)
{
    struct buffer text = {0};

    for (int cpu = cpu_list_next(list, -1); cpu >= 0; cpu = cpu_list_next(list, cpu)) {
        buffer_printf(&text, "%s%d", text.length ? "," : "", cpu);
        if (!cpu_list_has(list, cpu + 1))
            continue;
        while (cpu_list_has(list, cpu + 1))
            cpu++;
        buffer_printf(&text, "-%d", cpu);
    }
    return buffer_take(&text);
}
