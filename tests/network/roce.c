/* RoCE's hosts. Most runs are on a star, where times can be worked out by hand. */
#include "network/run_network.h"

ProgramSuite(roce);

/* At 100 Gbit/s a data packet takes 83.84 ns, an acknowledgement 4.8 ns, and each link 1 us more. */
#define ROCE "transport=roce " STAR_OF_17 " "
#define PACKET 83.84e-9
#define ROUND_TRIP (2 * (PACKET + 4.8e-9 + 2e-6))

static double flow_figure(size_t row, const char *column) {
    return csv_number("out/flows.csv", row, column);
}

Test(roce, a_flow_ends_with_its_last_acknowledgement) {
    const struct outcome run = run_network(ROCE "flows=incast:1");
    assert_within(result_of(run, "last_finish"), 999 * PACKET + ROUND_TRIP, 1e-12);
    cr_assert_eq(result_of(run, "packet_hops"), 4000);
    /* The short packet catches up with the full one, and follows it over the second link. */
    assert_within(result_of(run_network(ROCE "flows=incast:1 bytes=1002"), "last_finish"), ROUND_TRIP + 4.8e-9, 1e-12);
}

Test(roce, a_window_is_a_round_trip_of_bytes) {
    const char *narrow = "transport=roce topology=dumbbell:1 rate=100Gbps core_rate=10Gbps";
    const struct outcome open = run_network("%s", narrow);
    const struct outcome limited = run_network("%s window=fixed", narrow);
    cr_assert_gt(result_of(open, "max_buffer"), 800e3);
    /* The round trip is 6.96 us, or 8.7 kB at the narrowest link. */
    cr_assert_leq(result_of(limited, "max_buffer"), 9 * 1048);
    assert_within(result_of(limited, "last_finish"), result_of(open, "last_finish"), 0.01);
}

Test(roce, a_hosts_flows_take_turns) {
    file_write("flows.csv", "src,dst,bytes,start\n0,1,10000000,0\n0,2,10000,100us\n3,0,100000,200us\n");
    cr_assert_eq(run_network(ROCE "flows=flows.csv").status, 0);
    cr_assert_float_eq(flow_figure(1, "fct"), 19 * PACKET + ROUND_TRIP, PACKET);
    /* Acknowledgements wait for no more than the packet that is being sent, at the host and at the switch. */
    cr_assert_float_eq(flow_figure(2, "fct"), flow_figure(2, "ideal_fct"), 0.1 * flow_figure(2, "ideal_fct"));
}

Test(roce, thousands_of_flows_of_one_host_keep_its_link_full) {
    const struct outcome run = run_network(ROCE "flows=poisson bytes=3000 load=100 duration=5us cc=dcqcn");
    cr_assert_gt(result_of(run, "flows"), 17 * 2000);
    cr_assert_eq(result_of(run, "flows_completed"), result_of(run, "flows"));
    cr_assert_gt(link_figure(0, 17, "utilisation"), 0.85);
}

/* For 0.5 us the link loses what is on it: seven packets. */
#define CUT "flows=incast:1 failures=0:17@20us..20.5us reroute_delay=1s"

Test(roce, a_gap_sends_the_flow_back_by_a_round_trip) {
    const struct outcome run = run_network(ROCE CUT);
    cr_assert_eq(result_of(run, "timeouts"), 0);
    cr_assert_float_eq(result_of(run, "retransmits"), (0.5e-6 + ROUND_TRIP) / PACKET, 15);
    cr_assert_eq(flow_figure(0, "retransmits"), result_of(run, "retransmits"));
    assert_within(result_of(run, "last_finish"), (999 + result_of(run, "retransmits")) * PACKET + ROUND_TRIP, 1e-9);
}

Test(roce, selective_recovery_sends_only_the_gap_again) {
    const struct outcome run = run_network(ROCE "flows=incast:1 failures=0:17@1us..1.5us recovery=selective");
    cr_assert_eq(result_of(run, "timeouts"), 0);
    cr_assert_gt(result_of(run, "losses"), 0);
    cr_assert_eq(result_of(run, "retransmits"), result_of(run, "losses"));
}

Test(roce, a_lost_tail_waits_for_timeouts_that_double) {
    const struct outcome run = run_network(ROCE "flows=incast:1 bytes=1000 failures=0:17@0..5ms");
    cr_assert_eq(result_of(run, "timeouts"), 3);
    cr_assert(result_of(run, "last_finish") > 5.5e-3 && result_of(run, "last_finish") < 7e-3 + ROUND_TRIP);
}

