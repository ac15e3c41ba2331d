#include "kernel/criers.h"

#include "base/hash.h"

enum { CRIERS = 4, LISTENERS = 14, LONGEST_CRY = 40 };

static void hear(wd_context *ctx, void *state, const wd_message *input) {
    *(uint64_t *)state = hash_mix(*(uint64_t *)state + input->port, hash_bytes(input->data, input->size));
    if (*(uint64_t *)state % 4 != 0)
        wd_keep_timer(ctx);
}

static void forget_a_little(wd_context *ctx, void *state) {
    *(uint64_t *)state = hash_mix(*(uint64_t *)state, wd_random_bits(ctx));
}

static wd_time soon(wd_context *ctx, const void *state) {
    return 1 + (wd_time)(*(const uint64_t *)state / 4 % 3);
}

static wd_time seldom(wd_context *ctx, const void *state) {
    return *(const uint64_t *)state % 32 == 0 ? (wd_time)(*(const uint64_t *)state / 32 % 2) : WD_NEVER;
}

/* Some cries are long enough to be held as a payload. */
static void cry(wd_context *ctx, const void *state) {
    const uint64_t words[LONGEST_CRY] = {*(const uint64_t *)state % 3};
    wd_send(ctx, 0, words, *(const uint64_t *)state / 16 % 2 ? sizeof words : sizeof *words);
}

static void report_memory(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "memory", (int64_t)(*(const uint64_t *)state >> 8));
}

static const wd_atomic crier = {.name = "Crier",
                                .inputs = WD_NAMES("rumour"),
                                .outputs = WD_NAMES("cry"),
                                .state_size = sizeof(uint64_t),
                                .init = forget_a_little,
                                .time_advance = soon,
                                .output = cry,
                                .internal = forget_a_little,
                                .external = hear};

static const wd_atomic listener = {.name = "Listener",
                                   .inputs = WD_NAMES("left", "right"),
                                   .outputs = WD_NAMES("rumour"),
                                   .state_size = sizeof(uint64_t),
                                   .init = forget_a_little,
                                   .time_advance = seldom,
                                   .output = cry,
                                   .internal = forget_a_little,
                                   .external = hear,
                                   .report = report_memory};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    wd_coupled *town = wd_coupled_new(builder, "Town", NULL, NULL);
    wd_add_atomic_array(town, "crier", CRIERS, &crier, NULL);
    wd_add_atomic_array(town, "listener", LISTENERS, &listener, NULL);
    wd_couple(town, "crier[i].cry", "listener[*].left");
    wd_couple(town, "crier[0].cry", "listener[*].right");
    wd_couple(town, "crier[i].cry", "crier[i-1].rumour");
    wd_couple(town, "listener[i].rumour", "crier[i].rumour");
    return town;
}

const wd_model criers_model = {.name = "criers", .tick = "1", .until = "40", .build = build};
