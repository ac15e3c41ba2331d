/* Any bytes as an input of the network model are refused with a message, or give a model that can be simulated. */
#pragma once

#include "model/model.h"
#include "reference/reference.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

extern const wd_model network_model;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void forbid_errors(struct sink *sink, const struct effect *effect) {
    if (effect->kind == EFFECT_ERROR && !memmem(effect->data, effect->size, "time overflow", strlen("time overflow")))
        abort();
}

/* A refusal must start with `place`, or with the model's name. */
static inline void fuzz_settings(const struct setting *settings, size_t count, const char *place) {
    enum { STEPS = 200 };
    bytes refusal = {0};
    struct model *model = model_build(
        &(struct model_request){
            .definition = &network_model, .settings = settings, .setting_count = count, .loads = true},
        &refusal);
    if (!model && strncmp(bytes_text(&refusal), place, strlen(place)) != 0 &&
        strncmp(bytes_text(&refusal), "network: ", strlen("network: ")) != 0)
        abort();
    if (model) {
        struct sink sink = {forbid_errors};
        struct reference *reference = reference_new(model, (struct wanted_effects){.files = true}, 1000000, &sink);
        for (int step = 0; step < STEPS && reference_step(reference);)
            step++;
        reference_free(reference);
    }
    model_free(model);
    bytes_free(&refusal);
}

/* The `prefix` settles which format the file is taken for. */
static inline int fuzz_file_under(const char *transport, const char *topology, const char *parameter,
                                  const char *prefix, const uint8_t *data, size_t size) {
    const int descriptor = memfd_create("input", 0);
    if (descriptor < 0 || dprintf(descriptor, "%s", prefix) < 0 || write(descriptor, data, size) != (ssize_t)size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const struct setting settings[] = {
        {"transport", transport}, {"topology", topology}, {"flows", "pairs"}, {parameter, path}};
    fuzz_settings(settings, LENGTH(settings), path);
    close(descriptor);
    return 0;
}

static inline int fuzz_file(const char *parameter, const char *prefix, const uint8_t *data, size_t size) {
    return fuzz_file_under("tcp", "dumbbell:4", parameter, prefix, data, size);
}

static inline int fuzz_fabric_file(const char *parameter, const char *prefix, const uint8_t *data, size_t size) {
    return fuzz_file_under("ndp", "fat-tree:4", parameter, prefix, data, size);
}