/* One packet gets through from all that come together. */
Test(roce, flows_that_time_out_together_drift_apart) {
    const struct outcome run = run_network(ROCE "flows=incast bytes=1000 pfc=off queue=0");
    cr_assert_eq(result_of(run, "flows_completed"), 16);
    cr_assert_lt(result_of(run, "last_finish"), 8e-3);
}

Test(roce, a_flow_that_is_cut_off_gives_up) {
    const struct outcome run = run_network(ROCE "flows=incast:8 cc=dcqcn failures=17:16@50us");
    cr_assert_eq(result_of(run, "flows_given_up"), 8);
    cr_assert_eq(result_of(run, "timeouts"), 8 * 16);
    cr_assert_gt(csv_sum("out/flows.csv", "delivered"), 0);
    cr_assert_leq(csv_sum("out/flows.csv", "delivered"), result_of(run, "bytes_delivered"));
}

/* A packet waits for 10 ms, and the timeout is 1 ms. The failure, of an idle link, only makes the hosts wary. */
Test(roce, a_long_queue_is_no_loss) {
    for (int selective = 0; selective <= 1; selective++) {
        const struct outcome run =
            run_network("transport=roce topology=dumbbell:8 flows=incast:7 bytes=2MB failures=8:17@0 recovery=%s",
                        selective ? "selective" : "go-back-n");
        cr_assert_gt(result_of(run, "last_finish"), 10e-3);
        cr_assert_eq(result_of(run, "retransmits"), 0);
    }
}

/* An incast keeps priority 3 of host 0 paused for most of the time, while it owes acknowledgements in 3 and in 4. */
Test(roce, a_paused_acknowledgement_holds_up_no_other_priority) {
    const char *flows = "23\n0 16 3 100 2000000 0\n1 16 3 100 2000000 0\n2 16 3 100 2000000 0\n";
    for (int start = 100; start < 200; start += 10)
        flows = text_format("%s5 0 3 100 1000 0.000%d\n6 0 4 100 1000 0.000%d\n", flows, start, start + 1);
    file_write("flows.txt", flows);
    const struct outcome run = run_network(ROCE "flows=flows.txt pfc=fixed pause_above=200kB resume_below=1");
    cr_assert_eq(result_of(run, "flows_completed"), 23);
    for (size_t row = 13; row < 23; row++)
        cr_assert_leq(flow_figure(row, "fct"), ROUND_TRIP + 3 * PACKET);
}

/* Host 16 sends to host 0, whose acknowledgements meet an incast. */
Test(roce, acknowledgements_wait_as_their_priority_says) {
    const char *flows = "src,dst,bytes,start\n0,16,2000000,0\n1,16,2000000,0\n2,16,2000000,0\n";
    for (int start = 100; start < 200; start += 10)
        flows = text_format("%s16,0,1000,%dus\n", flows, start);
    file_write("flows.csv", flows);
    double times[3] = {0};
    const char *const priorities[] = {"high", "unpaused", "same"};
    for (size_t i = 0; i < 3; i++) {
        const struct outcome run = run_network(
            ROCE "flows=flows.csv pfc=fixed pause_above=200kB resume_below=1 ack_priority=%s", priorities[i]);
        cr_assert_gt(result_of(run, "pauses"), 0);
        for (size_t row = 3; row < 13; row++)
            times[i] += flow_figure(row, "fct") / 10;
    }
    cr_assert_leq(times[0], ROUND_TRIP + 3 * PACKET);
    cr_assert_gt(times[1], 2 * times[0]);
    cr_assert_gt(times[2], times[1]);
}

Test(roce, controls_keep_queues_short) {
    const char *incast = ROCE "flows=incast:4 bytes=5MB warmup=300us measure_until=1ms";
    cr_assert_gt(result_of(run_network("%s", incast), "max_mean_queue"), 5000);
    const struct outcome hpcc = run_network("%s cc=hpcc", incast);
    cr_assert_lt(result_of(hpcc, "max_mean_queue"), 3);
    cr_assert_float_eq(link_figure(17, 16, "utilisation"), 0.95, 0.01);
    cr_assert_lt(result_of(run_network("%s cc=dcqcn", incast), "max_mean_queue"), 400);
    cr_assert_lt(result_of(run_network("%s cc=timely", incast), "max_mean_queue"), 600);
}

