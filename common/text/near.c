/* Collects the names nearest to one that was not found. */
#include <stdio.h>
#include <string.h>

#include "common/text/text.h"

/* One slip of the keys outweighs this many characters that were left off either end. */
enum {
    EDIT_COST = 32
};

void near_add(struct near *near, size_t distance, const char *name, const char *detail)
{
    struct near_name entry = {.distance = distance};
    size_t at = 0;

    (void)snprintf(entry.text, sizeof(entry.text), detail ? "%s (%s)" : "%s", name, detail);
    for (size_t i = 0; i < near->count; i++) {
        if (text_equal_nocase(near->names[i].text, entry.text))
            return;
        at += near->names[i].distance <= distance;
    }
    if (at == NEAR_COUNT)
        return;
    near->count += near->count < NEAR_COUNT;
    memmove(&near->names[at + 1], &near->names[at], (near->count - at - 1) * sizeof(entry));
    near->names[at] = entry;
}

void near_offer(struct near *near, const char *name, const char *detail)
{
    size_t length = strlen(near->wanted);

    if (!name || length == 0)
        return;
    if (strcasestr(name, near->wanted)) {
        near_add(near, strlen(name) - length, name, detail);
        return;
    }

    size_t edits = text_distance(near->wanted, name);

    if (edits <= 1 + length / 4)
        near_add(near, edits * EDIT_COST, name, detail);
}

void near_report(const struct near *near, struct error *err)
{
    for (size_t i = 0; i < near->count; i++)
        error_add_near(err, "%s", near->names[i].text);
}
