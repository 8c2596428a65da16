/* Encodes events for a PMU device, by its fields and named events in sysfs. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/base.h"
#include "common/number/number.h"
#include "sampler/host/internal.h"

int pmu_config_word(const char *name)
{
    static const char *const words[PMU_CONFIG_WORDS] = {"config", "config1", "config2", "config3"};

    for (int i = 0; i < PMU_CONFIG_WORDS; i++)
        if (strcasecmp(name, words[i]) == 0)
            return i;
    return -1;
}

static const struct pmu_field *find_field(const struct pmu_device *device, const char *name)
{
    for (size_t i = 0; i < device->field_count; i++)
        if (strcasecmp(device->fields[i].name, name) == 0)
            return &device->fields[i];
    return NULL;
}

const struct pmu_event *pmu_device_event(const struct pmu_device *device, const char *name)
{
    for (size_t i = 0; i < device->event_count; i++)
        if (strcasecmp(device->events[i].name, name) == 0)
            return &device->events[i];
    return NULL;
}

const char *pmu_device_cap(const struct pmu_device *device, const char *name)
{
    for (size_t i = 0; i < device->cap_count; i++)
        if (strcasecmp(device->caps[i].name, name) == 0)
            return device->caps[i].value;
    return NULL;
}

/*
 * Replaces one field of config. The names config to config3 stand for a whole word. Fails with
 * ERROR_INPUT if the device has no such field or the value is too wide for it.
 */
static int set_field(const struct pmu_device *device, const char *field, uint64_t value,
                     struct pmu_config *config, struct error *err)
{
    const struct pmu_field *format = find_field(device, field);
    int word = format ? format->word : pmu_config_word(field);
    uint64_t mask = format ? format->mask : UINT64_MAX;
    uint64_t bits = 0;
    uint64_t rest = value;

    if (word < 0)
        return error_set(err, ERROR_INPUT, "PMU %s has no event or field called \"%s\"",
                         device->name, field);
    for (int bit = 0; bit < 64; bit++) {
        if (mask >> bit & 1) {
            bits |= (rest & 1) << bit;
            rest >>= 1;
        }
    }
    if (rest)
        return error_set(err, ERROR_INPUT, "0x%" PRIx64 " does not fit the %d-bit field %s of %s",
                         value, __builtin_popcountll(mask), field, device->name);
    config->word[word] = (config->word[word] & ~mask) | bits;
    return 0;
}

struct term {
    const char *name;
    const char *value; /* NULL for a bare word */
};

struct terms {
    char *text;
    struct term *items;
    size_t count;
};

static void terms_split(struct terms *terms, const char *text)
{
    char *out = terms->text = xcalloc(strlen(text) + 1, 1);
    char *rest;

    terms->items = xcalloc(strlen(text) / 2 + 1, sizeof(*terms->items));
    terms->count = 0;
    for (; *text; text++)
        if (!isspace((unsigned char)*text))
            *out++ = *text;
    for (char *item = strtok_r(terms->text, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        const char *name = strsep(&item, "=");

        terms->items[terms->count++] = (struct term){name, item};
    }
}

static void terms_free(struct terms *terms)
{
    free(terms->text);
    free(terms->items);
}

static bool terms_have(const struct terms *terms, const char *name)
{
    for (size_t i = 0; i < terms->count; i++)
        if (strcasecmp(terms->items[i].name, name) == 0)
            return true;
    return false;
}

/* As in perf, a value is decimal unless it begins with 0x; there is no octal. */
static int apply_term(const struct pmu_device *device, const struct term *term,
                      struct pmu_config *config, struct error *err)
{
    const char *text = term->value ? term->value : "1";
    uint64_t value;

    if (!number_parse_u64(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, &value))
        return error_set(err, ERROR_INPUT, "%s=%s on PMU %s is not a 64-bit number", term->name,
                         text, device->name);
    return set_field(device, term->name, value, config, err);
}

static int apply_event(const struct pmu_device *device, const struct pmu_event *event,
                       const struct terms *given, struct pmu_config *config, struct error *err)
{
    struct terms terms;
    int rc = 0;

    terms_split(&terms, event->terms);
    for (size_t i = 0; i < terms.count && rc == 0; i++) {
        const struct term *term = &terms.items[i];

        if (!term->value || strcmp(term->value, "?") != 0)
            rc = apply_term(device, term, config, err);
        else if (!terms_have(given, term->name))
            rc = error_set(err, ERROR_INPUT, "%s needs a value for %s, as in %s/%s,%s=0/",
                           event->name, term->name, device->name, event->name, term->name);
    }
    terms_free(&terms);
    return rc;
}

/* perf takes a named event bare, or as the value of "event". */
static const struct pmu_event *term_event(const struct pmu_device *device, const struct term *term)
{
    if (!term->value)
        return pmu_device_event(device, term->name);
    return strcasecmp(term->name, "event") == 0 ? pmu_device_event(device, term->value) : NULL;
}

int pmu_device_encode(const struct pmu_device *device, const char *terms, struct pmu_config *config,
                      const struct pmu_event **event, struct error *err)
{
    const struct pmu_event *named = NULL;
    struct terms given;
    int rc = 0;

    /* The named event goes first, so that the other terms override it wherever they stand. */
    terms_split(&given, terms);
    for (size_t i = 0; i < given.count && rc == 0; i++) {
        const struct pmu_event *found = term_event(device, &given.items[i]);

        if (found && named) {
            rc = error_set(err, ERROR_INPUT, "%s/%s/ names two events", device->name, terms);
        } else if (found) {
            named = found;
            rc = apply_event(device, named, &given, config, err);
        }
    }
    for (size_t i = 0; i < given.count && rc == 0; i++)
        if (!term_event(device, &given.items[i]))
            rc = apply_term(device, &given.items[i], config, err);
    terms_free(&given);
    if (event)
        *event = named;
    return rc;
}
