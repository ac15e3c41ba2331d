#include "support/program.h"

#include <string.h>

ProgramSuite(trace_limits);

#define PAIRS "run pingpong --set pairs=12 --set loss=0.3 --until 60 --json "

/* The limited trace must be the rows of the whole one that awk keeps. */
static void assert_keeps(int ranks, const char *options, const char *condition) {
    cr_assert_eq(run_shell("awk -F, 'NR == 1 || (%s)' whole.csv > expected.csv", condition).status, 0);
    cr_assert(strlen(file_read("expected.csv")) > 100 &&
              strcmp(file_read("expected.csv"), file_read("whole.csv")) != 0);
    const struct outcome outcome = run_program(ranks, PAIRS "--partition scatter --trace part.csv %s", options);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_same_file("expected.csv", "part.csv");
}

Test(trace_limits, paths_and_times_keep_exactly_their_rows) {
    cr_assert_eq(run_program(1, PAIRS "--trace whole.csv").status, 0);
    assert_keeps(1, "--trace-only 'pair[1]'", "$2 ~ /^pair.1.\\//");
    assert_keeps(1, "--trace-only 'pair[1*]/'", "$2 ~ /^pair.1/");
    assert_keeps(1, "--trace-only pair/sender", "$2 ~ /sender/");
    assert_keeps(1, "--trace-only '*/*ei*r'", "$2 ~ /receiver/");
    assert_keeps(1, "--trace-only 'pair[0]/sender , /pair[11]'", "$2 ~ /^pair.0..sender|^pair.11/");
    assert_keeps(1, "--trace-from 5", "$1 >= 5");
    assert_keeps(2, "--trace-from 7 --trace-until 22 --trace-only pair/receiver", "$1 >= 7 && $1 < 22 && $2 ~ /recei/");
}

Test(trace_limits, kinds_keep_exactly_their_rows) {
    cr_assert_eq(run_program(1, PAIRS "--trace whole.csv --trace-kinds all").status, 0);
    const char *start = "time,model,kind,port,detail\n0,pair[0]/sender,init,,Send\n0,pair[0]/receiver,init,,Receive\n";
    cr_assert_eq(strncmp(file_read("whole.csv"), start, strlen(start)), 0);
    assert_keeps(1, "", "$3 != \"init\"");
    assert_keeps(1, "--trace-kinds out", "$3 == \"out\"");
    assert_keeps(2, "--trace-kinds 'init, EXT'", "$3 == \"init\" || $3 == \"ext\"");
#define LIFE "run life --set width=9 --set height=9 --until 5 "
    cr_assert_eq(run_program(1, LIFE "--trace whole.csv").status, 0);
    cr_assert_eq(run_program(1, LIFE "--trace part.csv --trace-kinds con").status, 0);
    cr_assert_str_eq(run_shell("awk -F, 'NR == 1 || $3 == \"con\"' whole.csv").out, file_read("part.csv"));
    cr_assert_not_null(strstr(file_read("part.csv"), ",con,"));
}

Test(trace_limits, mistakes_are_refused) {
    static const char *const cases[][2] = {
        {"--trace t.csv --trace-only 'pair[12]'", "no atomic is at or below \"pair[12]\""},
        {"--trace t.csv --trace-only pair/sender/msg", "no atomic is at or below"},
        {"--trace t.csv --trace-only pair,", "no atomic is at or below \"\""},
        {"--trace t.csv --trace-from soon", "--trace-from: \"soon\""},
        {"--trace t.csv --trace-from 5 --trace-until 5", "is not after"},
        {"--trace t.csv --trace-until 0", "is not after"},
        {"--trace t.csv --trace-format fst", "is not csv or vcd"},
        {"--trace t.vcd --set pairs=50001", "up to 100000 atomics, not 100002"},
        {"--trace t.csv --trace-kinds int,fire", "\"fire\" is not init, out, int, ext, con or all"},
        {"--trace-kinds int", "need --trace FILE"},
        {"--trace-from 5", "need --trace FILE"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_program(1, PAIRS "%s", cases[i][0]), 2, cases[i][1]);
    cr_assert(!file_read("t.csv.partial") && !file_read("t.vcd.partial"));
}

Test(trace_limits, a_resumed_run_goes_on_only_with_the_same_limits) {
#define LIMITED PAIRS "--trace-from 10 --trace-only pair/sender "
    cr_assert_eq(run_program(1, LIMITED "--trace whole.csv").status, 0);
    cr_assert_eq(run_program(1, LIMITED "--trace t.csv --checkpoint kept --until 30").status, 0);
    const char *before = file_read("t.csv");
    assert_fails(run_program(1, PAIRS "--trace t.csv --trace-from 11 --resume kept"), 1,
                 "with another format, other paths");
    assert_fails(run_program(1, LIMITED "--trace t.vcd --resume kept"), 1, "with another format, other paths");
    assert_fails(run_program(1, LIMITED "--trace t.csv --trace-kinds int --resume kept"), 1, "other kinds");
    cr_assert_str_eq(file_read("t.csv"), before);
    cr_assert_eq(run_program(2, LIMITED "--trace t.csv --resume kept").status, 0);
    assert_same_file("whole.csv", "t.csv");
}
