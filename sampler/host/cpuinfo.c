/* Parses /proc/cpuinfo. */

/*
 * A modern kernel prints each CPU's ids after its "processor : N" line. An old Arm kernel lists
 * the processors first and one set of ids at the end, and a uniprocessor one lists none. One rule
 * reads them all: a set of ids belongs to the CPUs listed since the set before it.
 */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/base/base.h"
#include "common/number/number.h"
#include "common/text/text.h"
#include "sampler/host/internal.h"

/* What Linux's map file has for a POWER processor that runs as an older one. */
#define POWER_COMPATIBILITY_ID "0x00ffffff"

enum {
    MAX_KINDS = 4 /* in one line */
};

enum id {
    ID_IMPLEMENTER,
    ID_PART,
    ID_VARIANT,
    ID_REVISION,
    ID_FAMILY,
    ID_MODEL,
    ID_STEPPING,
    ID_MVENDORID,
    ID_MARCHID,
    ID_MIMPID,
    ID_COUNT,
};

static const struct {
    const char *key;
    int base;
    uint64_t maximum;
} id_keys[ID_COUNT] = {
    [ID_IMPLEMENTER] = {"CPU implementer", 16, 0xff},
    [ID_PART] = {"CPU part", 16, 0xfff},
    [ID_VARIANT] = {"CPU variant", 16, 0xf},
    [ID_REVISION] = {"CPU revision", 10, 0xf},
    [ID_FAMILY] = {"cpu family", 10, 0xfff},
    [ID_MODEL] = {"model", 10, 0xff},
    [ID_STEPPING] = {"stepping", 10, 0xff},
    [ID_MVENDORID] = {"mvendorid", 16, UINT64_MAX},
    [ID_MARCHID] = {"marchid", 16, UINT64_MAX},
    [ID_MIMPID] = {"mimpid", 16, UINT64_MAX},
};

/* The ids being collected. The strings point into the parser's copy of the text. */
struct id_set {
    bool started;
    bool has[ID_COUNT];
    uint64_t value[MAX_KINDS][ID_COUNT];
    size_t last_kind; /* above 0 only where one line gives several ids */
    const char *vendor;
    const char *model;
    const char *pvr;
    bool is_loongarch;
};

struct cpuinfo_parser {
    struct cpuinfo *info;
    const char *path;
    size_t line;
    size_t first_waiting; /* the first CPU that has had no ids yet */
    size_t in_block;      /* processor lines since the last blank line */
    bool has_numbers;     /* some line has given a processor's number */
    struct id_set ids;
};

static struct host_kind arm_kind(struct arena *arena, const uint64_t *value)
{
    /* "CPU architecture" is not the MIDR's field, which is 0xf on every core with a PMU. */
    uint32_t midr = (uint32_t)(value[ID_IMPLEMENTER] << 24 | value[ID_VARIANT] << 20 | 0xf << 16 |
                               value[ID_PART] << 4 | value[ID_REVISION]);

    return (struct host_kind){cpuid_format(arena, midr_cpuid(midr)), midr};
}

/* A partition that runs as an older processor has a PMU with only the architected events. */
static const char *power_id(const struct id_set *ids)
{
    static const char *const generations[][2] = {{"0x004[bcd]*", "POWER8"},
                                                 {"0x004e*", "POWER9"},
                                                 {"0x0080*", "POWER10"},
                                                 {"0x0082*", "POWER11"}};

    for (size_t i = 0;
         ids->model && strstr(ids->model, "(architected)") && i < COUNT_OF(generations); i++)
        if (fnmatch(generations[i][0], ids->pvr, 0) == 0 &&
            !text_starts_with_nocase(ids->model, generations[i][1]))
            return POWER_COMPATIBILITY_ID;
    return ids->pvr;
}

static enum host_arch identify(struct arena *arena, const struct id_set *ids,
                               struct cpuinfo_cpu *cpu)
{
    const uint64_t *value = ids->value[0];

