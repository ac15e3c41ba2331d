/* When updates are sent. */
#include "support/program.h"

#include <string.h>

ProgramSuite(bgp_timers);

/* AS 3 hears of AS 1 first as a peer, and one hop later through its customer 2. It tells its customer 4 of both.
 * Its provider 5 gets only the second. */
static struct outcome run_detour(const char *options) {
    file_write("net.txt", "1|3|0\n2|1|-1\n3|2|-1\n3|4|-1\n5|3|-1\n");
    return run_program(
        1,
        "run bgp --set topology=net.txt --set origin=1 --set jitter=0 --set delay=1 --set processing=0.5 "
        "--trace trace.csv --json %s",
        options);
}

/* The time and the path of each that AS 3 sends on the session. */
static const char *updates_on(int session) {
    return run_shell("grep -F 'as[2],out,out[%d],' trace.csv | cut -d, -f1,5", session).out;
}

enum { TO_4 = 1, TO_5 = 3 };

Test(bgp_timers, each_session_has_its_own_mrai_timer) {
    const struct outcome run = run_detour("");
    cr_assert_str_eq(updates_on(TO_4), "2,3 1\n32,3 2 1\n");
    cr_assert_str_eq(updates_on(TO_5), "3.5,3 2 1\n");
    cr_assert_eq(outcome_number(run, "results.converged_at"), 33.5);
    cr_assert_eq(outcome_number(run_detour("--set mrai=0"), "results.converged_at"), 5);
}

Test(bgp_timers, a_withdrawal_waits_only_if_paced) {
    const struct outcome immediate = run_detour("--set withdraw_at=10");
    cr_assert_str_eq(updates_on(TO_4), "2,3 1\n13.5,withdraw\n");
    cr_assert_eq(outcome_number(immediate, "results.convergence_time"), 5);

    const struct outcome paced = run_detour("--set withdraw_at=40 --set withdrawals=paced");
    cr_assert_str_eq(updates_on(TO_4), "2,3 1\n32,3 2 1\n62,withdraw\n");
    cr_assert_eq(outcome_number(paced, "results.convergence_time"), 23.5);
}

Test(bgp_timers, a_run_that_is_cut_short_has_not_converged) {
    /* An update is held back, on the link, and waiting for a decision. */
    static const char *const ends[] = {"--until 20", "--until 32.5", "--until 33.25"};
    for (size_t i = 0; i < 3; i++)
        cr_assert(strstr(run_detour(ends[i]).out, "\"converged_at\": null, \"convergence_time\": null"), "%s", ends[i]);
    cr_assert_eq(outcome_number(run_detour("--until 34"), "results.converged_at"), 33.5);
}
