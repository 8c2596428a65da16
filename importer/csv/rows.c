/* Reads a capture CSV's rows into staging. */
#include <string.h>

#include "common/text/text.h"
#include "importer/csv/internal.h"
#include "importer/staging/staging.h"

/* One reading of the file. */
struct csv_reader {
    struct import_job *job;
    struct text_input *input;
    struct csv_header header;
    struct csv_cells cells;
    struct staging staging;
    struct map counters; /* each counter's first slot, by its name in lower case */
    size_t next_slot;    /* after the last row's */
    /* The first line with each thing that is worth a warning. */
    int64_t uncovered_line, recased_line, totalled_line;
};

/* Gives 0 for the first word or none, 1 for the second, or -1. */
static int read_choice(const struct csv_reader *reader, char *const *fields, enum csv_column column,
                       const char *first, const char *second, struct error *err)
{
    const char *text = fields[column];

    if (!*text || text_equal_nocase(text, first))
        return 0;
    if (text_equal_nocase(text, second))
        return 1;
    return job_error(reader->job, reader->cells.line, err, "%s '%.60s' is neither %s nor %s",
                     csv_column_names[column], text, first, second);
}

/* A row may leave out what an earlier row said of its counter, but not contradict it. */
static int check_series(const struct csv_reader *reader, char *const *fields,
                        const struct series *series, bool own, struct error *err)
{
    enum csv_column column = CSV_COLUMNS;

    if (*fields[CSV_KIND] && !text_equal_nocase(fields[CSV_KIND], series_kind_name(series->kind)))
        column = CSV_KIND;
    else if (*fields[CSV_UNIT] && !text_equal(csv_unguard(fields[CSV_UNIT]), series->unit))
        column = CSV_UNIT;
    else if (own && *fields[CSV_EVENT] &&
             !text_equal(csv_unguard(fields[CSV_EVENT]), series->event))
        column = CSV_EVENT;
    else if (own && *fields[CSV_MODE] &&
             !text_equal_nocase(fields[CSV_MODE], series->user_only ? "user" : "all"))
        column = CSV_MODE;
    if (column == CSV_COLUMNS)
        return 0;
    return job_error(reader->job, reader->cells.line, err,
                     "%s '%.60s' is not what the first row of %s has", csv_column_names[column],
                     fields[column], series->counter);
}

/* The slot of the first series of the counter that is about to get `slot`, or -1. */
static int find_sibling(struct csv_reader *reader, const char *counter, size_t slot)
{
    char *key = text_lower(xstrdup(counter));
    int sibling = slot_map_find(&reader->counters, key, strlen(key));

    if (sibling < 0)
        slot_map_add(&reader->counters, key, strlen(key), slot);
    free(key);
    if (sibling < 0 || text_equal(reader->staging.series.items[sibling].counter, counter))
        return sibling;
    if (!reader->recased_line)
        reader->recased_line = reader->cells.line;
    return -1;
}

static int add_series(struct csv_reader *reader, char *const *fields, struct series *series,
                      struct error *err)
{
    struct series_table *table = &reader->staging.series;

    if (!*series->counter)
        return job_error(reader->job, reader->cells.line, err, "the counter is empty");
    int gauge = read_choice(reader, fields, CSV_KIND, "delta", "gauge", err);
    int user = gauge < 0 ? -1 : read_choice(reader, fields, CSV_MODE, "all", "user", err);
    if (user < 0)
        return -1;
    series->kind = gauge ? SERIES_GAUGE : SERIES_DELTA;
    series->unit = csv_unguard(fields[CSV_UNIT]);
    series->event = *fields[CSV_EVENT] ? csv_unguard(fields[CSV_EVENT]) : NULL;

    int sibling = find_sibling(reader, series->counter, table->count);
    if (sibling >= 0) {
        if (check_series(reader, fields, &table->items[sibling], false, err) < 0)
            return -1;
        if ((series->cpu == SERIES_NO_CPU) != (table->items[sibling].cpu == SERIES_NO_CPU) &&
            !reader->totalled_line)
            reader->totalled_line = reader->cells.line;
        series->kind = table->items[sibling].kind;
        series->unit = table->items[sibling].unit;
    }
    int slot = series_table_add(table, series, err);
    if (slot < 0)
        return job_locate(reader->job, reader->cells.line, err);
    if (*fields[CSV_MODE])
        table->items[slot].user_only = user;
    return slot;
}

