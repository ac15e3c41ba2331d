/* Timers run out at their deadlines, and what lies too far off to count matters only to a run that gets there. */
#include "support/program.h"

ProgramSuite(times);

Test(times, keeping_the_timer_moves_no_deadline) {
    static const char *const cases[][2] = {
        {"--set timer=1 --set delay=5", "alarm at time 6: timer 1\nalarm at time 100: timer 0\n"},
        {"--set timer=1 --set delay=200", "alarm at time 100: timer 0\nalarm at time 201: timer 1\n"},
        {"--set timer=0 --set delay=0", "alarm at time 1: timer 0\n"},
        {"--set timer=0 --set delay=200", "alarm at time 201: timer 0\n"},
        {"--set timer=0 --set delay=never", ""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (int variant = 0; variant < 4; variant++) {
            const struct outcome run = run_fixture(1, "run alarm %s --set replies=%d --set keeps_first=%d", cases[i][0],
                                                   variant / 2, variant % 2);
            cr_assert_eq(run.status, 0, "%s", run.err);
            cr_assert_str_eq(run.err, cases[i][1]);
        }
    }
}

static const char *const ways[] = {"advance", "conversion", "sum", "timer", "delay"};
enum { WAYS = sizeof ways / sizeof *ways };

Test(times, the_end_of_the_run_comes_first) {
    for (size_t i = 0; i < WAYS; i++) {
        const struct outcome run = run_fixture(1, "run distant --set by=%s --until 50 --json", ways[i]);
        cr_assert_str_eq(outcome_text(run, "ended"), "until");
        cr_assert_eq(outcome_number(run, "results.fired"), 1);
        cr_assert_eq(outcome_number(run, "transitions.external"), 0);
        cr_assert_eq(run_fixture(1, "check distant --set by=%s --until 50", ways[i]).status, 0);
        const struct outcome stopped = run_fixture(1, "run distant --set by=%s --set stop_at=9 --json", ways[i]);
        cr_assert_str_eq(outcome_text(stopped, "ended"), "stopped");
    }
    assert_same_result(run_fixture(1, "run distant --set by=delay --until 50 --json"),
                       run_fixture(2, "run distant --set by=delay --until 50 --json --partition scatter"));
}

Test(times, a_run_with_no_end_fails_at_once) {
    for (size_t i = 0; i < WAYS; i++) {
        const struct outcome run = run_fixture(1, "run distant --set by=%s", ways[i]);
        assert_fails(run, 1, "dreamer at time 2: time overflow");
        assert_fails(run, 1, "give --until, or use a longer tick");
    }
}

Test(times, a_run_that_gets_there_fails) {
    for (size_t i = 0; i < WAYS; i++) {
        assert_fails(run_fixture(1, "run distant --set by=%s --set stop_at=30", ways[i]), 1, "time overflow");
        cr_assert_eq(run_fixture(1, "run distant --set by=%s --until 10 --checkpoint %s", ways[i], ways[i]).status, 0);
        assert_fails(run_fixture(1, "run distant --set by=%s --until never --resume %s", ways[i], ways[i]), 1,
                     "time overflow");
    }
    assert_fails(run_fixture(2, "run distant --set by=delay --set stop_at=30 --partition scatter"), 1, "time overflow");
}