/* Only the first packets meet, and every one that finds a queue is marked. */
Test(roce, dcqcn_cuts_by_half_of_alpha_and_recovers_halfway) {
    file_write("flows.csv", "src,dst,bytes,start\n0,16,20000000,0\n1,16,2000,0\n");
    const struct outcome run =
        run_network(ROCE "flows=flows.csv cc=dcqcn ecn_min=0 ecn_max=0 dcqcn_decrease_interval=20us dcqcn_gain=0.01 "
                         "dcqcn_alpha_interval=5us dcqcn_increase_interval=100us watch_flows=0 --sample=10us");
    cr_assert_gt(result_of(run, "marks"), 0);
    const char *samples = "out/flow-samples.csv";
    cr_assert_eq(csv_number(samples, 1, "rate"), 100e9);
    assert_within(csv_number(samples, 2, "rate"), 50e9, 1e-12);
    const double after_two_cuts = csv_number(samples, 4, "rate");
    assert_within(after_two_cuts, 50e9 * (1 - pow(0.99, 3) / 2), 1e-9);
    cr_assert_eq(csv_number(samples, 13, "rate"), after_two_cuts);
    assert_within(csv_number(samples, 14, "rate"), (after_two_cuts + 100e9) / 2, 1e-12);
}

Test(roce, samples_of_a_flow_add_up_to_its_bytes_under_every_transport) {
    const char *const transports[] = {"transport=tcp", "cc=hpcc", "transport=ndp"};
    for (size_t i = 0; i < 3; i++) {
        const struct outcome run =
            run_network(STAR_OF_17 " %s flows=incast:4 watch_flows=2 --sample=10us --until=1ms", transports[i]);
        cr_assert(result_of(run, "flows_completed") == 4 && result_of(run, "pauses") == 0);
        const char *samples = "out/flow-samples.csv";
        assert_within(csv_sum(samples, "throughput") * 10e-6, 8e6, 1e-9);
        cr_assert_eq(csv_number(samples, 10, "item"), 2);
        cr_assert_gt(csv_number(samples, 10, "in_flight"), 0);
        cr_assert_eq(isnan(csv_number(samples, 10, "rate")) != 0, i != 1);
        cr_assert_eq(isnan(csv_number(samples, 10, "window")) != 0, i == 2);
    }
}

Test(roce, a_branch_may_retune_a_control_or_a_queue) {
    const char *hpcc = ROCE "flows=incast:4 bytes=5MB cc=hpcc warmup=500us";
    cr_assert_eq(run_network("%s --until=200us --checkpoint=hpcc", hpcc).status, 0);
    cr_assert_eq(run_network("%s hpcc_target=0.7 --branch=hpcc --until=1ms", hpcc).status, 0);
    cr_assert_float_eq(link_figure(17, 16, "utilisation"), 0.7, 0.01);

    const char *tcp = STAR_OF_17 " flows=incast:4 bytes=50MB tcp=dctcp min_rto=100us warmup=1ms";
    cr_assert_eq(run_network("%s --until=200us --checkpoint=tcp", tcp).status, 0);
    assert_within(result_of(run_network("%s ecn=200 --branch=tcp --until=2ms", tcp), "max_mean_queue"), 200.0, 0.1);
    cr_assert_leq(result_of(run_network("%s queue=30 --branch=tcp --until=2ms", tcp), "max_mean_queue"), 30);
}

Test(roce, what_does_not_apply_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"transport=ndp cc=hpcc", "parameter cc: it needs transport=roce, and this run has ndp"},
        {"header=100", "parameter header: it needs transport=roce or ndp"},
        {"cc=dcqcn initial_window=50", "parameter initial_window: it needs transport=tcp or ndp"},
        {"transport=roce pull_rate=1", "parameter pull_rate: it needs transport=ndp"},
        {"transport=roce tcp=cubic", "parameter tcp: it needs transport=tcp"},
        {"transport=roce mtu=16 bytes=1TB", "raise mtu"},
        {"watch_flows=16", "there is no flow 16"},
        {"watch_flows=3-1", "the range 3-1 runs backwards"},
        {"watch_flows=1;2", "is neither all nor a list"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_network("%s", cases[i][0]), 2, cases[i][1]);
}
