/* What `record` says about its plan. */
#include <string.h>

#include "cli/print/print.h"
#include "common/text/text.h"

enum {
    NAMES_SHOWN = 3
};

/* columns is pairs of a heading and a key, ended by NULL. */
static void print_rows(const json_t *rows, const char *const *columns, bool *is_first)
{
    struct table *table;
    const json_t *row;
    size_t i;

    if (json_array_size(rows) == 0)
        return;
    if (!*is_first)
        putchar('\n');
    *is_first = false;
    table = table_new();
    for (const char *const *column = columns; *column; column += 2)
        table_column(table, column[0], column[2] ? COLUMN_LEFT : COLUMN_ELASTIC);
    json_array_foreach(rows, i, row)
        for (const char *const *column = columns; *column; column += 2)
            table_cell_json(table, json_object_get(row, column[1]));
    table_print(table, stdout);
}

static void print_command(const char *line)
{
    if (line)
        terminal_line(stdout, "%s", line);
}

void record_print_plan(const json_t *body)
{
    static const char *const events[] = {
        "GROUP",  "group", "COUNTER", "counter", "PMU",  "pmu",   "TYPE",  "type", "CONFIG",
        "config", "CPUS",  "cpus",    "MODE",    "mode", "EVENT", "event", NULL,
    };
    static const char *const files[] = {
        "FROM FILES", "counter", "CPU",  "cpu",  "DEVICE", "device",
        "KIND",       "kind",    "UNIT", "unit", NULL,
    };
    static const char *const sampled[] = {
        "SAMPLED", "counter", "PMU",    "pmu",    "CPUS",   "cpus",   "MODE", "mode",
        "HZ",      "hz",      "PERIOD", "period", "STACKS", "stacks", NULL,
    };
    static const char *const left_out[] = {"LEFT OUT", "counter", "REASON", "reason", NULL};
    static const char *const counters[] = {
        "PMU",    "pmu",    "COUNTERS",    "general",     "NEEDED", "needed",
        "GROUPS", "groups", "MULTIPLEXED", "multiplexed", NULL,
    };
    const json_t *warning;
    bool is_first = true;
    size_t i;

    if (json_get_text(body, "resolved"))
        terminal_note("%s", json_get_text(body, "resolved"));
    json_array_foreach(json_object_get(body, "warnings"), i, warning)
        terminal_warn("%s", json_string_value(warning));
    print_rows(json_object_get(body, "events"), events, &is_first);
    print_rows(json_object_get(body, "files"), files, &is_first);
    print_rows(json_object_get(body, "sampled"), sampled, &is_first);
    print_rows(json_object_get(body, "left_out"), left_out, &is_first);
    if (!json_get_text(body, "record"))
        return;
    print_rows(json_object_get(body, "counters"), counters, &is_first);
    putchar('\n');
    print_command(json_get_text(body, "record"));
    print_command(json_get_text(body, "perf"));
}

/* Other hardware goes by its PMU: ARM_Cortex-A9 for ARM_Cortex-A9_cnt0. */
static size_t shown_length(const struct plan_omission *omission)
{
    const char *suffix = strrchr(omission->counter, '_');

    return omission->reason || !suffix ? strlen(omission->counter)
                                       : (size_t)(suffix - omission->counter);
}

static bool is_first_shown(const struct plan *plan, const struct plan_omission *omission)
{
    size_t length = shown_length(omission);

    for (const struct plan_omission *old = plan->omissions; old < omission; old++)
        if (text_equal(old->reason, omission->reason) && shown_length(old) == length &&
            strncmp(old->counter, omission->counter, length) == 0)
            return false;
    return true;
}

/* Appends the first few names that were left out for one reason. Gives the number of entries. */
static size_t add_names(struct buffer *line, const struct plan *plan, const char *reason)
{
    size_t entries = 0, names = 0;

    for (size_t i = 0; i < plan->omission_count; i++) {
        const struct plan_omission *omission = &plan->omissions[i];

        if (!text_equal(omission->reason, reason))
            continue;
        entries++;
        if (is_first_shown(plan, omission) && ++names <= NAMES_SHOWN)
            buffer_printf(line, "%s%.*s", names > 1 ? ", " : "", (int)shown_length(omission),
                          omission->counter);
    }
    if (names > NAMES_SHOWN)
        buffer_printf(line, " and %zu more", names - NAMES_SHOWN);
    return entries;
}

static bool is_first_with_reason(const struct plan *plan, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (!plan->omissions[i].is_metric &&
            text_equal(plan->omissions[i].reason, plan->omissions[index].reason))
            return false;
    return plan->omissions[index].reason && !plan->omissions[index].is_metric;
}

void record_note_omissions(const struct plan *plan)
{
    struct buffer line = {0};
    size_t foreign = add_names(&line, plan, NULL);

    if (foreign)
        terminal_note("left out %zu %s for hardware that this machine lacks: %s", foreign,
                      foreign == 1 ? "entry" : "entries", line.data);
    buffer_truncate(&line, 0);
    for (size_t i = 0; i < plan->omission_count; i++) {
        if (!is_first_with_reason(plan, i))
            continue;
        buffer_add_text(&line, line.length ? "; " : "");
        add_names(&line, plan, plan->omissions[i].reason);
        buffer_printf(&line, " (%s)", plan->omissions[i].reason);
    }
    if (line.length)
        terminal_note("left out %s", line.data);
    buffer_free(&line);
}

void record_print_usage(const struct command_usage *usage)
{
    struct buffer peak = {0};

    quantity_add(&peak, (double)usage->peak_bytes, "B");
    terminal_note("\n%.3f s elapsed, %.3f s user, %.3f s system, %s%s peak memory",
                  (double)usage->elapsed_ns / 1e9, (double)usage->user_ns / 1e9,
                  (double)usage->system_ns / 1e9, usage->peak_is_bound ? "at most " : "",
                  peak.data);
    buffer_free(&peak);
}
