/* Experimental frames, against queueing theory and against times worked out by hand. */
#include "kit/kit.h"

ProgramSuite(frames);

static bool covers(struct outcome run, const char *name, double truth) {
    return fabs(result(run, name) - truth) <= result(run, text_format("%s_ci95", name));
}

static void assert_near(struct outcome run, const char *name, double truth, double share) {
    cr_assert_float_eq(result(run, name), truth, truth * share, "%s is %g, not %g", name, result(run, name), truth);
}

/* Intervals that are too wide fail as well as those that are too narrow. */
Test(frames, intervals_cover_the_theory_95_times_in_100) {
    int means = 0;
    int throughputs = 0;
    for (int seed = 1; seed <= 100; seed++) {
        const int stages = 1 + seed % 2 * 2;
        const struct outcome run = run_program(
            1, "run queueing --set stages=%d --set lines=%d --set warmup=100 --until 10000 --seed %d --json", stages,
            1 + seed / 51, seed);
        means += covers(run, "mean_system_time", 2 * stages);
        throughputs += covers(run, "throughput", seed > 50 ? 1 : 0.5);
    }
    cr_assert(means >= 88 && means <= 99 && throughputs >= 88 && throughputs <= 99, "%d and %d", means, throughputs);
}

Test(frames, quantiles_of_mm1_are_exponential) {
    const struct outcome run = run_program(1, "run queueing --until 1e6 --json");
    assert_near(run, "p50_system_time", 2 * log(2), 0.02);
    assert_near(run, "p90_system_time", 2 * log(10), 0.02);
    assert_near(run, "p99_system_time", 2 * log(100), 0.03);
}

static double transitions(struct outcome run) {
    return outcome_number(run, "transitions.internal") + outcome_number(run, "transitions.external");
}

Test(frames, the_analytic_stand_in_agrees_with_fewer_transitions) {
    const struct outcome simulated = run_program(1, "run queueing --set stages=10 --json");
    const struct outcome analytic = run_program(1, "run queueing --set stages=10 --set server=analytic --json");
    assert_near(analytic, "mean_system_time", result(simulated, "mean_system_time"), 0.02);
    assert_near(analytic, "p90_system_time", result(simulated, "p90_system_time"), 0.02);
    cr_assert_geq(transitions(simulated), 5 * transitions(analytic));
    assert_fails(run_program(1, "run queueing --set server=analytic --set arrival_rate=1"), 2, "steady state");
}

Test(frames, lossy_ping_pong_has_its_throughput) {
    const struct outcome run = run_program(1, "run '" EXAMPLES "framed-ping-pong.json' --json");
    const double throughput = 0.9 / (2 + 0.9 * 3 + 0.1 * 10);
    assert_near(run, "throughput", throughput, 0.005);
    assert_near(run, "mean_system_time", 1 / throughput - 2, 0.005);
    cr_assert(strstr(run_program(1, "verify '" EXAMPLES "framed-ping-pong.json'").out, ": 3 states"));
}

/* Three quarters go to M/M/2 at a load of 0.75, and the rest to M/M/1/3 at a load of 1. */
Test(frames, a_network_of_queues_agrees_with_theory) {
    const struct outcome run = run_program(1, "run '" EXAMPLES "service-desks.json' --json");
    cr_assert_str_eq(outcome_text(run, "ended"), "stopped");
    assert_near(run, "desks_utilization", 0.75, 0.02);
    assert_near(run, "desks_mean_waiting", 27.0 / 14, 0.08);
    assert_near(run, "kiosk_mean_waiting", 0.75, 0.03);
    assert_near(run, "kiosk_dropped", result(run, "kiosk_served") / 3, 0.04);
    assert_near(run, "throughput", 1.875, 0.01);
    assert_near(run, "mean_system_time", (24.0 / 7 + 1.5) / 1.875 + 1, 0.03);
}

Test(frames, every_launch_gives_the_same_result) {
    cr_assert_eq(result(assert_exact(PROGRAM, "queueing --set lines=3 --set stages=2 --set jobs=500"), "jobs"), 500);
    assert_exact(PROGRAM, "queueing --set lines=2 --set server=analytic --until 1000");
    assert_exact(PROGRAM, "'" EXAMPLES "service-desks.json' --until 300");
    assert_exact(PROGRAM, "'" EXAMPLES "framed-ping-pong.json' --until 2000");
}

