/* Collects the names nearest to one that was not found. */
#include <stdio.h>
#include <string.h>

#include "common/text/text.h"

enum {
    EDIT_COST = 32,      /* one slip of the keys outweighs this many characters left off an end */
    DISTANCE_BYTES = 64, /* the rest of a name is not compared */
};

/* In any letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t n_a = strnlen(a, DISTANCE_BYTES), n_b = strnlen(b, DISTANCE_BYTES);
    size_t row[DISTANCE_BYTES + 1];

    for (size_t j = 0; j <= DISTANCE_BYTES; j++)
        row[j] = j;
    for (size_t i = 0; i < n_a; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < n_b; j++) {
            size_t best = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));

            diagonal = row[j + 1];
            if (row[j] + 1 < best)
                best = row[j] + 1;
            row[j + 1] = diagonal + 1 < best ? diagonal + 1 : best;
        }
    }
    return row[n_b];
}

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

    size_t edits = edit_distance(near->wanted, name);

    if (edits <= 1 + length / 4)
        near_add(near, edits * EDIT_COST, name, detail);
}

void near_report(const struct near *near, struct error *err)
{
    for (size_t i = 0; i < near->count; i++)
        error_add_near(err, "%s", near->names[i].text);
}
