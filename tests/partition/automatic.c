/* What auto finds, on models whose best partition is known. */
#include "partition/support.h"

#include <stdio.h>
#include <string.h>

#include <scotch.h>

ProgramSuite(automatic);

/* In couplings, of which an edge has two. */
static double cut_of_plain_scotch(SCOTCH_Num parts) {
    enum { SIDE = 200, CELLS = SIDE * SIDE };
    SCOTCH_Num *first = calloc(6 * CELLS + 1, sizeof *first);
    SCOTCH_Num *neighbours = first + CELLS + 1;
    SCOTCH_Num *owners = neighbours + (size_t)4 * CELLS;
    for (SCOTCH_Num cell = 0, edge = 0; cell < CELLS; first[++cell] = edge) {
        neighbours[edge++] = cell - cell % SIDE + (cell + 1) % SIDE;
        neighbours[edge++] = cell - cell % SIDE + (cell + SIDE - 1) % SIDE;
        neighbours[edge++] = (cell + SIDE) % CELLS;
        neighbours[edge++] = (cell + CELLS - SIDE) % CELLS;
    }
    setenv("SCOTCH_PTHREAD_NUMBER", "1", 1);
    setenv("SCOTCH_RANDOM_FIXED_SEED", "1", 1);
    SCOTCH_randomSeed(1);
    SCOTCH_randomReset();
    SCOTCH_Graph graph;
    SCOTCH_Strat strategy;
    cr_assert(SCOTCH_graphInit(&graph) == 0 && SCOTCH_stratInit(&strategy) == 0);
    cr_assert_eq(SCOTCH_graphBuild(&graph, 0, CELLS, first, NULL, NULL, NULL, 4 * CELLS, neighbours, NULL), 0);
    cr_assert_eq(SCOTCH_graphPart(&graph, parts, &strategy, owners), 0);
    double cut = 0;
    for (SCOTCH_Num edge = 0; edge < 4 * CELLS; edge++)
        cut += owners[edge / 4] != owners[neighbours[edge]];
    SCOTCH_stratExit(&strategy);
    SCOTCH_graphExit(&graph);
    free(first);
    return cut;
}

Test(automatic, cuts_a_shuffled_torus_as_scotch_cuts_a_plain_one) {
    const struct outcome report = run_models(1, "partition torus --set side=200 --ranks 64 --json");
    cr_assert_eq(outcome_number(report, "couplings"), 160000);
    cr_assert_lt(outcome_number(report, "cut"), 1.15 * cut_of_plain_scotch(64));
    cr_assert_lt(outcome_number(report, "imbalance"), 0.05);
}

Test(automatic, is_repeatable) {
    for (int i = 0; i < 2; i++)
        cr_assert_eq(run_models(1, "partition torus --set side=120 --ranks 7 --output %d.txt", i).status, 0);
    assert_same_file("0.txt", "1.txt");
}

Test(automatic, is_the_default_of_run) {
    const char *run = "run torus --set side=40 --set form=components --until 3 --json";
    cr_assert_lt(4 * outcome_number(run_models(2, "%s", run), "run.remote_messages"),
                 outcome_number(run_models(2, "%s --partition block", run), "run.remote_messages"));
}

Test(automatic, keeps_traffic_within_nodes) {
    const char *torus = "partition torus --set side=240 --ranks 64 --json";
    const char *machine = "--nodes 4 --topology 'package:2 core:8 pu:1'";
    cr_assert_eq(run_models(1, "%s --output flat.txt", torus).status, 0);
    const struct outcome flat = run_models(1, "%s %s --partition flat.txt", torus, machine);
    const struct outcome mapped = run_models(1, "%s %s", torus, machine);
    cr_assert_lt(outcome_number(mapped, "traffic_between.nodes"), outcome_number(flat, "traffic_between.nodes"));
    cr_assert_lt(outcome_number(mapped, "traffic_between.packages"), outcome_number(flat, "traffic_between.packages"));
    cr_assert_lt(outcome_number(mapped, "imbalance"), 0.05);
}

Test(automatic, balances_nodes_of_different_sizes) {
    const struct outcome report =
        run_models(1, "partition torus --set side=100 --ranks 11 --nodes 3 --topology 'package:2 core:3 pu:2' --json");
    cr_assert_lt(outcome_number(report, "imbalance"), 0.05);
    cr_assert_lt(outcome_number(report, "cut"), 0.06 * outcome_number(report, "couplings"));
}

Test(automatic, measures_a_cut_exactly) {
    const struct outcome rows =
        run_models(1, "partition torus --set side=8 --set order=rows --set delay=0.25 --ranks 4 --nodes 2 --json "
                      "--partition block");
    cr_assert_eq(outcome_number(rows, "cut"), 4 * 8 * 2);
    cr_assert_eq(outcome_number(rows, "traffic_between.nodes"), 2 * 8 * 2);
    cr_assert_eq(outcome_number(rows, "least_remote_delay"), 0.25);
    const struct outcome phold = run_program(1, "partition phold --set lps=100000 --ranks 4 --json");
    cr_assert_eq(outcome_number(phold, "couplings"), 1e10);
    cr_assert_eq(outcome_number(phold, "cut"), 0.75e10);
    cr_assert_eq(outcome_number(phold, "least_remote_delay"), 0.1);
}

