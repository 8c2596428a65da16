/* The statements of catalog/data/pmus: PMUs, the events that they have, and their defaults. */
#include <inttypes.h>
#include <string.h>

#include "catalog/builtin/internal.h"
#include "catalog/spelling/spelling.h"
#include "common/number/number.h"
#include "common/text/text.h"

enum {
    MAX_COUNTERS = 256
};

/* How a line takes events from a table. */
enum taking {
    TAKE_WHOLE,
    TAKE_WITHOUT_MNEMONIC,
    TAKE_AS_CYCLE_COUNTER,
};

static int need_category(const struct builtin_reader *reader, struct error *err)
{
    return reader->in.category ? 0 : error_set(err, ERROR_INPUT, "no set or category is open");
}

static int need_set(const struct builtin_reader *reader, struct error *err)
{
    return reader->in.stem ? 0 : error_set(err, ERROR_INPUT, "no set is open");
}

static struct catalog_category *open_category(struct builtin_reader *reader, const char *name,
                                              const char *counter_set)
{
    struct catalog_category *category = catalog_add_category(reader->catalog, name, counter_set);

    category->file = reader->file;
    category->line = reader->line;
    reader->in = (struct builtin_context){
        .category = category, .counters = -1, .first_pmu = reader->catalog->pmus.count};
    return category;
}

static int read_category(struct builtin_reader *reader, char **fields, struct error *err)
{
    struct catalog_category *category = open_category(reader, fields[0], NULL);

    return builtin_parse_attributes(reader, fields[1], &category->attributes, err);
}

static int read_set(struct builtin_reader *reader, char **fields, struct error *err)
{
    const char *name = arena_printf(reader->arena, "%s_cnt", fields[0]);
    uint64_t counters = 0;

    if (fields[2] && (!number_parse_u64(fields[2], 10, &counters) || counters > MAX_COUNTERS))
        return error_set(err, ERROR_INPUT, "'%s' is not a number of counters", fields[2]);

    struct catalog_category *category = open_category(reader, fields[1], name);
    struct catalog_counter_set *set = catalog_add_counter_set(reader->catalog, name);

    reader->in.stem = fields[0];
    set->file = reader->file;
    set->line = reader->line;
    if (fields[2])
        set->count = reader->in.counters = (int)counters;
    attributes_set(reader->arena, &category->attributes, "per_cpu", "yes");
    return builtin_parse_attributes(reader, fields[3], &category->attributes, err);
}

static struct catalog_pmu *add_pmu(struct builtin_reader *reader, enum pmu_kind kind, char **fields)
{
    struct catalog_pmu *pmu = catalog_add_pmu(reader->catalog, kind, fields[0]);

    pmu->core = fields[1];
    pmu->counter_set = reader->in.stem;
    pmu->counters = reader->in.counters;
    pmu->file = reader->file;
    pmu->line = reader->line;
    return pmu;
}

static int add_cpuid(struct builtin_reader *reader, struct catalog_pmu *pmu, const char *word,
                     struct error *err)
{
    uint64_t cpuid = 0;

    if (pmu->local && pattern_is_usable(word))
        catalog_add_cpuid(reader->catalog, pmu, 0, word);
    else if (pmu->local)
        return error_set(err, ERROR_INPUT, "'%s' is not a simple regular expression", word);
    else if (builtin_parse_code(word, &cpuid, err) == 0 && cpuid && cpuid < CPUID_MAX)
        catalog_add_cpuid(reader->catalog, pmu, (uint32_t)cpuid, NULL);
    else
        return error_set(err, ERROR_INPUT, "'%s' is not a cpuid such as 0x41d03", word);
    return 0;
}

static int add_core(struct builtin_reader *reader, char **fields, bool by_pattern,
                    struct error *err)
{
    if (need_set(reader, err) < 0)
        return -1;
    /* It would miss the defaults that are already made. */
    if (reader->in.category->events.count > 0)
        return error_set(err, ERROR_INPUT, "a pmu line must come before the set's events");

    struct catalog_pmu *pmu = add_pmu(reader, PMU_CORE, fields);

    /* gator knows none of the cores that go by a pattern, so their sets link to none of its own. */
    pmu->local = by_pattern;
    for (char *word; (word = builtin_next_word(&fields[2]));)
        if (add_cpuid(reader, pmu, word, err) < 0)
            return -1;
    return builtin_parse_attributes(reader, fields[3], &pmu->attributes, err);
}

static int read_pmu(struct builtin_reader *reader, char **fields, struct error *err)
{
    return add_core(reader, fields, false, err);
}

static int read_model(struct builtin_reader *reader, char **fields, struct error *err)
{
    return add_core(reader, fields, true, err);
}

