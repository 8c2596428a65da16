/* How the names of PMUs, counter sets, slots, devices and CPUs are spelt and compared. */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "catalog/spelling/spelling.h"
#include "common/number/number.h"
#include "common/text/text.h"

#define DIGITS "0123456789"

static const char *skip_architecture(const char *key)
{
    if (!text_starts_with(key, "arm"))
        return key;

    const char *at = key + strlen("arm");

    if (at[0] == 'v' && isdigit((unsigned char)at[1])) {
        at += 1 + strspn(at + 1, DIGITS);
        at += islower((unsigned char)*at) != 0;
    }
    return *at == '_' ? at + 1 : key;
}

const char *counter_key(struct arena *arena, const char *stem)
{
    if (!stem)
        return NULL;

    char *key = arena_strdup(arena, stem);

    for (char *at = key; *at; at++)
        *at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    return skip_architecture(key);
}

const char *counter_set_stem(struct arena *arena, const char *name)
{
    const char *at = name ? strrchr(name, '_') : NULL;

    if (text_equal_nocase(at, "_cnt") || text_equal_nocase(at, "_cntX"))
        return arena_strndup(arena, name, (size_t)(at - name));
    return name;
}

/* All of a name's meaning but its prefix. */
static struct counter_name read_suffix(const char *counter)
{
    const char *at = counter ? strrchr(counter, '_') : NULL;
    struct counter_name name = {.slot = -1, .is_cycles = text_equal_nocase(at, "_ccnt")};
    uint64_t slot;

    if (at && text_starts_with_nocase(at, "_cnt") &&
        number_parse_u64(at + strlen("_cnt"), 10, &slot))
        name.slot = slot > INT_MAX ? INT_MAX : (int)slot;
    return name;
}

bool counter_is_slot(const char *counter)
{
    struct counter_name name = read_suffix(counter);

    return name.is_cycles || name.slot >= 0;
}

struct counter_name counter_name_parse(struct arena *arena, const char *counter)
{
    struct counter_name name = read_suffix(counter);

    if (name.is_cycles || name.slot >= 0)
        name.prefix = arena_strndup(arena, counter, (size_t)(strrchr(counter, '_') - counter));
    return name;
}

/* Some drivers end a device's name in its address. Two hex digits may be a word, as in amd_df. */
static size_t suffix_length(const char *suffix)
{
    size_t length = strspn(suffix, DIGITS "abcdefABCDEF");

    return length > 2 && !suffix[length] ? length : strspn(suffix, DIGITS);
}

bool device_matches(const char *pattern, const char *device)
{
    bool is_suffix = false;

    while (*pattern) {
        is_suffix |= strcmp(pattern, "_%d") == 0;
        if (strcmp(pattern, "%s") == 0)
            return true;
        if (text_starts_with(pattern, "%d")) {
            pattern += 2;
            device += is_suffix ? suffix_length(device) : strspn(device, DIGITS);
        } else if (tolower((unsigned char)*pattern++) != tolower((unsigned char)*device++)) {
            return false;
        }
    }
    return *device == '\0';
}

bool cpuid_is_intel(const char *text)
{
    return strcasestr(text, "GenuineIntel");
}

bool cpuid_is_amd(const char *text)
{
    return strcasestr(text, "AuthenticAMD") || strcasestr(text, "HygonGenuine");
}

uint32_t midr_cpuid(uint32_t midr)
{
    return (midr >> 24) << 12 | (midr >> 4 & 0xfff);
}

const char *midr_format(struct arena *arena, uint32_t midr)
{
    return arena_printf(arena, "0x%08" PRIx32, midr);
}

static bool is_pvr(uint64_t value)
{
    return value > CPUID_MAX && value >> 24 == 0;
}

bool cpuid_parse(const char *text, uint32_t *cpuid, int *revision)
{
    uint64_t value;

    if (!number_parse_u64(text, 16, &value) || value > UINT32_MAX || is_pvr(value))
        return false;
    *cpuid = (uint32_t)value;
    *revision = -1;
    if (value > CPUID_MAX) {
        *cpuid = midr_cpuid((uint32_t)value);
        *revision = CPUID_REVISION(value >> 20 & 0xf, value & 0xf);
    }
    return true;
}

const char *cpuid_format(struct arena *arena, uint32_t cpuid)
{
    return arena_printf(arena, "0x%05" PRIx32, cpuid);
}

bool cpuid_part_parse(const char *text, uint32_t *part)
{
    int revision;

    return strlen(text) == (text_starts_with_nocase(text, "0x") ? 5 : 3) &&
           cpuid_parse(text, part, &revision);
}

const char *pvr_normalise(struct arena *arena, const char *text)
{
    uint64_t value;

    /* As /proc/cpuinfo prints it: "004e 0203". */
    if (strlen(text) == 9 && text[4] == ' ')
        text = arena_printf(arena, "%.4s%s", text, text + 5);
    return number_parse_u64(text, 16, &value) && is_pvr(value) ? midr_format(arena, (uint32_t)value)
                                                               : NULL;
}

enum cpuid_kind cpuid_kind(const char *text)
{
    uint64_t value;

    if (number_parse_u64(text, 16, &value) && value <= UINT32_MAX)
        return value <= CPUID_MAX ? CPUID_ARM : is_pvr(value) ? CPUID_POWER : CPUID_MIDR;
    if (text_starts_with(text, "Loongson-"))
        return CPUID_LOONGARCH;
    if (pattern_matches("0x[0-9a-f]+-0x[0-9a-f]+-0x[0-9a-f]+", text))
        return CPUID_RISCV;
    return pattern_matches("[a-z]+-[0-9]+-[0-9a-f]+(-[0-9a-f]+)?", text) ? CPUID_X86 : CPUID_NONE;
}

const char *name_without_revision(struct arena *arena, const char *text, int *revision)
{
    char *name = arena_strdup(arena, text);
    char *at = strrchr(text_lower(arena_strdup(arena, text)), 'r');
    char *rest = at ? at + 1 : NULL;
    uint64_t variant, minor;

    *revision = -1;
    if (!at || strlen(at) == strlen(text))
        return text;
    name[strlen(text) - strlen(at)] = '\0';
    if (!number_parse_u64(strsep(&rest, "p"), 10, &variant) || !rest ||
        !number_parse_u64(rest, 10, &minor) || variant > 0xf || minor > 0xf)
        return text;
    *revision = CPUID_REVISION(variant, minor);
    return text_trim(name);
}

bool name_is_like(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    for (;; a++, b++) {
        a += strspn(a, " -_");
        b += strspn(b, " -_");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (*a == '\0')
            return true;
    }
}
