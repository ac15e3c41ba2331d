/* The reference coordinator on its own. The kernel is tested against it, so it is tested against fixed answers. */
#include "reference/reference.h"
#include "modelfile/model_file.h"
#include "support/model_text.h"

#include <glob.h>

ProgramSuite(reference);

struct recorder {
    struct sink sink;
    bytes text;
};

static void record(struct sink *sink, const struct effect *effect) {
    bytes *text = &((struct recorder *)sink)->text;
    if (effect->kind == EFFECT_CHAIN_LIMIT || effect->kind == EFFECT_DEEP_FIRING)
        bytes_printf(text, "%s %u\n", effect->kind == EFFECT_CHAIN_LIMIT ? "limit" : "deep", effect->place);
    bytes_append(text, effect->data, effect->size);
}

/* Returns all its effects. */
static const char *simulate(const wd_model *definition, const void *argument, bool trace, uint64_t max_chain,
                            bool fails) {
    struct recorder recorder = {{record}};
    struct model *model = model_build(
        &(struct model_request){.definition = definition, .argument = argument, .loads = true}, &recorder.text);
    cr_assert(model, "%s", bytes_text(&recorder.text));
    struct reference *reference =
        reference_new(model, (struct wanted_effects){.trace = trace}, max_chain, &recorder.sink);
    while (reference_step(reference))
        continue;
    cr_assert_eq(reference_ending(reference).ended == ENDED_FAILED, fails);
    const char *effects = text_format("%s", bytes_text(&recorder.text));
    reference_free(reference);
    model_free(model);
    bytes_free(&recorder.text);
    return effects;
}

static const char *simulate_file(const char *path, bool trace, uint64_t max_chain, bool fails) {
    const struct model_file file = {path};
    const wd_model definition = model_file_definition(&file);
    return simulate(&definition, &file, trace, max_chain, fails);
}

Test(reference, it_reproduces_every_stored_trace) {
    glob_t traces;
    cr_assert_eq(glob(CASES "*.trace.csv", 0, NULL, &traces), 0);
    for (size_t i = 0; i < traces.gl_pathc; i++) {
        const char *rows = simulate_file(text_replace(traces.gl_pathv[i], ".trace.csv", ".json"), true, 1000, false);
        cr_assert(strcmp(rows, strchr(file_read(traces.gl_pathv[i]), '\n') + 1) == 0, "%s", traces.gl_pathv[i]);
    }
    globfree(&traces);
}

/* The chains are [0], [1], [2], [2,1], [2,2], [2,2,1], [2,2,2], [2,2,2,1], [2,2,2,2] and [2,2,2,2,1]. */
Test(reference, a_chain_is_measured_by_the_stamp_rule) {
    cr_assert_str_eq(simulate_file(CASES "zero-time-loop.json", false, 4, true),
                     "deep 1\ndeep 2\ndeep 1\ndeep 2\ndeep 1\ndeep 2\nlimit 1\n");
}

static wd_time one_tick(wd_context *ctx, const void *state) {
    return 1;
}

static void meddle(wd_context *ctx, const void *state) {
    ++*(char *)state;
}

static wd_time meddle_and_wait(wd_context *ctx, const void *state) {
    meddle(ctx, state);
    return 1;
}

static wd_coupled *build_alone(wd_builder *builder, const void *type) {
    wd_coupled *root = wd_coupled_new(builder, "Top", NULL, NULL);
    wd_add_atomic(root, "a", type, NULL);
    return root;
}

Test(reference, only_transitions_may_change_the_state) {
    const wd_model definition = {.name = "test", .tick = "1", .until = "5", .build = build_alone};
    cr_assert_str_eq(simulate(&definition, &(wd_atomic){.state_size = 1, .time_advance = one_tick, .output = meddle},
                              false, 9, true),
                     "a at time 1: the output function changed the state, which only a transition may do");
    cr_assert_str_eq(simulate(&definition,
                              &(wd_atomic){.state_size = 1, .time_advance = meddle_and_wait, .replies = true}, false, 9,
                              true),
                     "a at time 0: the time-advance function changed the state, which only a transition may do");
}

static void log_indices(wd_context *ctx, void *state) {
    if (wd_index(ctx) == 3 && wd_outer_index(ctx, 1) == 1)
        wd_log(ctx, "%u %u %u", wd_outer_index(ctx, 0), wd_outer_index(ctx, 2), wd_outer_index(ctx, 3));
}

static wd_coupled *build_rows(wd_builder *builder, const void *type) {
    wd_coupled *cell = build_alone(builder, type);
    wd_coupled *row = wd_coupled_new(builder, "Row", NULL, NULL);
    wd_add_coupled_array(row, "cell", 4, cell);
    wd_coupled *plane = wd_coupled_new(builder, "Plane", NULL, NULL);
    wd_add_coupled_array(plane, "row", 2, row);
    wd_coupled *root = wd_coupled_new(builder, "Space", NULL, NULL);
    wd_add_coupled_array(root, "plane", 2, plane);
    return root;
}

Test(reference, an_atomic_knows_each_index_on_its_path) {
    const wd_model definition = {.name = "test", .build = build_rows};
    cr_assert_str_eq(simulate(&definition, &(wd_atomic){.init = log_indices}, false, 9, false),
                     "plane[0]/row[1]/cell[3]/a at time 0: 3 0 0"
                     "plane[1]/row[1]/cell[3]/a at time 0: 3 1 0");
}

static void send_for_never(wd_context *ctx, const void *state) {
    wd_send_to(ctx, 0, 0, WD_NEVER, NULL, 0);
}

Test(reference, an_infinite_delay_is_named) {
    const wd_model definition = {.name = "test", .tick = "1", .until = "5", .build = build_alone};
    const wd_atomic type = {.outputs = WD_NAMES("out"), .time_advance = one_tick, .output = send_for_never};
    cr_assert_str_eq(simulate(&definition, &type, false, 9, true), "a at time 1: an output has an infinite delay");
}
