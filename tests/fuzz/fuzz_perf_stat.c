#include "importer/perf_stat/perf_stat.h"
#include "tests/fuzz/capture_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_capture(&perf_stat_format, data, size);
    return 0;
}
