/* Any text as a CPUID, PMU id, filter, search and list of events, on the built-in catalogue. */
#include <stdint.h>

#include "catalog/answers/answers.h"
#include "catalog/builtin/builtin.h"
#include "common/base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct question {
    answer_fn *answer;
    const char *parameter;
} questions[] = {
    {catalog_core_events, "cpuid"},
    {catalog_core_events, "q"},
    {catalog_core_events, "counter"},
    {catalog_pmu_events, "id"},
    {catalog_events, "q"},
    {catalog_events, "code"},
    {catalog_core_configuration, "event"},
    {catalog_pmus, "catalog"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct store *store;
    struct params params = {0};
    struct error err;

    if (!store && (!(store = store_open_memory(&err)) || builtin_install(store, &err) < 0))
        abort();
    if (size == 0)
        return 0;

    const struct question *question = &questions[data[0] % COUNT_OF(questions)];
    char *text = xstrndup((const char *)data + 1, size - 1);

    params_set(&params, "cpuid", "0x41d03");
    params_set(&params, "limit", "5");
    params_set(&params, question->parameter, text);

    json_t *body = answer_run(question->answer, store, &params, &err);

    /* No text may show as a fault of ours. */
    if (!body && err.kind == ERROR_FAILED)
        abort();
    json_decref(body);
    params_free(&params);
    free(text);
    return 0;
}
