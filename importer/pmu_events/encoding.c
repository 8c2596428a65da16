/* From EventCode, UMask and their like to what perf_event_open() takes. */
#include <inttypes.h>
#include <string.h>

#include "common/json/json.h"
#include "common/text/text.h"
#include "importer/pmu_events/internal.h"

#define BITS(low, high) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))

enum layout {
    PLAIN, /* Arm, RISC-V and the rest */
    X86_CORE,
    AMD_UNCORE,
    INTEL_UNCORE,
    LAYOUTS
};

/* Each field's name in a device's format/ folder, and its bits in `config`: 0 where they vary. */
static const struct field {
    const char *key, *high_key; /* high_key holds the bits above the first eight */
    const char *term;
    uint64_t bits[LAYOUTS];
} fields[] = {
    {"EventCode",
     "ExtSel",
     "event",
     {UINT64_MAX, BITS(0, 7) | BITS(32, 35), BITS(0, 7) | BITS(32, 35), BITS(0, 7)}},
    {"UMask",
     "UMaskExt",
     "umask",
     {0, BITS(8, 15) | BITS(40, 47), BITS(8, 15) | BITS(24, 27), BITS(8, 15)}},
    {"EdgeDetect", NULL, "edge", {0, BITS(18, 18), 0, BITS(18, 18)}},
    {"AnyThread", NULL, "any", {0, BITS(21, 21), 0, 0}},
    {"Invert", NULL, "inv", {0, BITS(23, 23), 0, BITS(23, 23)}},
    {"CounterMask", NULL, "cmask", {0, BITS(24, 31), 0, BITS(24, 28)}},
    {"Equal", NULL, "eq", {0, BITS(36, 36), 0, 0}},
    {"RdWrMask", NULL, "rdwrmask", {0, 0, BITS(8, 9), 0}},
    {"NodeType", NULL, "type", {BITS(0, 15), 0, 0, 0}},
    {"EventidCode", NULL, "eventid", {BITS(16, 26), 0, 0, 0}},
    {"PortMask", NULL, "ch_mask", {0}},
    {"FCMask", NULL, "fc_mask", {0}},
    {"EnAllCores", NULL, "enallcores", {0}},
    {"EnAllSlices", NULL, "enallslices", {0}},
    {"SliceId", NULL, "sliceid", {0}},
    {"ThreadMask", NULL, "threadmask", {0}},
};

/* The first two of fields. */
enum {
    EVENT,
    UMASK
};

struct encoding {
    uint64_t values[COUNT_OF(fields)];

    uint64_t msr, msr_value; /* msr is 0 for none */
};

static bool read_fields(const struct json_record *entry, struct encoding *encoding)
{
    bool readable = json_record_peek(entry, "MSRIndex", UINT32_MAX, &encoding->msr) >= 0 &&
                    json_record_peek(entry, "MSRValue", UINT64_MAX, &encoding->msr_value) >= 0;

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        int found = json_record_peek(entry, fields[i].key, UINT64_MAX, &encoding->values[i]);
        uint64_t high = 0;

        if (found < 0 || (fields[i].high_key &&
                          json_record_peek(entry, fields[i].high_key, UINT32_MAX, &high) < 0))
            readable = false;
        encoding->values[i] |= high << 8;
    }
    return readable;
}

static bool is_on_fixed_counter(const json_t *entry)
{
    const char *counter = json_get_text(entry, "Counter");

    return counter && text_starts_with_nocase(counter, "Fixed");
}

/*
 * Intel lists its fixed counters by number, with no code or, for Bonnell, one that stands for none.
 * The kernel finds them by these codes. Gives whether name is one of them.
 */
static bool apply_fixed_counter(struct encoding *encoding, const json_t *entry, const char *name)
{
    static const struct {
        const char *name;
        uint64_t event, umask;
    } fixed[] = {{"INST_RETIRED.ANY", 0xc0, 0},
                 {"CPU_CLK_UNHALTED.THREAD", 0x3c, 0},
                 {"CPU_CLK_UNHALTED.THREAD_ANY", 0x3c, 0},
                 {"CPU_CLK_UNHALTED.CORE", 0x3c, 0},
                 {"CPU_CLK_UNHALTED.REF", 0, 3}};

    if (encoding->values[EVENT] != 0 && !is_on_fixed_counter(entry))
        return false;
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (text_equal_nocase(name, fixed[i].name)) {
            encoding->values[EVENT] = fixed[i].event;
            encoding->values[UMASK] = fixed[i].umask;
            return true;
        }
    }
    return false;
}

