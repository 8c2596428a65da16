/* All of a capture's series share its ticks, so a count is taken to belong to one tick. */
#include <stdlib.h>

#include "importer/staging/internal.h"

enum {
    JITTER_DIVISOR = 10, /* steps within a tenth of each other are alike */
    /* Fewer steps or ticks than this may be steady by chance. */
    CONVINCING = 4,
};

static bool are_alike(int64_t a_ns, int64_t b_ns)
{
    return a_ns > 0 && llabs(a_ns - b_ns) <= a_ns / JITTER_DIVISOR;
}

void cadence_add(struct cadence *cadence, int64_t t_ns, int64_t tick_ns, int64_t line)
{
    struct cut_step step = {.line = line, .step_ns = t_ns - cadence->last_ns, .tick_ns = tick_ns};
    bool steady = are_alike(cadence->step_ns, step.step_ns);

    if (step.step_ns <= tick_ns) {
        if (steady || cadence->rows == 0)
            cadence->single_ns = step.step_ns;
    } else if (are_alike(cadence->single_ns, step.step_ns) && !cadence->first_split.line) {
        cadence->first_split = step;
    }
    if (steady && step.step_ns > tick_ns) {
        if (cadence->slow++ == 0)
            cadence->first_slow = step;
        cadence->passed += (double)(step.step_ns - tick_ns) / (double)tick_ns;
    }
    cadence->steady += steady;
    cadence->rows++;
    cadence->last_ns = t_ns;
    cadence->step_ns = step.step_ns;
}

static bool is_most_steps(const struct cadence *cadence, int64_t steps)
{
    return 2 * steps > cadence->rows - 1;
}

const struct cut_step *cadence_verdict(const struct cadence *cadence, int64_t end_ns)
{
    bool lasts = end_ns - cadence->last_ns <= cadence->step_ns;

    /* A missing row would have made the step twice as long. */
    if (cadence->first_split.line && is_most_steps(cadence, cadence->steady))
        return &cadence->first_split;
    if (is_most_steps(cadence, cadence->slow) &&
        (cadence->slow >= CONVINCING || (lasts && cadence->passed >= CONVINCING)))
        return &cadence->first_slow;
    return NULL;
}
