/* One event, by a name or a code. */
#include <inttypes.h>
#include <string.h>

#include "catalog/lookup/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

struct lookup_match *match_new(struct lookup *lookup, const struct lookup_pmu *pmu,
                               const struct lookup_event *event, const struct lookup_option *option)
{
    struct lookup_match *match = LOOKUP_NEW(lookup, struct lookup_match);

    *match = (struct lookup_match){.pmu = pmu, .event = event, .option = option, .slot = -1};
    if (option) {
        match->has_code = option->has_code;
        match->code = option->code;
    } else if (event) {
        match->has_code = event->has_code;
        match->code = event->code;
    }
    return match;
}

static bool is_same_counter(struct lookup *lookup, const char *counter, const char *name)
{
    return counter &&
           text_equal(counter_key(&lookup->arena, counter), counter_key(&lookup->arena, name));
}

bool merged_event_is_named(struct lookup *lookup, const struct merged_event *merged,
                           const char *name)
{
    for (size_t i = 0; i < merged->records.count; i++)
        if (text_equal_nocase(merged->records.items[i]->mnemonic, name) ||
            is_same_counter(lookup, merged->records.items[i]->counter, name))
            return true;
    return is_same_counter(lookup, merged->counter, name);
}

const char *merged_event_title(struct lookup *lookup, const struct merged_event *merged,
                               const char *title)
{
    for (size_t i = 0; i < merged->records.count; i++) {
        const char *own = merged->records.items[i]->title;

        if (own && text_equal_nocase(text_trim(arena_strdup(&lookup->arena, own)), title))
            return own;
    }
    return NULL;
}

bool merged_event_has_text(const struct merged_event *merged, int64_t text)
{
    for (size_t i = 0; i < merged->records.count; i++)
        if (merged->records.items[i]->text == text)
            return true;
    return false;
}

/* What was asked for, and the events that fit it best so far. */
struct naming {
    const struct lookup_pmu *pmu;
    const char *name, *option;
    bool is_cycles; /* the name is the PMU's cycle counter, under any of its prefixes */
    int64_t best_score;
    struct lookup_match *best;
    size_t ties;
};

/* A label scores below this, and a mnemonic above. */
#define SCORE_COUNTER (INT64_MAX / 2)

enum {
    MAX_NAME_LENGTH = 256
};

/*
 * Sources can disagree on a mnemonic's code, and then the newest wins. A label stays with the event
 * that had it first, so that an import cannot make it ambiguous.
 */
static int64_t name_score(struct lookup *lookup, const struct naming *naming,
                          const struct merged_event *merged)
{
    int64_t label_score = 0;

    for (size_t i = 0; i < merged->records.count; i++) {
        const struct event_record *record = merged->records.items[i];

        if (text_equal_nocase(record->mnemonic, naming->name))
            return SCORE_COUNTER + 1 + record->recency;
        if (text_equal_nocase(record->name, naming->name))
            label_score = SCORE_COUNTER - 1 - record->recency;
    }
    if (naming->is_cycles ? counter_name_parse(&lookup->arena, merged->counter).is_cycles
                          : merged_event_is_named(lookup, merged, naming->name))
        return SCORE_COUNTER;
    return label_score;
}

static const struct lookup_option *find_option(const struct lookup_event *event, const char *name)
{
    for (size_t i = 0; name && i < event->options.count; i++)
        if (text_equal_nocase(event->options.items[i]->name, name))
            return event->options.items[i];
    return NULL;
}

static int find_named(struct lookup *lookup, const struct merged_events *events,
                      struct naming *naming, struct error *err)
{
    for (size_t i = 0; i < events->count; i++) {
        int64_t score = name_score(lookup, naming, events->items[i]);

        if (score == 0 || score < naming->best_score)
            continue;

        const struct lookup_event *event = merged_event_read(lookup, events->items[i], err);

        if (!event)
            return -1;

        const struct lookup_option *option = find_option(event, naming->option);

        if (naming->option && !option)
            continue;
        /* Between two CPU_CYCLES, the cycle counter leaves a slot free. */
        if (score == naming->best_score && (score < SCORE_COUNTER || !event->is_cycles)) {
            naming->ties++;
            continue;
        }
        naming->best_score = score;
        naming->best = match_new(lookup, naming->pmu, event, option);
        naming->ties = 0;
    }
    return 0;
}

