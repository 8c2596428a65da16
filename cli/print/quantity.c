/* Numbers for people: four significant digits, in the unit that keeps them short. */
#include <math.h>
#include <string.h>

#include "cli/print/print.h"
#include "common/text/text.h"

/* Below this a whole count is as short as its rounding, so it is given exactly. */
#define EXACT_BELOW 1e6

enum {
    MAX_RUNGS = 7,
    BARS = 8,
};

/* Units in which each is `factor` times the one before. */
static const struct ladder {
    double factor;
    const char *rungs[MAX_RUNGS + 1];
} ladders[] = {
    {1000, {"", "k", "M", "G", "T", "P", "E"}},
    {1000, {"ns", "us", "ms", "s"}},
    {1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}},
    {1000, {"Hz", "kHz", "MHz", "GHz", "THz"}},
    {1000, {"uW", "mW", "W", "kW"}},
    {1000, {"uJ", "mJ", "J", "kJ", "MJ"}},
};

static const struct ladder *find_ladder(const char *unit, size_t *rung)
{
    if (text_equal_nocase(unit, "bytes"))
        unit = "B";
    for (size_t i = 1; i < COUNT_OF(ladders); i++)
        for (*rung = 0; ladders[i].rungs[*rung]; ++*rung)
            if (text_equal(ladders[i].rungs[*rung], unit))
                return &ladders[i];
    *rung = 0;
    return NULL;
}

static double climb(const struct ladder *ladder, double value, size_t *rung)
{
    for (; value != 0 && fabs(value) < 1 && *rung > 0; --*rung)
        value *= ladder->factor;
    for (; fabs(value) >= ladder->factor - 0.05 && ladder->rungs[*rung + 1]; ++*rung)
        value /= ladder->factor;
    return value;
}

static void add_plain(struct buffer *out, double value)
{
    buffer_printf(out, fabs(value) >= 1000 && fabs(value) < 1e15 ? "%.0f" : "%.4g", value);
}

void quantity_add(struct buffer *out, double value, const char *unit)
{
    const char *per = unit && text_ends_with(unit, "/s") ? "/s" : "";
    char *base = unit ? xstrndup(unit, strlen(unit) - strlen(per)) : xstrdup("");
    size_t rung;
    const struct ladder *ladder = find_ladder(base, &rung);

    if (ladder) {
        add_plain(out, climb(ladder, value, &rung));
        buffer_printf(out, " %s%s", ladder->rungs[rung], per);
    } else {
        add_plain(out, fabs(value) < EXACT_BELOW ? value : climb(ladders, value, &rung));
        buffer_printf(out, "%s%s%s%s%s", rung ? " " : "", ladders->rungs[rung],
                      *base && !text_equal(base, "%") ? " " : "", base, per);
    }
    free(base);
}

/* NaN if none of values[begin..end) is a number. */
static double greatest(const json_t *values, size_t begin, size_t end)
{
    double peak = NAN;

    for (size_t i = begin; i < end; i++)
        if (json_is_number(json_array_get(values, i)))
            peak = fmax(peak, json_number_value(json_array_get(values, i)));
    return peak;
}

void sparkline_add(struct buffer *out, const json_t *values, size_t columns)
{
    static const char *const blocks[BARS] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                             "\u2585", "\u2586", "\u2587", "\u2588"};
    static const char *const plain[BARS] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    const char *const *bars = terminal_is_utf8() ? blocks : plain;
    double low = 0, high = 0;
    json_t *value;
    size_t count = json_array_size(values), i;

    json_array_foreach(values, i, value) {
        low = fmin(low, json_number_value(value));
        high = fmax(high, json_number_value(value));
    }
    columns = columns < count ? columns : count;
    for (size_t column = 0; column < columns; column++) {
        double peak = greatest(values, column * count / columns, (column + 1) * count / columns);
        double share = (peak - low) / (high - low);

        buffer_add_text(out,
                        isnan(peak) ? " " : bars[isfinite(share) ? lround(share * (BARS - 1)) : 0]);
    }
}
