/* The pacer against made-up losses, whose best settings are known. */
#include "kernel/pacer.h"

#include <criterion/criterion.h>

enum { ROUNDS = 400, TRANSITIONS_IN_A_ROUND = 1000 };

/* What one round costs a rank under the pacer's present settings. */
typedef struct usage round_costs(const struct pacer *pacer);

/* With one rank, its vote is the total. */
static void run_rounds(struct pacer *pacer, round_costs *costs, uint16_t flags, int rounds) {
    struct usage usage = pacer->at_vote;
    for (int round = 0; round < rounds; round++) {
        const struct usage more = costs(pacer);
        usage.executing += pacer->period;
        usage.exchanging += more.exchanging;
        usage.starved += more.starved;
        usage.throttled += more.throttled;
        usage.transitions += TRANSITIONS_IN_A_ROUND;
        usage.undone += more.undone;
        struct vote vote = {.flags = flags, .tally = {usage.transitions, usage.undone}};
        pacer_fill_vote(pacer, usage, &vote);
        pacer_follow_round(pacer, &vote, 0);
    }
}

/* Rounds cost 20 us, and the share of a period that is lost to waiting is its length over a millisecond. */
static struct usage dear_rounds(const struct pacer *pacer) {
    return (struct usage){.exchanging = 20e-6, .starved = pacer->period * pacer->period / 1e-3};
}

Test(pacer, the_period_settles_near_the_least_loss) {
    struct pacer pacer;
    pacer_init(&pacer, 1000);
    run_rounds(&pacer, dear_rounds, 0, ROUNDS);
    /* The sum of the two shares is least at 141 us. */
    cr_expect(pacer.period > 70e-6 && pacer.period < 200e-6, "%g", pacer.period);
}

/* The shares of waiting and of undone work are equal, at a tenth, with a window of 2,000. */
static struct usage risky_lead(const struct pacer *pacer) {
    return (struct usage){.throttled = pacer->period * 200 / (double)(pacer->window + 1),
                          .undone = MIN(pacer->window / 20, TRANSITIONS_IN_A_ROUND / 2)};
}

static struct usage hopeless_lead(const struct pacer *pacer) {
    return (struct usage){.throttled = 100 * pacer->period, .undone = TRANSITIONS_IN_A_ROUND};
}

Test(pacer, the_window_settles_and_closes_and_opens_again) {
    struct pacer pacer;
    pacer_init(&pacer, 1000);
    run_rounds(&pacer, risky_lead, 0, ROUNDS);
    cr_expect(pacer.window > 1500 && pacer.window < 4000, "%llu", (unsigned long long)pacer.window);
    run_rounds(&pacer, hopeless_lead, 0, ROUNDS);
    cr_assert_eq(pacer.window, 0);
    run_rounds(&pacer, risky_lead, 0, ROUNDS);
    cr_expect_gt(pacer.window, 1500);
}

/* Ranks give up their lead then. To do that in every round would undo the little that a closed window lets through. */
Test(pacer, it_tells_once_that_the_window_has_closed) {
    struct pacer pacer;
    pacer_init(&pacer, 1000);
    int closings = 0;
    struct vote vote = {0};
    for (int round = 0; round < ROUNDS; round++) {
        vote.tally.transitions = vote.tally.undone += TRANSITIONS_IN_A_ROUND;
        pacer_follow_round(&pacer, &vote, 0);
        cr_assert(!pacer.has_just_closed || pacer.window == 0);
        closings += pacer.has_just_closed;
    }
    cr_assert_eq(closings, 1);
}

/* Ranks mostly wait and a fifth is undone, whatever the window. GVT passes so many transitions in each round. */
static uint64_t window_with_gvt_at(uint64_t pace, wd_time ticks_in_a_round) {
    struct pacer pacer;
    pacer_init(&pacer, 1000);
    struct usage usage = {0};
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        usage.executing += pacer.period;
        usage.throttled += pacer.period;
        usage.transitions += TRANSITIONS_IN_A_ROUND;
        usage.undone += TRANSITIONS_IN_A_ROUND / 5;
        struct vote vote = {.tick = (wd_time)round * ticks_in_a_round,
                            .tally = {usage.transitions, usage.undone, round * pace + pacer.window, round * pace}};
        pacer_fill_vote(&pacer, usage, &vote);
        pacer_follow_round(&pacer, &vote, 0);
    }
    return pacer.window;
}

Test(pacer, a_lead_that_does_not_speed_gvt_up_stops_growing) {
    for (uint64_t pace = 100; pace <= 1000; pace *= 10) {
        const uint64_t window = window_with_gvt_at(pace, 1);
        cr_expect(window > 4 * pace && window < 12 * pace, "%llu", (unsigned long long)window);
    }
    cr_expect_gt(window_with_gvt_at(100, 0), 10000, "except inside an instant");
}

static struct usage unavoidable_waste(const struct pacer *pacer) {
    return (struct usage){.undone = TRANSITIONS_IN_A_ROUND / 3};
}

Test(pacer, waste_that_no_window_prevents_does_not_close_it) {
    struct pacer pacer;
    pacer_init(&pacer, 1000);
    run_rounds(&pacer, unavoidable_waste, 0, ROUNDS);
    cr_expect_gt(pacer.window, 100);
}

Test(pacer, a_deep_rollback_halves_the_window_and_holds_it) {
    struct pacer pacer;
    pacer_init(&pacer, 1000);
    const uint64_t first = pacer.window;
    run_rounds(&pacer, risky_lead, VOTE_DEEP_ROLLBACK, 12);
    cr_expect_eq(pacer.window, first / 2);
}
