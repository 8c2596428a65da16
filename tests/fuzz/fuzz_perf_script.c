#include "importer/stacks/stacks.h"
#include "tests/fuzz/capture_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_profile(&perf_script_format, data, size);
    return 0;
}
