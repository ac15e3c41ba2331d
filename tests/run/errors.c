/* A model's errors and stops look the same at any rank count, and speculation never shows. */
#include "support/program.h"

#include <string.h>

ProgramSuite(errors);

static void check_error(const char *fault, const char *message) {
    static const int rank_counts[] = {1, 2, 5};
    for (size_t i = 0; i < 3; i++) {
        const int ranks = rank_counts[i];
        assert_fails(run_fixture(ranks, "run faulty --set fault=%s --partition scatter --trace %d.csv", fault, ranks),
                     1, text_format("warpdevs_fixtures: %s\n", message));
        assert_same_file("1.csv", text_format("%d.csv", ranks));
    }
}

Test(errors, a_failed_requirement) {
    check_error("require", "node[4] at time 3: requirement failed: fault != REQUIRE");
    check_error("bounds", "node[4] at time 3: position 0 is out of bounds in an array of 0 items");
    check_error("report", "node[4] at time 10: requirement failed: fault_of(ctx) != REPORT || wd_index(ctx) < CULPRIT");
}

Test(errors, bad_times) {
    check_error("negative", "node[4] at time 3: negative time advance (-2 ticks)");
}

Test(errors, bad_outputs) {
    check_error("address", "node[4] at time 3: address out of range: out[6] leads to no receiver");
    check_error("huge_message", "node[4] at time 3: a message of 268435457 bytes is above the limit of 256 MiB");
}

Test(errors, an_index_that_leaves_the_root_is_no_error) {
    /* Nine rounds of six messages, less that one. */
    cr_assert_eq(outcome_number(run_fixture(2, "run faulty --set fault=exit --json"), "results.heard"), 53);
    cr_assert_eq(run_fixture(1, "check faulty --set fault=exit").status, 0);
}

Test(errors, a_select_that_returns_a_child_that_is_not_imminent) {
    check_error("select", "clocks at time 3: Select returned child 7, which is not imminent");
}

Test(errors, two_stops_at_one_instant) {
    const struct outcome alone = run_fixture(1, "run faulty --set fault=stop --json --trace 1.csv");
    cr_assert_str_eq(outcome_text(alone, "ended"), "stopped");
    cr_assert_eq(outcome_number(alone, "end_time"), 3);
    /* Two whole rounds, then nodes 0 and 1 with their deliveries. */
    cr_assert_eq(outcome_number(alone, "results.fired"), 14);
    cr_assert_eq(outcome_number(alone, "results.heard"), 14);
    for (int ranks = 2; ranks <= 5; ranks += 3) {
        assert_same_result(alone,
                           run_fixture(ranks, "run faulty --set fault=stop --json --trace n.csv --partition block"));
        assert_same_file("1.csv", "n.csv");
    }
}

static void check_race(const char *trap, int ranks) {
    const struct outcome run = run_fixture(ranks, "run race --set trap=%s --json --partition scatter", trap);
    assert_same_result(run_fixture(1, "run race --set trap=%s --json", trap), run);
    cr_assert_gt(outcome_number(run, "run.rolled_back"), 0);
    cr_assert_null(strstr(run.err, "sprung"));
}

Test(errors, a_requirement_that_fails_only_in_speculation) {
    check_race("require", 2);
}

Test(errors, a_loop_that_is_entered_only_in_speculation) {
    check_race("loop", 2);
    check_race("loop", 4);
}

Test(errors, a_zero_time_loop_is_named) {
    const struct outcome alone = run_program(1, "run '" CASES "zero-time-loop.json'");
    assert_fails(alone, 1, "a zero-time chain is longer than --max-chain, 1000000; the loop is ");
    const struct outcome limited = run_program(1, "run '" CASES "zero-time-loop.json' --max-chain 20000");
    assert_fails(run_program(2, "run '" CASES "zero-time-loop.json' --max-chain 20000 --partition scatter"), 1,
                 limited.err);
}

Test(errors, a_chain_may_be_as_long_as_the_limit) {
    const struct outcome alone = run_workload(1, "run chain --set stages=5000 --max-chain 5000 --json");
    cr_assert_eq(outcome_number(alone, "transitions.internal"), 5000);
    assert_same_result(alone,
                       run_workload(3, "run chain --set stages=5000 --max-chain 5000 --json --partition scatter"));
    assert_fails(run_workload(2, "run chain --set stages=5000 --max-chain 4999 --partition block"), 1,
                 "stage[2], stage[1] and others");
}
