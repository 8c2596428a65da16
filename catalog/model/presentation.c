/* How an event's samples are combined and shown, from the attributes of any gator release. */
#include <math.h>

#include "catalog/model/model.h"
#include "common/number/number.h"
#include "common/text/text.h"

/* The entry of words that the attribute spells, or NULL. */
static const char *read_word(const struct attributes *attributes, const char *name,
                             const char *const *words)
{
    const char *value = attributes_get(attributes, name);

    while (*words && !text_equal_nocase(value, *words))
        words++;
    return *words;
}

static const char *read_display(const struct attributes *attributes)
{
    static const char *const displays[] = {"accumulate", "hertz",   "maximum",
                                           "minimum",    "average", NULL};
    const char *display = read_word(attributes, "display", displays);

    /* Up to gator 5.9 it was `operation`, whose "frequency" is the CPU's clock, a level. */
    if (!display && text_equal_nocase(attributes_get(attributes, "operation"), "frequency"))
        return "maximum";
    return display ? display : read_word(attributes, "operation", displays);
}

static double read_multiplier(const struct attributes *attributes)
{
    const char *multiplier = attributes_get(attributes, "multiplier");
    const char *divisor = attributes_get(attributes, "modifier");
    double value;

    if (multiplier && number_parse_real(multiplier, &value))
        return value;
    if (divisor && number_parse_real(divisor, &value) && isnormal(value))
        return 1 / value;
    return 1;
}

struct presentation presentation_read(const struct attributes *attributes)
{
    static const char *const classes[] = {"delta", "incident", "absolute", "activity", NULL};
    const char *unit = attributes_get(attributes, "units");
    const char *class = read_word(attributes, "class", classes);
    const char *display = read_display(attributes);

    /* Before 5.18 there is no class, and only the display keeps a level from being summed. */
    if (!class) {
        bool is_level = text_equal(display, "maximum") || text_equal(display, "minimum");

        class = is_level ? "absolute" : "delta";
    }
    if (!display && text_equal(class, "absolute"))
        display = "maximum";
    if (!display)
        display = text_equal(class, "activity") ? "average" : "accumulate";
    /* Old releases give cycle counters the unit of their rate, but a sample is a plain count. */
    if (text_equal(display, "hertz") && text_equal_nocase(unit, "Hz"))
        unit = NULL;
    return (struct presentation){.unit = unit && *unit ? unit : NULL,
                                 .class = class,
                                 .display = display,
                                 .multiplier = read_multiplier(attributes)};
}
