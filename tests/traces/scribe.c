/* A rank that simulates alone leaves its rows to a sleeping one. */
#include "support/program.h"

#include <string.h>

ProgramSuite(scribe);

#define DIARIST "run diarist --json --trace-kinds init,int,out "
#define INTO(folder) " --out " folder " --trace " folder "/trace.csv "

static void assert_same_folders(void) {
    const struct outcome compared = run_shell("diff -rq one other");
    cr_assert_eq(compared.status, 0, "%s%s", compared.out, compared.err);
}

Test(scribe, files_are_those_of_one_rank) {
    for (int seed = 1; seed <= 4; seed++) {
        const struct outcome one = run_fixture(1, DIARIST INTO("one") "--seed %d", seed);
        assert_same_result(one, run_fixture(2 + seed % 2, DIARIST INTO("other") "--seed %d", seed));
        assert_same_folders();
    }
}

Test(scribe, so_are_those_of_a_limited_trace_and_across_a_checkpoint) {
    const char *limit = "--trace-from 100 --trace-until 7000";
    const struct outcome one = run_fixture(1, DIARIST INTO("one") "%s", limit);
    cr_assert_eq(run_fixture(2, DIARIST INTO("other") "%s --until 1500 --checkpoint kept", limit).status, 0);
    assert_same_result(one, run_fixture(2, DIARIST INTO("other") "%s --until 9000 --resume kept", limit));
    assert_same_folders();
}

Test(scribe, the_trace_is_whole_up_to_a_failure_in_the_middle_of_a_row) {
    assert_fails(run_fixture(1, DIARIST INTO("one") "--set fails_after=2500"), 1, "the ink has run out");
    assert_fails(run_fixture(2, DIARIST INTO("other") "--set fails_after=2500"), 1, "the ink has run out");
    cr_assert_not_null(strstr(file_read("other/trace.csv"), "\n2499,diarist,out,"));
    assert_same_folders();
}

Test(scribe, the_sleeping_rank_does_the_writing) {
    const struct outcome run = run_counting_writes(2, "'" PROGRAM "' run pingpong --until 1e5 --trace t.csv");
    cr_assert_eq(run.status, 0, "%s", run.err);
    cr_assert_gt(bytes_written_by(1), strlen(file_read("t.csv")) / 10 * 9);
}

/* The run would never end by itself. */
Test(scribe, a_failed_write_ends_the_run_and_leaves_no_file) {
    assert_fails(run_with_full_disk_on_later_ranks(2, "'" FIXTURES "' " DIARIST "--until 1e9 --trace t.csv"), 1,
                 "t.csv: File too large");
    cr_assert_null(file_read("t.csv"));
}

/* A stride holds its rows back, and passes them on later. */
Test(scribe, rows_of_strides_keep_their_places) {
    const struct outcome tour =
        run_shell("%s '" MOVING "' 3 phold --set lps=8 --set events=200 --set lookahead=1 --until 30", launcher(2));
    cr_assert_gt(outcome_number(tour, "moves"), 3);
}
