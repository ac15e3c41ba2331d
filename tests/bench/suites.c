#include "support/program.h"

#include <string.h>

ProgramSuite(bench_suites);

#define BENCH WITHOUT_LEAK_CHECK " '" PROJECT_DIR "/scripts/bench' --build '" BUILD_DIR "' "

Test(bench_suites, the_second_rank_suite_finds_a_data_file_and_prints_its_row) {
    cr_assert_eq(run_shell("mkdir -p \"it's data/circuits\"").status, 0);
    file_write("it's data/circuits/c6288.bench", "INPUT(a)\nb = NOT(a)\n");
    const struct outcome run = run_shell(BENCH "--suite second-rank --data it* --cells c6288 --repeats 1");
    cr_assert_eq(run.status, 0, "%s", run.err);
    cr_expect(strstr(run.out, "| Two ranks s |") && strstr(run.out, "\n| Circuit c6288 | "), "%s", run.out);
}

Test(bench_suites, mistakes_are_named_before_anything_runs) {
    assert_fails(run_shell(BENCH "--suite second-rank --cells c6288"), 2, "Circuit of 2400, synthetic");
    assert_fails(run_shell(BENCH "--suite second-rank --data missing"), 2, "there is no folder missing");
    assert_fails(run_shell(BENCH "--suite scaling --plot missing/plot.svg"), 2, "in a folder that exists");
}
