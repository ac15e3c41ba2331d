#include "output/explanation.h"
#include "support/program.h"

ProgramSuite(explanation);

Test(explanation, accounts_add_up_and_blame_falls_on_the_late_coupling) {
    /* The clock runs far ahead on its rank before the late sender's messages arrive. */
    file_write(
        "late.json",
        "{\"root\": \"Root\", \"until\": 4000, \"types\": {"
        "\"Late\": {\"outputs\": [\"out\"], \"initial\": \"s\","
        " \"states\": {\"s\": {\"ta\": 10, \"emit\": [\"out\"], \"next\": \"s\"}}},"
        "\"Busy\": {\"initial\": \"s\", \"states\": {\"s\": {\"ta\": 0.05, \"next\": \"s\"}}},"
        "\"Clock\": {\"inputs\": [\"in\"], \"initial\": \"s\", \"states\": {\"s\": {\"ta\": 1, \"next\": \"s\"}}},"
        "\"Root\": {\"components\": {\"late\": \"Late\", \"clock\": \"Clock\", \"busy\": \"Busy\"},"
        " \"couplings\": [{\"from\": \"late.out\", \"to\": \"clock.in\"}]}}}");
    const struct outcome run = run_program(2, "run late.json --partition scatter --json");
    cr_assert_gt(outcome_number(run, "run.rolled_back"), 0);
    const json_t *figures = json_object_get(run.json, "run");
    const json_t *couplings = json_object_get(figures, "rollback_couplings");
    cr_assert_eq(json_array_size(couplings), 1, "%s", run.out);
    cr_expect_str_eq(json_string_value(json_object_get(json_array_get(couplings, 0), "from")), "late");
    cr_expect_str_eq(json_string_value(json_object_get(json_array_get(couplings, 0), "to")), "clock");
    cr_expect_eq(json_number_value(json_object_get(json_array_get(couplings, 0), "share")), 1);

    const json_t *ranks = json_object_get(figures, "rank_seconds");
    cr_assert_eq(json_array_size(ranks), 2);
    double total = 0;
    const char *key = NULL;
    json_t *seconds = NULL;
    json_object_foreach(json_array_get(ranks, 0), key, seconds) total += json_number_value(seconds);
    cr_expect_float_eq(total, outcome_number(run, "run.simulate_seconds"), 1e-5);
    cr_expect_gt(json_number_value(json_object_get(json_array_get(ranks, 1), "undone")), 0);
    cr_expect(strstr(run_program(2, "run late.json --partition scatter").out, "100.0%  late -> clock\n"));
}

Test(explanation, the_worst_stand_out_from_a_million_others) {
    struct blame *blame = allocate_zeroed(1, sizeof *blame);
    for (uint32_t i = 0; i < 1000000; i++) {
        blame_add(blame, (struct culprit){100 + i, i, 1});
        if (i >= 500000 && i % 10 == 0) /* these begin late */
            blame_add(blame, (struct culprit){7, 8 + i / 10 % 2, 2 - i / 10 % 2});
    }
    struct explanation explanation = explanation_gather(&WORLD_ALONE, (struct time_account){0}, blame, false);
    cr_expect(explanation.atomics[0].sender == 7 && explanation.atomics[0].undone == 75000);
    cr_expect(explanation.couplings[0].receiver == 8 && explanation.couplings[0].undone == 50000);
    cr_expect(explanation.couplings[1].receiver == 9 && explanation.couplings[1].undone == 25000);
    cr_expect_eq(explanation.couplings[2].undone, 1);
    explanation_free(&explanation);
    free(blame);
}

Test(explanation, advice_names_the_cause_that_dominates) {
    static const struct {
        struct time_account first, second;
        bool is_oversubscribed;
        const char *start;
    } cases[] = {
        {{{9, 1, 0, 0, 0}}, {{9, 1, 0, 0, 0}}, false, ""},
        {{{2, 2, 2, 2, 2}}, {{2, 2, 2, 2, 2}}, false, ""},
        {{{0, 0, 0, 0, 0.01}}, {{0, 0, 0, 0, 0.01}}, false, ""},
        {{{1, 5, 0, 0, 4}}, {{9, 0, 1, 0, 0}}, false, "Rank 1 has 1.8 times"},
        {{{4, 5, 1, 0, 0}}, {{4, 5, 1, 0, 0}}, false, "Rollbacks"},
        {{{4, 1, 5, 0, 0}}, {{4, 1, 5, 0, 0}}, false, "Communication"},
        {{{4, 1, 0, 5, 0}}, {{4, 1, 0, 5, 0}}, false, "GVT"},
        {{{4, 1, 0, 0, 5}}, {{4, 1, 0, 0, 5}}, false, "Ranks mostly wait"},
        {{{4, 1, 0, 0, 5}}, {{4, 1, 0, 0, 5}}, true, "Ranks share cores"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct time_account accounts[] = {cases[i].first, cases[i].second};
        bytes advice = {0};
        explanation_advise(&(struct explanation){2, accounts, cases[i].is_oversubscribed}, NULL, &advice);
        const size_t length = cases[i].start[0] ? strlen(cases[i].start) : 1;
        cr_expect_eq(strncmp(bytes_text(&advice), cases[i].start, length), 0, "case %zu: %s", i, advice.items);
        bytes_free(&advice);
    }
}
