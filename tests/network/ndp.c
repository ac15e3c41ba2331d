/* NDP's hosts, on a star. */
#include "network/run_network.h"

ProgramSuite(ndp);

/* At 100 Gbit/s a data packet takes 325.12 ns, a header 5.12 ns, and each link 1 us more. */
#define NDP "transport=ndp " STAR_OF_17 " "
#define PACKET 325.12e-9
#define ROUND_TRIP (2 * (PACKET + 5.12e-9 + 2e-6))

Test(ndp, each_pull_lets_one_packet_go) {
    const struct outcome run = run_network(NDP "flows=incast:1 bytes=40kB initial_window=1");
    assert_within(result_of(run, "last_finish"), 10 * ROUND_TRIP, 1e-12);
}

Test(ndp, pulls_set_the_pace_after_the_first_window) {
    const struct outcome run = run_network(NDP "flows=incast:1 bytes=400kB initial_window=20 pull_rate=0.5");
    /* The last packet goes with the 80th pull. */
    cr_assert_float_eq(result_of(run, "last_finish"), 2 * ROUND_TRIP + 79 * 2 * PACKET, PACKET);
}

Test(ndp, an_incast_is_trimmed_once_and_then_shared_evenly) {
    const struct outcome run = run_network(NDP "flows=incast");
    cr_assert(result_of(run, "drops") == 0 && result_of(run, "timeouts") == 0);
    cr_assert_gt(result_of(run, "trims"), 100);
    cr_assert_lt(result_of(run, "trims"), 16 * outcome_number(run, "parameters.initial_window"));
    cr_assert_eq(result_of(run, "retransmits"), result_of(run, "trims"));
    assert_within(result_of(run, "last_finish"), 16 * 250 * PACKET / 0.99, 0.01);
    cr_assert_gt(result_of(run, "mean_fct"), 0.97 * result_of(run, "last_finish"));
}

/* Were the rest of the first window spent on them, they would be trimmed again and again. */
Test(ndp, short_flows_wait_for_pulls_to_send_again) {
    const struct outcome run = run_network(NDP "flows=incast bytes=40kB initial_window=50");
    cr_assert_gt(result_of(run, "trims"), 100);
    cr_assert_lt(result_of(run, "trims"), 16 * 10);
}

Test(ndp, a_receiver_pulls_the_more_urgent_flow_first) {
    file_write("flows.cm", "Nodes 17\nConnections 2\n0->16 start 0 size 2000000 prio 9\n"
                           "1->16 start 0 size 2000000 prio 1\n");
    const struct outcome run = run_network(NDP "flows=flows.cm initial_window=30");
    cr_assert_lt(csv_number("out/flows.csv", 1, "fct"), 0.6 * result_of(run, "last_finish"));
}

/* The link fails after the first packet has passed, and its reply is lost with the pull. */
Test(ndp, a_timeout_makes_up_for_a_lost_pull) {
    const struct outcome run = run_network(NDP "flows=incast:1 bytes=40kB initial_window=1 failures=0:17@2us..10us");
    cr_assert(result_of(run, "timeouts") == 1 && result_of(run, "retransmits") == 1);
    cr_assert_eq(result_of(run, "bytes_delivered"), 40e3);
    /* The next pull carries the count of both, so two packets are in flight from then on. */
    assert_within(result_of(run, "last_finish"), 1e-3 + 6 * ROUND_TRIP, 1e-12);
}

/* Each flow has a pull every 0.5 ms, and a timeout of 20 us. */
Test(ndp, a_flow_learns_to_wait_for_rare_pulls) {
    const struct outcome run = run_network(NDP "flows=incast bytes=400kB initial_window=1 pull_rate=0.01 min_rto=20us");
    cr_assert_eq(result_of(run, "flows_completed"), 16);
    cr_assert_leq(result_of(run, "timeouts"), 16 * 6);
}
