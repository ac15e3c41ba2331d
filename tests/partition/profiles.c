#include "partition/support.h"

#include <string.h>

ProgramSuite(profile);

#define SKEWED "torus --set side=30 --set order=rows --set heavy=90 --set work=8100 --set light_work=100"

/* What does not depend on the clock. */
static const char *counts_in(const char *path) {
    const struct outcome counts = run_shell("sed -E 's/^(atomic [0-9]+ [0-9]+) .*/\\1/' %s", path);
    cr_assert_eq(counts.status, 0);
    return counts.out;
}

static double total_of(const char *path, const char *keyword, int column) {
    return strtod(run_shell("awk '$1 == \"%s\" { n += $%d } END { print n }' %s", keyword, column, path).out, NULL);
}

Test(profile, counts_what_the_run_does_on_any_ranks) {
    static const char *const models[] = {"phold --set lps=60 --set form=held --until 20",
                                         "bgp --set topology=synthetic:200 --until 100",
                                         "'" CASES "select-is-no-order.json' --until 30"};
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        if (i == 1 && !strstr(run_program(1, "models").out, "bgp"))
            continue;
        const struct outcome run = run_program(1, "run %s --json", models[i]);
        cr_assert_eq(run_program(1, "profile %s --output alone.txt", models[i]).status, 0);
        cr_assert_eq(run_program(3, "profile %s --output three.txt --partition scatter", models[i]).status, 0);
        cr_assert_eq(total_of("alone.txt", "atomic", 3),
                     outcome_number(run, "transitions.internal") + outcome_number(run, "transitions.external"));
        cr_assert_eq(total_of("alone.txt", "messages", 4), outcome_number(run, "transitions.external"));
        cr_assert_str_eq(counts_in("alone.txt"), counts_in("three.txt"));
    }
}

Test(profile, balances_a_skewed_model) {
    cr_assert_eq(run_models(1, "profile " SKEWED " --until 30 --output p.txt").status, 0);
    cr_assert_eq(run_models(1, "partition " SKEWED " --ranks 4 --profile p.txt --output guided.txt").status, 0);
    cr_assert_lt(outcome_number(run_models(1, "partition " SKEWED " --ranks 4 --profile p.txt --json"), "imbalance"),
                 0.1);
    /* The hints give the true work, which the profile knew nothing of. */
    const char *judge = "partition " SKEWED " --set hints=yes --ranks 4 --json --partition";
    cr_assert_gt(outcome_number(run_models(1, "%s block", judge), "imbalance"), 2);
    cr_assert_lt(outcome_number(run_models(1, "%s guided.txt", judge), "imbalance"), 1);
    assert_same_result(run_models(1, "run " SKEWED " --json"), run_models(2, "run " SKEWED " --json --profile p.txt"));
}

Test(profile, is_short_for_an_endless_model) {
    file_write("clock.json", "{\"root\": \"Clock\", \"types\": {"
                             "\"Clock\": {\"initial\": \"s\", \"states\": {\"s\": {\"ta\": 1, \"next\": \"s\"}}}}}");
    for (int ranks = 1; ranks <= 2; ranks++) {
        cr_assert_eq(run_program(ranks, "profile clock.json --output p.txt").status, 0);
        cr_assert(total_of("p.txt", "atomic", 3) > 1e4 && total_of("p.txt", "atomic", 3) < 1e6);
    }
}

Test(profile, leaves_no_mark_on_the_run_that_follows) {
    const char *run = "run '" CASES "random-1.json' --partition profile --trace trace.csv";
    cr_assert_eq(run_program(3, "%s", run).status, 0);
    assert_same_file(CASES "random-1.trace.csv", "trace.csv");
}

Test(profile, of_a_failing_model_keeps_the_older_file) {
    file_write("p.txt", "older");
    assert_fails(run_program(2, "profile '" CASES "zero-time-loop.json' --max-chain 100 --until 99 --output p.txt"), 1,
                 "zero-time chain");
    cr_assert_str_eq(file_read("p.txt"), "older");
    cr_assert_null(file_read("p.txt.partial"));
}

#define SAMPLE_MODEL "partition ring --set rows=1 --set length=2 --set lead=2 --ranks 2 --json"

Test(profile, version_1_is_read) {
    const struct outcome report = run_models(1, SAMPLE_MODEL " --profile '" SAMPLES "profile-1.txt' --partition block");
    /* A transition counts for 30 ns beyond its own time. */
    cr_assert_eq(part_figure(report, 0, "load"), 9000 + 1000 + 30 * 40);
    cr_assert_eq(part_figure(report, 1, "load"), 2000 + 3000 + 30 * 40);
    cr_assert_eq(outcome_number(report, "traffic"), 40);
    cr_assert_eq(outcome_number(report, "cut_traffic"), 21);
}

Test(profile, is_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {"$d", "p.txt: the file is cut short"},
        {"s/profile 1/profile 7/", "p.txt:1: it has format version 7"},
        {"s/^atomics 4/atomics 5/", "p.txt:2: it is a profile of 5 atomics, and the model has 4"},
        {"s/^fingerprint .*/fingerprint 1/", "p.txt:3: it is a profile of a model with other components"},
        {"s/^atomic 1 /atomic 0 /", "p.txt:6: atomic 0 is listed twice"},
        {"s/^atomic 1 /atomic 4 /", "p.txt:6: place: 4 is not between 0 and 3"},
        {"s/^atomic 1 /atomic 1 1 /", "p.txt:6: expected the 4 words"},
        {"s/^atomic 1 /atom 1 /", "p.txt:6: \"atom\" is not atomic, messages or end"},
        {"s/9000/fast/", "p.txt:5: time: \"fast\""},
        {"$p", "this follows \"end\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_eq(run_shell("{ sed '%s' '" SAMPLES "profile-1.txt' > p.txt; }", cases[i][0]).status, 0);
        assert_fails(run_models(1, SAMPLE_MODEL " --profile p.txt"), 2, cases[i][1]);
    }
    assert_fails(run_models(1, SAMPLE_MODEL " --profile p.txt --output p.txt"), 2, "is also an input");
    assert_fails(run_models(2, "run ring --profile missing.txt"), 2, "missing.txt: No such file");
    assert_fails(run_models(1, "profile ring"), 2, "needs --output");
}