/* Most files name their series in the same order at every tick, so the next is tried first. */
static int find_slot(const struct csv_reader *reader, const char *counter, int cpu,
                     const char *device)
{
    const struct series_table *table = &reader->staging.series;

    if (reader->next_slot < table->count) {
        const struct series *next = &table->items[reader->next_slot];

        if (next->cpu == cpu && strcmp(next->counter, counter) == 0 &&
            strcmp(next->device, device) == 0)
            return (int)reader->next_slot;
    }
    return series_table_find(table, counter, cpu, device);
}

static int find_series(struct csv_reader *reader, char *const *fields, struct error *err)
{
    const struct series_table *table = &reader->staging.series;
    const char *counter = csv_unguard(fields[CSV_COUNTER]);
    const char *device = csv_unguard(fields[CSV_DEVICE]);
    int cpu = SERIES_NO_CPU;

    if (csv_cells_cpu(&reader->cells, fields[CSV_CPU], &cpu, err) < 0)
        return -1;
    int slot = find_slot(reader, counter, cpu, device);
    if (slot >= 0)
        return check_series(reader, fields, &table->items[slot], true, err) < 0 ? -1 : slot;
    struct series series = {.counter = counter, .cpu = cpu, .device = device};
    return add_series(reader, fields, &series, err);
}

static int read_sample(struct csv_reader *reader, char *const *fields, struct sample *sample,
                       struct error *err)
{
    sample->coverage = 1;
    if (csv_cells_value(&reader->cells, fields[CSV_VALUE], &sample->value, err) < 0 ||
        (*fields[CSV_COVERAGE] &&
         csv_cells_coverage(&reader->cells, fields[CSV_COVERAGE], &sample->coverage, err) < 0))
        return -1;
    if (sample->coverage == 0 && sample->value.type != VALUE_NULL && !reader->uncovered_line)
        reader->uncovered_line = reader->cells.line;
    if (sample->coverage == 0 || sample->value.type == VALUE_NULL)
        *sample = sample_null();
    return 0;
}

static int read_fields(struct csv_reader *reader, char *const *fields, struct error *err)
{
    struct staged_row row = {.line = reader->cells.line, .dt_ns = ROW_NO_DT};

    if (csv_cells_time(&reader->cells, fields[CSV_TIME], &row.t_ns, err) < 0 ||
        (*fields[CSV_DT] && csv_cells_dt(&reader->cells, fields[CSV_DT], &row.dt_ns, err) < 0) ||
        read_sample(reader, fields, &row.sample, err) < 0)
        return -1;
    int slot = find_series(reader, fields, err);
    if (slot < 0)
        return -1;
    row.slot = (uint32_t)slot;
    reader->next_slot = row.slot + 1;
    return staging_add(&reader->staging, &row, err);
}

/* Files get joined with cat, headers and all. */
static bool repeats_header(const struct csv_header *header, char *const *cells, int count)
{
    for (int i = 0; i < header->layout.cells; i++)
        if (i < count && !text_equal_nocase(cells[i], header->names[i]))
            return false;
    return true;
}

/* Reads each counter's cell as a row of its own. */
static int read_wide(struct csv_reader *reader, char **fields, char *const *cells,
                     struct error *err)
{
    const struct csv_header *header = &reader->header;

    for (int i = 0; i < header->layout.cells; i++) {
        if (!header->is_counter[i])
            continue;
        fields[CSV_COUNTER] = header->names[i];
        fields[CSV_VALUE] = cells[i];
        reader->cells.value_column = header->names[i];
        if (read_fields(reader, fields, err) < 0)
            return -1;
    }
    return 0;
}

static int read_row(struct csv_reader *reader, char *const *cells, int count, struct error *err)
{
    const struct csv_layout *layout = &reader->header.layout;
    char *fields[CSV_COLUMNS];
    char none[] = "";
    int filled = count;

    while (filled > 0 && !*cells[filled - 1])
        filled--;
    if (filled == 0)
        return 0;
    if (count < reader->header.cells_needed || filled > layout->cells)
        return job_error(reader->job, reader->cells.line, err,
                         "the row has %d cells and the header %d%s", count, layout->cells,
                         count > layout->cells ? "; a cell that holds the separator needs quotes"
                                               : "");
    for (int column = 0; column < CSV_COLUMNS; column++) {
        int position = layout->position[column];
        fields[column] = position >= 0 && position < count ? cells[position] : none;
    }
    if (*fields[CSV_TIME] > '9' && repeats_header(&reader->header, cells, count))
        return 0;
    return reader->header.is_wide ? read_wide(reader, fields, cells, err)
                                  : read_fields(reader, fields, err);
}

