/* Reading whole events, one catalogue's or merged. */
#include <string.h>

#include "catalog/lookup/internal.h"
#include "catalog/model/model.h"
#include "catalog/spelling/spelling.h"

static int read_options(struct lookup *lookup, struct lookup_event *event, struct error *err)
{
    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT name, description, delta FROM event_option WHERE option_set ="
                    " (SELECT min(s.id) FROM event e JOIN option_set s"
                    "  ON s.category = e.category AND s.name = e.option_set WHERE e.id = ?)"
                    " ORDER BY position",
                    "l", event->id);

    while (scan_next(&scan)) {
        struct lookup_option *option = LOOKUP_NEW(lookup, struct lookup_option);

        option->name = scan_text(&scan);
        option->description = scan_text(&scan);
        option->has_code = scan_code(&scan, &option->code) && event->has_code;
        option->code += event->code;
        ARENA_APPEND(&lookup->arena, &event->options, option);
    }
    return scan.status;
}

/* A core's events repeat a few sets of attributes, so each is decoded once. */
static struct attributes read_attributes(struct lookup *lookup, struct scan *scan)
{
    const char *text = column_text(scan->statement, scan->column++);

    if (!text)
        return (struct attributes){0};

    void **slot = map_slot(&lookup->attributes, text, strlen(text));
    struct attributes *attributes = *slot;

    if (!attributes) {
        *slot = attributes = LOOKUP_NEW(lookup, struct attributes);
        *attributes = attributes_decode(&lookup->arena, text);
    }
    return *attributes;
}

static void read_columns(struct lookup *lookup, struct scan *scan, struct lookup_event *event)
{
    event->catalog = scan_text(scan);
    event->category = scan_text(scan);
    event->has_code = scan_code(scan, &event->code);
    event->has_config1 = scan_code(scan, &event->config1);
    event->terms = scan_text(scan);
    event->option_set = scan_text(scan);
    event->counter = scan_text(scan);
    event->mnemonic = scan_text(scan);
    event->title = scan_text(scan);
    event->name = scan_text(scan);
    event->description = scan_text(scan);
    event->attributes = read_attributes(lookup, scan);

    struct attributes category = read_attributes(lookup, scan);
    struct presentation shown = presentation_read(&event->attributes);

    event->unit = shown.unit;
    event->class = shown.class;
    event->display = shown.display;
    event->multiplier = shown.multiplier;
    event->per_cpu = attributes_flag(&event->attributes, "per_cpu",
                                     attributes_flag(&category, "per_cpu", false));
    event->average_cores = attributes_flag(&event->attributes, "average_cores", false);
    event->percentage = attributes_flag(&event->attributes, "percentage", false);
    event->is_cycles = counter_name_parse(&lookup->arena, event->counter).is_cycles;
}

struct lookup_event *lookup_event_by_id(struct lookup *lookup, int64_t id, struct error *err)
{
    struct lookup_event *event = LOOKUP_NEW(lookup, struct lookup_event);
    struct scan scan = LOOKUP_SCAN(
        lookup, err,
        "SELECT c.name, g.name, code, config1, terms, option_set, counter, mnemonic, title, t.name,"
        " description, t.attributes, g.attributes FROM event e JOIN event_text t ON t.id = e.text"
        " JOIN category g ON g.id = e.category JOIN catalog c ON c.id = g.catalog WHERE e.id = ?",
        "l", id);

    event->id = id;
    while (scan_next(&scan))
        read_columns(lookup, &scan, event);
    if (scan.status < 0)
        return NULL;
    if (!event->catalog) {
        error_format(err, ERROR_BUSY, "a catalogue changed while it was being read: try again");
        return NULL;
    }
    return event->option_set && read_options(lookup, event, err) < 0 ? NULL : event;
}

/* An older record's options and encoding still hold, if it has the same code. */
static int borrow_details(struct lookup *lookup, struct lookup_event *event,
                          const struct event_record *record, struct error *err)
{
    bool lacks_options = record->has_options && event->options.count == 0;

    if (!record->has_code || (event->has_code && !(lacks_options && record->code == event->code)))
        return 0;

    const struct lookup_event *older = lookup_event_by_id(lookup, record->id, err);

    if (!older)
        return -1;
    event->has_code = true;
    event->code = older->code;
    event->has_config1 = older->has_config1;
    event->config1 = older->config1;
    event->terms = event->terms ? event->terms : older->terms;
    event->option_set = older->option_set;
    event->options = older->options;
    return 0;
}

/* What the newer records leave unsaid. */
static int borrow_words(struct lookup *lookup, struct lookup_event *event,
                        const struct event_record *record, struct error *err)
{
    event->title = event->title ? event->title : record->title;
    event->name = event->name ? event->name : record->name;
    if (event->description)
        return 0;

    const struct lookup_event *older = lookup_event_by_id(lookup, record->id, err);

    event->description = older ? older->description : NULL;
    return older ? 0 : -1;
}

const struct lookup_event *merged_event_read(struct lookup *lookup, struct merged_event *merged,
                                             struct error *err)
{
    if (merged->event)
        return merged->event;

    struct lookup_event *event = lookup_event_by_id(lookup, merged->id, err);

    if (!event)
        return NULL;
    for (size_t i = 1; i < merged->records.count; i++)
        if (borrow_details(lookup, event, merged->records.items[i], err) < 0 ||
            borrow_words(lookup, event, merged->records.items[i], err) < 0)
            return NULL;
    event->counter = merged->counter;
    event->mnemonic = merged->mnemonic;
    event->is_cycles = counter_name_parse(&lookup->arena, event->counter).is_cycles;
    merged->event = event;
    return event;
}

const struct lookup_events *lookup_events(struct lookup *lookup, const struct lookup_pmu *pmu,
                                          struct error *err)
{
    if (pmu->links->events)
        return pmu->links->events;

    const struct merged_events *merged = merged_events(lookup, pmu, err);
    struct lookup_events *events = LOOKUP_NEW(lookup, struct lookup_events);

    if (!merged)
        return NULL;
    for (size_t i = 0; i < merged->count; i++) {
        if (!merged_event_read(lookup, merged->items[i], err))
            return NULL;
        ARENA_APPEND(&lookup->arena, events, merged->items[i]->event);
    }
    pmu->links->events = events;
    return events;
}

const struct lookup_option *event_option_of_code(const struct lookup_event *event, uint64_t code)
{
    for (size_t i = 0; i < event->options.count; i++)
        if (event->options.items[i]->has_code && event->options.items[i]->code == code)
            return event->options.items[i];
    return NULL;
}
