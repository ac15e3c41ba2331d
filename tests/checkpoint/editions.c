/* A later edition of a program resumes a checkpoint if it behaves the same or declares a migration, and not otherwise.
 */
#include "support/program.h"

ProgramSuite(editions);

static struct outcome run_edition(const char *edition, int ranks, const char *options) {
    return run_shell("EDITION=%s %s '" FIXTURES "' run editions --json %s", edition, launcher(ranks), options);
}

Test(editions, states_containers_and_pending_messages) {
    const struct outcome whole = run_edition("first", 1, "");
    cr_assert_eq(run_edition("first", 2, "--until 100 --checkpoint ck").status, 0);
    assert_same_result(whole, run_edition("second", 3, "--resume ck"));
    assert_same_result(whole, run_edition("extended", 1, "--resume ck"));
    cr_assert_eq(run_edition("second", 1, "--resume ck --checkpoint ck --until 200").status, 0);
    assert_same_result(whole, run_edition("second", 1, "--resume ck"));
    assert_fails(run_edition("first", 1, "--resume ck"), 2, "the version of Desk was 1, and is now 0");
}

Test(editions, a_missing_or_failing_one_is_refused) {
    cr_assert_eq(run_edition("first", 1, "--until 100 --checkpoint ck").status, 0);
    assert_fails(run_edition("unmigrated", 1, "--resume ck"), 2, "was 0, and is now 1, with no migration");
    assert_fails(run_edition("grown", 1, "--resume ck"), 2, "the size of an atomic's state is not what it was");
    assert_fails(run_edition("failing", 2, "--resume ck"), 2, "this desk cannot move");
}

Test(editions, an_undeclared_change_is_refused) {
    static const char *const editions[] = {"swapped-counters", "swapped-job", "more-jobs", "slower"};
    cr_assert_eq(run_edition("first", 1, "--until 100 --checkpoint ck").status, 0);
    for (size_t i = 0; i < sizeof editions / sizeof *editions; i++)
        assert_fails(run_edition(editions[i], 1 + (int)i % 2, "--resume ck"), 2, "other states or behaviour");
}

Test(editions, a_change_after_the_opening_is_refused) {
    cr_assert_eq(run_edition("first", 1, "--until 110000 --checkpoint ck").status, 0);
    assert_fails(run_edition("slower-late", 2, "--resume ck --until 110001"), 2, "from its stored state");
}

Test(editions, a_change_is_refused_in_a_model_too_large_for_an_opening) {
    cr_assert_eq(run_edition("first", 1, "--set desks=9000 --memory 8M --until 9 --checkpoint ck").status, 0);
    assert_fails(run_edition("more-jobs", 1, "--resume ck"), 2, "from its first state");
    assert_fails(run_edition("swapped-counters", 1, "--resume ck"), 2, "from its stored state");
    assert_fails(run_edition("swapped-job", 1, "--resume ck"), 2, "from its stored state");
    cr_assert_eq(run_edition("other-padding", 1, "--resume ck --until 10").status, 0);
}

Test(editions, an_opening_grows_with_an_extended_run) {
    cr_assert_eq(run_edition("first", 1, "--until 0 --checkpoint ck").status, 0);
    cr_assert_eq(run_edition("first", 1, "--until 100 --resume ck --checkpoint ck").status, 0);
    assert_fails(run_edition("slower", 1, "--resume ck"), 2, "its first transitions");
}

Test(editions, padding_and_defaults_may_change) {
    const struct outcome whole = run_edition("first", 1, "--seed 5 --set desks=4");
    cr_assert_eq(run_edition("first", 2, "--seed 5 --set desks=4 --until 100 --checkpoint ck").status, 0);
    assert_same_result(whole, run_edition("other-padding", 1, "--resume ck"));
    assert_fails(run_edition("other-defaults", 1, "--resume ck --set toll=3"), 2, "toll is newer than the checkpoint");
    cr_assert_eq(run_edition("other-defaults", 2, "--resume ck --checkpoint ck --until 200").status, 0);
    const struct outcome resumed = run_edition("other-defaults", 1, "--resume ck");
    cr_assert_str_eq(outcome_text(resumed, "digest"), outcome_text(whole, "digest"));
    cr_assert_eq(outcome_number(resumed, "results.worth"), outcome_number(whole, "results.worth"));
}

Test(editions, trouble_in_a_trial_or_an_early_report_does_not_end_the_run) {
    const struct outcome whole = run_edition("fragile", 1, "--set desks=2");
    assert_same_result(whole, run_edition("fragile", 1, "--set desks=2 --checkpoint ck"));
    assert_same_result(whole, run_edition("fragile", 1, "--resume ck"));
}
