/*
 * The syntax of `record -e`. It knows nothing of the machine, so any name passes.
 *
 *     list   = item {"," item}
 *     item   = event | "{" event {"," event} "}" [":" flags]
 *     event  = name [":" flags] | name "/" terms "/" [[":"] flags]
 *
 * A name may hold colons, as a tracepoint's does; a last part made of flag letters is flags.
 */
#ifndef PMUDB_SAMPLER_EVENT_LIST_H
#define PMUDB_SAMPLER_EVENT_LIST_H

#include <stdbool.h>

#include "common/alloc.h"
#include "common/arena.h"

enum {
    EVENT_LIST_MAX_EVENTS = 1024,
    EVENT_LIST_MAX_TEXT = 512, /* bytes in one event */
};

/* perf's modifiers, in the order of EVENT_FLAG_LETTERS. */
enum event_flag {
    EVENT_USER = 1 << 0,
    EVENT_KERNEL = 1 << 1,
    EVENT_HYPERVISOR = 1 << 2,
    EVENT_NOT_IDLE = 1 << 3,
    EVENT_GUEST = 1 << 4,
    EVENT_HOST = 1 << 5,
    EVENT_PINNED = 1 << 6,
    EVENT_LEVELS = EVENT_USER | EVENT_KERNEL | EVENT_HYPERVISOR,
};
#define EVENT_FLAG_LETTERS "ukhIGHD"

struct event_spec {
    const char *label; /* as typed, with its group's flags; or the value of a name= term */
    const char *name;  /* what stands before the slashes or the flags */
    const char *terms; /* what stands between the slashes, less name=; NULL if there are none */
    unsigned flags;
    int group; /* shared by the events of one pair of braces; 0 outside braces */
};

/* Zeroed, it is empty. */
struct event_list {
    struct arena arena;
    struct event_spec *items;
    size_t count;
    int group_count;
};

/* Appends the events of text. Fails with ERROR_USAGE or ERROR_LIMIT. */
int event_list_parse(struct event_list *list, const char *text, struct error *err);
void event_list_free(struct event_list *list);

/* The letters of flags. */
void event_flags_format(unsigned flags, char letters[sizeof(EVENT_FLAG_LETTERS)]);

#endif
