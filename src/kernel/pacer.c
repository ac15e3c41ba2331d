#include "kernel/pacer.h"

#include "kernel/stopwatch.h"

#include <math.h>

enum {
    /* A lead that touches few of a rank's atomics risks few rollbacks. */
    LEAST_FIRST_WINDOW = 256,
    MOST_FIRST_WINDOW = 2048,
    ATOMICS_FOR_A_FIRST_TRANSITION = 8,
    /* Some models undo a share of their work however narrow the window is, and below this the rounds cost more. */
    NARROWEST_USEFUL_WINDOW = 128,
    /* A wider window only takes memory, unless all atomics fire in one instant: a rank that is late in Select order
     * must then run through the whole instant ahead of GVT. */
    LEAST_WIDEST_WINDOW = 1 << 15,
    WIDEST_WINDOW_FOR_AN_ATOMIC = 16,
    ROUNDS_IN_AN_EPOCH = 4,
    LEAST_TRANSITIONS_IN_AN_EPOCH = 64,
    WARY_EPOCHS = 4,
    EPOCHS_TO_DESPAIR = 3,
    /* Events can turn dearer at any time, so a step may be only so much longer than the last. */
    STEP_GROWTH = 4,
    ALWAYS_ALLOWED_EVENTS = 256,
};

static const double FIRST_PERIOD = 10e-6, FIRST_EVENT_SECONDS = 1e-6;
/* The period's range, in seconds and in multiples of what a round costs. Below the shortest, the kernel's own
 * work for a round would outweigh the events. Past the longest, rounds cost next to nothing.
 */
static const double SHORTEST_PERIOD = 8e-6, LEAST_LONGEST_PERIOD = 50e-6, LONGEST_PERIOD = 5e-3;
static const double FEWEST_ROUND_COSTS_IN_A_PERIOD = 0.25, MOST_ROUND_COSTS_IN_A_PERIOD = 25;
/* A patient rank still votes now and then, so that effects are written and the run is watched. */
static const double PATIENT_PERIOD = 1e-3;
/* A step's length is only an estimate, and a second short step to finish the period would not pay. */
static const double NEARLY_A_PERIOD = 0.9;

/* Not all the cost of rounds goes with their number, since longer parcels take longer. Not all undone work is lost
 * either, since the rank that did it would often have been idle. */
static const double WEIGHT_OF_EXCHANGING = 0.5, WEIGHT_OF_WASTE = 0.5;
/* What saving adds to a transition. It counts as a loss where a newer horizon would have spared it. */
static const double COST_OF_SAVING = 0.25;
/* Losses below this share of the execution are noise, and move nothing. */
static const double NEGLIGIBLE_SHARE = 0.005;
/* How far one epoch moves a setting. A window that is far too narrow costs more than one that is too wide. */
static const double LEAST_PERIOD_FACTOR = 0.7, MOST_PERIOD_FACTOR = 1.4;
static const double LEAST_WINDOW_FACTOR = 0.85, MOST_WINDOW_FACTOR = 2, CAUTION = 10;
/* When this share of all transitions is undone, a wrong message may be circling a loop with its anti-message just
 * behind. Only a closed window ends that: then nothing runs but the least event of the whole run. */
static const double HOPELESS_WASTE = 0.95;
/* A single epoch may seem to undo all that it does, or more, when one wide firing of an earlier epoch is undone. */
static const double MOST_TELLING_WASTE = 0.75;

/* While a round runs, others wait for this rank to pass it on, so it polls often: the more so, the shorter the period,
 * but for no more than half its time. After each poll that finds nothing it waits longer, since some rank is evidently
 * busy. The shares are of the period. */
static const double SHORTEST_GAP_SHARE = 0.125, LONGEST_GAP_SHARE = 0.25, GAP_GROWTH = 1.5;
/* A gap need be no longer than this to make polling cheap, nor than two polls. */
static const double CHEAP_GAP = 2e-6;
/* The cost of a poll is the least seen, which may drift up by this factor with each. That of an event is a mean over
 * about this much execution. */
static const double POLL_COST_DRIFT = 1.05, EVENT_COST_MEMORY = 20e-6;
static const double LEAST_SAMPLE_WEIGHT = 0.05, MOST_SAMPLE_WEIGHT = 0.5, LEAST_EVENT_SECONDS = 1e-9;

/* Wrong work is undone only when the truth gets there, which can be many epochs later, and by then it has bred more.
 * But it shows at once in that a wider window no longer speeds GVT up. So where work is being undone, the ranks' lead
 * is kept to what GVT passes in so many rounds. Inside a long instant that says nothing: a rank that is late in Select
 * order must lead by all of it. */
static const double MOST_ROUNDS_OF_LEAD = 8, LEAST_TELLING_WASTE = 0.08, WEIGHT_OF_AN_EPOCH = 0.5;

