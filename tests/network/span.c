/* The time that goodput and the links' figures cover. */
#include "network/run_network.h"

ProgramSuite(network_span);

#define ONE_FLOW "topology=dumbbell:1 flows=flows.csv "

/* A megabyte's data packets, the SYN and the handshake's ACK. */
static const double WIRE_BITS = 8 * (1e6 + 685 * 42 + 46 + 42);

static void write_flow_at(const char *start) {
    file_write("flows.csv", text_format("src,dst,bytes,start\n0,1,1000000,%s\n", start));
}

static void assert_span(struct outcome run, double seconds) {
    assert_within(result_of(run, "goodput"), 8e6 / seconds, 1e-9);
    assert_within(link_figure(2, 3, "utilisation"), WIRE_BITS / 10e9 / seconds, 1e-9);
}

static bool is_null(struct outcome run, const char *name) {
    return json_is_null(json_object_get(json_object_get(run.json, "results"), name));
}

Test(network_span, it_starts_with_the_first_flow) {
    write_flow_at("2");
    const struct outcome run = run_network(ONE_FLOW);
    assert_span(run, outcome_number(run, "end_time") - 2);
    assert_span(run_network(ONE_FLOW "warmup=1 --until=2.5"), 0.5);
    cr_assert(is_null(run_network(ONE_FLOW "--until=1"), "goodput"));
}

Test(network_span, a_flow_that_has_no_path_does_not_start_it) {
    file_write("apart.txt", "3 0 1\n0 1 10Gbps 1us 0\n");
    file_write("flows.csv", "src,dst,bytes,start\n0,2,1000,0\n0,1,1000000,1\n");
    const struct outcome run = run_network("topology=apart.txt flows=flows.csv --until=2");
    assert_within(result_of(run, "goodput"), 8e6, 1e-9);
    cr_assert(result_of(run, "flows_unreachable") == 1 && result_of(run, "flows_unfinished") == 0);
}

Test(network_span, it_ends_at_until_though_the_flows_end_earlier) {
    write_flow_at("0");
    const struct outcome run = run_network(ONE_FLOW "--until=10ms");
    cr_assert_str_eq(outcome_text(run, "ended"), "passive");
    assert_span(run, 0.01);
    assert_span(run_network(ONE_FLOW "measure_until=10ms"), 0.01);
    assert_span(run_network(ONE_FLOW "measure_until=10ms --until=5ms"), 0.005);
    assert_span(run_network(ONE_FLOW "measure_until=5ms --until=10ms"), 0.005);
    cr_assert_eq(result_of(run_network(ONE_FLOW "warmup=5ms --until=10ms"), "goodput"), 0);
}

Test(network_span, measure_until_gives_the_figures_of_a_cut_run_and_lets_the_flows_finish) {
    const char *scenario = "tcp=dctcp ecn=10 queue=30 loss=0.001 bytes=500kB min_rto=1ms spread=100us warmup=50us";
    for (int end = 70; end < 700; end += 157) {
        const struct outcome cut = run_network("%s --until=%dus", scenario, end);
        cr_assert_gt(result_of(cut, "flows_unfinished"), 0);
        cr_assert_eq(result_of(cut, "flows_unfinished") + result_of(cut, "flows_completed"), 16);
        file_write("cut.csv", file_read("out/links.csv"));
        const struct outcome drained = run_network("%s measure_until=%dus", scenario, end);
        cr_assert(result_of(drained, "flows_completed") == 16 && result_of(drained, "flows_unfinished") == 0);
        cr_assert_eq(result_of(drained, "goodput"), result_of(cut, "goodput"));
        assert_same_file("cut.csv", "out/links.csv");
    }
}

Test(network_span, an_empty_span_is_refused) {
    write_flow_at("2");
    assert_fails(run_network(ONE_FLOW "measure_until=1"), 2, "it must be after the first flow's start, at 2 s");
    assert_fails(run_network(ONE_FLOW "warmup=3 measure_until=3"), 2, "it must be after warmup, at 3 s");
}

/* Each span starts while segments wait behind gaps, or is only a few packets long. */
Test(network_span, goodput_never_exceeds_the_port) {
    const char *scenario = "topology=leaf-spine:1x1x3 rate=1Gbps delay=25us flows=incast bytes=1GB queue=100";
    for (int start = 2000; start < 9000; start += 701) {
        for (int length = 20; length <= 2000; length *= 100) {
            const struct outcome run = run_network("%s warmup=%dus --until=%dus", scenario, start, start + length);
            cr_assert_leq(result_of(run, "goodput"), 1e9 * 1460 / 1502);
        }
    }
}

Test(network_span, a_flow_that_was_given_up_is_not_unfinished) {
    const struct outcome run = run_network("topology=dumbbell:1 loss=1");
    cr_assert(result_of(run, "flows_given_up") == 1 && result_of(run, "flows_unfinished") == 0);
    cr_assert_eq(result_of(run_network("topology=dumbbell:1 loss=1 --until=5"), "flows_unfinished"), 1);
}
