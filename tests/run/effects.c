/* Records, log lines, statistics and output files. */
#include "support/program.h"

#include <math.h>
#include <string.h>

ProgramSuite(effects);

Test(effects, records_and_log_lines_come_once_and_in_order) {
    for (int ranks = 1; ranks <= 3; ranks++) {
        const struct outcome run = run_fixture(ranks, "run scribe --out new/folder --partition scatter");
        cr_assert_eq(run.status, 0);
        cr_assert_str_eq(file_read("new/folder/notes.csv"), "time,scribe,share,text\n"
                                                            "0.5,0,,plain\n"
                                                            "0.5,1,0.1,\"a, \"\"b\"\"\nc\"\n"
                                                            "0.5,2,0.2,'=1+1\n"
                                                            "1,0,0.30000000000000004,-3\n"
                                                            "1,1,0.4,\"'@x,y\"\n"
                                                            "1,2,0.5,Zoë\n");
        cr_assert_str_eq(run.err, "scribe[0] at time 0.5: note 0\nscribe[1] at time 0.5: note 1\n"
                                  "scribe[2] at time 0.5: note 2\nscribe[0] at time 1: note 3\n"
                                  "scribe[1] at time 1: note 4\nscribe[2] at time 1: note 5\n");
    }
}

Test(effects, statistics_have_their_known_values) {
    /* The numbers from 0 to 59. */
    const struct outcome run = run_fixture(1, "run scribe --until 10.5 --json");
    cr_assert_eq(outcome_number(run, "results.tally.count"), 60);
    cr_assert(fabs(outcome_number(run, "results.tally.mean") - 29.5) < 1e-12);
    cr_assert(fabs(outcome_number(run, "results.tally.variance") - 305) < 1e-10);
    cr_assert_eq(outcome_number(run, "results.tally.min"), 0);
    cr_assert_eq(outcome_number(run, "results.tally.max"), 59);
    cr_assert_eq(outcome_number(run, "results.histogram.p50"), 29);
    cr_assert_eq(outcome_number(run, "results.histogram.p90"), 53);
    cr_assert_eq(outcome_number(run, "results.level"), 10);
    /* In any other order this sum would be 1. */
    cr_assert_eq(outcome_number(run, "results.sum"), 0);
    assert_same_result(run, run_fixture(2, "run scribe --until 10.5 --json --partition scatter"));
    cr_assert(strstr(run_fixture(1, "run scribe --until 0 --json").out, "\"tally\": {\"count\": 0, \"mean\": null"));
}

Test(effects, records_under_rollback) {
    const char *const model = "run gossip --set peers=64 --set records=1 --set container=heap --set items=9 --json";
    const struct outcome run = run_workload(3, "%s --out 3 --partition scatter", model);
    assert_same_result(run_workload(1, "%s --out 1", model), run);
    cr_assert_gt(outcome_number(run, "run.rolled_back"), 0);
    assert_same_file("1/tellings.csv", "3/tellings.csv");
}

Test(effects, a_trace_on_standard_output_keeps_the_summary) {
    const struct outcome run = run_program(1, "run pingpong --until 3 --trace /dev/stdout");
    cr_assert(strstr(run.out, "time,model,") == run.out && strstr(run.out, "\npingpong ran until"), "%s", run.out);
}

Test(effects, a_full_disk_is_an_error) {
    for (int ranks = 1; ranks <= 2; ranks++) {
        assert_fails(run_program(ranks, "run phold --until 1e6 --trace /dev/full"), 1,
                     "cannot write /dev/full: No space left");
        assert_fails(run_program(ranks, "run pingpong --until 5 --trace /dev/full --partition block"), 1,
                     "cannot write /dev/full");
    }
    assert_fails(run_program(1, "run pingpong >/dev/full"), 1, "cannot write to standard output");
    assert_fails(run_shell("ulimit -f 64; '" FIXTURES "' run scribe --until 1e5 --out ."), 1,
                 "cannot write ./notes.csv");
    cr_assert_null(file_read("notes.csv"));
}

Test(effects, an_unwritable_path_is_refused_and_loses_nothing) {
    file_write("file", "kept");
    assert_fails(run_program(2, "run pingpong --trace nowhere/trace.csv"), 1, "cannot write nowhere/trace.csv");
    assert_fails(run_fixture(1, "run scribe --out file"), 1, "file/notes.csv: Not a directory");
    assert_fails(run_program(1, "run pingpong --set pairs=0 --trace file"), 2, "pairs");
    cr_assert_str_eq(file_read("file"), "kept");
    file_write("model.json", file_read(CASES "ping-pong.json"));
    assert_fails(run_program(1, "run model.json --trace ./model.json"), 2, "is the model's own file");
    assert_same_file(CASES "ping-pong.json", "model.json");
}

Test(effects, a_killed_rank_leaves_the_earlier_result) {
    file_write("trace.csv", "an earlier run's");
    const struct outcome run = run_shell("%s sh -c 'echo $$ >>pids; exec \"$0\" \"$@\"' '" PROGRAM
                                         "' run phold --until 1e6 --json --trace trace.csv & "
                                         "until [ -s trace.csv.partial ]; do sleep 0.05; done; "
                                         "kill -KILL $(tail -n 1 pids); wait $!",
                                         launcher(2));
    cr_assert(run.status != 0 && run.status != 124, "status %d", run.status);
    cr_assert_null(run.json);
    cr_assert_str_eq(file_read("trace.csv"), "an earlier run's");
}
