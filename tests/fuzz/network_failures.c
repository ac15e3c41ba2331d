#include "network_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_fabric_file("failures", "src,dst,down,up\n", data, size);
}
