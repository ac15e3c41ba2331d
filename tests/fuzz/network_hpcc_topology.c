#include "network_harness.h"

#include "network/topology/topology.h"

enum { MOST_QUICK_NODES = 300 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A few bytes can declare millions of nodes, which is valid and only slow. */
    uint64_t nodes = 0;
    for (size_t i = 0; i < size && data[i] >= '0' && data[i] <= '9' && nodes <= MOST_NODES; i++)
        nodes = 10 * nodes + (uint64_t)(data[i] - '0');
    return nodes > MOST_QUICK_NODES && nodes <= MOST_NODES ? -1 : fuzz_file("topology", "0", data, size);
}