static double clamp(double value, double least, double most) {
    return MIN(MAX(value, least), most);
}

void pacer_init(struct pacer *pacer, uint64_t atomics_on_a_rank) {
    *pacer = (struct pacer){
        .period = FIRST_PERIOD,
        .window = MIN(MAX(LEAST_FIRST_WINDOW, atomics_on_a_rank / ATOMICS_FOR_A_FIRST_TRANSITION), MOST_FIRST_WINDOW),
        .widest_window = MAX(LEAST_WIDEST_WINDOW, WIDEST_WINDOW_FOR_AN_ATOMIC * atomics_on_a_rank),
        .event_seconds = FIRST_EVENT_SECONDS};
}

/* ---- One rank's steps ---- */

static double shortest_gap(const struct pacer *pacer) {
    const double cheap = MAX(2 * pacer->poll_seconds, CHEAP_GAP);
    return MAX(MIN(SHORTEST_GAP_SHARE * pacer->period, cheap), pacer->poll_seconds);
}

static double vote_interval(const struct pacer *pacer) {
    return pacer->is_patient ? MAX(pacer->period, PATIENT_PERIOD) : pacer->period;
}

size_t pacer_events(const struct pacer *pacer, double now, bool is_round_running) {
    const double seconds =
        is_round_running ? MAX(pacer->gap, shortest_gap(pacer)) : pacer->round_end + vote_interval(pacer) - now;
    const size_t events = 1 + (size_t)(MAX(seconds, 0) / pacer->event_seconds);
    return MIN(events, STEP_GROWTH * pacer->last_events + ALWAYS_ALLOWED_EVENTS);
}

void pacer_note_events(struct pacer *pacer, size_t events, double seconds) {
    const double weight = clamp(seconds / EVENT_COST_MEMORY, LEAST_SAMPLE_WEIGHT, MOST_SAMPLE_WEIGHT);
    pacer->event_seconds += weight * (MAX(seconds / (double)events, LEAST_EVENT_SECONDS) - pacer->event_seconds);
    pacer->last_events = events;
}

void pacer_note_poll(struct pacer *pacer, bool found_parcel, bool had_work, double seconds) {
    if (found_parcel) {
        pacer->gap = 0;
        return;
    }
    pacer->empty_polls += seconds;
    const double shortest = shortest_gap(pacer);
    if (had_work)
        pacer->gap = MIN(GAP_GROWTH * MAX(pacer->gap, shortest), MAX(LONGEST_GAP_SHARE * pacer->period, shortest));
    else
        pacer->idle_polls += seconds;
    if (pacer->poll_seconds == 0 || seconds < POLL_COST_DRIFT * pacer->poll_seconds)
        pacer->poll_seconds = seconds;
    else
        pacer->poll_seconds *= POLL_COST_DRIFT;
}

bool pacer_is_vote_due(const struct pacer *pacer, double now) {
    return now - pacer->round_end >= NEARLY_A_PERIOD * vote_interval(pacer);
}

/* ---- All ranks' settings ---- */

static uint64_t nanoseconds(double seconds) {
    return (uint64_t)(1e9 * MAX(seconds, 0));
}

void pacer_fill_vote(struct pacer *pacer, struct usage usage, struct vote *vote) {
    const struct usage *start = &pacer->at_epoch_start;
    const double transitions = (double)MAX(usage.transitions - start->transitions, 1);
    const double executing = usage.executing - start->executing;
    const double wasted = wasted_seconds(executing, usage.rolling_back - start->rolling_back,
                                         (double)(usage.undone - start->undone) / transitions);
    const double throttled = usage.throttled - start->throttled;
    /* If nearly everything is saved, the lookahead is too short for a newer horizon to help. */
    const double saved = (double)(usage.saved - start->saved) / transitions;
    const double saving = COST_OF_SAVING * MIN(saved, 1 - saved) * executing;
    const double lost = wasted + throttled + usage.starved - start->starved + saving + NEGLIGIBLE_SHARE * executing;
    vote->tally.executing = nanoseconds(executing);
    /* Anti-messages and retreats take time outside the execution too. */
    vote->tally.wasted = nanoseconds(MAX(wasted, usage.rolling_back - start->rolling_back));
    vote->tally.throttled = nanoseconds(throttled);
    vote->busiest = (struct load){nanoseconds(executing - wasted), nanoseconds(usage.exchanging - start->exchanging),
                                  nanoseconds(lost)};
    pacer->at_vote = usage;
    pacer->gap = 0;
}

/* The factor that moves a setting toward the balance of two losses. If one falls with it and the other rises, the
 * square root of their ratio would get there at once. Half that step rides out the noise. */
static double toward_balance(double falling_loss, double rising_loss) {
    return sqrt(sqrt((falling_loss + 1) / (rising_loss + 1)));
}

