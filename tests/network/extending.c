/* Algorithms from outside the model: the examples against an install, and the controls of fixtures/controls.c. */
#include "network/run_network.h"

ProgramSuite(extending);

#define STAR STAR_OF_17 " "
#define PACKET 83.84e-9
#define ROUND_TRIP (2 * (PACKET + 4.8e-9 + 2e-6))

static struct outcome run_own(const char *program, int ranks, const char *settings) {
    return run_shell("%s '%s' run --json --out out%s", launcher(ranks), program, as_options(settings));
}

static struct outcome run_control(const char *settings) {
    return run_own(OWN_CONTROLS, 1, settings);
}

static void assert_exact(const char *program, const char *settings) {
    assert_same_result(run_own(program, 1, settings),
                       run_own(program, 3, text_format("%s --partition=scatter", settings)));
    const struct outcome checked = run_shell("'%s' check%s", program, as_options(settings));
    cr_assert_eq(checked.status, 0, "%s%s", checked.out, checked.err);
}

/* Runs the page's shell blocks, which build the installed examples. */
static void follow_the_page(void) {
    const struct outcome outcome = run_shell(
        "'" CMAKE "' --install '" BUILD_DIR "' --prefix \"$PWD/prefix\" >/dev/null && "
        "awk '/^```/ { on = $0 == \"```sh\"; next } on' '" PROJECT_DIR "/docs/extending.md' > page.sh && "
        "printf '#!/bin/sh\\nexec \"" MPIEXEC "\" \"$@\"\\n' > prefix/bin/mpirun && chmod +x prefix/bin/mpirun && "
        "PATH=\"$PWD/prefix/bin:$PATH\" PREFIX=\"$PWD/prefix\" "
        "PKG_CONFIG_PATH=\"$(dirname \"$(find \"$PWD/prefix\" -name warpdevs.pc)\")\" " WITHOUT_LEAK_CHECK
        " sh -e page.sh");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

/* Swift aims at 10 us of queue, and TCN marks from there. That is 119 packets. */
static void assert_queue_near_10_us(const char *program, const char *choice) {
    const char *incast = text_format(STAR "flows=incast:8 bytes=3MB warmup=500us measure_until=1.5ms %s", choice);
    assert_within(result_of(run_own(program, 1, incast), "max_mean_queue"), 119.0, 0.2);
    cr_assert_gt(link_figure(17, 16, "utilisation"), 0.98);
    assert_exact(program, text_format("rate=100Gbps flows=incast bytes=100kB loss=0.001 %s", choice));
}

Test(extending, the_examples_work_against_an_install) {
    follow_the_page();
    assert_queue_near_10_us("./swift", "cc=swift");
    assert_queue_near_10_us("./tcn", "cc=dctcp discipline=tcn");

    const char *lone_flow = "transport=roce topology=leaf-spine:2x2x1 flows=incast routing=flowlet";
    cr_assert_eq(run_own("./flowlet", 1, lone_flow).status, 0);
    cr_assert_eq(fabs(link_figure(2, 4, "packets") - link_figure(2, 5, "packets")), 1000);
    cr_assert_eq(run_own("./flowlet", 1, text_format("%s flowlet_gap=100ns", lone_flow)).status, 0);
    assert_within(link_figure(2, 4, "packets"), 500.0, 0.2);
    assert_exact("./flowlet", "cc=hpcc routing=flowlet flowlet_gap=1us bytes=50kB failures=16:24@10us");
    assert_exact("./flowlet", "routing=flowlet bytes=50kB");
}

Test(extending, the_page_quotes_the_examples) {
    const char *sources = run_shell("cat '" PROJECT_DIR "'/examples/network/*.c").out;
    int blocks = 0;
    for (const char *at = file_read(PROJECT_DIR "/docs/extending.md"); (at = strstr(at, "```c\n")); blocks++) {
        at += strlen("```c\n");
        const char *block = text_format("%.*s", (int)(strstr(at, "```") - at), at);
        cr_assert_not_null(strstr(sources, block), "%s", block);
    }
    cr_assert_geq(blocks, 3);
}

static double time_of(const char *settings) {
    return result_of(run_control(text_format(STAR "flows=incast:1 bytes=10kB %s", settings)), "last_finish");
}

Test(extending, a_control_sets_a_rate_within_bounds_or_a_window) {
    assert_within(time_of("cc=steady steady_rate=10Gbps"), 9 * 10 * PACKET + ROUND_TRIP, 1e-12);
    assert_within(time_of("cc=steady steady_rate=0"), 9 * 100 * PACKET + ROUND_TRIP, 1e-12);
    assert_within(time_of("cc=steady steady_rate=1Tbps"), 9 * PACKET + ROUND_TRIP, 1e-12);
    assert_within(time_of("cc=steady steady_window=1"), 10 * ROUND_TRIP, 1e-12);
    assert_within(time_of("cc=steady steady_window=2000"), 5 * ROUND_TRIP + PACKET, 1e-12);
}

/* When it runs out, only the first packet has gone, and no acknowledgement has come. */
Test(extending, a_timer_acts_at_its_own_time) {
    assert_within(time_of("cc=steady steady_window=1 steady_until=2us"), 2e-6 + 8 * PACKET + ROUND_TRIP, 1e-12);
    assert_within(time_of("cc=steady steady_rate=0 steady_until=2us"), 2e-6 + 8 * PACKET + ROUND_TRIP, 1e-12);
}

Test(extending, a_timer_keeps_its_pace_and_lets_a_deadlocked_run_end) {
    assert_exact(OWN_CONTROLS, "cc=ticking flows=all-to-all bytes=5kB");
    file_write("flows.csv", "src,dst,bytes,start\n0,2,9MB,0\n1,3,9MB,0\n2,4,9MB,0\n3,0,9MB,0\n4,1,9MB,0\n");
    const struct outcome run =
        run_control("cc=ticking topology=torus:5 flows=flows.csv rate=100Gbps pfc=fixed pause_above=5kB");
    cr_assert_gt(result_of(run, "deadlocks"), 0);
    cr_assert_str_eq(outcome_text(run, "ended"), "passive");
}

Test(extending, a_receiver_can_set_the_rate_through_the_header) {
    const struct outcome run = run_control(STAR "cc=share flows=incast:4 watch_flows=0 --sample=100us");
    cr_assert_eq(csv_number("out/flow-samples.csv", 0, "rate"), 25e9);
    /* The header adds 24 B to each packet. */
    assert_within(result_of(run, "last_finish"), 4000 * 1072 * 8 / 100e9 + ROUND_TRIP, 0.001);
    assert_exact(OWN_CONTROLS, "cc=share flows=incast bytes=50kB");
}

Test(extending, a_control_hears_of_each_kind_of_loss) {
    const char *gap = run_control(STAR "cc=teller flows=incast:1 failures=0:17@1us..1.5us").err;
    cr_assert(strstr(gap, "told of a gap") && !strstr(gap, "told of a timeout"), "%s", gap);
    const char *tail = run_control(STAR "cc=teller flows=incast:1 bytes=1 failures=0:17@0..1us").err;
    cr_assert(strstr(tail, "told of a timeout") && !strstr(tail, "told of a gap"), "%s", tail);
}

Test(extending, tcp_takes_a_control_with_parameters) {
    const char *settings = STAR "flows=incast:1 tcp=frozen initial_window=2";
    const double narrow = result_of(run_control(settings), "last_finish");
    assert_within(result_of(run_control(text_format("%s frozen_window=4", settings)), "last_finish"), narrow / 2, 0.02);
}

Test(extending, mistakes_are_named) {
    assert_fails(run_control("cc=hasty"), 1, "cc=hasty must set its timer to a time after `now`");
    assert_fails(run_control("cc=deaf"), 1, "cc=deaf sets its timer, but has no function `expire`");
    assert_fails(run_control("cc=bulky"), 2, "a header 32");
    assert_fails(run_control("tcp=idle"), 2, "tcp=idle needs the functions `grow` and `reduce`");
    static const char *const faults[][2] = {{"nameless", "it has no name"},
                                            {"namesake", "cc=hpcc: the name is taken"},
                                            {"copycat", "there is already a parameter steady_rate"},
                                            {"sizeless", "parameters_size leaves out frozen_window"}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        assert_fails(run_shell("FAULT=%s '" OWN_CONTROLS "' run", faults[i][0]), 2, faults[i][1]);
}
