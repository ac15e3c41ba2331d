/* A checkpoint resumes in a later edition of its program, through the migrations that the author declares. */
#include "support/program.h"

ProgramSuite(migrations);

static struct outcome run_edition(const char *edition, int ranks, const char *options) {
    return run_shell("EDITION=%s %s '" FIXTURES "' run editions --json %s", edition, launcher(ranks), options);
}

Test(migrations, states_containers_and_pending_messages) {
    const struct outcome whole = run_edition("first", 1, "");
    cr_assert_eq(run_edition("first", 2, "--until 100 --checkpoint ck").status, 0);
    assert_same_result(whole, run_edition("second", 3, "--resume ck"));
    assert_same_result(whole, run_edition("extended", 1, "--resume ck"));
    cr_assert_eq(run_edition("second", 1, "--resume ck --checkpoint ck --until 200").status, 0);
    assert_same_result(whole, run_edition("second", 1, "--resume ck"));
    assert_fails(run_edition("first", 1, "--resume ck"), 2, "the version of Desk was 1, and is now 0");
}

Test(migrations, a_missing_or_failing_one_is_refused) {
    cr_assert_eq(run_edition("first", 1, "--until 100 --checkpoint ck").status, 0);
    assert_fails(run_edition("unmigrated", 1, "--resume ck"), 2, "was 0, and is now 1, with no migration");
    assert_fails(run_edition("grown", 1, "--resume ck"), 2, "the size of an atomic's state is not what it was");
    assert_fails(run_edition("failing", 2, "--resume ck"), 2, "this desk cannot move");
}
