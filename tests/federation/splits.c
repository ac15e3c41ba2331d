/* A model that is split into federates has the events of the whole in one run. */
#include "federation/harness.h"
#include "support/model_text.h"

ProgramSuite(federation_splits);

#define SCATTERED "--partition scatter"

static void play_ping_pong(const char *delay, const char *options, int ranks) {
    const char *whole = file_read(CASES "ping-pong-lossy.json");
    whole = text_replace(whole, "\"receiver.msg\"", text_format("\"receiver.msg\", \"delay\": %s", delay));
    file_write("whole.json",
               text_replace(whole, "\"sender.ack\"", text_format("\"sender.ack\", \"delay\": %s", delay)));
    cr_assert_eq(run_program(1, "run whole.json --until 300 --trace whole.csv").status, 0);
    const struct test_federation federation = federation_new();
    const struct started sender = federate_start(
        &federation, ranks, "sender", FEDERATE " " EXAMPLES "sender.json --until 300 --partners receiver %s", options);
    const struct started receiver =
        federate_start(&federation, 1, "receiver", FEDERATE " " EXAMPLES "receiver.json --until 300 %s", options);
    const struct outcome outcome = federate_finish(sender);
    federate_finish(receiver);
    assert_same_events("whole.csv", "sender", "sender");
    assert_same_events("whole.csv", "receiver", "receiver");
    /* It skips from event to event, however short the lookahead. */
    cr_assert_lt(outcome_number(outcome, "run.federation.grants"), 4 * outcome_number(outcome, "run.federation.sent"));
}

Test(federation_splits, ping_pong) {
    play_ping_pong("0.5", "--lookahead 0.5", 1);
    play_ping_pong("7", "--lookahead 7", 2);
    play_ping_pong("1e-9", "", 1);
    file_write("float.json", "{\"time\": \"HLAfloat64Time\"}");
    play_ping_pong("1e-9", "--map float.json", 1);
    file_write("coarse.json", "{\"tick\": 0.25}");
    play_ping_pong("0.75", "--map coarse.json --lookahead 0.6", 1);
}

#define TERRAIN "terrain --set size=200 --set steps=12 --set delay=0.25 --set mode=%s"

/* Returns the view's outcome. The model has no `until`, so the three must find out that all are passive. */
static struct outcome split_terrain(const char *mode, int ranks) {
    const struct outcome whole = run_program(1, "run " TERRAIN " --json --trace whole.csv", mode);
    const struct test_federation federation = federation_new();
    const struct started sky =
        federate_start(&federation, ranks, "sky", FEDERATE " " TERRAIN " --set part=sky " SCATTERED, mode);
    const struct started ground = federate_start(
        &federation, ranks, "ground", FEDERATE " " TERRAIN " --set part=ground --partners sky,view " SCATTERED, mode);
    const struct outcome view = federate_finish(
        federate_start(&federation, ranks, "view", FEDERATE " " TERRAIN " --set part=view " SCATTERED, mode));
    const struct outcome at_ground = federate_finish(ground);
    federate_finish(sky);
    assert_same_events("whole.csv", "sun|cloud|flux", "sky");
    assert_same_events("whole.csv", "ground|temperature|thermometer", "ground");
    assert_same_events("whole.csv", "renderer|texture|viewer", "view");
    cr_assert_eq(outcome_number(view, "results.view_checksum"), outcome_number(whole, "results.view_checksum"));
    cr_assert_eq(outcome_number(at_ground, "results.mean_temperature"),
                 outcome_number(whole, "results.mean_temperature"));
    cr_assert_str_eq(outcome_text(view, "ended"), "passive");
    return view;
}

Test(federation_splits, terrain) {
    const struct outcome view = split_terrain("continuous", 1);
    /* The renderer is sent the 24 patches of 32 by 32 floats, and not the field. */
    const double patches = sizeof(float) * 24 * 32 * 32;
    cr_assert_geq(outcome_number(view, "run.federation.received_bytes"), patches);
    cr_assert_lt(outcome_number(view, "run.federation.received_bytes"), 1.05 * patches);
    split_terrain("on-demand", 1);
}

Test(federation_splits, terrain_on_several_ranks) {
    assert_same_result(split_terrain("continuous", 1), split_terrain("continuous", 3));
}

#define FIELDS "'" KIT_FIXTURES "' %s random-fields --seed %d --set dimensions=%d --set steps=150 --set delay=0.1"