/* One kind of core in a hybrid model, whose id is MODEL.DEVICE; see pmu_is_core_kind(). */
static int read_kind(struct builtin_reader *reader, char **fields, struct error *err)
{
    const char *dot = strchr(fields[0], '.');

    if (need_set(reader, err) < 0)
        return -1;
    if (!dot)
        return error_set(err, ERROR_INPUT, "'%s' is not MODEL.DEVICE", fields[0]);

    struct catalog_pmu *pmu = add_pmu(reader, PMU_UNCORE, fields);

    pmu->local = true;
    pmu->parent = arena_strndup(reader->arena, fields[0], (size_t)(dot - fields[0]));
    pmu->device = dot + 1;
    return builtin_parse_attributes(reader, fields[2], &pmu->attributes, err);
}

static int read_uncore(struct builtin_reader *reader, char **fields, struct error *err)
{
    bool has_cycles = false;

    if (need_set(reader, err) < 0)
        return -1;
    if (!number_parse_bool(fields[2], &has_cycles))
        return error_set(err, ERROR_INPUT, "'%s' is neither yes nor no", fields[2]);
    add_pmu(reader, PMU_UNCORE, fields)->has_cycles = has_cycles;
    return 0;
}

static int read_options(struct builtin_reader *reader, char **fields, struct error *err)
{
    struct attributes deltas = {0};

    if (need_set(reader, err) < 0 || builtin_parse_attributes(reader, fields[2], &deltas, err) < 0)
        return -1;

    struct catalog_option_set *set =
        catalog_add_option_set(reader->catalog, reader->in.category, fields[0]);

    for (size_t i = 0; i < deltas.count; i++) {
        struct catalog_option *option =
            catalog_add_option(reader->catalog, set, deltas.items[i].name);

        option->description = arena_printf(reader->arena, "%s %s.", fields[1], option->name);
        option->has_delta = true;
        if (builtin_parse_code(deltas.items[i].value, &option->delta, err) < 0)
            return -1;
    }
    return 0;
}

/* In the open category. */
static bool has_code(const struct builtin_reader *reader, uint64_t code, const char *option_set)
{
    const struct catalog_category *category = reader->in.category;

    for (size_t i = 0; i < category->events.count; i++) {
        const struct catalog_event *event = category->events.items[i];

        if (event->has_code && event->code == code && text_equal(event->option_set, option_set))
            return true;
    }
    return false;
}

/* Gives each core PMU of the open set a default entry, named by its id and the suffix. */
static void add_defaults(struct builtin_reader *reader, const char *suffix, uint64_t code)
{
    for (size_t i = reader->in.first_pmu; i < reader->catalog->pmus.count; i++) {
        const struct catalog_pmu *pmu = reader->catalog->pmus.items[i];

        /* Lines that repeat an id name its further cpuids. */
        if (pmu->kind != PMU_CORE || (i > reader->in.first_pmu &&
                                      text_equal(pmu->id, reader->catalog->pmus.items[i - 1]->id)))
            continue;

        struct configuration_entry *entry = configuration_add(
            reader->defaults, arena_printf(reader->arena, "%s_%s", pmu->id, suffix));

        entry->has_code = true;
        entry->code = code;
    }
}

static struct catalog_event *copy_event(struct builtin_reader *reader,
                                        const struct event_table *table,
                                        const struct catalog_event *described)
{
    struct catalog_event *event = catalog_add_event(reader->catalog, reader->in.category);

    *event = *described;
    event->line = reader->line;
    builtin_describe(reader, table->name, event);
    return event;
}

static int take_event(struct builtin_reader *reader, const struct event_table *table,
                      const struct catalog_event *described, enum taking taking,
                      const char *option_set, struct error *err)
{
    if (described->has_code && has_code(reader, described->code, option_set))
        return error_set(err, ERROR_INPUT, "0x%02" PRIx64 " is listed twice", described->code);

    struct catalog_event *event = copy_event(reader, table, described);

    event->option_set = option_set;
    if (taking == TAKE_WITHOUT_MNEMONIC)
        event->mnemonic = NULL;
    if (taking == TAKE_AS_CYCLE_COUNTER) {
        event->counter = arena_printf(reader->arena, "%s_ccnt", reader->in.stem);
        add_defaults(reader, "ccnt", event->code);
    }
    return 0;
}

/* `range` is a code or FIRST-LAST, and the table must have every code in it. */
static int take_range(struct builtin_reader *reader, const struct event_table *table, char *range,
                      enum taking taking, const char *option_set, struct error *err)
{
    const char *start = strsep(&range, "-");
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t taken = 0;

