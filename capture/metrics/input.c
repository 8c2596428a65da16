/* Which counter a catalogue's formula reads for a name, and as what number. */
#include <math.h>
#include <string.h>

#include "capture/metrics/internal.h"
#include "common/text/text.h"

/* Intel's memory controllers count lines of 64 bytes, which the kernel offers in MiB. */
#define MIB_PER_LINE (64.0 / (1024 * 1024))

static const struct selection *find_copy(const struct share *share, const char *name,
                                         const char *metric, enum pool_mode mode)
{
    char *copy = xasprintf("%s@%s", name, metric);
    const struct selection *counter = pool_find(&share->pool, copy, mode);

    free(copy);
    return counter;
}

const struct selection *share_find_input(const struct share *share, const char *name,
                                         const char *metric, enum pool_mode mode)
{
    const struct capture_info *info = &share->pool.capture->info;
    const struct selection *counter = metric ? find_copy(share, name, metric, mode) : NULL;

    for (size_t i = 0; metric && !counter && i < info->constant_count; i++) {
        const char *constant = info->constants[i].name;

        if (text_starts_with_nocase(constant, metric) && constant[strlen(metric)] == '@')
            counter = find_copy(share, name, constant + strlen(metric) + 1, mode);
    }
    return counter ? counter : pool_find(&share->pool, name, mode);
}

static bool counts_memory_lines(const struct series *series)
{
    static const char *const names[] = {"uncore_imc*", "imc*", "UNC_M_CAS_COUNT.*", NULL};

    return text_equal(series->unit, "MiB") &&
           (text_matches_any(series->counter, names) || text_matches_any(series->event, names) ||
            (series->device && text_matches_any(series->device, names)));
}

double share_input_scale(const struct share *share, const struct series *series)
{
    /* Those that the kernel and perf give scaled counts in. */
    static const char *const units[] = {"MiB*", "MB", "Bytes", "Joules", NULL};
    char *key = xasprintf(CONSTANT_SCALE "%s", series->counter);
    double scale = share_constant(share, key);

    free(key);
    if (!isnan(scale))
        return scale != 0 ? scale : NAN;
    if (counts_memory_lines(series))
        return MIB_PER_LINE;
    return series->unit && text_matches_any(series->unit, units) ? NAN : 1;
}
