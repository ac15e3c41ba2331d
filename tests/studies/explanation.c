#include "output/explanation.h"
#include "support/program.h"

ProgramSuite(explanation);

Test(explanation, blame_falls_on_the_late_coupling) {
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
    cr_expect_gt(json_number_value(json_object_get(json_array_get(ranks, 1), "undone")), 0);
    cr_expect(strstr(run_program(2, "run late.json --partition scatter").out, "100.0%  late -> clock\n"));
}

/* A transport that stands still but for a clock, which the test moves. */
struct clockwork {
    struct transport transport;
    double now;
};

static double read_clockwork(struct transport *transport) {
    return ((struct clockwork *)transport)->now;
}

static void spend(struct stopwatch *stopwatch, enum doing doing, double seconds, double of_which_sending) {
    stopwatch_switch(stopwatch, doing);
    ((struct clockwork *)stopwatch->transport)->now += seconds;
    stopwatch->transport->seconds += of_which_sending;
}

Test(explanation, each_second_goes_to_its_own_account) {
    struct clockwork clockwork = {.transport.clock = read_clockwork};
    struct stopwatch stopwatch = {&clockwork.transport};
    spend(&stopwatch, DOING_EXECUTION, 100, 8);
    stopwatch_note_rollback(&stopwatch, 12);
    spend(&stopwatch, DOING_COMMUNICATION, 5, 2);
    spend(&stopwatch, DOING_GVT, 4, 1);
    spend(&stopwatch, DOING_COMMUNICATION, 30, 29);
    stopwatch_rename(&stopwatch, DOING_THROTTLED);
    spend(&stopwatch, DOING_NOTHING, 7, 0);
    stopwatch_stop(&stopwatch);
    clockwork.now += 1000; /* as for a checkpoint */
    spend(&stopwatch, DOING_OUT_OF_ROOM, 2, 0);
    stopwatch_stop(&stopwatch);

    const struct time_account account = stopwatch_account(&stopwatch, 0.25);
    const double expected[SPENT_KINDS] = {[SPENT_USEFUL] = 60,
                                          [SPENT_UNDONE] = 20 + 12,
                                          [SPENT_COMMUNICATION] = 8 + 5 + 1,
                                          [SPENT_GVT] = 3,
                                          [SPENT_IDLE] = 30 + 7 + 2};
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        cr_expect_eq(account.seconds[kind], expected[kind], "account %d has %g", kind, account.seconds[kind]);
    cr_expect_eq(account.throttled, 30 + 2);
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
        {{{4, 1, 0, 0, 5}}, {{4, 1, 0, 0, 5}}, false, "Ranks mostly wait for messages"},
        {{{4, 1, 0, 0, 5}, .throttled = 4}, {{4, 1, 0, 0, 5}, .throttled = 3}, false, "Ranks mostly wait for GVT"},
        {{{4, 1, 0, 0, 5}, .bottleneck = 8},
         {{4, 1, 0, 0, 5}, .bottleneck = 8},
         false,
         "The load is even over the run, but not at each moment: the busiest rank of the moment has 2.0 times"},
        {{{2, 2, 4, 0, 2}, .exchanging = 3, .rounds = 2e5},
         {{2, 2, 4, 0, 2}, .exchanging = 3, .rounds = 2e5},
         false,
         "The network's latency sets the pace: a round of messages takes 50 us, in which a rank has only 10 us"},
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
