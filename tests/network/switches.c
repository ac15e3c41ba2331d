/* That a switch's short cuts change no result, and the algorithms of fixtures/switch_parts.c. */
#include "network/run_network.h"

ProgramSuite(switches);

static struct outcome run_own(const char *settings) {
    return run_shell("'" SWITCH_PARTS "' run --json --out out%s", as_options(settings));
}

static double transitions_per_hop(struct outcome run) {
    return (outcome_number(run, "transitions.internal") + outcome_number(run, "transitions.external")) /
           result_of(run, "packet_hops");
}

static void keep_files(void) {
    cr_assert_eq(run_shell("rm -rf kept && mv out kept").status, 0);
}

static void assert_same_files(const char *scenario) {
    const struct outcome compared = run_shell("diff kept/flows.csv out/flows.csv && diff kept/links.csv out/links.csv");
    cr_assert_eq(compared.status, 0, "%s: %s", scenario, compared.out);
}

/* The order of two departures at one instant is arbitrary, so each flow starts at an odd time of its own. */
static void write_crossing_flows(void) {
    const char *text = "24\n";
    for (int flow = 0; flow < 24; flow++)
        text = text_format("%s%d %d %d 100 %d %.12f\n", text, 3 + flow % 13, flow * flow % 3, 3 + flow % 2,
                           150000 + 7777 * flow, flow * 1009e-12);
    file_write("flows.txt", text);
}

Test(switches, lagging_gives_the_results_of_deciding_each_departure_on_time) {
    static const char *const cases[][3] = {
        {"transport=roce pfc=fixed", "pass", "pauses"},
        {"transport=roce switch_buffer=500kB scheduling=strict ack_priority=high", "pass", "pauses"},
        {"transport=roce pfc=fixed routing=adaptive --until=150us", "pass", "pauses"},
        {"transport=roce pfc=off switch_buffer=100kB buffer_share=1 min_rto=50us", "pass", "drops"},
        {"cc=dcqcn ecn_min=10kB loss=0.001 min_rto=50us", "pass", "marks"},
        {"cc=hpcc failures=16:24@20us..90us reroute_delay=5us min_rto=50us", "pass", "losses"},
        {"transport=ndp mtu=1000 queue=5", "pass-or-trim", "trims"},
    };
    write_crossing_flows();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *scenario = text_format("rate=100Gbps flows=flows.txt %s", cases[i][0]);
        const struct outcome lagging = run_own(scenario);
        cr_assert_gt(result_of(lagging, cases[i][2]), 0, "%s", scenario);
        keep_files();
        const struct outcome on_time = run_own(text_format("%s discipline=%s", scenario, cases[i][1]));
        assert_same_files(scenario);
        cr_assert_eq(result_of(lagging, "max_buffer"), result_of(on_time, "max_buffer"), "%s", scenario);
        cr_assert_lt(transitions_per_hop(lagging), 0.85 * transitions_per_hop(on_time), "%s", scenario);
    }
}

Test(switches, watching_changes_nothing) {
    const char *scenario = "transport=roce rate=100Gbps flows=all-to-all bytes=30kB pfc=fixed pause_above=4kB";
    const struct outcome unwatched = run_network("%s", scenario);
    assert_same_result(unwatched, run_network("%s watch_ports=all --sample=10us", scenario));
    cr_assert_lt(transitions_per_hop(unwatched), 1.5);
}

/* Enough frames are on their way for the kernel to take strides, which make rows and readings out of order. */
static const char BUSY_FABRIC[] = "topology=leaf-spine:8x4x8 rate=100Gbps bytes=100kB flows=permutation";

Test(switches, a_busy_fabric_writes_the_same_on_any_ranks) {
    static const char *const cases[] = {"transport=roce pfc=fixed --trace=out/trace.csv",
                                        "transport=ndp routing=adaptive",
                                        "cc=hpcc routing=spray failures=64:72@4us..30us min_rto=50us"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *scenario = text_format("%s %s watch_ports=all --sample=1.3us", BUSY_FABRIC, cases[i]);
        const struct outcome alone = run_network("%s", scenario);
        cr_assert_eq(result_of(alone, "flows_completed"), 64);
        keep_files();
        assert_same_result(alone, run_network_on(3, text_format("%s --partition=scatter", scenario)));
        const struct outcome compared = run_shell("test -s out/samples.csv && diff -rq kept out && rm -r out");
        cr_assert_eq(compared.status, 0, "%s: %s", scenario, compared.out);
    }
}