/* The name as a whole, and then as an event and an option at each ":" or "." from the right. */
static int find_with_option(struct lookup *lookup, const struct merged_events *events,
                            struct naming *naming, struct error *err)
{
    const char *whole = naming->name;
    int status = find_named(lookup, events, naming, err);

    for (size_t at = strnlen(whole, MAX_NAME_LENGTH); status == 0 && !naming->best && at-- > 0;) {
        if (whole[at] != ':' && whole[at] != '.')
            continue;
        naming->name = arena_strndup(&lookup->arena, whole, at);
        naming->option = text_skip_spaces(whole + at + 1);
        status = find_named(lookup, events, naming, err);
    }
    return status;
}

static void explain_miss(const struct lookup_pmu *pmu, const struct merged_events *events,
                         const char *name, struct error *err)
{
    struct near near = {.wanted = name};

    for (size_t i = 0; i < events->count; i++) {
        const struct merged_event *event = events->items[i];

        near_offer(&near, event->mnemonic ? event->mnemonic : event->records.items[0]->name, NULL);
        near_offer(&near, event->counter, NULL);
    }
    error_format(err, ERROR_NOT_FOUND, "%s has no event '%s'", pmu_label(pmu), name);
    near_report(&near, err);
}

const struct lookup_match *lookup_event(struct lookup *lookup, const struct lookup_pmu *pmu,
                                        const char *name, struct error *err)
{
    const struct merged_events *events = merged_events(lookup, pmu, err);
    struct counter_name counter = counter_name_parse(&lookup->arena, name);
    struct naming naming = {.pmu = pmu, .name = name};

    naming.is_cycles = counter.is_cycles && pmu_has_prefix(lookup, pmu, counter.prefix);
    if (!events || find_with_option(lookup, events, &naming, err) < 0)
        return NULL;
    if (!naming.best) {
        explain_miss(pmu, events, name, err);
        return NULL;
    }
    if (naming.best_score < SCORE_COUNTER && naming.ties > 0) {
        error_format(err, ERROR_NOT_FOUND, "%s has %zu events named '%s': give a code instead",
                     pmu_label(pmu), naming.ties + 1, name);
        return NULL;
    }

    const struct lookup_event *event = naming.best->event;

    /* Without its option, the bare code may well be another event's. */
    if (event->options.count > 0 && !naming.best->option) {
        error_format(err, ERROR_INPUT, "'%s' of %s needs an option", name, pmu_label(pmu));
        for (size_t i = 0; i < event->options.count; i++)
            if (event->options.items[i]->name)
                error_add_near(err, "%s:%s", name, event->options.items[i]->name);
        return NULL;
    }
    return naming.best;
}

static bool may_have_code(const struct merged_event *merged, uint64_t code)
{
    for (size_t i = 0; i < merged->records.count; i++)
        if (merged->records.items[i]->has_options)
            return true;
    return merged->has_code && merged->code == code;
}

static struct lookup_match *decode(struct lookup *lookup, const struct lookup_pmu *pmu,
                                   const struct lookup_event *event, uint64_t code)
{
    /* With another config1 it would be a different event. */
    if (!event->has_code || event->config1 != 0)
        return NULL;

    const struct lookup_option *option = event_option_of_code(event, code);

    if (option || (event->options.count == 0 && event->code == code))
        return match_new(lookup, pmu, event, option);
    return NULL;
}

const struct lookup_match *lookup_code(struct lookup *lookup, const struct lookup_pmu *pmu,
                                       uint64_t code, struct error *err)
{
    const struct merged_events *events = merged_events(lookup, pmu, err);
    const struct lookup_match *named = NULL;

    if (!events)
        return NULL;
    for (size_t i = 0; i < events->count; i++) {
        if (!may_have_code(events->items[i], code))
            continue;

        const struct lookup_event *event = merged_event_read(lookup, events->items[i], err);

        if (!event)
            return NULL;

        const struct lookup_match *match = decode(lookup, pmu, event, code);

        /* A code goes into a slot, so a slot event comes before a named one of the same code. */
        if (match && !event->counter)
            return match;
        named = named ? named : match;
    }
    if (!named)
        error_format(err, ERROR_NOT_FOUND, "%s has no event 0x%02" PRIx64, pmu_label(pmu), code);
    return named;
}