Test(frames, no_jobs_give_no_figures) {
    const struct outcome run = run_program(1, "run queueing --until 1e-6 --json");
    cr_assert(result(run, "jobs") == 0 && result(run, "throughput") == 0);
    cr_assert(strstr(run.out, "\"mean_system_time\": null") && strstr(run.out, "\"p99_system_time\": null"));
    cr_assert(strstr(run_program(1, "run queueing --until 5 --set warmup=10 --json").out, "\"throughput\": null"));
    cr_assert(strstr(run_program(1, "run queueing --until 0").out, "mean_system_time    none"));
}

Test(frames, memory_does_not_grow_with_the_jobs) {
    cr_assert_gt(result(run_program(1, "run queueing --until 2e6 --memory 1M --json"), "jobs"), 990000);
}

static struct outcome run_through(const char *generator, const char *part, const char *options) {
    return run_parts(
        text_format("'g': {'type': 'Generator', 'set': {%s}}, 'p': %s, 't': 'Transducer'", generator, part),
        "{'from': 'g.out', 'to': 'p.in'}, {'from': 'p.out', 'to': 't.in'}", options);
}

static struct outcome run_delay(const char *time) {
    return run_through("'interval': 1, 'jobs': 50000", text_format("{'type': 'Delay', 'set': {'time': '%s'}}", time),
                       "");
}

Test(frames, distributions_have_their_mean_and_median) {
    static const struct {
        const char *text;
        double mean, median;
    } cases[] = {{"2.5", 2.5, 2.5},
                 {"exponential(2)", 2, 1.3863},
                 {" Uniform (1, 4) ", 2.5, 2.5},
                 {"normal(0, 1)", 0.7979, 0.6745},
                 {"lognormal(-1, 0.5)", 0.4169, 0.3679},
                 {"pareto(1, 4)", 1.3333, 1.1892},
                 {"weibull(2, 2)", 1.7725, 1.6651},
                 {"erlang(3, 6)", 6, 5.3481},
                 {"gamma(0.5, 1)", 1, 0.4549},
                 {"empirical(0, 0, 1, 0.8, 6, 1)", 1.1, 0.625}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome run = run_delay(cases[i].text);
        assert_near(run, "mean_system_time", cases[i].mean, 0.025);
        assert_near(run, "p50_system_time", cases[i].median, 0.035);
    }
}

