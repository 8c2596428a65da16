/* A site as a worker sends it. Nothing that comes from a worker is trusted. */
#include <string.h>

#include "common/text/text.h"
#include "sampler/symbols/internal.h"

/* Each name follows as its line, its function and its file. An empty text stands for none. */
struct site_head {
    struct rule rule;
    uint64_t start, name_count;
};

const char *name_clean(struct arena *arena, const char *text, size_t length)
{
    char *repaired = text_repair(text, length < NAME_MAX_BYTES ? length : NAME_MAX_BYTES);
    char *clean = arena_strdup(arena, repaired);

    free(repaired);
    for (char *at = clean; *at; at++)
        if (iscntrl((unsigned char)*at) && (unsigned char)*at < 0x80)
            *at = '?';
    return clean;
}

static void add_text(struct buffer *out, const char *text)
{
    if (text)
        buffer_add(out, text, strnlen(text, NAME_MAX_BYTES));
    buffer_add_char(out, '\0');
}

void site_encode(const struct site *site, struct buffer *out)
{
    struct site_head head;

    memset(&head, 0, sizeof(head));
    head.rule = site->rule;
    head.start = site->start;
    head.name_count = site->name_count;
    buffer_add(out, &head, sizeof(head));
    for (const struct site_name *name = site->names; name < site->names + site->name_count;
         name++) {
        buffer_add(out, &name->line, sizeof(name->line));
        add_text(out, name->function);
        add_text(out, name->file);
    }
}

static bool take_bytes(const char **at, const char *end, void *out, size_t size)
{
    if ((size_t)(end - *at) < size)
        return false;
    memcpy(out, *at, size);
    *at += size;
    return true;
}

static bool take_text(const char **at, const char *end, struct arena *arena, const char **text)
{
    const char *stop = memchr(*at, '\0', (size_t)(end - *at));

    if (!stop)
        return false;
    *text = stop > *at ? name_clean(arena, *at, (size_t)(stop - *at)) : NULL;
    *at = stop + 1;
    return true;
}

bool site_decode(const char **at, const char *end, struct arena *arena, struct site *site)
{
    struct site_head head;

    if (!take_bytes(at, end, &head, sizeof(head)) || head.name_count - 1 >= SITE_MAX_NAMES)
        return false;
    *site = (struct site){head.rule, head.start, (size_t)head.name_count,
                          arena_alloc(arena, (size_t)head.name_count * sizeof(*site->names))};
    for (struct site_name *name = site->names; name < site->names + site->name_count; name++)
        if (!take_bytes(at, end, &name->line, sizeof(name->line)) ||
            !take_text(at, end, arena, &name->function) || !take_text(at, end, arena, &name->file))
            return false;
    return true;
}
