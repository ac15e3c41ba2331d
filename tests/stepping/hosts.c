#include "support/program.h"

#include <string.h>

ProgramSuite(stepping);

#define run_host(ranks, format, ...) run_shell("%s '" HOST "' %d " format, launcher(ranks), ranks, ##__VA_ARGS__)
#define BUILDING "--json --set rooms=6 --partition scatter"

Test(stepping, a_thousand_steps_are_the_run_command) {
    const struct outcome whole = run_program(1, "run room " BUILDING " --trace whole.csv --out whole");
    for (int ranks = 1; ranks <= 2; ranks++) {
        assert_same_result(whole, run_host(ranks, "room 1000 0 " BUILDING " --trace steps.csv --out steps"));
        assert_same_file("whole.csv", "steps.csv");
        assert_same_file("whole/room.csv", "steps/room.csv");
    }
}

Test(stepping, inputs_give_one_result_in_any_steps_on_any_ranks) {
    const struct outcome once = run_host(1, "room 1 37 " BUILDING);
    const struct outcome stepped = run_host(4, "room 100 37 " BUILDING);
    assert_same_result(once, run_host(1, "room 1000 37 " BUILDING));
    assert_same_result(once, stepped);
    cr_assert(outcome_number(stepped, "run.ranks") == 3 && outcome_number(stepped, "run.remote_messages") > 0);
    cr_assert(outcome_number(once, "results.heating_hours") >
              outcome_number(run_host(1, "room 1 0 " BUILDING), "results.heating_hours"));
}

Test(stepping, atomics_move_between_steps_with_inputs) {
    const struct outcome once = run_host(1, "room 1 37 --json --set rooms=6 --trace once.csv --sample 0.5 --out once");
    const struct outcome moved =
        run_host(2, "room 5000 37 --json --set rooms=6 --trace moved.csv --sample 0.5 --out moved");
    assert_same_result(once, moved);
    assert_same_file("once.csv", "moved.csv");
    assert_same_file("once/samples.csv", "moved/samples.csv");
    cr_assert_gt(outcome_number(moved, "run.rebalances"), 0);
}

Test(stepping, a_host_is_like_two_more_atomics) {
    const struct outcome outcome = run_host(2, "random 80");
    cr_assert(outcome_number(outcome, "compared") > 50 && outcome_number(outcome, "heard") > 10);
    cr_assert(outcome_number(outcome, "stopped") > 0 && outcome_number(outcome, "failed") > 0);
    cr_assert(outcome_number(outcome, "rolled_back") > 0);
}

Test(stepping, a_leader_hops_between_outputs_and_returns_to_a_checkpoint) {
    cr_assert_gt(outcome_number(run_host(1, "detours 100"), "compared"), 12);
    cr_assert_eq(run_shell("rm -r saved*").status, 0);
    cr_assert_gt(outcome_number(run_host(2, "detours 100"), "compared"), 12);
}

Test(stepping, wrong_calls_are_refused_and_port_arrays_work) {
    for (int ranks = 1; ranks <= 2; ranks++) {
        const struct outcome outcome = run_host(ranks, "calls");
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

Test(stepping, inputs_join_the_bags_of_the_first_round) {
    /* Of three or more ranks, one stays out of the simulation. */
    static const int ranks[] = {1, 2, 4};
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++) {
        const struct outcome outcome = run_host(ranks[i], "bags");
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

Test(stepping, strides_keep_inputs_and_outputs_in_order) {
    for (int ranks = 1; ranks <= 2; ranks++) {
        const struct outcome outcome = run_host(ranks, "relay");
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

Test(stepping, ranks_that_disagree_are_told) {
    const struct outcome outcome = run_host(2, "disagree");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

Test(stepping, ranks_may_differ_in_an_inputs_padding) {
    const struct outcome outcome = run_host(2, "padding");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

Test(stepping, the_example_brings_the_room_to_its_target) {
    /* It starts MPI even when alone, and MPI leaks. */
    const struct outcome alone = run_shell(WITHOUT_LEAK_CHECK " '" BUILD_DIR "/examples/thermostat' --set rooms=4");
    const struct outcome shared = run_shell("%s '" BUILD_DIR "/examples/thermostat' --set rooms=4", launcher(2));
    const char *last_day = strstr(alone.out, "hour 239");
    cr_assert(alone.status == 0 && last_day, "%s", alone.err);
    cr_assert_float_eq(strtod(strstr(last_day, "mean") + strlen("mean"), NULL), 16, 0.5);
    cr_assert(strncmp(alone.out, shared.out, (size_t)(strstr(alone.out, "wall time") - alone.out)) == 0);
}
