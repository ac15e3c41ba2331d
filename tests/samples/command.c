/* --sample, as a user meets it. The fixture `watched` has three tanks, which get drops at 1, 2, 3; at 2, 4, 6; and at
 * 3, 6, 9. */
#include "support/program.h"

#include <string.h>

ProgramSuite(samples);

static void assert_done(struct outcome outcome) {
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

Test(samples, a_row_shows_the_states_before_its_time) {
    for (int ranks = 1; ranks <= 3; ranks += 2) {
        assert_done(run_fixture(ranks, "run watched --sample 2 --out o --partition scatter"));
        cr_assert_str_eq(file_read("o/samples.csv"), "time,drops,depth\n0,0,\n2,1,1\n4,5,1.6666666666666667\n6,6,2\n"
                                                     "8,8,2.6666666666666665\n10,9,3\n");
    }
    cr_assert_null(file_read("o/samples-each.csv"));
    assert_done(run_fixture(1, "run watched --sample 5 --sample-from 6 --until 20 --out o"));
    cr_assert_str_eq(file_read("o/samples.csv"), "time,drops,depth\n10,9,3\n15,9,3\n20,9,3\n");
}

Test(samples, the_first_may_lie_at_the_end_of_time) {
    assert_done(run_fixture(1, "run watched --sample 1 --sample-from 9223372036854775000 --out o"));
    cr_assert_str_eq(file_read("o/samples.csv"), "time,drops,depth\n");
}

Test(samples, each_atomic_has_a_row_at_first_and_then_for_each_change) {
    assert_done(run_fixture(2, "run watched --sample 2 --sample-each 'tank[0], tank[2]' --out o --partition scatter"));
    cr_assert_str_eq(file_read("o/samples-each.csv"), "time,model,shelf,drops,depth\n0,tank[0],0,0,\n0,tank[2],-2,0,\n"
                                                      "2,tank[0],0,1,1\n4,tank[0],0,3,3\n4,tank[2],-2,1,1\n"
                                                      "8,tank[2],-2,2,2\n10,tank[2],-2,3,3\n");
}

#define FULL "run watched --set full=1 --sample 2 --out o --partition scatter "

static void assert_full_files(void) {
    cr_assert_str_eq(
        file_read("o/samples.csv"),
        "time,drops,depth,deepest,inflow\n0,0,,0,\n2,1,1,1,0.5\n4,5,1.6666666666666667,3,2\n6,6,2,3,0.5\n");
    cr_assert_str_eq(file_read("o/taps.csv"), "time,item,age,flow\n0,\"'=tap, 0\",0,\n0,\"'=tap, 2\",0,\n"
                                              "2,\"'=tap, 0\",1,0.5\n2,\"'=tap, 2\",2,0\n"
                                              "4,\"'=tap, 0\",1,1\n4,\"'=tap, 2\",1,0.5\n"
                                              "6,\"'=tap, 0\",3,0\n6,\"'=tap, 2\",3,0\n");
}

Test(samples, peaks_rates_and_series_go_on_across_a_checkpoint) {
    assert_done(run_fixture(1, FULL "--until 6"));
    assert_full_files();
    assert_done(run_fixture(2, FULL "--until 3 --checkpoint kept"));
    assert_fails(run_fixture(1, FULL "--until 6 --resume kept --sample 3"), 2, "with other times, paths or columns");
    assert_done(run_fixture(3, "run watched --resume kept --until 6 --partition scatter"));
    assert_full_files();
}

Test(samples, a_resumed_run_can_start_to_take_them) {
    assert_done(run_fixture(1, "run watched --until 3 --checkpoint early --sample 2 --sample-from 5 --out o"));
    assert_done(run_fixture(1, "run watched --resume early --until 6"));
    cr_assert_str_eq(file_read("o/samples.csv"), "time,drops,depth\n6,6,2\n");
    assert_done(run_fixture(1, "run watched --until 3 --checkpoint kept"));
    assert_done(run_fixture(1, "run watched --resume kept --until 6 --sample 2 --out o"));
    cr_assert_str_eq(file_read("o/samples.csv"), "time,drops,depth\n4,5,1.6666666666666667\n6,6,2\n");
}

Test(samples, a_resumed_run_cannot_end_before_the_last_row) {
    assert_done(run_fixture(1, "run watched --until 8 --checkpoint kept --sample 4 --out o"));
    assert_fails(run_fixture(2, "run watched --resume kept --until 7"), 2, "already has a row for time 8");
    assert_done(run_fixture(1, "run watched --resume kept --until 8"));
    cr_assert_str_eq(file_read("o/samples.csv"),
                     "time,drops,depth\n0,0,\n4,5,1.6666666666666667\n8,8,2.6666666666666665\n");
}

/* The model's result of that name must be its first observable. */
static void assert_like_until(const char *model, const char *result) {
    const struct outcome plain = run_program(1, "run %s --until 24 --json", model);
    assert_same_result(plain, run_program(1, "run %s --until 24 --json --sample 3 --out whole", model));
    for (int time = 0; time <= 24; time += 6) {
        const struct outcome shorter = run_program(1, "run %s --until %d --json", model, time);
        const struct outcome row = run_shell("awk -F, '$1 == %d { print $2 }' whole/samples.csv", time);
        cr_assert_str_eq(row.out, text_format("%.0f\n", outcome_number(shorter, text_format("results.%s", result))));
    }
    double rolled_back = 0;
    for (int ranks = 2; ranks <= 4; ranks++) {
        const char *places = "--partition scatter --json";
        const struct outcome start =
            run_program(ranks, "run %s --until 13 --sample 3 --out o --checkpoint kept%d %s", model, ranks, places);
        const struct outcome rest =
            run_program(5 - ranks, "run %s --resume kept%d --until 24 %s", model, ranks, places);
        assert_same_result(plain, rest);
        assert_same_file("whole/samples.csv", "o/samples.csv");
        rolled_back += outcome_number(start, "run.rolled_back") + outcome_number(rest, "run.rolled_back");
    }
    cr_assert_gt(rolled_back, 0);
}

Test(samples, a_classic_model_gives_what_until_gives) {
    assert_like_until("phold --set form=held --set lps=64 --set remote=0.9 --seed 7", "hops");
}

Test(samples, life_gives_what_until_gives) {
    assert_like_until("life --set width=16 --set height=16 --seed 7", "alive");
}

Test(samples, a_large_grid_is_counted_as_its_cells_are_read) {
    const char *life = "run life --set width=150 --set height=150 --until 30 --sample 1 --partition block";
    assert_done(run_program(1, "%s --out read --sample-each 'cell[0]'", life));
    for (int ranks = 1; ranks <= 2; ranks++) {
        assert_done(run_program(ranks, "%s --out counted", life));
        assert_same_file("read/samples.csv", "counted/samples.csv");
    }
}

Test(samples, mistakes_in_options_are_refused) {
    static const char *const cases[][2] = {
        {"phold --sample 1", "--sample needs --out DIR"},
        {"phold --out o --sample 0", "is not above zero"},
        {"phold --out o --sample often", "--sample: \"often\""},
        {"phold --out o --sample 1e-9 --until 100", "100000000001 samples, and the limit is 1000000000"},
        {"phold --out o --sample 1 --sample-from 7 --until 6", "--sample-from: the run ends before its first sample"},
        {"phold --out o --sample-each '*'", "--sample-each needs --sample TIME"},
        {"phold --out o --sample-from 2", "--sample-from needs --sample TIME"},
        {"phold --out o --sample 1 --sample-each nobody", "no atomic is at or below \"nobody\""},
        {"pingpong --out o --sample 1 --sample-each receiver", "none of those atomics has observables"},
        {"devstone --out o --sample 1", "none of the model's atomics has observables"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_program(1, "run %s", cases[i][0]), 2, cases[i][1]);
    cr_assert(!file_read("o/samples.csv") && !file_read("o/samples.csv.partial"));
}

Test(samples, mistakes_in_a_type_are_named) {
    static const struct {
        const char *flaw;
        int status;
        const char *message;
    } cases[] = {{"reads-clock", 1, "needs .observables_change = WD_WITH_TIME"},
                 {"draws", 1, "random numbers"},
                 {"fails", 1, "tank[1] at time 4: too deep to see"},
                 {"stray-item", 1, "only the observe function of a series"},
                 {"same-item --set full=1", 1, "taps.csv has the item \"=tap, 0\" twice"},
                 {"twice", 2, "the type Tank: it lists the observable \"drops\" twice"},
                 {"named-time", 2, "cannot be named \"time\""},
                 {"no-function", 2, "needs both observables and observe"},
                 {"outside", 2, "its observed bytes lie outside its state"},
                 {"bad-file --set full=1", 2, "a file's plain name with no folder"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(run_fixture(1, "run watched --sample 2 --out o --set flaw=%s", cases[i].flaw), cases[i].status,
                     cases[i].message);
        cr_assert_null(file_read("o/samples.csv"));
    }
    assert_fails(run_fixture(3, "run watched --sample 2 --out o --set flaw=fails --partition scatter"), 1,
                 "tank[1] at time 4: too deep to see");
}
