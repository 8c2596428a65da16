/* What a user's statement may do. A read-only connection alone would still allow ATTACH and
 * VACUUM INTO, so everything that is not listed here is refused. */
#include <string.h>

#include "capture/sql/internal.h"
#include "common/text/text.h"

/* Without load_extension, fts3_tokenizer and whatever else a distribution adds. */
static const char functions[] =
    "abs char coalesce concat concat_ws format glob hex if ifnull iif instr length like likelihood "
    "likely lower ltrim max min nullif octet_length printf quote random randomblob replace round "
    "rtrim sign soundex sqlite_version substr substring trim typeof unhex unicode unistr unlikely "
    "upper zeroblob "
    "avg count group_concat median percentile percentile_cont percentile_disc string_agg sum total "
    "cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank "
    "row_number "
    "current_date current_time current_timestamp date datetime julianday strftime time timediff "
    "unixepoch "
    "acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 "
    "log2 mod pi pow power radians sin sinh sqrt tan tanh trunc "
    "-> ->> json json_array json_array_length json_extract json_group_array json_group_object "
    "json_insert json_object json_patch json_quote json_remove json_replace json_set json_type "
    "json_valid "
    "bm25 highlight match snippet";

/* These take a name to describe, never a setting. FTS5 asks for data_version. */
static const char pragmas[] =
    "data_version foreign_key_list index_info index_list table_info table_list table_xinfo";

static bool is_listed(const char *list, const char *word)
{
    while (*list) {
        size_t length = strcspn(list, " ");

        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

int refuse_change(struct error *err)
{
    return error_set(err, ERROR_INPUT,
                     "the SQL is read-only: use SELECT, WITH, VALUES or EXPLAIN on this database");
}

static int judge(int action, const char *first, const char *second, struct error *why)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_RECURSIVE:
        return 0;
    case SQLITE_READ:
        /* Raw pages would show what was removed. */
        if (text_equal_nocase(first, "sqlite_dbpage"))
            return error_set(why, ERROR_INPUT, "the table %s is not allowed", first);
        return 0;
    case SQLITE_FUNCTION:
        if (is_listed(functions, second))
            return 0;
        return error_set(why, ERROR_INPUT, "the function %s() is not allowed", second);
    case SQLITE_PRAGMA:
        if (is_listed(pragmas, first))
            return 0;
        return error_set(why, ERROR_INPUT, "the SQL is read-only: PRAGMA %s is not allowed", first);
    case SQLITE_UPDATE:
        /* A virtual table's first use asks for this. SQLite refuses a real one by itself. */
        return text_equal(first, "sqlite_master") ? 0 : refuse_change(why);
    default:
        return refuse_change(why);
    }
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    struct refusal *refusal = context;

    (void)database;
    (void)view;
    if (judge(action, first, second, &refusal->why) == 0)
        return SQLITE_OK;
    refusal->refused = true;
    return SQLITE_DENY;
}

void guard_install(sqlite3 *db, struct refusal *refusal)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(db, authorize, refusal);
}
