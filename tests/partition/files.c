/* Partition files, as people edit them. */
#include "partition/support.h"

ProgramSuite(partition_file);

#define HEADER "warpdevs partition 1\nranks 2\n"

static struct outcome measure(const char *text, const char *options) {
    file_write("p.txt", text);
    return run_models(1, "partition ring --ranks 2 --partition p.txt --json %s", options);
}

Test(partition_file, version_1_is_read) {
    const struct outcome report =
        run_models(1, "partition ring --ranks 2 --json --partition '" SAMPLES "partition-1.txt'");
    cr_assert_eq(part_figure(report, 0, "atomics"), 36);
    cr_assert_eq(part_figure(report, 1, "atomics"), 48);
    cr_assert_eq(outcome_number(report, "cut"), 4);
    const struct outcome run = run_models(2, "run ring --json --partition '" SAMPLES "partition-1.txt'");
    assert_same_result(run_models(1, "run ring --json"), run);
    cr_assert_gt(outcome_number(run, "run.remote_messages"), 0);
}

Test(partition_file, is_written_in_the_largest_pieces) {
    cr_assert_eq(run_models(1, "partition ring --ranks 2 --partition block --output p.txt").status, 0);
    cr_assert_str_eq(file_read("p.txt"), HEADER "# RANK PATH. A later line overrides an earlier one.\n"
                                                "0 lead%20%231\n0 row[0-2]\n0 row[3]/cell[0-7]\n"
                                                "1 row[3]/cell[8-9]\n1 row[4-7]\n");
}

Test(partition_file, places_a_run_as_it_says) {
    file_write("p.txt", HEADER "1 lp\n");
    cr_assert_eq(outcome_number(run_program(2, "run phold --until 1 --json --partition p.txt"), "run.remote_messages"),
                 0);
}

Test(partition_file, survives_editors) {
    const struct outcome report =
        measure("\xef\xbb\xbf# mine\r\nWarpdevs Partition 1\r\n\r\n Ranks\t2 \r0 row # all\r\n\t1  lead%20%231 ", "");
    cr_assert_eq(part_figure(report, 1, "atomics"), 4);
}

Test(partition_file, is_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {"", "p.txt: a partition file starts with the line \"warpdevs partition 1\""},
        {"warpdevs profile 1\n", "p.txt:1: it is a profile file, not a partition file"},
        {"warpdevs partition 2\n", "p.txt:1: it has format version 2, and this program reads version 1"},
        {"warpdevs partition 1\n0 row\n", "p.txt:2: expected the line \"ranks NUMBER\""},
        {"warpdevs partition 1\nranks 3\n", "p.txt:2: the partition is for 3 ranks, not 2"},
        {HEADER "0 row\n", "p.txt: no line gives lead%20%231/cell[0] a rank"},
        {HEADER "2 row\n", "p.txt:3: rank: 2 is not between 0 and 1"},
        {HEADER "-1 row\n", "p.txt:3: rank: -1 is not between 0 and 1"},
        {HEADER "row 1\n", "p.txt:3: rank: \"row\""},
        {HEADER "0,row\n", "p.txt:3: expected the 2 words \"RANK PATH\""},
        {HEADER "0 rows\n", "p.txt:3: Ring has no component \"rows\""},
        {HEADER "0 row[2-8]\n", "p.txt:3: there is no row[8]: the array has 8 elements"},
        {HEADER "0 row[3-2]\n", "p.txt:3: write the index of row as in"},
        {HEADER "0 row[3", "p.txt:3: write the index of row as in"},
        {HEADER "0 row[3]x\n", "p.txt:3: write the index of row as in"},
        {HEADER "0 row/cell\n", "p.txt:3: row needs a single index"},
        {HEADER "0 row[1]/cell[1]/x\n", "p.txt:3: cell is an atomic"},
        {HEADER "0 lead%20%231[0]\n", "p.txt:3: lead #1 is not an array"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(measure(cases[i][0], ""), 2, cases[i][1]);
    assert_fails(measure(HEADER "0 lead%20%231\n0 row\n1 row[2]/cell[5]\n", "--set select=yes"), 2,
                 "row[2]/cell[5] is on rank 1, but the Row that holds it starts on rank 0");
    assert_fails(run_models(3, "run ring --partition p.txt"), 2, "is for 2 ranks, not 3");
    assert_fails(run_models(1, "run ring --partition p.txt"), 2, "is for 2 ranks, not 1");
    assert_fails(run_models(1, "run ring --partition ."), 2, "it is a folder");
}
