/* A crash, an endless loop or a lack of memory ends a run only if the sequential run meets it too. */
#include "runtime/watchdog.h"
#include "support/program.h"

#include <signal.h>

ProgramSuite(crashes);

static void check_speculative(const char *mishap) {
    const struct outcome alone = run_fixture(1, "run shop --set mishap=%s --memory 1G --json --trace 1.csv", mishap);
    const struct outcome run =
        run_fixture(2, "run shop --set mishap=%s --memory 1G --json --trace 2.csv --partition scatter", mishap);
    assert_same_result(alone, run);
    assert_same_file("1.csv", "2.csv");
    cr_assert_eq(outcome_number(run, "results.receipts"), 0 + 1 + 2);
    cr_assert_gt(outcome_number(run, "run.rolled_back"), 0, "%s never happened", mishap);
    cr_assert(!strstr(run.err, "crashed") && !strstr(run.err, "waiting"), "%s", run.err);
}

Test(crashes, in_the_models_own_code_in_speculation) {
    check_speculative("null_pointer");
    check_speculative("trap");
    check_speculative("recursion");
}

Test(crashes, in_the_c_library_in_speculation) {
    check_speculative("abort");
    check_speculative("assert");
#ifndef WD_SANITIZE /* which reports a bad string itself */
    check_speculative("bad_string");
    check_speculative("bad_log");
    check_speculative("bad_print");
#endif
}

Test(crashes, a_bad_pointer_given_to_warpdevs_in_speculation) {
    check_speculative("bad_send");
    check_speculative("bad_item");
}

Test(crashes, an_endless_loop_in_speculation) {
    check_speculative("spin");
    check_speculative("spin_editing");
    check_speculative("spin_sending");
    check_speculative("spin_logging");
}

Test(crashes, a_lack_of_memory_in_speculation) {
    check_speculative("greed");
    assert_same_result(run_fixture(1, "run latecomer --memory 64M --json"),
                       run_fixture(2, "run latecomer --memory 64M --json --partition scatter"));
}

Test(crashes, a_failure_while_coasting_is_reported) {
    static const char *const scenes[][2] = {{"fails_again", "requirement failed"},
                                            {"crashes_again", "crashed with SIGABRT"}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        cr_assert_eq(run_fixture(1, "run latecomer --set scene=%s", scenes[i][0]).status, 0);
        const struct outcome run = run_fixture(2, "run latecomer --set scene=%s --partition scatter", scenes[i][0]);
        assert_fails(run, 1, scenes[i][1]);
        assert_fails(run, 1, "only when the transition was repeated after a rollback");
        assert_fails(run_fixture(1, "check latecomer --set scene=%s", scenes[i][0]), 1, "variable, \"latest");
    }
}

Test(crashes, a_slow_transition_is_only_delayed) {
    check_speculative("toil");
}

static void check_real(const char *mishap, const char *message) {
    for (int ranks = 1; ranks <= 2; ranks++) {
        const struct outcome run =
            run_fixture(ranks, "run shop --set mishap=%s --set deliveries=1 --memory 1G --partition scatter", mishap);
        assert_fails(run, 1, text_format("consumer at time 20: %s", message));
    }
}

Test(crashes, a_real_one_is_named_once_at_any_rank_count) {
    check_real("null_pointer", "crashed with SIGSEGV in its internal transition function; the event was not spec");
    check_real("recursion", "crashed with SIGSEGV in its internal transition function; the event was not spec");
    check_real("abort", "crashed with SIGABRT in its internal transition function; the event was not spec");
    check_real("bad_send", "crashed with SIGSEGV in its output function; the event was not spec");
    check_real("greed", "out of memory");
    assert_fails(run_fixture(1, "check shop --set deliveries=1"), 1, "consumer at time 20: crashed with SIGSEGV");
}

Test(crashes, a_run_does_not_go_on_over_overwritten_memory) {
    struct outcome run = run_fixture(2, "run shop --set mishap=overrun --partition scatter");
    /* MPICH's launcher kills the other ranks, and then reports their signal in place of the status, on stdout too. */
    const bool is_mpich = strstr(run.out, "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES");
    if (is_mpich)
        run.out = "";
    assert_fails(run, is_mpich && run.status == SIGKILL ? SIGKILL : 1,
                 "in its internal transition function, after writing past the end of its memory");
}

Test(crashes, a_real_endless_loop_is_named) {
    const struct outcome run =
        run_shell("'" FIXTURES "' run shop --set mishap=spin --set deliveries=1 2>said & "
                  "while kill -0 $! && ! grep -q endless said; do sleep 0.1; done; kill -9 $! && cat said");
    cr_assert_eq(run.status, 0, "it did not run on");
    cr_assert(strstr(run.out, "consumer at time 20: its internal transition function has not returned after 5 s"), "%s",
              run.out);
}

Test(watchdog, learns_how_long_a_sound_transition_takes) {
    struct atomic atomic = {0};
    wd_context ctx = {.atomic = &atomic, .phase = PHASE_INTERNAL, .is_speculative = true};
    struct watchdog watchdog = {0};
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 0), VERDICT_LET_RUN);
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 0.1), VERDICT_POSTPONE);
    watchdog_forget(&watchdog);

    ctx.is_speculative = false;
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 1), VERDICT_LET_RUN);
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 2), VERDICT_LET_RUN);

    ctx.is_speculative = true;
    atomic.progress.digest++;
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 3), VERDICT_LET_RUN);
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 5), VERDICT_LET_RUN);
    cr_assert_eq(watchdog_look(&watchdog, &ctx, 7.5), VERDICT_POSTPONE);
}

Test(watchdog, does_not_time_the_engine) {
    struct atomic atomic = {0};
    const wd_context ctx = {.atomic = &atomic, .phase = PHASE_NONE, .is_speculative = true};
    struct watchdog watchdog = {0};
    for (int seconds = 0; seconds < 100; seconds++)
        cr_assert_eq(watchdog_look(&watchdog, &ctx, seconds), VERDICT_LET_RUN);
}

Test(watchdog, may_look_while_the_counts_are_reported) {
    static const wd_context reporting = {.phase = PHASE_REPORT};
    struct watchdog watchdog = {0};
    for (int second = 0; second < 10; second++)
        cr_assert_eq(watchdog_look(&watchdog, &reporting, second), VERDICT_LET_RUN);
}
