/* Configurations: what an entry selects, and which entries are a PMU's. */
#include "catalog/lookup/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/text/text.h"

static const struct lookup_pmu *find_owner(struct lookup *lookup, const struct lookup_pmu *pmu,
                                           const char *prefix, struct error *err)
{
    if (!pmu)
        return lookup_pmu(lookup, prefix, err);
    if (pmu_has_prefix(lookup, pmu, prefix))
        return pmu;
    error_format(err, ERROR_NOT_FOUND, "the counters of %s are not those of %s", prefix,
                 pmu_label(pmu));
    return NULL;
}

/* A copy of what was found, or a bare match if there was none; the entry's code fills a gap. */
static struct lookup_match *complete(struct lookup *lookup, const struct lookup_pmu *pmu,
                                     const struct lookup_match *found,
                                     const struct configuration_entry *entry)
{
    struct lookup_match *match = match_new(lookup, pmu, NULL, NULL);

    if (found)
        *match = *found;
    if (!match->has_code) {
        match->has_code = entry->has_code;
        match->code = entry->code;
    }
    return match;
}

static const struct lookup_match *resolve_on_pmu(struct lookup *lookup,
                                                 const struct lookup_pmu *pmu,
                                                 const struct configuration_entry *entry, int slot,
                                                 struct error *err)
{
    const struct lookup_match *found = NULL;

    if (slot < 0 || entry->has_code) {
        found = slot < 0 ? lookup_event(lookup, pmu, entry->counter, err)
                         : lookup_code(lookup, pmu, entry->code, err);
        if (!found && err->kind != ERROR_NOT_FOUND)
            return NULL;
    }

    struct lookup_match *match = complete(lookup, pmu, found, entry);

    match->slot = slot;
    return match;
}

static const struct lookup_match *resolve_named(struct lookup *lookup, const struct lookup_pmu *pmu,
                                                const char *counter, struct error *err)
{
    const struct lookup_match *match = lookup_counter(lookup, counter, err);

    if (match && pmu && match->pmu && !pmu_has_prefix(lookup, pmu, match->pmu->id)) {
        error_format(err, ERROR_NOT_FOUND, "%s is not a counter of %s", counter, pmu_label(pmu));
        return NULL;
    }
    if (match || err->kind != ERROR_NOT_FOUND)
        return match;

    /* A plain miss keeps the first error, which has the near names. */
    struct error other;

    pmu = pmu ? pmu : lookup_owner(lookup, counter, &other);
    match = pmu ? lookup_event(lookup, pmu, counter, &other) : NULL;
    if (!match && other.kind != ERROR_NOT_FOUND && other.kind != ERROR_INPUT)
        *err = other;
    /* gator takes counter names alone, so a mnemonic is not one. */
    return match && match->event->counter ? match : NULL;
}

const struct lookup_match *lookup_entry(struct lookup *lookup, const struct lookup_pmu *pmu,
                                        const struct configuration_entry *entry, struct error *err)
{
    if (!entry->counter) {
        error_format(err, ERROR_NOT_FOUND, "the entry names no counter");
        return NULL;
    }

    struct counter_name name = counter_name_parse(&lookup->arena, entry->counter);

    if (name.prefix) {
        pmu = find_owner(lookup, pmu, name.prefix, err);
        return pmu ? resolve_on_pmu(lookup, pmu, entry, name.slot, err) : NULL;
    }

    const struct lookup_match *found = resolve_named(lookup, pmu, entry->counter, err);

    return found ? complete(lookup, pmu, found, entry) : NULL;
}

static bool is_own(struct lookup *lookup, const struct lookup_pmu *pmu, const char *counter)
{
    const char *prefix = counter_name_parse(&lookup->arena, counter).prefix;

    return prefix && pmu_has_prefix(lookup, pmu, prefix);
}

/* Appends the entries of one stored configuration that are the PMU's, or with NULL, Linux's. */
static int read_entries(struct lookup *lookup, const struct lookup_pmu *pmu, int64_t id,
                        struct configuration *configuration, struct error *err)
{
    struct scan scan =
        LOOKUP_SCAN(lookup, err,
                    "SELECT " ENTRY_COLUMNS " FROM configuration_entry e WHERE configuration = ?"
                    " ORDER BY position",
                    "l", id);

    while (scan_next(&scan)) {
        const char *counter = column_text(scan.statement, 0);

        if (!counter ||
            !(pmu ? is_own(lookup, pmu, counter) : text_starts_with_nocase(counter, "Linux_")))
            continue;

        struct configuration_entry *entry = LOOKUP_NEW(lookup, struct configuration_entry);

        scan_entry(&scan, entry);
        ARENA_APPEND(&lookup->arena, &configuration->entries, entry);
    }
    return scan.status;
}

const struct configuration *lookup_configuration(struct lookup *lookup,
                                                 const struct lookup_pmu *pmu, const char **catalog,
                                                 struct error *err)
{
    struct configuration *configuration = LOOKUP_NEW(lookup, struct configuration);
    const char *source = NULL;
    struct scan scan = LOOKUP_SCAN(
        lookup, err,
        "SELECT f.id, c.name, revision, file FROM configuration f"
        " JOIN catalog c ON c.id = f.catalog WHERE ? IN (0, c.id) ORDER BY recency DESC, f.id DESC",
        "l", lookup->catalog_id);

    configuration->revision = -1;
    while (scan_next(&scan)) {
        int64_t id = scan_id(&scan);

        if (source)
            continue;
        if (read_entries(lookup, pmu, id, configuration, err) < 0)
            return NULL;
        if (configuration->entries.count == 0)
            continue;
        source = scan_text(&scan);
        configuration->revision = (int)scan_optional(&scan);
        configuration->file = scan_text(&scan);
        if (read_entries(lookup, NULL, id, configuration, err) < 0)
            return NULL;
    }
    if (catalog)
        *catalog = source;
    return scan.status < 0 ? NULL : configuration;
}