    if (ids->has[ID_IMPLEMENTER] && ids->has[ID_PART]) {
        struct host_kind kind = arm_kind(arena, value);

        cpu->cpuid = ids->last_kind ? "" : kind.cpuid;
        cpu->midr = ids->last_kind ? 0 : kind.midr;
        return HOST_ARCH_ARM;
    }
    if (ids->pvr) {
        cpu->cpuid = power_id(ids);
        return HOST_ARCH_POWER;
    }
    if (ids->is_loongarch && ids->model) {
        const char *space = strrchr(ids->model, ' ');

        cpu->cpuid = arena_strdup(arena, space ? space + 1 : ids->model);
        return HOST_ARCH_LOONGARCH;
    }
    if (ids->vendor && ids->has[ID_FAMILY] && ids->has[ID_MODEL]) {
        cpu->cpuid = arena_printf(arena, "%.32s-%" PRIu64 "-%" PRIX64, ids->vendor,
                                  value[ID_FAMILY], value[ID_MODEL]);
        if (ids->has[ID_STEPPING])
            cpu->cpuid = arena_printf(arena, "%s-%" PRIX64, cpu->cpuid, value[ID_STEPPING]);
        return HOST_ARCH_X86;
    }
    if (ids->has[ID_MVENDORID] && ids->has[ID_MARCHID] && ids->has[ID_MIMPID]) {
        cpu->cpuid = arena_printf(arena, "0x%" PRIx64 "-0x%" PRIx64 "-0x%" PRIx64,
                                  value[ID_MVENDORID], value[ID_MARCHID], value[ID_MIMPID]);
        return HOST_ARCH_RISCV;
    }
    return HOST_ARCH_OTHER;
}

static void add_cpu(struct cpuinfo *info, int number)
{
    *ARRAY_PUSH(info->cpus, info->cpu_count) = (struct cpuinfo_cpu){.number = number, .cpuid = ""};
    cpu_list_add(&info->listed, number);
}

/* Hands the collected ids to the CPUs that wait for them. */
static void finish_ids(struct cpuinfo_parser *parser)
{
    struct cpuinfo *info = parser->info;
    const struct id_set *ids = &parser->ids;

    for (size_t i = parser->first_waiting; i < info->cpu_count; i++) {
        struct cpuinfo_cpu *cpu = &info->cpus[i];
        enum host_arch arch = identify(&info->arena, ids, cpu);

        if (arch != HOST_ARCH_OTHER)
            info->arch = arch;
        /* An Arm kernel's model name is only the architecture's. */
        if (ids->model && arch != HOST_ARCH_ARM)
            cpu->model = arena_strdup(&info->arena, ids->model);
        cpu->shared = info->cpu_count - parser->first_waiting > 1;
    }
    for (size_t i = 0;
         ids->last_kind && ids->has[ID_IMPLEMENTER] && ids->has[ID_PART] && i <= ids->last_kind;
         i++)
        *ARRAY_PUSH(info->unplaced, info->unplaced_count) = arm_kind(&info->arena, ids->value[i]);
    parser->first_waiting = info->cpu_count;
    parser->ids = (struct id_set){0};
}

static void start_ids(struct cpuinfo_parser *parser)
{
    /* A block with one processor line speaks of that CPU alone. */
    if (!parser->ids.started && parser->in_block == 1)
        parser->first_waiting = parser->info->cpu_count - 1;
    parser->ids.started = true;
}

static bool parse_number(const char *text, int base, uint64_t maximum, uint64_t *value)
{
    return number_parse_u64(text, base, value) && *value <= maximum;
}

static int read_processor(struct cpuinfo_parser *parser, const char *text, struct error *err)
{
    uint64_t number;

    if (!parse_number(text, 10, CPU_LIST_LIMIT - 1, &number))
        return error_set(err, ERROR_INPUT, "%s:%zu: processor \"%.40s\" is not a number below %d",
                         parser->path, parser->line, text, CPU_LIST_LIMIT);
    if (cpu_list_has(&parser->info->listed, (int)number))
        return error_set(err, ERROR_INPUT, "%s:%zu: processor %d is listed twice", parser->path,
                         parser->line, (int)number);
    if (parser->ids.started)
        finish_ids(parser);
    add_cpu(parser->info, (int)number);
    parser->in_block++;
    return 0;
}

/* Some vendors' Arm kernels give each kind of core's value in one line: "0xc07 & 0xc0e". */
static bool parse_id(struct cpuinfo_parser *parser, enum id id, const char *text)
{
    struct id_set *ids = &parser->ids;
    char *rest = arena_strdup(&parser->info->arena, text);
    uint64_t value = 0;

    for (size_t kind = 0; kind < MAX_KINDS; kind++) {
        if (rest && kind > ids->last_kind)
            ids->last_kind = kind;
        if (rest && !parse_number(strsep(&rest, id <= ID_REVISION ? "&" : ""), id_keys[id].base,
                                  id_keys[id].maximum, &value))
            return false;
        ids->value[kind][id] = value;
    }
    return !rest;
}

