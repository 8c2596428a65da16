/* Names as people type them, and the table of products in catalog/data/names.txt. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/io/io.h"
#include "common/text/text.h"

#define PRODUCTS_FILE "catalog/data/names.txt"
#define WORD_BREAKS " -_."
/* Words that say nothing of which CPU is meant. */
#define IDLE_WORDS "cpu core processor soc"

enum {
    MAX_TYPED = 96 /* no name is nearly as long, and this bounds the matching */
};

/* Letters, digits and the marks in `kept`, in lower case. "(R)" and "(TM)" go, and "plus" is "+".
 */
static const char *squeeze(struct arena *arena, const char *text, const char *kept)
{
    char *key = arena_strdup(arena, text);
    char *out = key;

    for (; *text; text++) {
        if (text_starts_with_nocase(text, "(r)") || text_starts_with_nocase(text, "(tm)")) {
            text = strchr(text, ')');
        } else if (text_starts_with_nocase(text, "plus")) {
            *out++ = '+';
            text += strlen("plus") - 1;
        } else if (isalnum((unsigned char)*text) || strchr(kept, *text)) {
            *out++ = (char)tolower((unsigned char)*text);
        }
    }
    *out = '\0';
    return key;
}

/* Whether typed is name with any of the optional words put in. A "?" in name is any character. */
/* NOLINTNEXTLINE(misc-no-recursion): each call takes some of at most MAX_TYPED characters. */
static bool fits(const char *typed, const char *name, const char *optional)
{
    if (!*typed)
        return !*name;
    if ((*name == *typed || *name == '?') && fits(typed + 1, name + 1, optional))
        return true;
    for (const char *word = optional; *(word += strspn(word, " ")); word += strcspn(word, " ")) {
        size_t length = strcspn(word, " ");

        if (strncmp(typed, word, length) == 0 && fits(typed + length, name, optional))
            return true;
    }
    return false;
}

static const char *typed_key(struct arena *arena, const char *typed)
{
    return strlen(typed) > MAX_TYPED ? "" : squeeze(arena, typed, "+");
}

static const char *vendor_words(const char *cpuid)
{
    static const char *const vendors[][2] = {{"0x41", "arm"},
                                             {"0x42", "broadcom"},
                                             {"0x43", "cavium marvell"},
                                             {"0x46", "fujitsu"},
                                             {"0x48", "hisilicon huawei"},
                                             {"0x4e", "nvidia"},
                                             {"0x50", "ampere"},
                                             {"0x51", "qualcomm"},
                                             {"0x53", "samsung"},
                                             {"0x56", "marvell"},
                                             {"0x61", "apple"},
                                             {"0x70", "phytium"},
                                             {"0xc0", "ampere"},
                                             {"0x6d", "arm"},
                                             {"0x00", "ibm"},
                                             {"Genuine", "intel"},
                                             {"Authentic", "amd"}};

    if (text_starts_with(cpuid, "0x489-"))
        return "sifive";
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (text_starts_with(cpuid, vendors[i][0]))
            return vendors[i][1];
    return "";
}

bool core_name_fits(struct arena *arena, const char *typed, const char *core, const char *cpuid)
{
    const char *vendor = vendor_words(cpuid);
    const char *optional = arena_printf(arena, "%s " IDLE_WORDS, vendor);
    const char *key = typed_key(arena, typed);
    size_t length = strcspn(core, WORD_BREAKS);
    const char *first = text_lower(arena_strndup(arena, core, length));
    bool may_drop = text_equal(first, "cortex") || text_equal(first, "neoverse") ||
                    (length > 0 && fits(first, "", vendor));

    return *key && (fits(key, squeeze(arena, core, "+"), optional) ||
                    (may_drop && fits(key, squeeze(arena, core + length, "+"), optional)));
}

/* Goes through the table's names, one at a time. */
struct product_walk {
    struct arena *arena;
    char *lines, *names; /* what is left of the file, and of the line's names */
    const char *typed;
    const char *keyword, *name, *cpuids, *remark;
    const char *maker, *optional;
    const char *head; /* the typed text before any tail that the maker allows, such as a size */
    int section;
};