static bool is_remark(const struct csv_reader *reader, const char *line)
{
    /* Not every #: a spreadsheet's #REF! in the first cell is a row that has gone wrong. */
    if (*line == '#')
        return !strchr(line, reader->header.layout.separator) ||
               (line[1] == ' ' && reader->header.layout.position[CSV_TIME] == 0);
    return *line == '`' && strcmp(line, "```") == 0;
}

static int read_rows(struct csv_reader *reader, struct error *err)
{
    struct text_input *input = reader->input;
    char separator = reader->header.layout.separator;
    char *cells[CSV_MAX_CELLS];
    int rc = 0;

    while ((rc = text_input_next(input, err)) > 0) {
        if (is_remark(reader, input->line))
            continue;
        while (rc > 0 && csv_is_unfinished(input->line, separator))
            rc = text_input_extend(input, err);
        if (rc < 0)
            return -1;
        reader->cells.line = input->number;
        int count = rc > 0 ? csv_split(input->line, separator, cells) : -1;
        if (count < 0)
            return job_error(reader->job, input->number, err,
                             "a quote is not closed or is out of place");
        if (count == CSV_TOO_WIDE)
            return job_error(reader->job, input->number, err,
                             "the row has more than the limit of %d cells", CSV_MAX_CELLS);
        if (read_row(reader, cells, count, err) < 0)
            return -1;
    }
    return rc;
}

static int give_warnings(const struct csv_reader *reader, struct error *err)
{
    const struct {
        int64_t line;
        const char *text;
    } warnings[] = {
        {reader->cells.zoneless_line, "times without a zone are taken as UTC"},
        {reader->cells.rounded_line, CELL_ROUNDED_WARNING},
        {reader->uncovered_line, "values with coverage 0 are stored as not measured"},
        {reader->recased_line, "counters that differ only in letter case are kept apart"},
        {reader->totalled_line, "a counter has rows both with and without a CPU, and all are added "
                                "up; if those without are totals, remove them"},
    };

    if (*reader->header.layout.unknown && !reader->header.is_wide &&
        job_warn(reader->job, reader->header.line, err,
                 "unknown columns, such as '%s', are left out", reader->header.layout.unknown) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i].line &&
            job_warn(reader->job, warnings[i].line, err, "%s", warnings[i].text) < 0)
            return -1;
    return 0;
}

/* Gives 1, with the job's conventions set, if the file must be read again. */
static int read_file(struct csv_reader *reader, struct error *err)
{
    if (csv_header_read(&reader->header, reader->job, reader->input, err) < 0)
        return -1;
    reader->cells.separator = reader->header.layout.separator;
    if (read_rows(reader, err) < 0)
        return -1;
    int rc = csv_cells_settle(&reader->cells, err);
    reader->job->decimal = (enum decimal_mark)reader->cells.decimal.chosen;
    reader->job->date_order = (enum date_order)reader->cells.date.chosen;
    if (rc != 0)
        return rc;
    if (give_warnings(reader, err) < 0)
        return -1;
    reader->staging.unix_times = reader->cells.time_form == TIME_UNIX;
    return staging_store(&reader->staging, "csv", reader->input->written_ns, err);
}

static int csv_import(struct import_job *job, struct text_input *input, struct error *err)
{
    int rc = 1;

    while (rc > 0) {
        struct csv_reader reader = {.job = job,
                                    .input = input,
                                    .cells = {.job = job,
                                              .decimal.chosen = (int)job->decimal,
                                              .date.chosen = (int)job->date_order}};
        staging_init(&reader.staging, job);
        rc = read_file(&reader, err);
        staging_free(&reader.staging);
        map_free(&reader.counters);
        free(reader.header.text);
    }
    return rc;
}

static enum resemblance recognise(const char *line)
{
    struct csv_layout layout;

    csv_layout_read(line, &layout);
    if (!csv_layout_missing(&layout))
        return RESEMBLES_SURELY;
    return layout.known >= 2 || csv_layout_is_wide(&layout) ? RESEMBLES_FAINTLY : RESEMBLES_NOT;
}

const struct capture_format csv_format = {
    .name = "csv", .recognise = recognise, .read = csv_import};
