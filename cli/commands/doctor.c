/* `pmudb doctor`: what stands in the way of counting, as text. */
#include <stdio.h>

#include "cli/invocation/invocation.h"
#include "cli/print/print.h"
#include "common/json/json.h"
#include "sampler/describe/describe.h"

static void print_doctor(const json_t *body)
{
    const json_t *check;
    size_t i;

    json_array_foreach(json_object_get(body, "checks"), i, check) {
        const char *remedy = json_get_text(check, "remedy");
        char label[64];

        snprintf(label, sizeof(label), "%-13s%-9s", json_get_text(check, "name"),
                 json_get_text(check, "status"));
        findings_print_wrapped(label, json_get_text(check, "finding"));
        snprintf(label, sizeof(label), "%-13s%-9s", "", "remedy");
        if (remedy)
            findings_print_wrapped(label, remedy);
    }
    putchar('\n');
    findings_print_abilities(json_object_get(body, "abilities"));
}

static int run(struct invocation *call, struct error *err)
{
    return output_answer(call->json, doctor_answer(err), print_doctor);
}

const struct command cmd_doctor = {
    .name = "doctor",
    .group = GROUP_RECORDING,
    .summary = "Say why something cannot be counted, and the remedy",
    .usage = "",
    .details =
        "Examines the kernel, seccomp, the PMU, perf_event_paranoid, capabilities, the limit "
        "on open files and tracefs, then tries each kind of event. Run it as the user who "
        "will record. The exit status is 0 whatever it finds.",
    .examples = "pmudb doctor",
    .prints_json = true,
    .run = run,
};