Test(frames, wrong_parameters_are_named) {
    static const char *const times[][2] = {
        {"poisson(1)", "\"poisson(1)\" is not one of a number, exponential, uniform"},
        {"exponential", "is not exponential(mean)"},
        {"exponential(1) s", "is not exponential(mean)"},
        {"exponential(0)", "is not exponential(mean), with a positive mean"},
        {"uniform(2, 1)", "is not uniform(low, high)"},
        {"normal(1)", "is not normal(mean, deviation)"},
        {"normal(1,)", "item 2 of \"1,\" is empty"},
        {"empirical(1, 0.5)", "a last cumulative of 1"},
        {"-1", "component \"p\": parameter time: \"-1\" is negative"}};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        assert_fails(run_delay(times[i][0]), 2, times[i][1]);
    static const char *const parts[][2] = {
        {"'Generator'", "either an interval or a file"},
        {"'Acceptor'", "parameter jobs: it must be at least 1"},
        {"'Queue'", "parameter service: it needs a time"},
        {"{'type': 'Queue', 'set': {'service': 1, 'servers': 3, 'capacity': 2}}", "capacity that includes its servers"},
        {"'Router'", "its number of ways, or weights"},
        {"{'type': 'Router', 'set': {'weights': '0, 0'}}", "their sum must be positive"},
        {"{'type': 'Router', 'set': {'weights': '1, 2', 'ways': 3}}", "there are 2 for 3 ways"}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_fails(run_parts(text_format("'p': %s", parts[i][0]), "", ""), 2, parts[i][1]);
}

/* Letter n is sent at n + 1, and leaves the queue at 1 + 1.5 (n + 1) and the delay 4 later. */
Test(frames, messages_of_any_size_pass_unchanged_and_are_timed_in_order) {
    const struct outcome run = assert_exact(KIT_FIXTURES, "letters");
    cr_assert_eq(result(run, "jobs"), 60);
    cr_assert_eq(result(run, "max_system_time"), 0.5 * 60 + 5);
    cr_assert_eq(result(run, "mean_system_time"), 0.5 * 30.5 + 5);
}

Test(frames, a_router_takes_turns_and_a_generator_stops) {
    const struct outcome run = run_parts(
        "'g': {'type': 'Generator', 'set': {'interval': 1}}, 'r': {'type': 'Router', 'set': {'ways': 3}},"
        "'bell': {'type': 'Generator', 'set': {'interval': 7.5, 'jobs': 1}},"
        "'a': {'type': 'Transducer', 'set': {'prefix': 'a_'}}, 'b': {'type': 'Transducer', 'set': {'warmup': 3}}",
        "{'from': 'g.out', 'to': 'r.in'}, {'from': 'bell.out', 'to': 'g.stop'}, {'from': 'r.out[0]', 'to': 'a.in'},"
        "{'from': 'r.out[1]', 'to': 'b.in'}, {'from': 'r.out[2]', 'to': 'b.in'}",
        "");
    cr_assert_eq(result(run, "a_jobs"), 3); /* at 1, 4 and 7 */
    cr_assert_eq(result(run, "jobs"), 3);   /* at 3, 5 and 6 */
    cr_assert_float_eq(result(run, "throughput"), 3 / 4.5, 1e-12);
}

/* Jobs arrive at 1, 2 and 3. The server is busy from 1 to 9, the second job waits from 2 to 5, and the third finds no
 * room. */
static struct outcome run_short_queue(const char *warmup, const char *options) {
    const char *queue =
        text_format("{'type': 'Queue', 'set': {'service': 4, 'capacity': 2, 'prefix': 'q_', 'warmup': %s}}", warmup);
    return run_through("'interval': 1, 'jobs': 3", queue, options);
}

Test(frames, means_run_to_until_though_the_jobs_end_earlier) {
    const struct outcome run = run_short_queue("0", "--until 100");
    cr_assert_str_eq(outcome_text(run, "ended"), "passive");
    assert_near(run, "throughput", 0.02, 1e-12);
    assert_near(run, "q_utilization", 0.08, 1e-12);
    assert_near(run, "q_mean_waiting", 0.03, 1e-12);
    assert_near(run_short_queue("0", ""), "q_utilization", 8.0 / 9, 1e-12);
    assert_near(run_short_queue("0", "--until 4"), "q_utilization", 0.75, 1e-12);
}

Test(frames, means_end_where_an_acceptor_stops_the_run) {
    const struct outcome run = run_program(1, "run queueing --set jobs=100 --until 1e6 --json");
    assert_near(run, "throughput", 100 / outcome_number(run, "end_time"), 1e-12);
}

Test(frames, a_queue_leaves_out_its_warmup) {
    const struct outcome early = run_short_queue("3", "--until 13");
    cr_assert(result(early, "q_served") == 2 && result(early, "q_dropped") == 1);
    assert_near(early, "q_utilization", 0.6, 1e-12);
    assert_near(early, "q_mean_waiting", 0.2, 1e-12);
    const struct outcome late = run_short_queue("6", "");
    cr_assert(result(late, "q_served") == 1 && result(late, "q_dropped") == 0);
    cr_assert(result(late, "q_utilization") == 1 && result(late, "q_mean_waiting") == 0);
    cr_assert_eq(result(run_short_queue("20", "--until 30"), "q_utilization"), 0);
    cr_assert_not_null(strstr(run_short_queue("20", "").out, "\"q_utilization\": null"));
    assert_fails(run_short_queue("'never'", ""), 2, "parameter warmup: it must be finite");
}

Test(frames, ping_pong_that_falls_silent_is_measured_to_until) {
    const struct outcome run = run_program(1, "run pingpong --set timeout=never --set loss=0.02 --until 1e5 --json");
    cr_assert_str_eq(outcome_text(run, "ended"), "passive");
    cr_assert_gt(result(run, "acknowledged"), 0);
    assert_near(run, "throughput", result(run, "acknowledged") / 1e5, 1e-12);
}