static double next_period(const struct pacer *pacer, const struct load *busiest) {
    const double factor = toward_balance(WEIGHT_OF_EXCHANGING * (double)busiest->exchanging, (double)busiest->lost);
    const double round_cost = 1e-9 * (double)busiest->exchanging / pacer->rounds_in_epoch;
    const double longest = clamp(MOST_ROUND_COSTS_IN_A_PERIOD * round_cost, LEAST_LONGEST_PERIOD, LONGEST_PERIOD);
    return clamp(pacer->period * clamp(factor, LEAST_PERIOD_FACTOR, MOST_PERIOD_FACTOR),
                 MAX(FEWEST_ROUND_COSTS_IN_A_PERIOD * round_cost, SHORTEST_PERIOD), longest);
}

/* How many rounds GVT would take, at its present pace, to pass all that the ranks have executed. */
static double lead_rounds(const struct pacer *pacer, const struct tally *tally) {
    return (double)(tally->advanced - tally->settled) / (pacer->settled_in_a_round + 1);
}

static uint64_t next_window(const struct pacer *pacer, const struct tally *tally, double undone_share,
                            bool has_time_passed) {
    if (pacer->hopeless_epochs == EPOCHS_TO_DESPAIR)
        return pacer->window / 2;
    if (pacer->window < NARROWEST_USEFUL_WINDOW && pacer->hopeless_epochs == 0 && pacer->wary_epochs == 0)
        return MIN(2 * pacer->window + 1, NARROWEST_USEFUL_WINDOW);
    const double negligible = NEGLIGIBLE_SHARE * (double)tally->executing;
    /* The more is undone, the more anti-messages cause further rollbacks, and hold back GVT. */
    const double waste = WEIGHT_OF_WASTE * (double)tally->wasted / sqrt(1 - MIN(undone_share, MOST_TELLING_WASTE));
    if ((double)tally->throttled < negligible && waste < negligible)
        return pacer->window;
    /* Work is undone some epochs after the window that allowed it, so once any is, the window widens more slowly. */
    const double most = pacer->wary_epochs > 0 ? 1 : 1 + (MOST_WINDOW_FACTOR - 1) / (1 + CAUTION * undone_share);
    double factor = clamp(toward_balance((double)tally->throttled, waste), LEAST_WINDOW_FACTOR, most);
    if (undone_share > LEAST_TELLING_WASTE && has_time_passed)
        factor = MIN(factor, MAX(sqrt(MOST_ROUNDS_OF_LEAD / lead_rounds(pacer, tally)), LEAST_WINDOW_FACTOR));
    return MIN((uint64_t)((double)pacer->window * factor) + (factor > 1), pacer->widest_window);
}

void pacer_follow_round(struct pacer *pacer, const struct vote *total, double now) {
    const bool was_open = pacer->window > 0;
    pacer->has_just_closed = false;
    pacer->round_end = now;
    /* A rollback's depth grows with the lead, and one that reaches an interior costs far more than any wait. */
    if ((total->flags & VOTE_DEEP_ROLLBACK) && pacer->wary_epochs == 0) {
        pacer->window /= 2;
        pacer->wary_epochs = WARY_EPOCHS;
    }
    const struct tally *tally = &total->tally;
    const uint64_t transitions = tally->transitions - pacer->last_tally.transitions;
    if (++pacer->rounds_in_epoch < ROUNDS_IN_AN_EPOCH || transitions < LEAST_TRANSITIONS_IN_AN_EPOCH)
        return;
    pacer->period = next_period(pacer, &total->busiest);
    const double undone_share = (double)(tally->undone - pacer->last_tally.undone) / (double)transitions;
    if (undone_share > HOPELESS_WASTE)
        pacer->hopeless_epochs = MIN(pacer->hopeless_epochs + 1, EPOCHS_TO_DESPAIR);
    else if (pacer->hopeless_epochs > 0)
        pacer->hopeless_epochs--;
    const double settled = (double)(tally->settled - pacer->last_tally.settled) / pacer->rounds_in_epoch;
    pacer->settled_in_a_round += WEIGHT_OF_AN_EPOCH * (settled - pacer->settled_in_a_round);
    pacer->window = next_window(pacer, tally, undone_share, total->tick != pacer->last_tick);
    pacer->has_just_closed = was_open && pacer->window == 0;
    pacer->last_tick = total->tick;
    pacer->useful += 1e-9 * ((double)tally->executing - (double)tally->wasted);
    pacer->bottleneck += 1e-9 * (double)total->busiest.useful;
    pacer->rounds_in_epoch = 0;
    if (pacer->wary_epochs > 0)
        pacer->wary_epochs--;
    pacer->last_tally = *tally;
    pacer->at_epoch_start = pacer->at_vote;
}
