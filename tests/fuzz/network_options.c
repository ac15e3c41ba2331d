/* The first line is a list of sizes, and the rest a list of links to capture. */
#include "network_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bytes text = {0};
    bytes_append_text(&text, "incast:");
    bytes_append(&text, data, size);
    bytes_append(&text, "\n", 2);
    char *end = strchrnul(text.items, '\n');
    *end = '\0';
    const struct setting settings[] = {{"topology", "dumbbell:4"}, {"flows", text.items}, {"pcap", end + 1}};
    fuzz_settings(settings, LENGTH(settings), "network: parameter ");
    bytes_free(&text);
    return 0;
}
