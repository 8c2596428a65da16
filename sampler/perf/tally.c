/* Turns one interval's raw deltas into a sample. */
#include <math.h>

#include "sampler/perf/perf.h"

/* Coverage keeps four decimals: more would mean nothing, and each costs a byte. */
#define COVERAGE_STEPS 10000.0

/* Never rounds to 0 or 1, which mean "not measured" and "exact". */
static double round_coverage(double share)
{
    return fmin(fmax(round(share * COVERAGE_STEPS), 1), COVERAGE_STEPS - 1) / COVERAGE_STEPS;
}

static uint64_t take_missing_time(struct tally *tally)
{
    uint64_t accounted = tally->running + tally->ahead;

    tally->ahead = accounted > tally->enabled ? accounted - tally->enabled : 0;
    return accounted < tally->enabled ? tally->enabled - accounted : 0;
}

static struct sample in_unit(const struct tally *tally, double count)
{
    return sample_real(count * tally->scale);
}

static struct sample make_sample(const struct tally *tally, uint64_t missing)
{
    struct sample sample;
    double share, count = (double)tally->value;

    if (!tally->read || tally->failed || (tally->held && !tally->held_time))
        return sample_null();
    if (tally->doubted && tally->value == 0)
        return sample_null();
    if (missing == 0 || tally->held)
        return tally->scale == 1 ? sample_integer(tally->value) : in_unit(tally, count);
    if (tally->running == 0)
        return sample_null();
    share = (double)tally->running / ((double)tally->running + (double)missing);
    sample = in_unit(tally, tally->unscaled || tally->is_lossy ? count : round(count / share));
    if (sample.coverage > 0)
        sample.coverage = round_coverage(share);
    return sample;
}

struct sample tally_take(struct tally *tally)
{
    struct sample sample = make_sample(tally, take_missing_time(tally));

    tally->doubted &= tally->value == 0;
    tally->read = tally->failed = tally->is_lossy = false;
    tally->enabled = tally->running = 0;
    if (!tally->held)
        tally->value = 0;
    return sample;
}