/* Each member fails unless it sees what one plain array says it must, and exactly the changed cells of its window. */
Test(federation_splits, every_operation_on_a_shared_field) {
    static const char *const kinds[] = {"results.compared",      "results.joined",  "results.already_exists",
                                        "results.updated",       "results.notice",  "results.publishing",
                                        "results.new_publisher", "results.closing", "results.destroyed"};
    double from_afar[LENGTH(kinds)] = {0};
    for (int seed = 1; seed <= 6; seed++) {
        const struct outcome whole = run_shell(FIELDS " --json", "run", seed, seed);
        const struct test_federation federation = federation_new();
        const struct started started[] = {
            federate_start(&federation, 1, "a", FIELDS " --set members=1 --set 'guests=b[3], c' --partners b,c",
                           "federate", seed, seed),
            federate_start(&federation, 1, "b", FIELDS " --set first=1 --set members=3 --set guest=b", "federate", seed,
                           seed),
            federate_start(&federation, 1, "c", FIELDS " --set first=4 --set members=1 --set guest=c", "federate", seed,
                           seed)};
        const struct outcome parts[] = {federate_finish(started[0]), federate_finish(started[1]),
                                        federate_finish(started[2])};
        for (size_t i = 0; i < LENGTH(kinds); i++) {
            const double guests = outcome_number(parts[1], kinds[i]) + outcome_number(parts[2], kinds[i]);
            cr_assert_eq(outcome_number(parts[0], kinds[i]) + guests, outcome_number(whole, kinds[i]), "%s", kinds[i]);
            from_afar[i] += guests;
        }
        /* Neither guest is sent the other's answers. */
        cr_assert_eq(outcome_number(parts[0], "run.federation.sent"),
                     outcome_number(parts[1], "run.federation.received") +
                         outcome_number(parts[2], "run.federation.received"));
    }
    for (size_t i = 0; i < LENGTH(kinds); i++)
        cr_assert_gt(from_afar[i], 0, "%s", kinds[i]);
}

/* False for a model that stops, fails or sends little across. */
static bool split_random_model(int seed, int variant) {
    /* The way across takes 3, wherever its delays are. */
    static const char *const delays[] = {"--set out=3", "--set in=3", "--set in=1 --set out=2"};
    const char *model =
        text_format("--seed %d --set whole=3 --set ways=%s --max-chain 1000", seed, variant % 4 ? "two" : "one");
    const struct outcome whole = run_shell("'" HALVES "' run %s --json --trace whole.csv", model);
    if (whole.status != 0 || strcmp(outcome_text(whole, "ended"), "stopped") == 0 ||
        run_shell("test $(grep -c ,wire,out,right whole.csv) -gt 5").status != 0)
        return false;
    file_write("map.json", variant % 5 < 2 ? "{\"time\": \"HLAfloat64Time\"}" : "{}");
    const char *options =
        text_format("%s %s --set naps=%d --map map.json " SCATTERED, model, delays[variant % 3], variant % 2 * 3000);
    const struct test_federation federation = federation_new();
    const struct started left = federate_start(&federation, variant == 1 ? 2 : 1, "left",
                                               "'" HALVES "' federate %s --set side=left --partners right", options);
    federate_finish(federate_start(&federation, 1, "right", "'" HALVES "' federate %s --set side=right", options));
    federate_finish(left);
    assert_same_events("whole.csv", "left", "left");
    assert_same_events("whole.csv", "right", "right");
    return true;
}

Test(federation_splits, random_models_with_ties_and_delays_anywhere) {
    enum { VARIANTS = 12 };
    int variant = 0;
    for (int seed = 1; seed <= 300 && variant < VARIANTS; seed++)
        variant += split_random_model(seed, variant);
    cr_assert_eq(variant, VARIANTS);
}

Test(federation_splits, a_source_and_a_listener_lengthen_their_windows) {
    model_text_write("source.json",
                     "{'root': 'R', 'until': 5000, 'types': {'Clock': {'outputs': ['beat'], 'initial': 'On',"
                     "'states': {'On': {'ta': 1, 'emit': ['beat'], 'next': 'On'}}}, 'R': {'outputs': ['beat'],"
                     "'components': {'clock': 'Clock'}, 'couplings': [{'from': 'clock.beat', 'to': 'beat'}]}}}");
    model_text_write("listener.json", "{'root': 'R', 'types': {'Ear': {'inputs': ['beat'], 'initial': 'On',"
                                      "'states': {'On': {}}}, 'R': {'inputs': ['beat'], 'components': {'ear': 'Ear'},"
                                      "'couplings': [{'from': 'beat', 'to': 'ear.beat'}]}}}");
    const struct test_federation federation = federation_new();
    const struct started source = federate_start(&federation, 1, "source", FEDERATE " source.json --partners listener");
    const struct outcome listener =
        federate_finish(federate_start(&federation, 1, "listener", FEDERATE " listener.json"));
    cr_assert_lt(outcome_number(federate_finish(source), "run.federation.grants"), 1000);
    cr_assert_lt(outcome_number(listener, "run.federation.grants"), 1000);
    cr_assert(outcome_number(listener, "transitions.external") == 4999 && outcome_number(listener, "end_time") == 4999);
}

Test(federation_splits, typed_ports_give_one_result_on_any_ranks) {
    struct outcome first = {0};
    for (int ranks = 1; ranks <= 2; ranks++) {
        const struct test_federation federation = federation_new();
        const struct started east =
            federate_start(&federation, 1, "east", DEPOTS " --until 20 --set count=40 --partners west");
        const struct outcome west = federate_finish(
            federate_start(&federation, ranks, "west", DEPOTS " --until 20 --set count=40 --seed 2 " SCATTERED));
        federate_finish(east);
        cr_assert_gt(outcome_number(west, "results.revenue"), 0);
        /* A grant for each lookahead, and not for each event. */
        cr_assert_leq(outcome_number(west, "run.federation.grants"), 2 * 20 / 0.5);
        if (ranks == 1)
            first = west;
        assert_same_result(first, west);
    }
}
