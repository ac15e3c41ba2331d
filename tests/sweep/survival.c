/* A sweep outlasts its runs' failures, and goes on after it has been killed. */
#include "sweep/table.h"

#include <string.h>
#include <unistd.h>

ProgramSuite(sweep_survival);

static void assert_holds(const char *text, const char *part) {
    cr_assert(strstr(text, part), "expected \"%s\" in: %s", part, text);
}

Test(sweep_survival, a_failed_run_has_its_cause_and_loses_no_other) {
#define FAULTS "sweep unlucky --vary level=1,2 --vary fault=refusal,failure,crash,build-crash,exit,kill,none"
    static const char *const causes[] = {"unlucky: it refuses",
                                         "\"drawer at time 1: it gave up, \"\"as told\"\"\"",
                                         "drawer at time 1: crashed with SIGSEGV",
                                         "crashed with SIGABRT",
                                         "called exit with status 0",
                                         "killed with SIGKILL"};
    const struct outcome outcome = run_fixture(1, FAULTS " --out alone");
    cr_assert_eq(outcome.status, 1);
    assert_holds(outcome.err, "12 of 14 runs failed, and runs.csv has each one's cause. The first, with level=1, "
                              "fault=refusal, seed 1: unlucky: it refuses");
    assert_holds(outcome.out, "0 (1 failed)");
    for (size_t i = 0; i < 6; i++) {
        assert_holds(table_cell("alone/runs.csv", 7 + i, "error"), causes[i]);
        cr_assert_str_empty(table_cell("alone/runs.csv", 7 + i, "digest"));
    }
    cr_assert_str_eq(table_cell("alone/runs.csv", 13, "digest"),
                     outcome_text(run_fixture(1, "run unlucky --set level=2 --json"), "digest"));
    cr_assert_str_eq(table_column("alone/summary.csv", "runs"), "0 0 0 0 0 0 1 0 0 0 0 0 0 1");
    cr_assert_eq(run_fixture(2, FAULTS " --out dealt").status, 1);
    assert_same_folder("alone", "dealt");
}

Test(sweep_survival, a_run_that_does_not_end_is_cut_off) {
    cr_assert_eq(
        run_fixture(1, "sweep unlucky --vary fault=none,endless-loop,extra-result --time-limit 1 --out s").status, 1);
    cr_assert_str_eq(table_column("s/runs.csv", "error"), " it ran for longer than the --time-limit of 1 s ");
    cr_assert_eq(run_program(2, "sweep pingpong --vary until=1e9,1 --set send=1e-6 --set accept=1e-6 --vary pairs=2 "
                                "--time-limit 1ms --ranks-per-run 2 --out t")
                     .status,
                 1);
    assert_holds(table_cell("t/runs.csv", 0, "error"), "--time-limit");
    cr_assert_eq(
        run_fixture(
            2, "sweep unlucky --vary fault=none,endless-loop,extra-result --time-limit 1 --ranks-per-run 2 --out team")
            .status,
        1);
    assert_same_folder("s", "team");
}

Test(sweep_survival, a_long_sweep_shows_its_progress_and_its_first_failure) {
    const struct outcome outcome = run_fixture(1, "sweep unlucky --vary fault=refusal,sleep --time-limit 3 --out s");
    assert_holds(outcome.err, "1 of 2 runs (50.0%), 1 failed");
    assert_holds(outcome.err, "the run with fault=refusal, seed 1 has failed: unlucky: it refuses");
}

Test(sweep_survival, a_crash_that_ends_a_team_is_recorded_by_the_next_start) {
#define TEAM "sweep unlucky --vary fault=none,failure,build-crash,extra-result"
    cr_assert_neq(run_fixture(2, TEAM " --ranks-per-run 2 --out team").status, 0);
    cr_assert_null(file_read("team/runs.csv"));
    cr_assert_eq(run_fixture(2, TEAM " --ranks-per-run 2 --out team").status, 1);
    cr_assert_eq(run_fixture(1, TEAM " --out alone").status, 1);
    assert_same_folder("alone", "team");
}

Test(sweep_survival, a_killed_sweep_goes_on_where_it_stopped) {
#define KILLED "sweep unlucky --vary fault=none,kill-rank-once --replications 40 --precision draw=0.25"
    succeeded(run_fixture(1, KILLED " --out whole"));
    file_write("armed", "");
    cr_assert_neq(run_fixture(1, KILLED " --out s").status, 0);
    cr_assert_null(file_read("s/runs.csv"));
    assert_holds(succeeded(run_fixture(2, KILLED " --out s")).err, "s already holds");
    assert_same_folder("whole", "s");
}

Test(sweep_survival, a_journal_may_be_cut_off_or_damaged_anywhere) {
#define SMALL "sweep unlucky --vary level=1,2 --replications 3"
    succeeded(run_fixture(1, SMALL " --out whole"));
    const long size = strtol(run_shell("wc -c < whole/sweep.journal").out, NULL, 10);
    for (long place = 0; place < size; place += 7 + place / 2) {
        succeeded(run_shell("rm -rf s t && mkdir s t && head -c %ld whole/sweep.journal > s/sweep.unfinished && "
                            "{ head -c %ld whole/sweep.journal; printf '\\377\\376'; tail -c +%ld whole/sweep.journal; "
                            "} > t/sweep.unfinished",
                            place, place + 16, place + 19));
        succeeded(run_fixture(1, SMALL " --out s"));
        succeeded(run_fixture(1, SMALL " --out t"));
        assert_same_folder("whole", "s");
        assert_same_folder("whole", "t");
    }
}

