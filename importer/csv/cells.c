/* Reads a CSV file's numbers and times. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "importer/csv/internal.h"
#include "importer/staging/staging.h"

/* No capture lasts 31 years, so seconds from here up are Unix times (from 2001). */
#define FIRST_UNIX_NS (INT64_C(1000000000) * NS_PER_S)

enum {
    PLAIN_MAX_DIGITS = 18
};

/* How messages speak of a convention. */
struct convention_words {
    const char *doubt, *cells, *option, *choices[3];
};

static const struct convention_words decimal_words = {
    "a fraction or a thousands separator", "numbers", "--decimal", {NULL, "point", "comma"}};
static const struct convention_words date_words = {
    "the day or the month first", "dates", "--date-order", {NULL, "dmy", "mdy"}};

/* The choice that the file has shown so far, or 0 for none or both. */
static int convention_shown(const struct convention *convention)
{
    if (!convention->shown[1].line == !convention->shown[2].line)
        return 0;
    return convention->shown[1].line ? 1 : 2;
}

static int convention_current(const struct convention *convention)
{
    return convention->chosen ? convention->chosen : convention_shown(convention);
}

static void convention_note(struct convention *convention, int choice, bool ambiguous,
                            const char *text, int64_t line)
{
    struct witness *witness = ambiguous ? &convention->doubted : &convention->shown[choice];

    if (!witness->line) {
        witness->line = line;
        snprintf(witness->text, sizeof(witness->text), "%s", text);
    }
    if (ambiguous)
        convention->tried |= 1U << choice;
}

static int refuse_doubt(struct import_job *job, const struct convention *convention,
                        const struct convention_words *words, struct error *err)
{
    const struct witness *doubted = &convention->doubted;
    const struct witness *other = &convention->shown[convention->shown[2].line ? 2 : 1];
    char why[128];

    if (other->line)
        snprintf(why, sizeof(why), "the file shows both conventions, with '%s' on line %" PRId64,
                 other->text, other->line);
    else
        snprintf(why, sizeof(why), "the other %s do not tell", words->cells);
    return job_error(job, doubted->line, err, "'%s' may have %s, and %s; %s %s %s or %s %s",
                     doubted->text, words->doubt, why,
                     other->line ? "write all alike, and if need be give" : "say which with",
                     words->option, words->choices[1], words->option, words->choices[2]);
}

/* Like csv_cells_settle. `usual`, if not 0, is what an ambiguous cell itself suggests. */
static int convention_settle(struct import_job *job, struct convention *convention, int usual,
                             const struct convention_words *words, struct error *err)
{
    const struct witness *shown = convention->shown;
    int chosen = convention->chosen;

    if (chosen && shown[3 - chosen].line)
        return job_error(job, shown[3 - chosen].line, err, "'%s' contradicts %s %s",
                         shown[3 - chosen].text, words->option, words->choices[chosen]);
    if (chosen || !convention->tried)
        return 0;
    chosen = convention_shown(convention);
    if (!shown[1].line && !shown[2].line && convention->tried == 1U << usual)
        chosen = usual;
    if (!chosen || (usual && chosen != usual))
        return refuse_doubt(job, convention, words, err);
    convention->chosen = chosen;
    return convention->tried != 1U << chosen;
}

/* Each such cell can be read in one way only, but one of them may be a slip. */
static int warn_of_both(struct import_job *job, const struct convention *convention,
                        struct error *err)
{
    const struct witness *shown = convention->shown;

    if (!shown[1].line || !shown[2].line)
        return 0;
    return job_warn(job, shown[2].line, err,
                    "the file shows both conventions: '%s' here, and '%s' on line %" PRId64,
                    shown[2].text, shown[1].text, shown[1].line);
}

int csv_cells_settle(struct csv_cells *cells, struct error *err)
{
    int usual = cells->separator == ',' && cells->doubts_points && !cells->groups_by_points
                    ? DECIMAL_POINT
                    : 0;
    int numbers = convention_settle(cells->job, &cells->decimal, usual, &decimal_words, err);
    int dates = numbers < 0 ? -1 : convention_settle(cells->job, &cells->date, 0, &date_words, err);

    if (dates < 0)
        return -1;
    if (numbers || dates)
        return 1;
    return warn_of_both(cells->job, &cells->decimal, err) < 0
               ? -1
               : warn_of_both(cells->job, &cells->date, err);
}

/* Nearly every value and CPU is a few digits and nothing else. */
static bool read_plain(const char *text, int64_t *integer)
{
    int64_t sum = 0;
    int length = 0;

    for (; length < PLAIN_MAX_DIGITS && text[length] >= '0' && text[length] <= '9'; length++)
        sum = sum * 10 + (text[length] - '0');
    *integer = sum;
    return length > 0 && !text[length];
}

static bool read_number(struct csv_cells *cells, const char *text, struct cell_number *number)
{
    if (!cell_number_parse(text, (enum decimal_mark)convention_current(&cells->decimal), number))
        return false;
    convention_note(&cells->decimal, (int)number->mark, number->ambiguous, text, cells->line);
    cells->doubts_points |= number->ambiguous && !strchr(text, ',');
    cells->groups_by_points |= number->is_grouped && !number->ambiguous &&
                               number->mark == DECIMAL_COMMA && strchr(text, '.');
    return true;
}

static bool is_nothing(const char *text)
{
    static const char *const words[] = {"",    "null",          "none",           "nan",
                                        "na",  "n/a",           "#n/a",           "-",
                                        "\\N", "<not counted>", "<not supported>"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal_nocase(text, words[i]))
            return true;
    return false;
}