Test(automatic, is_block_where_there_is_no_structure) {
    static const char *const models[] = {"phold", "devstone --set type=LI --set width=40 --set depth=40"};
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(run_program(1, "partition %s --ranks 3 --output auto.txt", models[i]).status, 0);
        cr_assert_eq(run_program(1, "partition %s --ranks 3 --output block.txt --partition block", models[i]).status,
                     0);
        assert_same_file("block.txt", "auto.txt");
    }
}

Test(automatic, cuts_the_long_delays) {
    static const char *const delays[] = {"0", "0.001"};
    for (size_t i = 0; i < 2; i++) {
        const char *ring =
            text_format("partition ring --ranks 3 --set inner_delay=%s --set outer_delay=1 --set rows=14 "
                        "--set lead=7 --set outer_traffic=2 --json",
                        delays[i]);
        cr_assert_lt(outcome_number(run_models(1, "%s --partition block", ring), "least_remote_delay"), 1);
        cr_assert_eq(outcome_number(run_models(1, "%s", ring), "least_remote_delay"), 1);
    }
}

Test(automatic, follows_traffic_hints) {
    /* Blocks would cut between the rows. */
    const char *ring = "partition ring --ranks 4 --set rows=7 --set lead=10 --set outer_traffic=20 --json";
    cr_assert_eq(outcome_number(run_models(1, "%s --partition block", ring), "cut_traffic"), 4 * 20);
    cr_assert_lt(outcome_number(run_models(1, "%s", ring), "cut_traffic"), 20);
}

Test(automatic, follows_load_hints) {
    const char *torus = "partition torus --set side=60 --set order=rows --set heavy=360 --set work=81 "
                        "--set light_work=1 --set hints=yes --ranks 8 --json";
    cr_assert_gt(outcome_number(run_models(1, "%s --partition block", torus), "imbalance"), 5);
    cr_assert_lt(outcome_number(run_models(1, "%s", torus), "imbalance"), 0.05);
}

Test(automatic, gives_a_dominant_atomic_a_rank_and_balances_the_rest) {
    const struct outcome report = run_models(1, "partition torus --set side=30 --set heavy=1 --set work=2000 "
                                                "--set light_work=1 --set hints=yes --ranks 4 --json");
    int light_ranks = 0;
    for (size_t rank = 0; rank < 4; rank++)
        light_ranks += part_figure(report, rank, "atomics") > 270 && part_figure(report, rank, "atomics") < 330;
    cr_assert_eq(light_ranks, 3, "%s", report.out);
}

Test(automatic, refuses_negative_hints) {
    assert_fails(run_models(2, "run torus --set side=3 --set heavy=1 --set work=-1 --set hints=yes"), 2,
                 "cell[0]: the load hint -1 is not between");
    assert_fails(run_models(1, "partition ring --ranks 2 --set outer_traffic=-1"), 2, "the traffic hint -1 is not");
}

Test(automatic, falls_back_to_block_without_the_memory_for_a_graph) {
    const struct outcome run = run_models(2, "run torus --set side=200 --set tokens=0 --memory 12M --json");
    cr_assert_eq(outcome_number(run, "atomics"), 40000);
    cr_assert(strstr(run.err, "so this uses --partition block"));
}

Test(automatic, changes_no_result) {
    static const struct {
        const char *model;
        int ranks;
    } cases[] = {
        {"torus --set side=20", 3},
        {"torus --set side=1", 3},                                               /* more ranks than atomics */
        {"torus --set side=6 --set heavy=1 --set work=9000 --set hints=yes", 3}, /* one outweighs the rest */
        {"ring --set select=yes", 3},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome alone = run_models(1, "run %s --json", cases[i].model);
        assert_same_result(alone, run_models(cases[i].ranks, "run %s --json", cases[i].model));
        assert_same_result(alone, run_models(cases[i].ranks, "run %s --json --partition profile", cases[i].model));
    }
}

Test(automatic, changes_no_result_without_couplings) {
    file_write("apart.json", "{\"root\": \"All\", \"until\": 9, \"types\": {"
                             "\"Clock\": {\"initial\": \"s\", \"states\": {\"s\": {\"ta\": 1, \"next\": \"s\"}}},"
                             "\"All\": {\"components\": {\"a\": \"Clock\", \"b\": \"Clock\", \"c\": \"Clock\"}}}}");
    const struct outcome alone = run_program(1, "run apart.json --json");
    assert_same_result(alone, run_program(2, "run apart.json --json"));
    assert_same_result(alone, run_program(4, "run apart.json --json --partition profile"));
}

Test(automatic, refuses_bad_usage) {
    assert_fails(run_program(1, "partition phold"), 2, "needs --ranks");
    assert_fails(run_program(1, "partition phold --ranks 0"), 2, "below the least value");
    assert_fails(run_program(1, "partition phold --ranks 1e9"), 2, "the limit is");
    assert_fails(run_program(1, "partition phold --ranks 2 --nodes 3"), 2, "more nodes than ranks");
    assert_fails(run_program(1, "partition phold --ranks 2 --topology nonsense"), 2, "is neither");
    assert_fails(run_program(2, "run phold --partition blocks"), 2, "\"blocks\" is not auto");
    assert_fails(run_program(1, "run phold --partition block --profile p"), 2, "guides only");
}
