#include "kernel/crowds.h"

#include "base/hash.h"

#include <string.h>
#include <warpdevs/lattice.h>

enum { MOST_WIRES = 5, LONGEST_WORD = 40, PORT_WIRE = 0 };

struct manner {
    size_t word_size;
    bool is_unruly; /* it also says what no latch can take */
    bool is_in_step;
    wd_lockstep lockstep; /* its advance is the usual one, also if it has no transition and so is not promised */
    size_t observed_size;
};

struct member {
    uint64_t mood;
    char latches[MOST_WIRES][LONGEST_WORD];
};

static void think(wd_context *ctx, void *state) {
    struct member *member = state;
    member->mood = hash_mix(member->mood + wd_random_bits(ctx), hash_bytes(member->latches, sizeof member->latches));
}

static bool is_for_latch(const wd_context *ctx, const wd_message *message) {
    const struct manner *manner = wd_parameters(ctx);
    return message->port == PORT_WIRE && message->size == manner->word_size;
}

static void listen(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    struct member *member = state;
    for (const wd_message *message = bag; message < bag + count; message++) {
        if (is_for_latch(ctx, message))
            memcpy(member->latches[message->index], message->data, message->size);
        else
            member->mood = hash_mix(member->mood + message->port, hash_bytes(message->data, message->size));
    }
    think(ctx, member);
    if (member->mood % 23 == 0)
        wd_keep_timer(ctx);
    if (member->mood % 29 == 0)
        wd_log(ctx, "musing");
    if (member->mood % 3001 == 0)
        wd_fail(ctx, "in a bad mood");
}

static wd_time time_advance(wd_context *ctx, const void *state) {
    const struct manner *manner = wd_parameters(ctx);
    const uint64_t mood = ((const struct member *)state)->mood;
    if (mood % 4 == 0)
        return WD_NEVER;
    if (mood % 64 == 1 && !manner->lockstep.transition)
        return 0;
    return manner->is_in_step ? manner->lockstep.advance : 1 + (wd_time)(mood / 64 % 50);
}

static bool latched(wd_context *ctx, void *state, const void *manner) {
    listen(ctx, state, NULL, 0);
    return time_advance(ctx, state) != WD_NEVER;
}

static void speak(wd_context *ctx, const void *state) {
    const struct manner *manner = wd_parameters(ctx);
    if (manner->lockstep.transition) {
        wd_send(ctx, 0, state, manner->word_size);
        return;
    }
    const uint64_t mood = ((const struct member *)state)->mood >> 16;
    const uint64_t word[LONGEST_WORD / sizeof mood + 2] = {mood, ~mood, mood, ~mood, mood};
    wd_send(ctx, 0, word, manner->word_size + (manner->is_unruly && mood % 16 == 0));
    if (manner->is_unruly && mood % 16 == 1)
        wd_send(ctx, 0, word + 1, manner->word_size);
}

static void report_mood(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "mood", (int64_t)(((const struct member *)state)->mood >> 16));
}

/* Only a type that names its observed bytes keeps away from the latches. */
static void observe(wd_context *ctx, const void *state, double *values) {
    const struct member *member = state;
    const size_t size = ((const struct manner *)wd_parameters(ctx))->observed_size;
    values[0] = (double)(hash_bytes(member, size > 0 ? size : sizeof *member) % 1000);
}

static const wd_observable observables[] = {{"mood"}, {0}};

static const wd_atomic member_type = {.name = "Member",
                                      .inputs = WD_NAMES("wire[]", "in"),
                                      .outputs = WD_NAMES("out"),
                                      .state_size = sizeof(struct member),
                                      .init = think,
                                      .time_advance = time_advance,
                                      .output = speak,
                                      .internal = think,
                                      .report = report_mood,
                                      .parallel = true,
                                      .external_bag = listen,
                                      .confluent = listen,
                                      .observables = observables,
                                      .observe = observe};

struct dice {
    wd_builder *builder;
    uint64_t rolls;
};

static int64_t roll(struct dice *dice, int64_t sides) {
    return (int64_t)(wd_build_random(dice->builder, 0, dice->rolls++) % (uint64_t)sides);
}