static int refuse(const struct csv_cells *cells, const char *column, const char *text,
                  const char *why, struct error *err)
{
    return job_error(cells->job, cells->line, err, "%s '%.60s' %s", column, text, why);
}

/* The start of the year 2201. */
#define END_OF_DATES_NS (INT64_C(7289654400) * NS_PER_S)

static int read_time(struct csv_cells *cells, const char *text, int64_t *ns, enum time_form *form,
                     struct error *err)
{
    struct cell_number number;
    struct date date;

    if (read_number(cells, text, &number)) {
        if (!cell_number_ns(&number, ns) || *ns < 0)
            return refuse(cells, "time", text, "is out of range; it is in seconds, from 0 up", err);
        *form = *ns >= FIRST_UNIX_NS ? TIME_UNIX : TIME_SECONDS;
        return 0;
    }
    if (!date_parse(text, (enum date_order)convention_current(&cells->date), &date) ||
        date.ns < 0 || date.ns >= END_OF_DATES_NS)
        return refuse(cells, "time", text,
                      "is neither seconds nor a date such as 2024-01-31T12:00:00Z", err);
    convention_note(&cells->date, (int)date.order, date.ambiguous, text, cells->line);
    if (!date.bare_clock && !date.has_zone && !cells->zoneless_line)
        cells->zoneless_line = cells->line;
    *ns = date.ns;
    *form = date.bare_clock ? TIME_SECONDS : TIME_UNIX;
    return 0;
}

int csv_cells_time(struct csv_cells *cells, const char *text, int64_t *ns, struct error *err)
{
    enum time_form form = TIME_UNSEEN;

    if (*text && strcmp(text, cells->last_time) == 0) {
        *ns = cells->last_time_ns;
        return 0;
    }
    if (read_time(cells, text, ns, &form, err) < 0)
        return -1;
    if (cells->time_form != TIME_UNSEEN && form != cells->time_form)
        return refuse(cells, "time", text,
                      "is unlike the rows above; use either seconds since the start or dates", err);
    cells->time_form = form;
    size_t size = strlen(text) + 1;
    if (size <= sizeof(cells->last_time)) {
        memcpy(cells->last_time, text, size);
        cells->last_time_ns = *ns;
    }
    return 0;
}

int csv_cells_dt(struct csv_cells *cells, const char *text, int64_t *ns, struct error *err)
{
    struct cell_number number;

    if (!read_number(cells, text, &number) || !cell_number_ns(&number, ns) || *ns < 0 ||
        *ns > CAPTURE_MAX_TIME_NS)
        return refuse(cells, "dt", text, "is not a length in seconds", err);
    return 0;
}

int csv_cells_cpu(struct csv_cells *cells, const char *text, int *cpu, struct error *err)
{
    struct value value = value_integer(0);
    struct cell_number number;

    if (!read_plain(text, &value.integer)) {
        *cpu = SERIES_NO_CPU;
        if (is_nothing(text) || text_equal_nocase(text, "all") || text_equal(text, "-1"))
            return 0;
        const char *digits = text_starts_with_nocase(text, "cpu") ? text + strlen("cpu") : text;
        value = read_number(cells, text_skip_spaces(digits), &number)
                    ? cell_number_value(&number, 0)
                    : value_null();
    }
    if (value.type != VALUE_INTEGER || value.integer < 0 || value.integer > SERIES_TABLE_MAX_CPU)
        return refuse(cells, "cpu", text, "is not a CPU's number up to 65535, or empty", err);
    *cpu = (int)value.integer;
    return 0;
}

int csv_cells_value(struct csv_cells *cells, const char *text, struct value *value,
                    struct error *err)
{
    struct cell_number number;

    value->type = VALUE_INTEGER;
    if (read_plain(text, &value->integer))
        return 0;
    if (read_number(cells, text, &number)) {
        *value = cell_number_value(&number, 0);
        if (!cells->rounded_line && cell_number_is_rounded(&number, *value))
            cells->rounded_line = cells->line;
        return value->type == VALUE_NULL ? refuse(cells, "value", text, "is too large", err) : 0;
    }
    *value = value_null();
    if (is_nothing(text))
        return 0;
    if (cells->value_column)
        return job_error(cells->job, cells->line, err,
                         "'%.60s' in the column '%.60s' is not a number; leave it empty if it was "
                         "not measured, or remove the column if it is no counter",
                         text, cells->value_column);
    return refuse(cells, "value", text, "is not a number; leave it empty if it was not measured",
                  err);
}

int csv_cells_coverage(struct csv_cells *cells, const char *text, double *coverage,
                       struct error *err)
{
    struct cell_number number;
    char digits[2 * CELL_MAX_DIGITS];
    bool percent = text_ends_with(text, "%");

    *coverage = 1;
    if (strcmp(text, "1") == 0)
        return 0;
    snprintf(digits, sizeof(digits), "%.*s", (int)(strlen(text) - percent), text);
    struct value value = value_null();
    /* Thousands would be out of range, so the number is never ambiguous. */
    if (cell_number_parse(text_trim(digits), DECIMAL_UNKNOWN, &number)) {
        convention_note(&cells->decimal, (int)number.mark, false, text, cells->line);
        value = cell_number_value(&number, percent ? -2 : 0);
    }
    *coverage = value_as_double(value);
    if (value.type == VALUE_NULL || *coverage < 0 || *coverage > 1)
        return refuse(cells, "coverage", text, "is not from 0 to 1, or from 0% to 100%", err);
    return 0;
}