    if (builtin_parse_code(start, &first, err) < 0 ||
        builtin_parse_code(range ? range : start, &last, err) < 0)
        return -1;
    for (size_t i = 0; i < table->events.count; i++) {
        const struct catalog_event *event = table->events.items[i];

        if (!event->has_code || event->code < first || event->code > last)
            continue;
        if (take_event(reader, table, event, taking, option_set, err) < 0)
            return -1;
        taken++;
    }
    if (taken == 0 || taken - 1 != last - first)
        return error_set(err, ERROR_INPUT, "table %s lacks %s%s%s", table->name, start,
                         range ? " or a code up to " : "", range ? range : "");
    return 0;
}

/* NULL if there is none, or nothing is open to take its events. */
static const struct event_table *need_table(const struct builtin_reader *reader, const char *name,
                                            struct error *err)
{
    const struct event_table *table = map_get(&reader->tables, name, strlen(name));

    if (!table)
        error_format(err, ERROR_INPUT, "there is no table %s", name);
    return need_category(reader, err) < 0 ? NULL : table;
}

static int take(struct builtin_reader *reader, char **fields, enum taking taking, struct error *err)
{
    const struct event_table *table = need_table(reader, fields[0], err);
    const char *option_set = fields[2];

    if (!table)
        return -1;
    if (option_set && !catalog_find_option_set(reader->in.category, option_set))
        return error_set(err, ERROR_INPUT, "there are no options %s", option_set);
    for (size_t i = 0; !fields[1] && i < table->events.count; i++)
        if (take_event(reader, table, table->events.items[i], taking, option_set, err) < 0)
            return -1;
    for (char *range; (range = builtin_next_word(&fields[1]));)
        if (take_range(reader, table, range, taking, option_set, err) < 0)
            return -1;
    return 0;
}

static int read_use(struct builtin_reader *reader, char **fields, struct error *err)
{
    return take(reader, fields, TAKE_WHOLE, err);
}

static int read_like(struct builtin_reader *reader, char **fields, struct error *err)
{
    return take(reader, fields, TAKE_WITHOUT_MNEMONIC, err);
}

static int read_cycles(struct builtin_reader *reader, char **fields, struct error *err)
{
    return need_set(reader, err) < 0 ? -1 : take(reader, fields, TAKE_AS_CYCLE_COUNTER, err);
}

static int read_rows(struct builtin_reader *reader, char **fields, struct error *err)
{
    const struct event_table *table = need_table(reader, fields[0], err);

    for (char *range; table && (range = builtin_next_word(&fields[1]));) {
        const char *start = strsep(&range, "-");
        uint64_t first = 0;
        uint64_t last = 0;

        if (!number_parse_u64(start, 10, &first) ||
            !number_parse_u64(range ? range : start, 10, &last) || first == 0 || first > last ||
            last > table->events.count)
            return error_set(err, ERROR_INPUT, "table %s has no row %s%s%s", table->name, start,
                             range ? " up to " : "", range ? range : "");
        for (uint64_t row = first; row <= last; row++)
            copy_event(reader, table, table->events.items[row - 1]);
    }
    return table ? 0 : -1;
}

static int default_slot(struct builtin_reader *reader, const char *word, struct error *err)
{
    uint64_t code = 0;

    if (builtin_parse_code(word, &code, err) < 0)
        return -1;
    if (!has_code(reader, code, NULL))
        return error_set(err, ERROR_INPUT, "%s has no event %s", reader->in.stem, word);
    if (reader->in.defaults == reader->in.counters)
        return error_set(err, ERROR_INPUT, "%s has no counter left for %s", reader->in.stem, word);
    add_defaults(reader, arena_printf(reader->arena, "cnt%d", reader->in.defaults++), code);
    return 0;
}

static int default_counter(struct builtin_reader *reader, const char *word, struct error *err)
{
    const struct catalog_category *category = reader->in.category;

    for (size_t i = 0; i < category->events.count; i++) {
        if (text_equal(category->events.items[i]->counter, word)) {
            configuration_add(reader->defaults, word);
            return 0;
        }
    }
    return error_set(err, ERROR_INPUT, "%s has no counter %s", category->name, word);
}

static int read_default(struct builtin_reader *reader, char **fields, struct error *err)
{
    if (need_category(reader, err) < 0)
        return -1;
    for (const char *word; (word = builtin_next_word(&fields[0]));)
        if ((reader->in.stem ? default_slot : default_counter)(reader, word, err) < 0)
            return -1;
    return 0;
}

const struct builtin_statement builtin_pmu_statements[] = {
    {"set", 2, 4, read_set},
    {"category", 1, 2, read_category},
    {"pmu", 3, 4, read_pmu},
    {"uncore", 3, 3, read_uncore},
    {"options", 3, 3, read_options},
    {"use", 1, 3, read_use},
    {"like", 1, 3, read_like},
    {"cycles", 2, 2, read_cycles},
    {"rows", 2, 2, read_rows},
    {"model", 3, 4, read_model},
    {"kind", 2, 3, read_kind},
    {"default", 1, 1, read_default},
    {0},
};
