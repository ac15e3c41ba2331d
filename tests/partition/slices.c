/* Arrays that are coupled by their indices stay together, from the start and after dealing by load. */
#include "partition/slices.h"
#include "base/hash.h"
#include "partition/dealing.h"
#include "partition/simple.h"
#include "partition/support.h"

ProgramSuite(slices);

enum {
    LINES = 6000,
    FOREMEN = 30,
    RANKS = 3,
    FIRST_HEAD = 1,
    FIRST_TAIL = FIRST_HEAD + LINES,
    SINK = FIRST_TAIL + 2 * LINES + FOREMEN
};

static wd_time never(wd_context *ctx, const void *state) {
    return WD_NEVER;
}

static void ignore(wd_context *ctx, void *state, const wd_message *input) {
}

static uint32_t select_first(const void *data, const uint32_t *imminent, size_t count) {
    return imminent[0];
}

static const wd_atomic stage_type = {
    .name = "Stage", .inputs = WD_NAMES("in"), .outputs = WD_NAMES("out"), .time_advance = never, .external = ignore};

/* Each line has one atomic for a head, and two under a Select function for a tail. */
static wd_coupled *build_lines(wd_builder *builder, const void *parameters) {
    wd_coupled *tail = wd_coupled_new(builder, "Tail", WD_NAMES("in"), NULL);
    wd_add_atomic_array(tail, "stage", 2, &stage_type, NULL);
    wd_couple(tail, "in", "stage[0].in");
    wd_select_function(tail, select_first, NULL);
    wd_coupled *hall = wd_coupled_new(builder, "Hall", NULL, NULL);
    wd_add_atomic_array(hall, "head", LINES, &stage_type, NULL);
    wd_add_coupled_array(hall, "tail", LINES, tail);
    wd_add_atomic_array(hall, "foreman", FOREMEN, &stage_type, NULL);
    wd_couple(hall, "head[i].out", "tail[i].in");
    wd_coupled *root = wd_coupled_new(builder, "Plant", NULL, NULL);
    wd_add_atomic(root, "clock", &stage_type, NULL);
    wd_add_coupled(root, "hall", hall);
    wd_add_atomic(root, "sink", &stage_type, NULL);
    return root;
}

static struct model *lines_new(void) {
    static const wd_model definition = {.name = "lines", .build = build_lines};
    bytes refusal = {0};
    struct model *model = model_build(&(struct model_request){&definition}, &refusal);
    cr_assert(model, "%s", bytes_text(&refusal));
    return model;
}

static uint32_t rank_at(const range_list *ranges, uint32_t place) {
    return ranges->items[ranges_find(ranges, place)].rank;
}

/* Returns how many lines lie on two ranks, and counts each rank's heads. */
static uint32_t count_severed(const range_list *ranges, uint32_t heads[RANKS]) {
    uint32_t severed = 0;
    for (uint32_t line = 0; line < LINES; line++) {
        const uint32_t tail = FIRST_TAIL + 2 * line;
        if (rank_at(ranges, tail) != rank_at(ranges, tail + 1))
            cr_assert_fail("a Select group is cut at place %u", tail);
        severed += rank_at(ranges, FIRST_HEAD + line) != rank_at(ranges, tail);
        heads[rank_at(ranges, FIRST_HEAD + line)]++;
    }
    return severed;
}

Test(slices, give_each_rank_the_same_elements_of_every_array) {
    struct model *model = lines_new();
    const range_list ranges = partition_slices(model, RANKS);
    uint32_t heads[RANKS] = {0};
    cr_assert_eq(count_severed(&ranges, heads), 0);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        cr_assert_eq(heads[rank], LINES / RANKS);
        cr_assert_eq(rank_at(&ranges, SINK - FOREMEN + rank * FOREMEN / RANKS), rank, "a few may do much of the work");
    }
    free(ranges.items);
    model_free(model);
}

Test(slices, make_way_for_a_busy_atomic_with_whole_lines) {
    enum { SAMPLES_TAKEN = 6000 };
    struct model *model = lines_new();
    const struct partition plan = {partition_slices(model, RANKS), RANKS};
    struct load_sample samples[SAMPLES_TAKEN];
    for (uint32_t i = 0; i < SAMPLES_TAKEN; i++)
        samples[i] = (struct load_sample){i % 4 == 0 ? SINK : (uint32_t)(hash_mix(i, 0) % SINK), i, 1e-5F};
    const struct partition dealt =
        deal_by_load((struct dealing){model, &plan, samples, SAMPLES_TAKEN, 1e-7}, RANKS, NULL);
    uint32_t heads[RANKS] = {0};
    cr_assert_lt(count_severed(&dealt.ranges, heads), LINES / 100);
    cr_assert_lt(heads[rank_at(&dealt.ranges, SINK)], LINES / 5);
    free(dealt.ranges.items);
    free(plan.ranges.items);
    model_free(model);
}

/* Only the weather and the set point cross the cut, to half of the rooms each. Blocks would add two messages a room. */
Test(slices, start_a_run_whose_graph_is_too_large_to_wait_for) {
    const char *run = "run room --set rooms=50000 --until 1 --json";
    const struct outcome outcome = run_program(2, "%s", run);
    cr_assert_lt(outcome_number(outcome, "run.remote_messages"), 51000);
    assert_same_result(outcome, run_program(1, "%s", run));
}
