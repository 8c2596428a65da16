/* Finds the header among a file's titles, and checks it. */
#include <string.h>

#include "common/text/text.h"
#include "importer/csv/internal.h"

static bool has_time_cell(const struct csv_layout *layout, const char *line)
{
    char *cells[CSV_MAX_CELLS], *copy = xstrdup(line);
    int at = layout->position[CSV_TIME];
    struct cell_number number;
    struct date date;
    bool found = at >= 0 && csv_split(copy, layout->separator, cells) > at &&
                 (cell_number_parse(cells[at], DECIMAL_UNKNOWN, &number) ||
                  date_parse(cells[at], DATE_UNKNOWN, &date));

    free(copy);
    return found;
}

/* The first line with all the required names; else the last before the rows that comes near. */
static int find_header(struct csv_header *header, struct text_input *input, struct error *err)
{
    struct csv_layout *layout = &header->layout, candidate;
    bool has_rows = false;
    int rc = 0;

    text_input_rewind(input);
    while (input->lines < READER_MAX_PREAMBLE && (rc = text_input_next(input, err)) > 0) {
        csv_layout_read(input->line, &candidate);

        bool is_whole = !csv_layout_missing(&candidate);
        if (is_whole ||
            (!has_rows && (candidate.known > layout->known || csv_layout_is_wide(&candidate)))) {
            *layout = candidate;
            header->line = input->number;
        } else if (header->line) {
            has_rows |= has_time_cell(layout, input->line);
        }
        if (is_whole)
            break;
    }
    return rc < 0 ? -1 : 0;
}

static int read_names(struct csv_header *header, struct text_input *input, struct error *err)
{
    const struct csv_layout *layout = &header->layout;

    text_input_rewind(input);
    for (int64_t line = 0; line < header->line; line++)
        if (text_input_next(input, err) < 0)
            return -1;
    header->text = xstrdup(input->line + (*input->line == '#'));
    if (csv_split(header->text, layout->separator, header->names) < layout->cells)
        return job_error(input->job, header->line, err, "it changed while it was being read");
    for (int i = 0; i < layout->cells; i++) {
        header->names[i] = text_trim(header->names[i]);
        header->is_counter[i] = header->is_wide && *header->names[i];
    }
    for (int column = 0; column < CSV_COLUMNS; column++)
        if (layout->position[column] >= 0)
            header->is_counter[layout->position[column]] = false;
    return 0;
}

static const char *find_repeated(const struct csv_header *header)
{
    for (int i = 0; i < header->layout.cells; i++)
        for (int k = 0; k < i && header->is_counter[i]; k++)
            if (text_equal(header->names[i], header->names[k]))
                return header->names[i];
    return header->layout.repeated;
}

int csv_header_read(struct csv_header *header, struct import_job *job, struct text_input *input,
                    struct error *err)
{
    const struct csv_layout *layout = &header->layout;

    if (find_header(header, input, err) < 0)
        return -1;
    if (!header->line)
        return job_error(job, 0, err, "there is no header within the limit of %d lines",
                         READER_MAX_PREAMBLE);
    if (layout->is_too_wide)
        return job_error(job, header->line, err, "the header has more than the limit of %d cells",
                         CSV_MAX_CELLS);
    header->is_wide = csv_layout_is_wide(layout);
    if (!header->is_wide && csv_layout_missing(layout))
        return job_error(
            job, header->line, err,
            "there is no '%s' column; a capture has the header time,counter,cpu,value, "
            "or time and a column for each counter",
            csv_layout_missing(layout));
    if (read_names(header, input, err) < 0)
        return -1;
    if (find_repeated(header))
        return job_error(job, header->line, err, "there are two '%.60s' columns",
                         find_repeated(header));
    /* Some programs leave out the empty cells that end a row, but a cut file looks the same. */
    for (int column = 0; column <= CSV_CPU; column++)
        if (layout->position[column] >= header->cells_needed)
            header->cells_needed = layout->position[column] + 1;
    if (header->is_wide)
        header->cells_needed = layout->cells;
    return 0;
}