/*
 * The id of the newest named event of no PMU; 0 if there is none, or -1. It starts from the index
 * of texts that have a counter, so that the many events of PMUs are never read.
 */
static int64_t find_plain_counter(struct lookup *lookup, const char *name, struct error *err)
{
    int64_t id = 0;
    int status = store_get_int(
        lookup->store, err, &id,
        "SELECT e.id FROM event_text t CROSS JOIN event e ON e.text = t.id"
        " CROSS JOIN catalog c ON c.id = t.catalog WHERE counter IS NOT NULL"
        " AND (counter = ?1 COLLATE NOCASE OR mnemonic = ?1 COLLATE NOCASE) AND ?2 IN (0, c.id)"
        " AND NOT EXISTS (SELECT 1 FROM pmu_category WHERE category = e.category)"
        " ORDER BY recency DESC, e.id LIMIT 1",
        "sl", name, lookup->catalog_id);

    return status < 0 ? -1 : id;
}

/* The same, or for "<PMU id>_freq", which catalogues list as "${cluster}_freq", with its PMU. */
static int64_t find_counter(struct lookup *lookup, const char *name, const struct lookup_pmu **pmu,
                            struct error *err)
{
    const char *suffix = strrchr(name, '_');
    int64_t id = find_plain_counter(lookup, name, err);

    if (id != 0 || !suffix)
        return id;
    id = find_plain_counter(lookup, arena_printf(&lookup->arena, "${cluster}%s", suffix), err);
    if (id <= 0)
        return id;

    const char *prefix = arena_strndup(&lookup->arena, name, (size_t)(suffix - name));

    *pmu = lookup_pmu(lookup, prefix, err);
    if (!*pmu)
        return err->kind == ERROR_NOT_FOUND ? 0 : -1;
    return (*pmu)->kind == PMU_CORE ? id : 0;
}

static void explain_missing_counter(struct lookup *lookup, const char *name, struct error *err)
{
    struct near near = {.wanted = name};
    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT counter, mnemonic FROM event_text WHERE counter NOT LIKE '%ccnt'"
                    " AND ?1 IN (0, catalog) AND substr(?2, 1, 2) COLLATE NOCASE IN"
                    " (substr(counter, 1, 2), substr(mnemonic, 1, 2))",
                    "ls", lookup->catalog_id, name);

    /* Only names that start alike are weighed, since GPUs alone bring thousands. */
    while (scan_next(&scan)) {
        near_offer(&near, column_text(scan.statement, 0), NULL);
        near_offer(&near, column_text(scan.statement, 1), NULL);
    }
    if (scan.status < 0)
        return;
    error_format(err, ERROR_NOT_FOUND, "no catalogue has the counter '%s'", name);
    near_report(&near, err);
}

int lookup_has_counter(struct lookup *lookup, const char *name, struct error *err)
{
    const struct lookup_pmu *pmu = NULL;
    int64_t id = find_counter(lookup, name, &pmu, err);

    return id < 0 ? -1 : id > 0;
}

const struct lookup_match *lookup_counter(struct lookup *lookup, const char *name,
                                          struct error *err)
{
    const struct lookup_pmu *pmu = NULL;
    int64_t id = find_counter(lookup, name, &pmu, err);

    if (id == 0)
        explain_missing_counter(lookup, name, err);

    const struct lookup_event *event = id > 0 ? lookup_event_by_id(lookup, id, err) : NULL;

    return event ? match_new(lookup, pmu, event, NULL) : NULL;
}

const struct lookup_pmu *lookup_owner(struct lookup *lookup, const char *name, struct error *err)
{
    const char *id = NULL;
    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT p.name FROM event_text t CROSS JOIN event e ON e.text = t.id"
                    " JOIN pmu_category l USING (category) JOIN pmu p ON p.id = l.pmu"
                    " WHERE (counter = ?1 COLLATE NOCASE OR mnemonic = ?1 COLLATE NOCASE)"
                    " AND ?2 IN (0, t.catalog) AND p.name IS NOT NULL LIMIT 1",
                    "sl", name, lookup->catalog_id);

    while (scan_next(&scan))
        id = scan_text(&scan);
    if (scan.status == 0 && !id)
        error_format(err, ERROR_NOT_FOUND, "no PMU has an event '%s'", name);
    return scan.status == 0 && id ? lookup_pmu(lookup, id, err) : NULL;
}
