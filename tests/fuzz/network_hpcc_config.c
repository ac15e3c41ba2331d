#include "network_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_file_under("roce", "fat-tree:4", "config", "", data, size);
}
