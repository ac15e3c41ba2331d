/* The ports of roce and ndp: priorities, buffers, PFC, ECN, trimming and their series. */
#include "network/run_network.h"

ProgramSuite(ports);

#define STAR STAR_OF_17 " transport=roce "
#define FRAME 1048.0
#define FRAME_TIME (FRAME * 8 / 100e9)

static double fct_from(int source) {
    size_t row = 0;
    while (csv_number("out/flows.csv", row, "src") != source)
        row++;
    return csv_number("out/flows.csv", row, "fct");
}

Test(ports, priorities_take_turns_or_the_lowest_number_goes_first) {
    file_write("flows.txt",
               "4\n0 16 3 100 1000000 0\n1 16 3 100 1000000 0\n2 16 3 100 1000000 0\n3 16 5 100 1000000 0\n");
    cr_assert_eq(run_network(STAR "flows=flows.txt").status, 0);
    assert_within(fct_from(3), 2000 * FRAME_TIME, 0.03);
    assert_within(fct_from(0), 4000 * FRAME_TIME, 0.03);
    cr_assert_eq(run_network(STAR "flows=flows.txt scheduling=strict").status, 0);
    assert_within(fct_from(0), 3000 * FRAME_TIME, 0.03);
    assert_within(fct_from(3), 4000 * FRAME_TIME, 0.03);
}

Test(ports, each_switch_adds_its_latency) {
    static const char *const transports[] = {"roce", "ndp", "tcp"};
    static const int crossings[] = {2, 2, 3};
    for (size_t i = 0; i < 3; i++) {
        const char *lone = text_format("transport=%s flows=incast:1 bytes=100", transports[i]);
        const double without = result_of(run_network("%s", lone), "mean_fct");
        assert_within(result_of(run_network("%s switch_latency=700ns", lone), "mean_fct") - without,
                      crossings[i] * 5 * 700e-9, 1e-9);
    }
}

/* With a share of s, each of n full queues settles at s / (1 + ns) of the buffer. */
Test(ports, without_pfc_a_queue_takes_a_share_of_the_free_buffer) {
    file_write("two.csv", "src,dst,bytes,start\n0,15,1MB,0\n1,15,1MB,0\n2,16,1MB,0\n3,16,1MB,0\n");
    const char *lossy = STAR "pfc=off switch_buffer=300kB";
    const struct outcome one = run_network("%s buffer_share=1 flows=incast:2", lossy);
    assert_within(result_of(one, "max_buffer"), 150e3, 0.01);
    cr_assert(result_of(one, "drops") > 0 && result_of(one, "flows_completed") == 2);
    assert_within(result_of(run_network("%s buffer_share=1 flows=two.csv", lossy), "max_buffer"), 200e3, 0.01);
    assert_within(result_of(run_network("%s flows=incast:2", lossy), "max_buffer"), 300e3 / 9, 0.03);
    cr_assert_eq(result_of(run_network("%s buffer_share=1e6 flows=two.csv", lossy), "max_buffer"), 286 * FRAME);
    cr_assert_eq(result_of(run_network("%s queue=10 flows=incast:2", lossy), "max_buffer"), 10 * FRAME);
}

Test(ports, the_greatest_share_of_the_greatest_buffer_holds_everything) {
    const char *roomy = STAR "flows=incast:4 switch_buffer=1e15 buffer_share=1e6";
    cr_assert_eq(result_of(run_network("%s", roomy), "pauses"), 0);
    cr_assert_eq(result_of(run_network("%s pfc=off queue=1000000", roomy), "drops"), 0);
}

/* Nothing is ever dropped for want of room under PFC, so the test is that the room suffices. */
Test(ports, pfc_keeps_an_incast_within_the_buffer_and_its_link_full) {
    static const char *const rules[] = {"switch_buffer=800kB", "switch_buffer=800kB buffer_share=100",
                                        "switch_buffer=1MB pfc=fixed", "switch_buffer=1.2MB mtu=9000 buffer_share=8",
                                        "switch_buffer=800kB ack_priority=high delay=10ns buffer_share=100"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        const struct outcome run = run_network(STAR "flows=incast bytes=300kB %s", rules[i]);
        cr_assert(result_of(run, "pauses") > 16 && result_of(run, "retransmits") == 0, "%s", rules[i]);
        cr_assert_leq(result_of(run, "max_buffer"), outcome_number(run, "parameters.switch_buffer"), "%s", rules[i]);
        cr_assert_gt(link_figure(17, 16, "utilisation"), 0.98, "%s", rules[i]);
        cr_assert_gt(link_figure(0, 17, "paused"), 0.5, "%s", rules[i]);
    }
}

/* Each sender passes its threshold with the 21st frame that waits. 25 more come in the 2.1 us until the pause acts, and
 * half as many leave. */
