/* Any lines of text as the kit's parameters are refused, or give a model that can be simulated. */
#include <warpdevs/frames.h>
#include <warpdevs/sampled.h>

#include "reference/reference.h"
#include <warpdevs/input.h>

enum { STEPS = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct sample {
    const uint8_t *data;
    size_t size;
};

static const char *next_text(wd_reader *input, const char *preset) {
    const char *line = wd_reader_line(input);
    return line && strcmp(line, "-") != 0 ? wd_format(input->builder, "%s", line) : preset;
}

static void add_frame(wd_coupled *root, wd_reader *input) {
    wd_add_atomic(root, "source", &wd_generator_type, &(wd_generator){{next_text(input, "1")}});
    wd_add_atomic(root, "router", &wd_router_type, &(wd_router){.weights = next_text(input, "1, 2")});
    wd_add_atomic_array(root, "sink", 4, &wd_transducer_type, NULL);
    wd_couple(root, "source.out", "router.in");
    wd_couple(root, "router.out[j]", "sink[j].in");
}

static wd_coupled *build(wd_builder *builder, const void *argument) {
    static const char *const names[] = {"a", "b", "c", "d"};
    const struct sample *sample = argument;
    wd_reader input = wd_reader_from_bytes(builder, "sample", sample->data, sample->size);
    wd_coupled *root = wd_coupled_new(builder, "Kit", NULL, NULL);
    for (int i = 0; i < 4; i++) {
        const wd_sum sum = {{.category = i < 2 ? "x" : NULL, .needs = next_text(&input, NULL), .every = i % 3}, 1};
        if (i % 2)
            wd_add_atomic_array(root, names[i], 3, &wd_sum_type, &sum);
        else
            wd_add_atomic(root, names[i], &wd_sum_type, &sum);
    }
    wd_add_atomic(root, "e", &wd_sum_type, &(wd_sum){{.attributes = next_text(&input, NULL)}});
    add_frame(root, &input);
    return root;
}

/* Sums of whatever needs were accepted never fail. */
static void check_effect(struct sink *sink, const struct effect *effect) {
    if (effect->kind == EFFECT_ERROR && memcmp(effect->data, "source ", 7) != 0 &&
        memcmp(effect->data, "router ", 7) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const wd_model definition = {.name = "kit", .build = build};
    bytes refusal = {0};
    struct model *model = model_build(
        &(struct model_request){&definition, .argument = &(struct sample){data, size}, .loads = true}, &refusal);
    if (model) {
        struct sink sink = {check_effect};
        struct reference *reference = reference_new(model, (struct wanted_effects){0}, STEPS, &sink);
        for (int step = 0; step < STEPS && reference_step(reference);)
            step++;
        reference_free(reference);
    }
    model_free(model);
    bytes_free(&refusal);
    return 0;
}