static const char *next_field(char **line)
{
    return *line ? text_trim(strsep(line, "|")) : "";
}

static bool starts_tail(struct arena *arena, const char *word, const char *patterns)
{
    for (char *rest = arena_strdup(arena, patterns); *word && rest;)
        if (fnmatch(strsep(&rest, " "), word, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static void enter_maker(struct product_walk *walk, char *line)
{
    struct arena *arena = walk->arena;

    walk->section++;
    walk->maker = next_field(&line);
    walk->optional = squeeze(
        arena, arena_printf(arena, "%s %s " IDLE_WORDS, walk->maker, next_field(&line)), " ");

    const char *tails = next_field(&line);
    const char *at = walk->typed;

    for (; *at; at += strspn(at, WORD_BREAKS)) {
        size_t length = strcspn(at, WORD_BREAKS);

        if (starts_tail(arena, arena_strndup(arena, at, length), tails))
            break;
        at += length;
    }
    walk->head = arena_strndup(arena, walk->typed, (size_t)(at - walk->typed));
}

static struct product_walk walk_start(struct arena *arena, const char *typed)
{
    return (struct product_walk){.arena = arena,
                                 .lines = arena_strdup(arena, asset_find(PRODUCTS_FILE)->data),
                                 .typed = strlen(typed) > MAX_TYPED ? "" : typed,
                                 .maker = "",
                                 .optional = "",
                                 .head = ""};
}

static bool walk_next(struct product_walk *walk)
{
    while (!walk->names && walk->lines) {
        char *line = strsep(&walk->lines, "\n");

        walk->keyword = strsep(&line, " ");
        if (text_equal(walk->keyword, "maker")) {
            enter_maker(walk, line);
        } else if (line && *walk->keyword != '#') {
            walk->names = strsep(&line, "|");
            walk->cpuids = next_field(&line);
            walk->remark = next_field(&line);
        }
    }
    walk->name = walk->names ? text_trim(strsep(&walk->names, ",")) : NULL;
    return walk->name != NULL;
}

static const char *full_name(const struct product_walk *walk)
{
    if (text_starts_with(walk->name, walk->maker))
        return walk->name;
    return arena_printf(walk->arena, "%s %s", walk->maker, walk->name);
}

static const struct product *walk_product(const struct product_walk *walk)
{
    struct arena *arena = walk->arena;
    struct product *product = arena_alloc(arena, sizeof(*product));

    product->name = full_name(walk);
    product->remark = *walk->remark ? walk->remark : NULL;
    product->kind = text_equal(walk->keyword, "hybrid")   ? PRODUCT_HYBRID
                    : text_equal(walk->keyword, "either") ? PRODUCT_EITHER
                                                          : PRODUCT_ONE;
    for (char *rest = arena_strdup(arena, walk->cpuids); rest;)
        ARENA_APPEND(arena, &product->cpuids, strsep(&rest, " "));
    return product;
}

struct products products_find(struct arena *arena, const char *typed)
{
    struct product_walk walk = walk_start(arena, typed);
    struct products found = {0};
    const char *whole = typed_key(arena, typed);
    const char *head = "";
    int entered = 0, matched = 0;

    while (walk_next(&walk)) {
        const char *name = squeeze(arena, walk.name, "+?");

        if (entered != walk.section)
            head = typed_key(arena, walk.head);
        entered = walk.section;
        if (matched != walk.section &&
            (fits(whole, name, walk.optional) || fits(head, name, walk.optional))) {
            ARENA_APPEND(arena, &found, walk_product(&walk));
            matched = walk.section;
        }
    }
    return found;
}

void products_offer(struct arena *arena, struct near *near)
{
    const char *typed = near->wanted;
    struct product_walk walk = walk_start(arena, typed);

    while (walk_next(&walk)) {
        /* A name is compared as it would have been typed: with its maker, or without. */
        bool has_maker = strncasecmp(typed, walk.maker, strlen("AWS")) == 0;

        near->wanted = walk.head;
        if (!strchr(walk.name, '?'))
            near_offer(near, has_maker ? full_name(&walk) : walk.name,
                       has_maker ? NULL : walk.maker);
    }
    near->wanted = typed;
}
