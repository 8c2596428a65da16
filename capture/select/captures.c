/* Which captures a CAPTURE stands for. */
#include <string.h>

#include "capture/select/internal.h"
#include "capture/select/select.h"
#include "common/json/json.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "schema/schema.h"

static void suggest_names(struct store *store, const char *name, struct error *err)
{
    struct near near = {.wanted = name};
    struct error ignored;
    sqlite3_stmt *select = store_statement(store, "SELECT DISTINCT name FROM captures", &ignored);

    while (store_step(store, select, &ignored) > 0)
        near_offer(&near, column_text(select, 0), NULL);
    near_report(&near, err);
}

/* The values that the name's captures do have for that key. */
static void suggest_values(struct store *store, const char *name, const struct label *label,
                           struct error *err)
{
    struct error ignored;
    sqlite3_stmt *select =
        store_query(store, &ignored,
                    "SELECT l.value FROM stored_label l JOIN captures c ON c.id = l.capture"
                    " WHERE l.key = ?1 AND (?2 IS NULL OR c.name = ?2) AND l.value <> ?3"
                    " GROUP BY l.value ORDER BY max(c.id) DESC LIMIT 5",
                    "sss", label->key, name, label->value);

    while (store_step(store, select, &ignored) > 0)
        error_add_near(err, "%s@%s=%s", name ? name : "", label->key, column_text(select, 0));
}

int capture_has_labels(struct store *store, int64_t id, const struct labels *labels,
                       struct error *err)
{
    int found = 1;

    for (size_t i = 0; found > 0 && i < labels->count; i++)
        found = store_get_int(store, err, &(int64_t){0},
                              "SELECT 1 FROM stored_label WHERE capture = ? AND key = ?"
                              " AND value = ?",
                              "lss", id, labels->items[i].key, labels->items[i].value);
    return found;
}

/* Appends the captures of that name, or for NULL of any, that have the labels. */
static int add_labelled(struct store *store, const char *name, const struct labels *labels,
                        struct capture_ids *runs, struct error *err)
{
    struct scan row = SCAN(store, NULL, err,
                           "SELECT c.id FROM stored_label l JOIN captures c ON c.id = l.capture"
                           " WHERE l.key = ?1 AND l.value = ?2 AND (?3 IS NULL OR c.name = ?3)"
                           " ORDER BY l.capture",
                           "sss", labels->items[0].key, labels->items[0].value, name);

    while (scan_next(&row)) {
        int64_t id = scan_id(&row);
        int found = capture_has_labels(store, id, labels, err);

        if (found < 0) {
            sqlite3_reset(row.statement);
            return -1;
        }
        if (found)
            *ARRAY_PUSH(runs->ids, runs->count) = id;
    }
    return row.status;
}

/* Reads the reference as NAME@LABELS, split at `at`. Finding none leaves the reason in err. */
static int try_split(struct store *store, const char *reference, const char *at,
                     struct capture_ids *runs, struct error *err)
{
    struct arena arena = {0};
    struct labels labels = {0};
    const char *name = arena_strndup(&arena, reference, (size_t)(at - reference));
    bool is_latest = text_equal_nocase(name, "latest");
    int rc = 0;

    if (!*name || is_latest)
        name = NULL;
    if (labels_add_list(&labels, &arena, at + 1, err) == 0 &&
        (rc = add_labelled(store, name, &labels, runs, err)) == 0 && runs->count == 0) {
        if (name)
            error_set(err, ERROR_NOT_FOUND, "no capture named '%s' is labelled %s", name, at + 1);
        else
            error_set(err, ERROR_NOT_FOUND, "no capture is labelled %s", at + 1);
        if (labels.count == 1)
            suggest_values(store, name, &labels.items[0], err);
    }
    if (is_latest && runs->count > 1) {
        runs->ids[0] = runs->ids[runs->count - 1];
        runs->count = 1;
    }
    arena_free(&arena);
    return rc;
}

/* A name and a value may both hold an @, so each one that a KEY= follows is tried. */
static int find_labelled(struct store *store, const char *reference, struct capture_ids *runs,
                         struct error *err)
{
    bool tried = false;

    for (const char *at = strchr(reference, '@'); at && at - reference <= CAPTURE_MAX_NAME;
         at = strchr(at + 1, '@')) {
        size_t length = label_key_length(at + 1);

        if (length == 0 || at[1 + length] != '=')
            continue;
        if (try_split(store, reference, at, runs, err) < 0)
            return -1;
        if (runs->count)
            return 0;
        tried = true;
    }
    if (!tried) {
        error_set(err, ERROR_NOT_FOUND, "no capture is named '%s'", reference);
        suggest_names(store, reference, err);
    }
    return -1;
}

bool capture_is_one(const char *reference)
{
    return !reference || text_equal_nocase(reference, "latest") || capture_is_id(reference);
}

static int64_t resolve_one(struct store *store, const char *reference, struct error *err)
{
    int64_t id = 0;
    int found;

    if (reference && capture_is_id(reference)) {
        found =
            number_parse_int(reference, &id)
                ? store_get_int(store, err, &id, "SELECT id FROM captures WHERE id = ?", "l", id)
                : 0;
        if (found == 0)
            error_set(err, ERROR_NOT_FOUND, "no capture has the id %s", reference);
    } else {
        found = store_get_int(store, err, &id, "SELECT max(id) FROM captures", "");
        if (found == 0)
            error_set(err, ERROR_NOT_FOUND, "there is no capture yet; `pmudb record` makes one");
    }
    return found > 0 ? id : -1;
}

int64_t capture_resolve(struct store *store, const char *reference, struct error *err)
{
    struct capture_ids runs = {0};
    int64_t id = -1;

    if (capture_is_one(reference))
        return resolve_one(store, reference, err);
    if (store_get_int(store, err, &id, "SELECT max(id) FROM captures WHERE name = ?", "s",
                      reference) == 0)
        id = find_labelled(store, reference, &runs, err) < 0 ? -1 : runs.ids[runs.count - 1];
    free(runs.ids);
    return id;
}

int capture_resolve_all(struct store *store, const char *reference, struct capture_ids *runs,
                        struct error *err)
{
    *runs = (struct capture_ids){0};
    if (capture_is_one(reference)) {
        int64_t id = resolve_one(store, reference, err);

        if (id > 0)
            *ARRAY_PUSH(runs->ids, runs->count) = id;
        return id > 0 ? 0 : -1;
    }
    if (capture_list(store, reference, &runs->ids, &runs->count, err) < 0)
        return -1;
    return runs->count ? 0 : find_labelled(store, reference, runs, err);
}

struct capture *capture_open(struct store *store, const char *reference, struct error *err)
{
    int64_t id = capture_resolve(store, reference, err);

    return id < 0 ? NULL : capture_load(store, id, err);
}
