/* Links, queues and TCP, against what arithmetic and the RFCs give. */
#include "network/run_network.h"

ProgramSuite(tcp);

#define FLOWS "out/flows.csv"

/* Two hosts on one link. At 8 Mbit/s a byte takes a microsecond. */
static void write_pair(const char *delay, const char *loss) {
    file_write("pair.txt", text_format("2 0 1\n0 1 8Mbps %s %s\n", delay, loss));
}

/* The same link, from the switch 2 to host 1. Host 0 reaches the switch at a byte a nanosecond. */
static void write_bottleneck(void) {
    file_write("bottleneck.txt", "3 1 2\n2\n0 2 8Gbps 0 0\n2 1 8Mbps 1ms 0\n");
}

#define TEN_SEGMENTS "topology=bottleneck.txt flows=pairs bytes=14600 "

Test(tcp, a_queue_holds_its_limit_besides_the_packet_being_sent) {
    write_bottleneck();
    /* The handshake's ACK is being sent when the first window of ten arrives. */
    cr_assert_eq(result_of(run_network(TEN_SEGMENTS "queue=10"), "drops"), 0);
    const struct outcome run = run_network(TEN_SEGMENTS "queue=7");
    cr_assert_eq(result_of(run, "drops"), 3);
    cr_assert_eq(link_figure(2, 1, "drops"), 3);
    cr_assert_eq(csv_number(FLOWS, 0, "retransmits"), 3);
}

Test(tcp, ecn_marks_a_packet_that_finds_the_threshold_waiting) {
    write_bottleneck();
    cr_assert_eq(result_of(run_network(TEN_SEGMENTS "ecn=6"), "marks"), 4);
    cr_assert_eq(result_of(run_network(TEN_SEGMENTS), "marks"), 0);
}

Test(tcp, link_figures_cover_just_the_measured_time) {
    write_bottleneck();
    /* The ten segments are queued by 2,108 us, and start at 2,134.134, 3,636.134, 5,138.134 and so on. */
    cr_assert_eq(run_network(TEN_SEGMENTS "warmup=3ms --until=4ms").status, 0);
    assert_within(link_figure(2, 1, "mean_queue"), 0.636134 * 9 + 0.363866 * 8, 1e-12);
    cr_assert_eq(link_figure(2, 1, "utilisation"), 1);
    cr_assert_eq(link_figure(2, 1, "packets"), 1);
    cr_assert_eq(link_figure(1, 2, "utilisation"), 0);
}

Test(tcp, an_unfinished_flow_is_listed_with_what_arrived) {
    write_pair("1ms", "0");
    const struct outcome run = run_network("topology=pair.txt flows=pairs bytes=14600 --until=7ms");
    cr_assert_eq(result_of(run, "flows_completed"), 0);
    cr_assert(json_is_null(json_object_get(json_object_get(run.json, "results"), "mean_fct")));
    cr_assert(isnan(csv_number(FLOWS, 0, "fct")));
    cr_assert_eq(csv_number(FLOWS, 0, "delivered"), 2 * 1460);
}

Test(tcp, a_lone_flow_with_an_open_window_takes_the_ideal_time) {
    static const int sizes[] = {1, 1460, 1461, 2920, 100000};
    file_write("chain.txt", "5 3 4\n2 3 4\n0 2 1Gbps 1us 0\n2 3 7Mbps 3ms 0\n3 4 30Gbps 0 0\n4 1 9Mbps 1ns 0\n");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        cr_assert_eq(run_network("topology=chain.txt flows=pairs initial_window=100 bytes=%d", sizes[i]).status, 0);
        cr_assert_eq(csv_number(FLOWS, 0, "fct"), csv_number(FLOWS, 0, "ideal_fct"));
    }
}

Test(tcp, the_buffer_limits_what_is_in_flight) {
    write_pair("50ms", "0");
    const struct outcome run = run_network("topology=pair.txt flows=pairs buffer=5840 warmup=1 --until=11");
    assert_within(result_of(run, "goodput"), 5840 * 8 / 0.101544, 0.02);
}

Test(tcp, a_lost_tail_waits_for_the_timeout) {
    write_bottleneck();
    const struct outcome run = run_network(TEN_SEGMENTS "queue=9 min_rto=500ms");
    cr_assert(result_of(run, "timeouts") == 1 && result_of(run, "syn_timeouts") == 0);
    cr_assert(result_of(run, "mean_fct") > 0.5 && result_of(run, "mean_fct") < 0.55);
}