static void add_lattice(struct dice *dice, wd_coupled *crowd, const struct manner *manner) {
    int64_t size[2];
    int64_t offsets[2 * MOST_WIRES];
    size_t latches[MOST_WIRES];
    for (size_t d = 0; d < 2; d++)
        size[d] = 2 + roll(dice, manner->is_in_step ? 6 : 24);
    for (size_t i = 0; i < LENGTH(offsets); i++)
        offsets[i] = roll(dice, 3) - 1;
    for (size_t wire = 0; wire < MOST_WIRES; wire++)
        latches[wire] = offsetof(struct member, latches) + wire * LONGEST_WORD;
    const bool wraps = roll(dice, 2);
    wd_atomic *type = memcpy(wd_alloc(dice->builder, 1, sizeof *type), &member_type, sizeof *type);
    type->lockstep = manner->lockstep.transition ? &manner->lockstep : NULL;
    type->observed_size = manner->observed_size;
    wd_add_atomic_array(crowd, "point", size[0] * size[1], type, manner);
    wd_couple_lattice(crowd, "point.out", "point.wire",
                      &(wd_lattice){2, size, wraps, 1 + (size_t)roll(dice, MOST_WIRES), offsets, .latches = latches,
                                    .latch_size = manner->word_size});
    if (roll(dice, 2))
        wd_couple(crowd, "point[2].out", "point[1].wire[0]");
}

static void add_layers(struct dice *dice, wd_coupled *crowd, const struct manner *manner) {
    wd_add_atomic_array(crowd, "front", 2 + roll(dice, 8), &member_type, manner);
    wd_coupled *back = wd_coupled_new(dice->builder, "Back", WD_NAMES("in", "again"), WD_NAMES("out"));
    wd_add_atomic_array(back, "member", 9 + roll(dice, 20), &member_type, manner);
    wd_couple(back, "in", "member[*].in");
    wd_couple(back, "again", "member[3].in");
    if (roll(dice, 2))
        wd_couple(back, "member[i].out", "member[i+1].in");
    wd_couple(back, "member[0].out", "out");
    wd_add_coupled(crowd, "back", back);
    wd_couple(crowd, "front[*].out", "back.in");
    if (roll(dice, 3) == 0)
        wd_couple(crowd, "front[*].out", "back.again");
    wd_couple(crowd, "back.out", "front[*].in");
}

/* The criers come last in Select order, so their circulars find postcards in the bags. */
static void add_queue(wd_coupled *crowd, const struct manner *manner) {
    wd_add_atomic_array(crowd, "queuer", 12, &member_type, manner);
    wd_add_atomic_array(crowd, "crier", 6, &member_type, manner);
    wd_couple(crowd, "queuer[i].out", "queuer[i+1].in");
    wd_couple(crowd, "crier[*].out", "queuer[*].in");
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    static const size_t word_sizes[] = {1, 3, 4, 8, 16, 24, 32, LONGEST_WORD};
    struct dice dice = {builder};
    struct manner *manner = wd_alloc(builder, 1, sizeof *manner);
    manner->word_size = word_sizes[roll(&dice, LENGTH(word_sizes))];
    manner->is_unruly = roll(&dice, 2);
    manner->is_in_step = roll(&dice, 4) > 0;
    manner->lockstep.transition = manner->is_in_step && roll(&dice, 2) ? latched : NULL;
    manner->lockstep.advance = 1 + roll(&dice, 4) / 3;
    manner->observed_size = (size_t[]){0, 1, sizeof(uint64_t)}[wd_build_random(builder, 1, 0) % 3];
    wd_coupled *crowd = wd_coupled_new(builder, "Crowd", NULL, NULL);
    const int64_t parts = roll(&dice, 4);
    if (parts != 0)
        add_lattice(&dice, crowd, manner);
    if (parts < 2)
        add_layers(&dice, crowd, manner);
    if (parts == 1)
        wd_couple(crowd, "front[*].out", roll(&dice, 2) ? "point[*].in" : "point[0].wire[0]");
    if (parts == 0 && wd_build_random(builder, 2, 0) % 2 == 0)
        add_queue(crowd, manner);
    return crowd;
}

const wd_model crowds_model = {.name = "crowds", .tick = "1", .until = "12", .build = build};
