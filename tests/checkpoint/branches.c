/* Runs that start from another run's checkpoint, with another seed or other changeable parameters. */
#include "support/model_text.h"
#include "sweep/table.h"

#include <string.h>

ProgramSuite(branches);

#define QUEUE "run queueing --set stages=2 --set warmup=100 "

Test(branches, a_branch_that_changes_nothing_is_the_unbroken_run) {
    succeeded(run_program(1, QUEUE "--seed 5 --until 100 --checkpoint warm"));
    assert_same_result(run_program(1, QUEUE "--seed 5 --until 300 --json"),
                       run_program(1, "run queueing --branch warm --until 300 --json"));
}

Test(branches, a_change_takes_effect_from_the_checkpoint_on) {
    /* 20 round trips of 5 end by time 100. The send that is under way keeps its 2, and then a trip takes 10. */
    succeeded(run_program(1, "run pingpong --until 101 --checkpoint warm"));
    const struct outcome branch = run_program(1, "run pingpong --branch warm --set accept=8 --until 201 --json");
    cr_assert_eq(outcome_number(branch, "results.acknowledged"), 30);
    cr_assert_eq(outcome_number(branch, "parameters.accept"), 8);
}

Test(branches, another_seed_gives_another_future_on_any_ranks) {
    succeeded(run_program(1, QUEUE "--until 100 --checkpoint warm"));
    const struct outcome other = run_program(1, "run queueing --branch warm --seed 2 --until 300 --json");
    cr_assert_str_neq(outcome_text(other, "digest"),
                      outcome_text(run_program(1, QUEUE "--until 300 --json"), "digest"));
    cr_assert_str_neq(outcome_text(other, "digest"),
                      outcome_text(run_program(1, QUEUE "--seed 2 --until 300 --json"), "digest"));
    assert_same_result(other,
                       run_program(2, "run queueing --branch warm --seed 2 --until 300 --partition scatter --json"));
}

Test(branches, a_branch_keeps_the_random_structure_and_can_itself_be_resumed_and_branched) {
#define BRANCH "run bgp --branch warm --seed 9 --set mrai=1s "
    succeeded(run_program(1, "run bgp --set topology=synthetic:60 --seed 3 --until 0.1 --checkpoint warm"));
    const struct outcome whole = run_program(1, BRANCH "--json");
    succeeded(run_program(1, BRANCH "--until 0.2 --checkpoint later"));
    assert_same_result(whole, run_program(1, "run bgp --resume later --json"));
    cr_assert_eq(outcome_number(run_program(1, "run bgp --branch later --seed 4 --json"), "results.path_length_sum"),
                 outcome_number(whole, "results.path_length_sum"));
}

Test(branches, a_branch_leaves_the_trunks_files_alone_and_starts_its_own) {
    succeeded(run_program(1, "run pingpong --until 6 --trace trunk.csv --checkpoint warm"));
    succeeded(run_shell("cp trunk.csv before.csv && cp -r warm before"));
    succeeded(run_program(1, "run pingpong --branch warm --until 20"));
    cr_assert_str_empty(succeeded(run_program(1, "run pingpong --branch warm --until 8 --trace branch.csv")).err);
    cr_assert_str_eq(table_column("branch.csv", "time"), "7 7 7");
    assert_fails(run_program(1, "run pingpong --branch warm --checkpoint ./warm"), 2, "would replace the checkpoint");
    assert_same_file("before.csv", "trunk.csv");
    assert_same_folder("before", "warm");
}

Test(branches, a_branchs_samples_start_at_the_checkpoint) {
    succeeded(run_program(1, QUEUE "--until 100 --sample 7 --out trunk --checkpoint warm"));
    succeeded(run_program(1, "run queueing --branch warm --until 160 --sample 25 --out branch"));
    cr_assert_str_eq(table_column("branch/samples.csv", "time"), "100 125 150");
}

Test(branches, only_what_is_changeable_may_change) {
    succeeded(run_program(1, QUEUE "--until 100 --checkpoint warm"));
#define MAY "--branch may change the seed, arrival_rate, service_rate and nothing else"
    assert_fails(run_program(1, "run queueing --branch warm --set warmup=0"), 2, "warmup was 100, and is now 0; " MAY);
    assert_fails(run_program(1, "run queueing --resume warm --seed 2"), 2, MAY);
    assert_fails(run_program(1, "sweep queueing --branch warm --vary stages=2,3 --out s"), 2, MAY);
    assert_fails(run_program(1, "sweep queueing --branch warm --set stages=3 --out s"), 2, MAY);
    assert_fails(run_program(1, "sweep phold --branch warm --out s"), 2, "is from another run");
    assert_fails(run_program(1, "sweep queueing --branch cold --out s"), 2, "--branch: there is no checkpoint");
    assert_fails(run_program(1, "run queueing --branch warm --resume warm"), 2, "either --resume or --branch");
}

Test(branches, a_model_file_marks_its_own_but_cannot_change_its_structure) {
    model_text_write(
        "m.json", "{'parameters': {'ta': {'default': 1, 'changeable': true}, 'n': {'default': 1, 'changeable': true}},"
                  "'root': 'Top', 'types': {'Top': {'components': {'a': {'type': 'A', 'count': '$n'}}},"
                  "'A': {'initial': 'S', 'states': {'S': {'ta': '$ta', 'next': 'S'}}}}}");
    succeeded(run_program(1, "run m.json --set ta=2 --until 9 --checkpoint warm"));
    cr_assert_eq(outcome_number(run_program(1, "run m.json --resume warm --until 21 --json"), "transitions.internal"),
                 10);
    cr_assert_eq(
        outcome_number(run_program(1, "run m.json --branch warm --set ta=5 --until 21 --json"), "transitions.internal"),
        7);
    assert_fails(run_program(1, "run m.json --resume warm --set ta=5 --until 21"), 2, "ta was 2, and is now 5");
    assert_fails(run_program(1, "run m.json --branch warm --set n=2 --until 21"), 2, "structure is not what it was");
}

Test(branches, a_sweeps_rows_are_those_of_single_branches) {
#define SWEEP "sweep queueing --branch warm --vary arrival_rate=0.2,0.8 --replications 2 --until 300"
    succeeded(run_program(1, QUEUE "--seed 5 --until 100 --checkpoint warm"));
    succeeded(run_program(2, SWEEP " --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "seed"), "5 6 5 6");
    cr_assert_str_eq(
        table_cell("s/runs.csv", 3, "digest"),
        outcome_text(run_program(1, "run queueing --branch warm --seed 6 --set arrival_rate=0.8 --until 300 --json"),
                     "digest"));
    succeeded(run_program(4, SWEEP " --ranks-per-run 2 --out teams"));
    assert_same_folder("s", "teams");
    succeeded(run_program(1, "run queueing --resume warm --checkpoint warm --until 200"));
    cr_assert_null(strstr(succeeded(run_program(1, SWEEP " --out s")).err, "already holds"));
    cr_assert_str_neq(table_cell("s/runs.csv", 3, "digest"), table_cell("teams/runs.csv", 3, "digest"));
}