static int read_id(struct cpuinfo_parser *parser, enum id id, const char *text, struct error *err)
{
    struct id_set *ids = &parser->ids;

    /* x86's keys mean other things elsewhere, and its stepping can be "unknown". */
    if ((id >= ID_FAMILY && id <= ID_STEPPING && !ids->vendor) || strcmp(text, "unknown") == 0)
        return 0;
    if (ids->has[id])
        return error_set(err, ERROR_INPUT, "%s:%zu: a second %s with no processor line before it",
                         parser->path, parser->line, id_keys[id].key);
    if (!parse_id(parser, id, text))
        return error_set(err, ERROR_INPUT, "%s:%zu: \"%.40s\" is not a valid %s", parser->path,
                         parser->line, text, id_keys[id].key);
    start_ids(parser);
    ids->has[id] = true;
    return 0;
}

/* The text of the CPU's number, if the line starts a CPU; else NULL. */
static const char *processor_number(struct cpuinfo_parser *parser, const char *key,
                                    const char *value)
{
    const char *number = NULL;

    /* Arm's old "Processor : ARMv7 ..." is no CPU, and s390 has "processor 0: version = ...". */
    if (strcmp(key, "processor") == 0 || (strcmp(key, "Processor") == 0 && text_is_digit(*value)))
        number = value;
    else if (text_starts_with(key, "processor ") && text_is_digit(key[strlen("processor ")]))
        number = key + strlen("processor ");
    parser->has_numbers |= number != NULL;
    /* Early RISC-V kernels list harts alone, whose ids are not the CPUs' numbers. */
    if (!parser->has_numbers && strcmp(key, "hart") == 0)
        return arena_printf(&parser->info->arena, "%zu", parser->info->cpu_count);
    return number;
}

/* POWER's "revision : 2.3 (pvr 004e 0203)". */
static void read_pvr(struct cpuinfo_parser *parser, const char *value)
{
    struct arena *arena = &parser->info->arena;
    const char *pvr = strstr(value, "(pvr ");

    if (!pvr)
        return;
    pvr += strlen("(pvr ");
    start_ids(parser);
    parser->ids.pvr = pvr_normalise(arena, arena_strndup(arena, pvr, strcspn(pvr, ")")));
}

static int read_pair(struct cpuinfo_parser *parser, const char *key, const char *value,
                     struct error *err)
{
    static const char *const model_keys[] = {"model name", "uarch", "cpu", "cpu model", NULL};
    struct cpuinfo *info = parser->info;
    const char *number = processor_number(parser, key, value);

    if (number)
        return read_processor(parser, number, err);
    if (strcmp(key, "vendor_id") == 0) {
        start_ids(parser);
        parser->ids.vendor = value;
    } else if (text_matches_any(key, model_keys)) {
        start_ids(parser);
        parser->ids.model = value;
    } else if (strcmp(key, "revision") == 0) {
        read_pvr(parser, value);
    } else if (text_equal_nocase(key, "isa")) {
        parser->ids.is_loongarch = text_starts_with(value, "loongarch");
        if (text_starts_with(value, "rv"))
            info->arch = HOST_ARCH_RISCV; /* kernels before 6.1 print no ids */
    } else if (strcmp(key, "Model") == 0 || (strcmp(key, "Hardware") == 0 && !info->board) ||
               (strcmp(key, "model") == 0 && parser->ids.pvr)) {
        info->board = arena_strdup(&info->arena, value);
    }
    for (enum id id = 0; id < ID_COUNT; id++)
        if (strcmp(key, id_keys[id].key) == 0)
            return read_id(parser, id, value, err);
    return 0;
}

static int read_line(struct cpuinfo_parser *parser, char *line, struct error *err)
{
    char *colon = strchr(line, ':');

    if (!colon) {
        if (!*text_trim(line))
            parser->in_block = 0;
        return 0;
    }
    *colon = '\0';
    return read_pair(parser, text_trim(line), text_trim(colon + 1), err);
}

int cpuinfo_parse(const char *text, const char *path, struct cpuinfo *info, struct error *err)
{
    struct cpuinfo_parser parser = {.info = info, .path = path};
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    char *copy = xstrdup(text);
    char *end = copy;
    int rc = 0;

    *info = (struct cpuinfo){0};
    /* A copy from a web page has no-break spaces. */
    for (const char *at = text; *at; at++) {
        *end++ = *at;
        if (text_starts_with(at, "\xc2\xa0")) {
            end[-1] = ' ';
            at++;
        }
    }
    *end = '\0';
    for (char *rest = copy; rest && rc == 0;) {
        parser.line++;
        rc = read_line(&parser, strsep(&rest, line_end), err);
    }
    if (rc == 0 && parser.ids.started) {
        if (info->cpu_count == 0)
            add_cpu(info, 0);
        finish_ids(&parser);
    }
    free(copy);
    return rc;
}

void cpuinfo_free(struct cpuinfo *info)
{
    free(info->cpus);
    free(info->unplaced);
    arena_free(&info->arena);
}