Test(switches, a_busy_fabric_rolls_back_and_passes_through_a_checkpoint) {
    const char *scenario = text_format("%s transport=roce pfc=fixed", BUSY_FABRIC);
    const struct outcome whole = run_network("%s", scenario);
    const struct outcome cut =
        run_network_on(3, text_format("%s --until=10.1us --checkpoint=stored --partition=scatter", scenario));
    cr_assert_gt(result_of(cut, "flows_unfinished"), 0);
    const double busy = link_figure(64, 72, "utilisation");
    assert_same_result(whole, run_network_on(2, text_format("%s --resume=stored", scenario)));
    const struct outcome checked = run_program(1, "check network%s --until 15us", as_options(scenario));
    cr_assert_eq(checked.status, 0, "%s%s", checked.out, checked.err);
    cr_assert_eq(run_network("%s --until=10.1us", scenario).status, 0);
    cr_assert(busy > 0 && busy == link_figure(64, 72, "utilisation"));
}

Test(switches, each_verdict_of_a_discipline_is_carried_out) {
    static const char *const results[] = {NULL, "marks", "drops", "trims"};
    for (int departs = 0; departs < 2; departs++) {
        const char *scenario = text_format(
            STAR_OF_17 " cc=dcqcn ecn_min=never recovery=selective flows=incast:2 bytes=100kB %s",
            departs ? "discipline=on-departure departure_verdict" : "discipline=on-arrival arrival_verdict");
        for (int verdict = 1; verdict <= 3; verdict++) {
            const struct outcome run = run_own(text_format("%s=%d", scenario, verdict));
            cr_assert_eq(result_of(run, results[verdict]), 10, "%s=%d", scenario, verdict);
            cr_assert_eq(result_of(run, "bytes_delivered"), 200e3);
        }
        assert_fails(run_own(text_format("%s=4", scenario)), 1, "gave 4, which is no verdict");
    }
}

Test(switches, a_discipline_sees_when_its_queue_is_full) {
    const struct outcome run =
        run_own(STAR_OF_17 " transport=ndp discipline=trim-arrival flows=incast bytes=100kB queue=8");
    cr_assert(result_of(run, "trims") > 100 && result_of(run, "drops") == 0);
    cr_assert_eq(result_of(run, "max_buffer"), 8 * 4064);
}

Test(switches, a_path_choice_keeps_a_state_for_each_flow) {
    const char *scenario = "topology=leaf-spine:2x3x1 flows=incast mtu=1000 bytes=300kB";
    cr_assert_eq(run_own(text_format("%s routing=third transport=roce", scenario)).status, 0);
    cr_assert(link_figure(2, 4, "packets") == 200 && link_figure(2, 6, "packets") == 100);
    cr_assert_eq(run_own(text_format("%s routing=third", scenario)).status, 0);
    cr_assert(link_figure(2, 4, "packets") == 202 && link_figure(2, 6, "packets") == 100);
    assert_fails(run_own(text_format("%s routing=beyond", scenario)), 1, "chose number 3 of 3 ports");
}

static void assert_logs(struct outcome run, const char *text) {
    cr_assert_not_null(strstr(run.err, text), "%s", run.err);
}

/* Frames of 1,000 B take 80 ns at 100 Gb/s. The tenth leaves the slower link 9 times 320 ns after the first, when all
 * twenty have come. */
Test(switches, telemetry_tells_of_each_port_as_the_frame_left_it) {
    const struct outcome run =
        run_own("cc=witness topology=dumbbell:1 rate=100Gbps core_rate=25Gbps mtu=906 bytes=18120");
    assert_logs(run, "hop 1 of 2: 25 Gbps, at 3960000 ps, sent 9000, queued 10000");
    assert_logs(run, "hop 2 of 2: 100 Gbps, at 5280000 ps, sent 9000, queued 0");
    file_write("next.csv", "src,dst,bytes,start\n0,1,20kB,0\n");
    assert_logs(run_own("cc=witness topology=torus:9 flows=next.csv failures=9:10"), "hop 9 of 9");
    assert_logs(run_own("cc=witness topology=torus:20 flows=next.csv failures=20:21"), "hop 16 of 16");
}
