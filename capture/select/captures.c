/* Which capture a CAPTURE stands for. */
#include "capture/select/select.h"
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

int64_t capture_resolve(struct store *store, const char *reference, struct error *err)
{
    int64_t id = 0;
    int found;

    if (!reference || text_equal_nocase(reference, "latest")) {
        found = store_get_int(store, err, &id, "SELECT max(id) FROM captures", "");
        if (found == 0)
            error_set(err, ERROR_NOT_FOUND, "there is no capture yet; `pmudb record` makes one");
    } else if (capture_is_id(reference)) {
        found =
            number_parse_int(reference, &id)
                ? store_get_int(store, err, &id, "SELECT id FROM captures WHERE id = ?", "l", id)
                : 0;
        if (found == 0)
            error_set(err, ERROR_NOT_FOUND, "no capture has the id %s", reference);
    } else {
        found = store_get_int(store, err, &id, "SELECT max(id) FROM captures WHERE name = ?", "s",
                              reference);
        if (found == 0) {
            error_set(err, ERROR_NOT_FOUND, "no capture is named '%s'", reference);
            suggest_names(store, reference, err);
        }
    }
    return found > 0 ? id : -1;
}

struct capture *capture_open(struct store *store, const char *reference, struct error *err)
{
    int64_t id = capture_resolve(store, reference, err);

    return id < 0 ? NULL : capture_load(store, id, err);
}
