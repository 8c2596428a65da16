/* Which captures a list has, and in what order. */
#include <string.h>

#include "capture/select/internal.h"
#include "common/json/json.h"
#include "common/text/text.h"
#include "schema/schema.h"

#define DAY_NS (86400 * NS_PER_S)

static const char *const sort_keys[] = {"id",    "name", "started_at", "duration",
                                        "state", "host", "command",    NULL};

struct search {
    struct labels labels;
    ARENA_LIST(const char) keys; /* of labels that may have any value */
    int64_t since_ns, until_ns;
    int state, sort, ascending;
    struct arena arena;
};

int age_parse(const char *name, const char *text, int64_t *unix_ns, struct error *err)
{
    /* A time of day is its last occurrence, so it is read against the day that ends now. */
    struct capture day = {.duration_ns = DAY_NS - 1};
    int64_t now_ns = clock_unix_ns(), ns;
    double number;

    if (number_parse_real(text, &number))
        return error_set(err, ERROR_USAGE, "%s '%s' needs a unit, as in 7d, or must be a date",
                         name, text);
    if (duration_parse(text, &ns)) {
        *unix_ns = ns < 0 ? now_ns + ns : now_ns - ns;
        return 0;
    }
    day.info.started_ns = now_ns - day.duration_ns;
    if (range_parse_time(&day, name, text, &ns, err) < 0)
        return error_set(err, ERROR_USAGE,
                         "%s '%s' is neither an age (7d) nor one moment (2025-01-31 14:03)", name,
                         text);
    *unix_ns = day.info.started_ns + ns;
    return 0;
}

static int parse_labels(const struct params *params, struct search *search, struct error *err)
{
    const char *text;

    if (params_count(params, "label") > CAPTURE_MAX_LABELS)
        return error_set(err, ERROR_LIMIT, "there are more than %d labels", CAPTURE_MAX_LABELS);
    params_foreach(params, "label", text) {
        bool has_value = strchr(text, '=');

        if ((has_value ? labels_add_list(&search->labels, &search->arena, text, err)
                       : label_check_key(text, err)) < 0)
            return -1;
        if (!has_value)
            ARENA_APPEND(&search->arena, &search->keys, text);
    }
    return 0;
}

static int parse(const struct params *params, struct search *search, struct error *err)
{
    static const char *const orders[] = {"desc", "asc", NULL};
    const char *const states[] = {capture_state_name(CAPTURE_RECORDING),
                                  capture_state_name(CAPTURE_COMPLETE),
                                  capture_state_name(CAPTURE_INTERRUPTED), NULL};
    const char *since = params_get(params, "since"), *until = params_get(params, "until");

    if (params_choice(params, "state", states, &search->state, err) < 0 ||
        params_choice(params, "sort", sort_keys, &search->sort, err) < 0 ||
        (since && age_parse("since", since, &search->since_ns, err) < 0) ||
        (until && age_parse("until", until, &search->until_ns, err) < 0))
        return -1;

    const char *key = sort_keys[search->sort];

    search->ascending =
        search->sort && !text_equal(key, "started_at") && !text_equal(key, "duration");
    if (params_choice(params, "order", orders, &search->ascending, err) < 0)
        return -1;
    return parse_labels(params, search, err);
}

/* Gives 1, 0 or -1. */
static int keeps(struct store *store, const struct search *search, int64_t id, const char *state,
                 struct error *err)
{
    if (search->state >= 0 && (int)capture_probe_state(store, id, state) != search->state)
        return 0;

    int found = capture_has_labels(store, id, &search->labels, err);

    for (size_t i = 0; found > 0 && i < search->keys.count; i++)
        found = store_get_int(store, err, &(int64_t){0},
                              "SELECT 1 FROM stored_label WHERE capture = ? AND key = ?", "ls", id,
                              search->keys.items[i]);
    return found;
}

static int list(struct store *store, const struct params *params, struct search *search,
                struct capture_ids *found, struct error *err)
{
    static const char *const columns[] = {"id",
                                          "name COLLATE NOCASE",
                                          "started_ns",
                                          "duration_ns",
                                          "state",
                                          "host COLLATE NOCASE",
                                          "command COLLATE NOCASE"};
    const char *sql = arena_printf(
        &search->arena,
        "SELECT id, state FROM captures c WHERE (?1 IS NULL OR name = ?1)"
        " AND iif(id IN (SELECT capture FROM stored_anchor), id IN (SELECT capture FROM anchors"
        " WHERE offset_ns + until_ns >= ?2 AND offset_ns + after_ns <= ?3),"
        " started_ns + duration_ns >= ?2 AND started_ns <= ?3) AND (?4 IS NULL"
        " OR instr(lower(printf('%%s\n%%s\n%%s', name, command, host)), lower(?4))"
        " OR EXISTS (SELECT 1 FROM stored_label WHERE capture = c.id"
        " AND instr(lower(key || '=' || value), lower(?4)))) ORDER BY %s %s NULLS LAST, id DESC",
        columns[search->sort], search->ascending ? "ASC" : "DESC");
    struct scan row = SCAN(store, NULL, err, sql, "slls", params_get(params, "name"),
                           search->since_ns, search->until_ns, params_get(params, "q"));

    while (scan_next(&row)) {
        int64_t id = scan_id(&row);
        int kept = keeps(store, search, id, column_text(row.statement, 1), err);

        if (kept < 0) {
            sqlite3_reset(row.statement);
            return -1;
        }
        if (kept)
            *ARRAY_PUSH(found->ids, found->count) = id;
    }
    return row.status;
}

int capture_search(struct store *store, const struct params *params, struct capture_ids *found,
                   struct error *err)
{
    struct search search = {.state = -1, .until_ns = INT64_MAX};

    *found = (struct capture_ids){0};

    int rc = parse(params, &search, err) < 0 ? -1 : list(store, params, &search, found, err);

    arena_free(&search.arena);
    return rc;
}
