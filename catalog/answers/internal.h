/* What the files of this folder share. */
#ifndef PMUDB_CATALOG_ANSWERS_INTERNAL_H
#define PMUDB_CATALOG_ANSWERS_INTERNAL_H

#include "catalog/answers/answers.h"
#include "catalog/lookup/lookup.h"

/* The JSON forms that several answers share. Each gives a new reference. */

json_t *lookup_revision_json(int revision); /* "r0p4", or null if it is negative */
/* Both give null for NULL. With `only`, the event lists that option alone. pmu may be NULL. */
json_t *lookup_option_json(const struct lookup_option *option);
json_t *lookup_event_json(struct lookup *lookup, const struct lookup_pmu *pmu,
                          const struct lookup_event *event, const struct lookup_option *only);
json_t *lookup_pmu_json(const struct lookup_pmu *pmu);
/* The start of an answer about a core: cpuid, pmu, others and resolved. */
json_t *lookup_core_json(const struct lookup_pmu *core);

typedef json_t *lookup_answer_fn(struct lookup *lookup, const struct params *params,
                                 struct error *err);
/* Runs answer on a look-up that the parameter `catalog` confines. */
json_t *answer_with_lookup(lookup_answer_fn *answer, struct store *store,
                           const struct params *params, struct error *err);
/* The core that a parameter names. */
const struct lookup_pmu *param_core(struct lookup *lookup, const struct params *params,
                                    const char *name, struct error *err);
/* NULL, with ERROR_USAGE, if it is absent. */
const char *param_required(const struct params *params, const char *name, struct error *err);

/* Reads "0x61" or perf's "r61" as hex, and "97" as decimal. */
bool code_parse(const char *text, uint64_t *code);

/* Puts a clause at the start of the body's note. */
void note_add(json_t *body, const char *format, ...) PRINTF_LIKE(2, 3);

/* {key: the page's part of items, total, next}. Releases items. */
json_t *paged_json(const char *key, json_t *items, const struct page *page);

/* The parameters that narrow a list of events: q, title, counter and code. */

enum {
    SEARCH_MAX_WORDS = 16 /* later ones are ignored */
};

struct filter {
    const char *title, *counter; /* NULL if not given */
    bool has_code;
    uint64_t code;
    const char *search; /* as typed; NULL if there is none */
    /* To try in turn until one finds something: FTS5's for every word, then any; or one NULL. */
    const char *queries[2];
    size_t query_count;
    /* A JSON array of the texts whose events have every word only with an option's name. */
    const char *option_hits;
};

/* Set within pmudb, to leave out the search for any word. */
#define EVERY_WORD_PARAMETER "every_word"
#define SEARCH_ANY_WORD_NOTE "no event has all of the words; these have some of them"

/*
 * The start of a statement that ranks texts: ?1 is a query, ?2 the search as typed and `options`
 * the parameter for option_hits. It defines hit(text, score), where the lowest is best. The name
 * that was typed comes first, then mnemonics that start so, and then words weigh by their column.
 */
// clang-format off
#define SEARCH_HITS(options) \
    "WITH hit AS MATERIALIZED (SELECT rowid AS text, bm25(event_search, 8, 8, 2, 4, 1) + 1e6 *" \
    " CASE WHEN ?2 COLLATE NOCASE IN (mnemonic, counter) THEN 0" \
    "  WHEN ?2 COLLATE NOCASE = name THEN 1" \
    "  WHEN ?2 COLLATE NOCASE = substr(mnemonic, 1, length(?2)) THEN 2 ELSE 3 END AS score" \
    " FROM event_search(?1) UNION ALL SELECT value, 4e6 FROM json_each(" options "))"
// clang-format on

int filter_read(struct lookup *lookup, const struct params *params, struct filter *filter,
                struct error *err);
/* Whether each word of the search starts a word in one of the texts, which may be NULL. */
bool filter_has_words(const struct filter *filter, const char *const *texts, size_t count);
/* Whether it is a search and no more, which metrics can answer too. */
bool filter_is_search(const struct filter *filter);
/* The one option that the filter's code or words select, or NULL. */
const struct lookup_option *filter_option(const struct filter *filter,
                                          const struct lookup_event *event);

/* The body of catalog_core_events. */
json_t *core_events_json(struct lookup *lookup, const struct lookup_pmu *core,
                         const struct params *params, struct error *err);

/*
 * The metrics that have all of a search's words, as {name, title, description, catalog}: the
 * core's, or with NULL any.
 */
json_t *metrics_search(struct lookup *lookup, const struct lookup_pmu *core,
                       const struct filter *filter, struct error *err);

/* Fits a list of events into a core's counters. */

enum {
    MAKE_MAX_EVENTS = 256
};

/*
 * A revision 3 configuration of the `event` parameters, which belongs to the look-up. NULL if an
 * event is unknown, or they do not fit.
 */
const struct configuration *configuration_make(struct lookup *lookup, const struct lookup_pmu *core,
                                               const struct params *params, struct error *err);

#endif