Test(sweep_survival, a_sweep_uses_the_runs_of_others_in_its_folder) {
    succeeded(run_fixture(1, "sweep unlucky --vary level=1,2 --replications 2 --out s"));
    cr_assert_str_empty(
        succeeded(run_fixture(1, "sweep unlucky --vary level=1,2 --until 1 --replications 2 --out s")).err);
    cr_assert_str_eq(table_column("s/runs.csv", "draw"), "0 0 0 0");
    assert_holds(succeeded(run_fixture(1, "sweep unlucky --vary level=3,2,1 --replications 3 --out s")).err,
                 "already holds 4 of");
    succeeded(run_fixture(1, "sweep unlucky --vary level=3,2,1 --replications 3 --out fresh"));
    assert_same_file("fresh/runs.csv", "s/runs.csv");
}

Test(sweep_survival, runs_are_done_again_after_their_input_or_the_program_has_changed) {
#define BOTH "sweep unlucky --vary file=a,b --out s"
    file_write("a", "1");
    file_write("b", "2");
    succeeded(run_fixture(1, BOTH));
    file_write("b", "3");
    const struct outcome outcome = succeeded(run_fixture(1, BOTH));
    assert_holds(outcome.err, "already holds 1 of");
    assert_holds(outcome.err, "an input has changed since 1 of");
    cr_assert_str_eq(table_column("s/runs.csv", "loaded"), "1 3");
    const struct outcome rebuilt = succeeded(run_shell("cp '" FIXTURES "' other && echo >> other && ./other " BOTH));
    assert_holds(rebuilt.err, "the program has changed since 2 of");
    cr_assert_null(strstr(rebuilt.err, "already holds"));
}

Test(sweep_survival, no_table_mixes_two_versions_of_an_input) {
#define EDITED "sweep unlucky --set file=number --vary fault=none,edit-once,extra-result --out s"
    file_write("number", "1");
    file_write("edited", "2");
    assert_fails(run_fixture(1, EDITED), 1, "number has changed during the sweep");
    cr_assert_neq(access("s/runs.csv", F_OK), 0);
    assert_holds(succeeded(run_fixture(1, EDITED)).err, "already holds 1 of");
    cr_assert_str_eq(table_column("s/runs.csv", "loaded"), "2 2 2");
}

Test(sweep_survival, a_sweep_whose_runs_are_all_refused_leaves_the_older_tables) {
    succeeded(run_fixture(1, "sweep unlucky --replications 2 --out s"));
    succeeded(run_shell("cp -r s before"));
    assert_fails(run_fixture(1, "sweep unlucky --set file=missing --replications 2 --out s"), 2,
                 "missing: No such file");
    assert_same_folder("before", "s");
}

Test(sweep_survival, a_full_disk_ends_the_sweep_and_loses_nothing) {
#define MANY "sweep unlucky --replications 400"
    succeeded(run_fixture(1, MANY " --out whole"));
    assert_fails(run_shell("ulimit -f 100; %s '" FIXTURES "' " MANY " --out s", launcher(1)), 1,
                 "cannot write s/sweep.unfinished");
    cr_assert_neq(access("s/runs.csv", F_OK), 0);
    assert_holds(succeeded(run_fixture(1, MANY " --out s")).err, "already holds");
    assert_same_folder("whole", "s");
}

/* The fixture is killed before it has made its folder, so the test leaves what a later kill would have. */
Test(sweep_survival, files_that_a_killed_run_was_making_anew_are_not_taken_for_whole) {
#define ANEW "sweep unlucky --set fault=kill-rank-once --keep-files --out s"
    succeeded(run_fixture(1, ANEW));
    succeeded(run_shell("mv s/files begun && touch armed"));
    cr_assert_neq(run_fixture(1, ANEW).status, 0);
    succeeded(run_shell("mv begun s/files"));
    cr_assert_str_empty(succeeded(run_fixture(1, ANEW)).err);
}

Test(sweep_survival, files_that_another_program_has_replaced_are_not_taken_for_its_own) {
#define KEPT "sweep unlucky --keep-files --out s"
    succeeded(run_fixture(1, KEPT));
    /* The journal is put together as if the other program had been killed after its run. */
    succeeded(run_shell("cp s/sweep.journal both && cp '" FIXTURES "' other && echo >> other && ./other " KEPT
                        " && tail -c +17 s/sweep.journal >> both && rm s/sweep.journal && mv both s/sweep.unfinished"));
    cr_assert_null(strstr(succeeded(run_fixture(1, KEPT)).err, "already holds"));
}

Test(sweep_survival, a_failed_run_leaves_no_half_written_files) {
#define CUT_OFF "sweep room --vary until=1,1e9 --sample 1000 --time-limit 1"
    cr_assert_eq(run_program(1, CUT_OFF " --out alone").status, 1);
    cr_assert_str_eq(run_shell("cd alone && ls -d files/*").out,
                     text_format("%s\n", table_cell("alone/runs.csv", 0, "files")));
    cr_assert_eq(run_program(2, CUT_OFF " --ranks-per-run 2 --out team").status, 1);
    assert_same_folder("alone", "team");
}