Test(tcp, a_dead_link_backs_off_and_gives_up) {
    write_pair("1ms", "1");
    const struct outcome run = run_network("topology=pair.txt flows=pairs");
    cr_assert_eq(result_of(run, "flows_given_up"), 1);
    cr_assert(result_of(run, "losses") == 16 && result_of(run, "syn_timeouts") == 16);
    cr_assert_eq(outcome_number(run, "end_time"), 1 + 2 + 4 + 8 + 16 + 32 + 10 * 60);
}

Test(tcp, a_path_longer_than_the_first_timeout_still_connects) {
    write_pair("1.75s", "0");
    const struct outcome run = run_network("topology=pair.txt flows=pairs bytes=100kB");
    cr_assert_eq(result_of(run, "flows_completed"), 1);
    cr_assert_eq(result_of(run, "retransmits"), 0);
}

Test(tcp, every_byte_arrives_under_heavy_loss) {
    static const char *const controls[] = {"newreno", "cubic", "dctcp"};
    for (size_t i = 0; i < 3; i++) {
        const struct outcome run =
            run_network("topology=fat-tree:4 tcp=%s loss=0.02 queue=8 ecn=4 bytes=300001 min_rto=1ms", controls[i]);
        cr_assert_eq(result_of(run, "flows_completed"), 16);
        cr_assert(result_of(run, "timeouts") > 0 && result_of(run, "retransmits") > 200);
        for (size_t row = 0; row < 16; row++)
            cr_assert_eq(csv_number(FLOWS, row, "delivered"), 300001);
    }
}

Test(tcp, sack_resends_just_what_was_dropped) {
    for (int queue = 5; queue < 1000; queue *= 3) {
        const struct outcome run =
            run_network("topology=dumbbell:1 core_rate=1Gbps core_delay=1ms bytes=20MB queue=%d", queue + 10);
        cr_assert_gt(result_of(run, "drops"), 0);
        cr_assert_eq(result_of(run, "retransmits"), result_of(run, "drops"));
        cr_assert_eq(csv_number(FLOWS, 0, "retransmits"), result_of(run, "drops"));
    }
}

/* The square-root law of Mathis, Semke, Mahdavi and Ott. Data crosses three links. */
Test(tcp, newreno_follows_the_square_root_law) {
    const struct outcome run =
        run_network("topology=dumbbell:4 rate=1Gbps core_delay=25ms loss=0.0003 bytes=10GB warmup=10 --until=60");
    assert_within(result_of(run, "goodput") / 4, 1460 * 8 / 0.05 * sqrt(1.5 / 0.0009), 0.2);
}

Test(tcp, classic_ecn_replaces_drops) {
    const char *scenario = "topology=dumbbell:2 core_rate=1Gbps queue=100 bytes=1GB warmup=0.3 --until=0.5";
    cr_assert_gt(result_of(run_network("%s", scenario), "drops"), 0);
    const struct outcome marked = run_network("%s ecn=30", scenario);
    cr_assert_eq(result_of(marked, "drops"), 0);
    assert_within(result_of(marked, "goodput"), 972e6, 0.01);
    cr_assert_lt(result_of(marked, "max_mean_queue"), 30);
}

Test(tcp, parts_wired_by_hand_match_the_fused_nodes) {
    const struct outcome wired = run_program(1, "run '" PROJECT_DIR "/models/network/dumbbell.json' --json");
    file_write("flows.csv", "src,dst,bytes,start\n0,2,3MB,0\n1,3,1MB,0.25\n");
    const struct outcome fused = run_network(
        "topology=dumbbell:2 flows=flows.csv rate=100Mbps delay=1ms core_rate=10Mbps core_delay=10ms queue=30");
    cr_assert_eq(result_of(wired, "delivered"), 4e6);
    cr_assert_gt(result_of(wired, "drops"), 0);
    cr_assert_eq(result_of(wired, "drops"), result_of(fused, "drops"));
    cr_assert_eq(result_of(wired, "retransmits"), result_of(fused, "retransmits"));
    assert_within(result_of(wired, "last_delivery"),
                  fmax(csv_number(FLOWS, 0, "fct"), 0.25 + csv_number(FLOWS, 1, "fct")), 1e-12);
}