Test(ports, a_fixed_threshold_is_passed_by_what_is_under_way) {
    const struct outcome run = run_network(STAR "flows=incast:2 pfc=fixed pause_above=21kB resume_below=15kB");
    assert_within(result_of(run, "max_buffer"), 2 * (21 + 12.5) * FRAME, 0.03);
}

Test(ports, a_pause_holds_up_bystanders_of_its_priority_only) {
    double times[2];
    for (int other = 0; other < 2; other++) {
        file_write("flows.txt", text_format("4\n0 4 3 100 2000000 0\n1 4 3 100 2000000 0\n2 4 3 100 2000000 0\n"
                                            "3 5 %d 100 1000000 0\n",
                                            3 + other));
        cr_assert_eq(run_network("topology=dumbbell:4 rate=100Gbps core_rate=400Gbps transport=roce pfc=fixed "
                                 "flows=flows.txt")
                         .status,
                     0);
        times[other] = fct_from(3);
    }
    assert_within(times[1], 1000 * FRAME_TIME + 6e-6, 0.02);
    cr_assert_gt(times[0], 2.5 * times[1]);
}

/* Two flows that cannot slow down fill a queue to 1,000 frames, and it empties again. So two frames leave at each
 * length. */
static double marks_with(const char *ramp) {
    return result_of(run_network(STAR "cc=dcqcn min_rate=100Gbps flows=incast:2 %s", ramp), "marks");
}

Test(ports, marks_follow_the_ramp) {
    const double above = 2 * (1000 - 800e3 / FRAME);
    assert_within(marks_with("ecn_min=800kB ecn_max=800kB"), above, 0.01);
    assert_within(marks_with("ecn_min=200kB ecn_chance=0"), above, 0.01);
    assert_within(marks_with("ecn_min=200kB ecn_chance=0.8") - above, 2 * 0.4 * 600e3 / FRAME, 0.1);
    assert_within(marks_with("ecn=900"), 200.0, 0.02);
    cr_assert_eq(marks_with("ecn_min=25Gbps:1kB,100Gbps:200kB"), marks_with("ecn_min=200kB"));
    cr_assert_eq(marks_with("ecn_min=100Gbps:never,1kB"), 0);
}

Test(ports, a_full_queue_trims_and_only_a_full_queue_of_headers_drops) {
    const struct outcome run = run_network(STAR_OF_17 " transport=ndp flows=incast bytes=100kB queue=8");
    cr_assert(result_of(run, "trims") > 100 && result_of(run, "drops") == 0);
    cr_assert_eq(result_of(run, "max_buffer"), 8 * 4064);
    cr_assert_eq(result_of(run, "retransmits"), result_of(run, "trims"));
    const struct outcome flood = run_network(STAR_OF_17 " transport=ndp flows=incast bytes=10kB queue=1 mtu=200");
    cr_assert(result_of(flood, "drops") > 0 && result_of(flood, "flows_completed") == 16);
}

/* The link between the switches is slow enough for the headers to fill it. */
Test(ports, headers_cannot_starve_data_for_ever) {
    const struct outcome run = run_network("--seed=1909 topology=dumbbell:3 core_rate=25Gbps rate=100Gbps delay=0 "
                                           "flows=all-reduce bytes=99kB transport=ndp mtu=500 queue=2 --until=50ms");
    cr_assert_eq(result_of(run, "flows_unfinished"), 0);
}

#define SAMPLES "out/port-samples.csv"

/* From 1.084 us on, two frames come in the time in which one leaves. */
Test(ports, series_show_queues_and_throughput_between_a_switchs_firings) {
    cr_assert_eq(run_network(STAR "flows=incast:2 watch_ports=17:16 --sample=100ns --until=20us").status, 0);
    for (size_t row = 15; row < csv_rows(SAMPLES); row += 7) {
        const double frames = ceil((csv_number(SAMPLES, row, "time") - 1e-6 - FRAME_TIME) / FRAME_TIME);
        cr_assert_eq(csv_number(SAMPLES, row, "queue"), frames);
        cr_assert_eq(csv_number(SAMPLES, row, "queue_bytes"), frames * FRAME);
        assert_within(csv_number(SAMPLES, row, "throughput"), 100e9, 1e-9);
    }
    /* All frames have come by 85 us, and nothing then reaches the switch but acknowledgements for other ports. */
    cr_assert_eq(run_network(STAR "flows=incast:2 watch_ports=17:16 --sample=10us --until=150us").status, 0);
    for (size_t row = 0; row < csv_rows(SAMPLES); row++)
        cr_assert_eq(csv_number("out/samples.csv", row, "queued_bytes"), csv_number(SAMPLES, row, "queue_bytes"));
}

