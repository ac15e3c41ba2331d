/* A run whose logical process is replaced again and again gives the results, counts and files of a plain one. */
#include "support/program.h"

ProgramSuite(replacement);

#define run_moving(ranks, format, ...) run_shell("%s '" MOVING "' " format, launcher(ranks), ##__VA_ARGS__)

static void tour_random_models(const char *model) {
    for (int ranks = 1; ranks <= 3; ranks++) {
        const struct outcome tour = run_moving(ranks, "60 %s --until 60 --max-chain 300 --partition scatter", model);
        cr_assert(outcome_number(tour, "moves") > 100 && outcome_number(tour, "failures") > 0, "%s", tour.out);
        cr_assert_eq(outcome_number(tour, "refusals"), 0);
        cr_assert(ranks == 1 || outcome_number(tour, "inside_instants") > 0, "%s", tour.out);
        cr_assert(ranks == 1 || outcome_number(tour, "spreads") > 10, "%s", tour.out);
        cr_assert(ranks == 1 || outcome_number(tour, "rolled_back") > 0, "%s", tour.out);
    }
}

Test(replacement, random_models) {
    tour_random_models("random");
}

Test(replacement, random_models_with_bags) {
    tour_random_models("random-parallel");
}

Test(replacement, between_the_rounds_of_one_instant) {
    for (int ranks = 1; ranks <= 3; ranks++) {
        const struct outcome tour =
            run_moving(ranks, "2 devstone --set formalism=parallel --set type=HO --set width=60 --set depth=20");
        cr_assert_gt(outcome_number(tour, "inside_instants"), 0);
    }
}

Test(replacement, inside_one_long_instant) {
    for (int ranks = 1; ranks <= 2; ranks++) {
        const struct outcome tour = run_moving(ranks, "2 devstone --set type=HO --set width=60 --set depth=20");
        cr_assert_gt(outcome_number(tour, "inside_instants"), 0);
    }
}

Test(replacement, models_with_containers_and_files) {
    cr_assert_gt(outcome_number(run_moving(2, "1 room --set rooms=20"), "moves"), 3);
    cr_assert_gt(outcome_number(run_moving(3, "1 phold --set form=held --set lps=200 --until 20"), "moves"), 3);
}

Test(replacement, owners_that_do_not_fit_leave_the_run_as_it_was) {
    const struct outcome tour =
        run_moving(3, "3 pingpong --set pairs=40000 --until 0.5 --memory 19M --partition block");
    cr_assert(outcome_number(tour, "refusals") > 0 && outcome_number(tour, "failures") == 0, "%s", tour.out);
    cr_assert_lt(outcome_number(tour, "refusals"), outcome_number(tour, "moves"));
}

Test(replacement, so_do_containers_that_do_not_fit) {
    const struct outcome tour = run_moving(
        3, "2 phold --set form=held --set lps=600 --set events=1000 --until 0.11 --memory 8M --partition block");
    cr_assert(outcome_number(tour, "refusals") > 0 && outcome_number(tour, "failures") == 0, "%s", tour.out);
}

Test(replacement, samples_are_those_of_a_plain_run) {
    for (int ranks = 2; ranks <= 4; ranks++) {
        const struct outcome tour =
            run_moving(ranks, "25 %s --until 60 --max-chain 300 --partition scatter --sample %s",
                       ranks == 3 ? "random" : "random-parallel", ranks == 2 ? "2 --sample-each '*'" : "1");
        cr_assert(outcome_number(tour, "moves") > 40 && outcome_number(tour, "rolled_back") > 0, "%s", tour.out);
    }
    cr_assert_gt(outcome_number(run_moving(2, "1 life --set width=60 --set height=60 --until 40 --sample 1"), "moves"),
                 3);
}