/* Spreads each value over its field's bits, lowest first. False if one does not fit. */
static bool finish_code(const struct encoding *encoding, enum layout layout, uint64_t *code)
{
    uint64_t config = 0;

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t value = encoding->values[i];

        for (uint64_t bits = fields[i].bits[layout]; bits && value; bits &= bits - 1, value >>= 1)
            config |= value & 1 ? bits & -bits : 0;
        if (value)
            return false;
    }
    *code = config;
    return true;
}

static const char *msr_term(uint64_t msr)
{
    if (msr == 0x1a6 || msr == 0x1a7)
        return "offcore_rsp";
    if (msr == 0x3f6)
        return "ldlat";
    return msr == 0x3f7 ? "frontend" : "config1";
}

static const char *write_terms(struct reading *reading, const struct encoding *encoding,
                               const char *filter)
{
    struct buffer text = {0};

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (encoding->values[i])
            buffer_printf(&text, ",%s=0x%" PRIx64, fields[i].term, encoding->values[i]);
    if (text.length == 0)
        buffer_add_text(&text, ",event=0x0");
    if (encoding->msr)
        buffer_printf(&text, ",%s=0x%" PRIx64, msr_term(encoding->msr), encoding->msr_value);
    if (filter)
        buffer_printf(&text, ",%s", filter);

    const char *terms = reading_text(reading, text.data + 1);

    buffer_free(&text);
    return terms;
}

static enum layout layout_of(bool is_x86, const char *unit)
{
    if (!is_x86)
        return PLAIN;
    if (unit_is_core(unit) || text_starts_with(unit, "cpu_"))
        return X86_CORE;
    return text_ends_with(unit, "PMC") ? AMD_UNCORE : INTEL_UNCORE;
}

/* Intel's files leave out an EventCode of 0, which only uncores and fixed counters have. */
static bool states_event(const json_t *entry, enum layout layout, const char *name)
{
    const json_t *code = json_object_get(entry, "EventCode");

    if ((code && !json_is_null(code)) || json_get_text(entry, "EventidCode") ||
        layout == INTEL_UNCORE)
        return true;
    if (layout != X86_CORE || !name || !json_get_text(entry, "UMask"))
        return false;
    return is_on_fixed_counter(entry) || text_starts_with(name, "TOPDOWN") ||
           text_starts_with(name, "INST_RETIRED.") || text_starts_with(name, "CPU_CLK_UNHALTED.");
}

void encoding_apply(const struct json_record *entry, bool is_x86, const char *unit,
                    struct catalog_event *event)
{
    enum layout layout = layout_of(is_x86, unit);
    const char *filter = json_get_text(entry->object, "Filter");
    struct encoding encoding = {0};

    if (json_object_get(entry->object, "ConfigCode")) {
        event->has_code = json_record_number(entry, "ConfigCode", UINT64_MAX, &event->code);
        return;
    }
    if (!read_fields(entry, &encoding))
        return;
    if (!(layout == X86_CORE && apply_fixed_counter(&encoding, entry->object, event->mnemonic)) &&
        !states_event(entry->object, layout, event->mnemonic)) {
        reading_warn(entry->reading, 0, "%.80s has no event code", entry->label);
        return;
    }
    if (filter && !strchr(filter, '='))
        filter = NULL;
    event->has_code = !filter && finish_code(&encoding, layout, &event->code);
    event->has_config1 = encoding.msr != 0;
    event->config1 = encoding.msr ? encoding.msr_value : 0;
    if (layout == PLAIN && unit_is_core(unit) && event->has_code)
        json_object_del(entry->object, "EventCode");
    else
        event->terms = write_terms(entry->reading, &encoding, filter);
}