Test(ports, a_series_of_pauses_adds_up_to_the_links_figure) {
    cr_assert_eq(run_network(STAR "flows=incast:4 pfc=fixed watch_ports=0 --sample=10us --until=200us").status, 0);
    const size_t last = csv_rows(SAMPLES) - 1;
    cr_assert_eq(csv_number(SAMPLES, last, "time"), 200e-6);
    cr_assert_gt(link_figure(0, 17, "pauses"), 5);
    cr_assert_eq(csv_number(SAMPLES, last, "pauses"), link_figure(0, 17, "pauses"));
    double paused = 0;
    for (size_t row = last - 19; row <= last; row++)
        paused += csv_number(SAMPLES, row, "paused") / 20;
    assert_within(paused, link_figure(0, 17, "paused"), 1e-9);
    assert_within(paused, 0.75, 0.05);
}

Test(ports, tcp_has_the_same_series) {
    const char *scenario = "topology=dumbbell:2 tcp=dctcp ecn=20 bytes=10MB warmup=1ms --until=3ms";
    const struct outcome unwatched = run_network("%s", scenario);
    assert_same_result(unwatched, run_network("%s watch_ports=4:5 --sample=20us", scenario));
    const size_t last = csv_rows(SAMPLES) - 1;
    double queue = 0;
    for (size_t row = last - 99; row <= last; row++) {
        queue += csv_number(SAMPLES, row, "queue") / 100;
        cr_assert_eq(csv_number(SAMPLES, row, "queue_bytes"), 1502 * csv_number(SAMPLES, row, "queue"));
        assert_within(csv_number(SAMPLES, row, "throughput"), 10e9, 1e-9);
    }
    assert_within(queue, link_figure(4, 5, "mean_queue"), 0.1);
    cr_assert_eq(csv_number(SAMPLES, last, "marks"), link_figure(4, 5, "marks"));
}

/* Hosts 0 to 4 hang on a ring of the switches 5 to 9, and each sends two hops onwards. */
static const char *ring_of(int flows) {
    const char *rows = "src,dst,bytes,start\n";
    for (int host = 0; host < flows; host++)
        rows = text_format("%s%d,%d,5MB,0\n", rows, host, (host + 2) % 5);
    file_write("ring.csv", rows);
    return "topology=torus:5 rate=100Gbps transport=roce pfc=fixed pause_above=5kB flows=ring.csv";
}

Test(ports, a_deadlock_is_reported_once_with_its_cycle) {
    const struct outcome run = run_network("%s", ring_of(5));
    cr_assert(result_of(run, "deadlocks") == 1 && result_of(run, "flows_unfinished") == 5);
    cr_assert_not_null(strstr(run.err, "in priority 3, each of the nodes 5 > 6 > 7 > 8 > 9 > 5 is paused"), "%s",
                       run.err);
    cr_assert_eq(csv_rows("out/deadlocks.csv"), 1);
    cr_assert_not_null(strstr(file_read("out/deadlocks.csv"), ",3,5 > 6 > 7 > 8 > 9 > 5\n"));
    cr_assert_lt(csv_number("out/deadlocks.csv", 0, "found"), 300e-6);
    assert_same_result(run, run_network_on(3, text_format("%s --partition=scatter", ring_of(5))));
}

Test(ports, long_pauses_are_no_deadlock) {
    const struct outcome open = run_network("%s", ring_of(4));
    cr_assert(result_of(open, "deadlocks") == 0 && result_of(open, "flows_completed") == 4);
    const struct outcome slow =
        run_network("transport=roce rate=100Gbps core_rate=1Gbps flows=incast pfc=fixed pause_above=100kB --until=5ms");
    cr_assert(result_of(slow, "deadlocks") == 0 && link_figure(0, 16, "paused") > 0.99);
}

Test(ports, mistakes_are_named) {
    static const char *const cases[][2] = {
        {"pfc=dynamic", "parameter pfc: it needs transport=roce or ndp"},
        {"ecn_min=1kB", "parameter ecn_min: it needs transport=roce or ndp"},
        {"discipline=trim", "parameter discipline: it needs transport=roce or ndp"},
        {"transport=roce switch_buffer=20kB", "parameter switch_buffer: PFC needs"},
        {"transport=roce pause_above=5kB", "parameter pause_above: it needs pfc=fixed"},
        {"transport=roce pfc=fixed resume_below=1MB", "it is above pause_above"},
        {"transport=ndp pfc=fixed", "discipline=trim needs pfc=off"},
        {"cc=dcqcn ecn_min=2kB ecn_max=1kB", "is below ecn_min"},
        {"cc=dcqcn ecn_min=25Gbps:2kB", "no value for the links of 10 Gbps"},
        {"cc=dcqcn ecn_chance=2", "not a chance from 0 to 1"},
        {"watch_ports=0:1", "no link joins the nodes 0 and 1"},
        {"watch_ports=16:99", "no node \"99\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_network("%s", cases[i][0]), 2, cases[i][1]);
}
