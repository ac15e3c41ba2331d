/* Files that are long enough for several ranks to write them in turns. */
#include "support/program.h"

#include <string.h>

ProgramSuite(writers);

#define GOSSIP "run gossip --set records=1 --set peers=512 --partition scatter --json "

static void assert_like_one_rank(const char *folder) {
    assert_same_file("one/trace.csv", text_format("%s/trace.csv", folder));
    assert_same_file("one/tellings.csv", text_format("%s/tellings.csv", folder));
}

Test(writers, files_are_the_same_on_any_ranks_and_across_a_checkpoint) {
    const struct outcome one = run_workload(1, GOSSIP "--until 120 --out one --trace one/trace.csv");
    cr_assert_gt(strlen(file_read("one/trace.csv")), 5 << 20);
    const struct outcome three = run_workload(3, GOSSIP "--until 120 --out three --trace three/trace.csv");
    assert_same_result(one, three);
    cr_assert_gt(outcome_number(three, "run.rolled_back"), 0);
    assert_like_one_rank("three");

    cr_assert_eq(run_workload(2, GOSSIP "--until 50 --out parts --trace parts/trace.csv --checkpoint kept").status, 0);
    cr_assert_eq(run_workload(2, GOSSIP "--until 100 --resume kept --checkpoint kept").status, 0);
    assert_same_result(one, run_workload(1, GOSSIP "--until 120 --resume kept"));
    assert_like_one_rank("parts");
}

Test(writers, both_of_two_ranks_write) {
    const struct outcome run = run_counting_writes(2, "'" WORKLOADS "' " GOSSIP "--until 120 --trace t.csv");
    cr_assert_eq(run.status, 0, "%s", run.err);
    for (int rank = 0; rank < 2; rank++)
        cr_assert_gt(bytes_written_by(rank), strlen(file_read("t.csv")) / 4);
}

Test(writers, a_pipe_gets_its_rows_in_order) {
    cr_assert_eq(run_workload(1, GOSSIP "--until 60 --out one --trace one/trace.csv").status, 0);
    const struct outcome piped =
        run_shell("mkdir two && mkfifo pipe && { cat pipe > two/trace.csv & } && %s '" WORKLOADS "' " GOSSIP
                  "--until 60 --out two --trace pipe && wait",
                  launcher(2));
    cr_assert_eq(piped.status, 0, "%s", piped.err);
    assert_like_one_rank("two");
}

Test(writers, a_failed_write_on_another_rank_leaves_no_file) {
    assert_fails(run_with_full_disk_on_later_ranks(2, "'" WORKLOADS "' " GOSSIP "--until 1000 --trace t.csv"), 1,
                 "t.csv: File too large");
    cr_assert_null(file_read("t.csv"));
}

Test(writers, a_run_says_once_that_records_are_not_kept) {
    const char *notice =
        "warpdevs: the model's records, such as those of cells.csv, are not kept; give --out DIR to keep them\n";
    cr_assert_str_eq(run_program(2, "run life --until 2 --partition block").err, notice);
    cr_assert_str_empty(run_program(1, "run life --until 2 --out o").err);
    cr_assert_not_null(strstr(run_workload(1, GOSSIP "--until 1").err, "tellings.csv, are not kept"));
    cr_assert_str_empty(run_workload(1, "run gossip --until 1").err);
}
