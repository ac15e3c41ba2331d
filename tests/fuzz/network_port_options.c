/* Three lines: a list of failures, one of ports to watch, and one of ECN thresholds. */
#include "network_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bytes text = {0};
    bytes_append_text(&text, "16:24@");
    bytes_append(&text, data, size);
    bytes_append(&text, "", 1);
    char *rest = text.items;
    struct setting settings[] = {{"failures"}, {"watch_ports"}, {"ecn_min"}, {"cc", "dcqcn"}};
    for (size_t i = 0; i < 3; i++)
        settings[i].value = rest ? strsep(&rest, "\n") : "0";
    fuzz_settings(settings, LENGTH(settings), "network: parameter ");
    bytes_free(&text);
    return 0;
}
