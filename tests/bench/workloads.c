/* The benchmark's models that are written as users write them. */
#include "support/program.h"

ProgramSuite(workloads);

/* Returns the run on one rank. */
static struct outcome run_checked(const char *model) {
    const struct outcome check = run_workload(1, "check %s", model);
    cr_assert_eq(check.status, 0, "%s%s", check.out, check.err);
    const struct outcome alone = run_workload(1, "run %s --json", model);
    assert_same_result(alone, run_workload(3, "run %s --json --partition block", model));
    return alone;
}

Test(workloads, every_cell_of_a_ring_hears_every_tick) {
    cr_assert_eq(outcome_number(run_checked("ring --set cells=50 --until 11"), "results.heard"), 50 * 10);
}

Test(workloads, every_trader_answers_every_call) {
    cr_assert_eq(outcome_number(run_checked("market --set traders=600 --until 11"), "results.bids"), 600 * 10);
}

Test(workloads, life_goes_on) {
    cr_assert_gt(outcome_number(run_checked("life --set side=16 --until 10"), "results.alive"), 0);
}

Test(workloads, an_epidemic_reaches_most_people_and_ends) {
    const struct outcome run = run_checked("epidemic --set side=20");
    cr_assert_gt(outcome_number(run, "results.recovered"), 200);
    cr_assert_eq(outcome_number(run, "results.infectious"), 0);
}

Test(workloads, a_synthetic_circuit_stays_busy) {
    cr_assert_gt(outcome_number(run_checked("gates --set parts=650 --until 10000"), "results.changes"), 2000);
}

Test(workloads, a_counter_from_a_netlist_counts) {
    file_write("counter.bench", "# two bits\r\nOUTPUT(high)\r\nlow = DFF(next_low)\r\nhigh=dff( next_high )\r\n\r\n"
                                "next_low = NOT(low)  # toggles\r\nnext_high = XOR(low,high)\r\n");
    /* After five edges it holds 01, and is about to hold 10. */
    const struct outcome run = run_checked("gates --set file=counter.bench --set period=10 --until 59");
    cr_assert_eq(outcome_number(run, "results.high"), 2);
    /* The low bit has changed five times and the high one twice, and their gates once more each. */
    cr_assert_eq(outcome_number(run, "results.changes"), 5 + 2 + 6 + 3);
}

Test(workloads, mistakes_in_a_netlist_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"INPUT(a)\nb = NOT(c)\n", ":2: no line defines \"c\""},
        {"INPUT(a)\nb = MUX(a)\n", ":2: \"MUX\" is not"},
        {"INPUT(a)\nb = NOT(a, a)\n", ":2: NOT has 2 inputs"},
        {"INPUT(a)\nb = AND(a, \n", ":2: expected a line like"},
        {"INPUT(a)\na = NOT(a)\n", "defines \"a\" too"},
        {"# nothing\n", "there is no circuit"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        file_write("bad.bench", cases[i][0]);
        assert_fails(run_workload(1, "run gates --set file=bad.bench"), 2, cases[i][1]);
    }
}

Test(workloads, every_phone_call_is_accounted_for) {
    const struct outcome run = run_checked("phones --set side=4 --set channels=20 --until 600");
    cr_assert_gt(outcome_number(run, "results.dropped"), 0);
    cr_assert_eq(outcome_number(run, "results.attempts"),
                 outcome_number(run, "results.blocked") + outcome_number(run, "results.dropped") +
                     outcome_number(run, "results.completed") + outcome_number(run, "results.ongoing"));
}

Test(workloads, cars_reach_their_destinations) {
    const struct outcome run = run_checked("roads --set side=4 --set cars=5 --set reach=2 --until 600");
    cr_assert_gt(outcome_number(run, "results.trips"), 4 * 4 * 5);
    cr_assert_leq(outcome_number(run, "results.queueing"), 4 * 4 * 5);
}

Test(workloads, inhibition_calms_a_network_of_neurons) {
    const char *model = "neurons --set count=60 --set synapses=20 --until 100ms";
    cr_assert_lt(outcome_number(run_checked(model), "results.spikes"),
                 outcome_number(run_workload(1, "run %s --set inhibition=0 --json", model), "results.spikes"));
}
