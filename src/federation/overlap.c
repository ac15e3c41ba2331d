#include "federation/overlap.h"

#include <math.h>

/* A grant costs the federates and the RTI about 0.1 ms, which is a tenth of half of this. */
static const double LONG_LOOKAHEAD_SECONDS = 2e-3;
/* Of the time that goes to simulating. Below the first there is little to gain. Above the second a partner is slower,
 * or grants take longer than half a window can hide. */
static const double LEAST_WAITING = 0.04, MOST_WAITING = 0.8;
static const double LEAST_GAIN = 1.03, WEIGHT_OF_A_WINDOW = 0.125;

/* A trial opens a season. It has some laps without overlap, and then as many with it. */
enum { LOOKAHEADS_IN_A_LAP = 8, LAPS_OF_A_WAY = 3, LAPS_IN_A_SEASON = 64, MOST_SEASONS_BETWEEN_TRIALS = 16 };

static bool has_trial(uint64_t season) {
    return (season & (season - 1)) == 0 || season % MOST_SEASONS_BETWEEN_TRIALS == 0;
}

static double cost_of(const struct federate_effort *effort) {
    return effort->transitions > 0 ? effort->seconds / (double)effort->transitions : INFINITY;
}

static bool is_promising(const struct overlap *overlap) {
    const struct federate_effort *plain = &overlap->best[false];
    return overlap->lookahead_seconds > SHORT_LOOKAHEAD_SECONDS && plain->waiting > LEAST_WAITING * plain->simulating &&
           plain->waiting < MOST_WAITING * plain->simulating;
}

/* A model that has merely become quicker lowers the cost, and an RTI that takes this core while the model runs lowers
 * the share of waiting. Only a real gain lowers both. */
static bool is_better(const struct federate_effort *tried, const struct federate_effort *plain) {
    return LEAST_GAIN * cost_of(tried) < cost_of(plain) &&
           LEAST_GAIN * tried->seconds * plain->simulating < plain->seconds * tried->simulating;
}

/* The best lap of each way counts, since the system may hold any lap up. */
static void begin_lap(struct overlap *overlap, uint64_t lap) {
    struct federate_effort *best = &overlap->best[overlap->is_on];
    if (cost_of(&overlap->in_lap) < cost_of(best))
        *best = overlap->in_lap;
    const uint64_t season = lap / LAPS_IN_A_SEASON;
    if (season != overlap->lap / LAPS_IN_A_SEASON)
        overlap->best[false] = overlap->best[true] = (struct federate_effort){0};
    if (has_trial(season) && lap % LAPS_IN_A_SEASON == 2 * (uint64_t)LAPS_OF_A_WAY)
        overlap->has_won = is_better(&overlap->best[true], &overlap->best[false]);
    overlap->lap = lap;
    overlap->in_lap = (struct federate_effort){0};
}

static bool choose(const struct overlap *overlap) {
    const uint64_t way = overlap->lap % LAPS_IN_A_SEASON / LAPS_OF_A_WAY;
    if (overlap->lookahead_seconds > LONG_LOOKAHEAD_SECONDS)
        return true;
    if (!has_trial(overlap->lap / LAPS_IN_A_SEASON) || way > 1)
        return overlap->has_won;
    return way == 1 && is_promising(overlap);
}

void overlap_note_window(struct overlap *overlap, uint64_t lookaheads, struct federate_effort effort) {
    const double windows = overlap->is_on ? 2 : 1;
    overlap->lookahead_seconds += WEIGHT_OF_A_WINDOW * (windows * effort.simulating - overlap->lookahead_seconds);
    overlap->waiting_seconds += WEIGHT_OF_A_WINDOW * (windows * effort.waiting - overlap->waiting_seconds);
    struct federate_effort *sum = &overlap->in_lap;
    *sum = (struct federate_effort){sum->seconds + effort.seconds, sum->simulating + effort.simulating,
                                    sum->waiting + effort.waiting, sum->transitions + effort.transitions};
    if (lookaheads / LOOKAHEADS_IN_A_LAP != overlap->lap)
        begin_lap(overlap, lookaheads / LOOKAHEADS_IN_A_LAP);
    overlap->is_on = choose(overlap);
}
