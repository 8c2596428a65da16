/* Conditions on the series go to SQLite as a query of their own, so that they mean what they mean
 * in the view. Conditions on time only narrow the scan, and SQLite checks them again.
 *
 * A plan's text is a letter for each condition on time, a ':' and that query. */
#include <math.h>
#include <string.h>

#include "capture/sql/internal.h"
#include "common/base/base.h"
#include "common/number/number.h"

/* Guesses, which only have to rank plans. */
#define GUESSED_SERIES 1000.0
#define GUESSED_TICKS 10000.0
#define COST_OF_A_SCAN 10.0
#define KEPT_BY_A_RANGE 0.25
#define KEPT_OTHERWISE 0.7

enum {
    /* SQLite honours `omit` for the first 16 arguments only. */
    MAX_SERIES_CONDITIONS = 16
};

static const struct {
    const char *sql;
    double kept_by_equality;
} series_columns[SAMPLES_T_NS] = {
    [SAMPLES_CAPTURE] = {"s.capture", 0.2}, [SAMPLES_SERIES] = {"s.id", 1 / GUESSED_SERIES},
    [SAMPLES_COUNTER] = {"s.counter", 0.1}, [SAMPLES_CPU] = {"s.cpu", 0.1},
    [SAMPLES_DEVICE] = {"s.device", 0.7},
};

/* Not <> or IS NOT, for which SQLite does not pass on a COLLATE. */
static const struct sql_operator {
    const char *sql;
    unsigned char op;
    char bound; /* what it says of a time: '=' it, at least '>' it, at most '<' it, or nothing */
} comparisons[] = {
    {"= ?", SQLITE_INDEX_CONSTRAINT_EQ, '='},
    {"IS ?", SQLITE_INDEX_CONSTRAINT_IS, '='},
    {"> ?", SQLITE_INDEX_CONSTRAINT_GT, '>'},
    {">= ?", SQLITE_INDEX_CONSTRAINT_GE, '>'},
    {"< ?", SQLITE_INDEX_CONSTRAINT_LT, '<'},
    {"<= ?", SQLITE_INDEX_CONSTRAINT_LE, '<'},
    {"IS NULL", SQLITE_INDEX_CONSTRAINT_ISNULL, 0},
    {"IS NOT NULL", SQLITE_INDEX_CONSTRAINT_ISNOTNULL, 0},
    {"LIKE ?", SQLITE_INDEX_CONSTRAINT_LIKE, 0},
    {"GLOB ?", SQLITE_INDEX_CONSTRAINT_GLOB, 0},
};

struct plan_draft {
    sqlite3_index_info *info;
    struct buffer conditions, bounds;
    int arguments;
    double series, ticks;
    bool one_capture;
};

/* NULL if the constraint cannot be used. */
static const struct sql_operator *comparison_of(const struct sqlite3_index_constraint *constraint)
{
    for (size_t i = 0; constraint->usable && i < COUNT_OF(comparisons); i++)
        if (comparisons[i].op == constraint->op)
            return &comparisons[i];
    return NULL;
}

static void add_series_condition(struct plan_draft *draft, int index)
{
    sqlite3_index_info *info = draft->info;
    const struct sql_operator *comparison = comparison_of(&info->aConstraint[index]);
    int column = info->aConstraint[index].iColumn;

    if (!comparison || column < 0 || column >= SAMPLES_T_NS ||
        draft->arguments == MAX_SERIES_CONDITIONS ||
        sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") != 0)
        return;
    buffer_printf(&draft->conditions, " AND %s %s", series_columns[column].sql, comparison->sql);
    info->aConstraintUsage[index].argvIndex = ++draft->arguments;
    if (strchr(comparison->sql, '?'))
        buffer_add_int(&draft->conditions, draft->arguments);
    info->aConstraintUsage[index].omit = 1;
    draft->series *=
        comparison->bound == '=' ? series_columns[column].kept_by_equality : KEPT_OTHERWISE;
    draft->one_capture |= comparison->bound == '=' && column <= SAMPLES_SERIES;
}

static void add_time_condition(struct plan_draft *draft, int index)
{
    const struct sql_operator *comparison = comparison_of(&draft->info->aConstraint[index]);

    if (!comparison || !comparison->bound ||
        draft->info->aConstraint[index].iColumn != SAMPLES_T_NS)
        return;
    buffer_add_char(&draft->bounds, comparison->bound);
    draft->info->aConstraintUsage[index].argvIndex = ++draft->arguments;
    draft->ticks *= comparison->bound == '=' ? 0 : KEPT_BY_A_RANGE;
}

static enum samples_order choose_order(const struct plan_draft *draft)
{
    const sqlite3_index_info *info = draft->info;

    if (!draft->one_capture || info->nOrderBy != 1 || info->aOrderBy[0].iColumn != SAMPLES_T_NS)
        return SAMPLES_BY_SERIES;
    return info->aOrderBy[0].desc ? SAMPLES_BY_TIME_DESCENDING : SAMPLES_BY_TIME;
}

int samples_plan_choose(sqlite3_vtab *table, sqlite3_index_info *info)
{
    struct plan_draft draft = {.info = info, .series = GUESSED_SERIES, .ticks = GUESSED_TICKS};

    (void)table;
    for (int i = 0; i < info->nConstraint; i++)
        add_series_condition(&draft, i);
    for (int i = 0; i < info->nConstraint; i++)
        add_time_condition(&draft, i);

    /* Never rounded up to one series, so that each further condition still makes a plan cheaper. */
    double rows = (1 + draft.series) * fmax(draft.ticks, 1);
    info->estimatedRows = (sqlite3_int64)rows;
    info->estimatedCost = COST_OF_A_SCAN + rows;
    info->idxNum = (int)choose_order(&draft);
    info->orderByConsumed = info->idxNum != SAMPLES_BY_SERIES;
    info->idxStr =
        sqlite3_mprintf("%s:SELECT s.capture, s.id, s.counter, s.cpu, s.device, s.slot"
                        " FROM main.captures c JOIN stored_series s WHERE s.capture = c.id%s"
                        " ORDER BY s.capture, s.slot",
                        buffer_text(&draft.bounds), buffer_text(&draft.conditions));
    info->needToFreeIdxStr = 1;
    buffer_free(&draft.conditions);
    buffer_free(&draft.bounds);
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static void narrow(struct samples_plan *plan, char bound, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);

    if (type == SQLITE_NULL)
        plan->until_ns = -1;
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return;
    /* A real is cut toward zero, and clamped: for times, which are not negative, that is safe. */
    int64_t t_ns = sqlite3_value_int64(value);
    if (bound != '<' && t_ns > plan->after_ns)
        plan->after_ns = t_ns - 1;
    if (bound != '>' && t_ns < plan->until_ns)
        plan->until_ns = t_ns;
}

struct samples_plan samples_plan_read(int number, const char *text, int argc, sqlite3_value **argv)
{
    int bounds = (int)strcspn(text, ":");
    struct samples_plan plan = {.order = (enum samples_order)number,
                                .series_sql = text + bounds + 1,
                                .series_arguments = argc - bounds,
                                .after_ns = -1,
                                .until_ns = INT64_MAX};

    for (int i = 0; i < bounds; i++)
        narrow(&plan, text[i], argv[plan.series_arguments + i]);
    return plan;
}
